// Follow a job or a study to its end, then offer what came of it.

import { blobUrl, call, read } from "./api.js";
import { badge, busy, count, el, figure, fill, num, showError, when, words } from "./dom.js";
import { refreshLists } from "./lists.js";

const BASELINES = { all_features: "All candidates", filter: "Simple ranking", additive: "Equation on the same panel" };
const MAX_CHIPS = 40;
const RETRY_MS = 2000;
const CHART_REST = 4; // The service draws the chart, so rest this many times as long as that took.

const ended = (work) => work.finished_at !== null;

export async function showWork(view, path, signal) {
  let work = await read(path, { signal });
  const isJob = path.startsWith("jobs");
  const { spec } = work;
  const [state, status, outcome, chart] = [el("span"), el("div"), el("div"), el("div")];
  const cancel = el("button", { onclick: busy(() => call(`${path}/cancel`, { method: "POST" })) }, "Cancel");
  const title = isJob ? ["Predicting ", el("bdi", spec.target)] : `Study of ${count(spec.algorithms.length, "algorithm")}`;
  const tables = (isJob ? [{ dataset_id: work.dataset_id, name: "its table" }] : spec.datasets).map(
    (each) => [" · ", el("a", { href: `#datasets/${each.dataset_id}` }, each.name)],
  );
  const about = `${isJob ? spec.algorithm.name : spec.protocol} · ${when(work.created_at)}`;
  fill(view, el("div.row", el("h1", title), state, cancel), el("p.muted", about, tables), status, outcome, chart);

  const redraw = isJob ? convergence(chart, path, signal) : async () => {};
  let drawing = null;
  while (true) {
    const { finished, runs } = work.progress;
    if (state.textContent && state.textContent !== work.state) refreshLists();
    fill(state, badge(work.state));
    cancel.hidden = ended(work);
    fill(status, !ended(work) && [el("progress", { value: finished, max: runs }), el("p.small", `${figure(finished)} of ${count(runs, "run")} finished`)]);
    if (ended(work)) break;
    drawing ??= redraw()
      .catch((error) => error.passing || Promise.reject(error))
      .finally(() => (drawing = null));
    try {
      work = await read(`${path}?wait=1`, { signal });
    } catch (error) {
      if (!error.passing) throw error;
      showError(`${error.message} Trying again.`);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      showError(null);
    }
  }
  if (work.error) fill(outcome, notes([{ severity: "critical", message: work.error.detail }]));
  if (work.state === "succeeded") {
    fill(outcome, isJob ? summary(await read(`${path}/result`, { signal }), path) : files(path, { runs: "Runs" }));
  } else if (isJob) {
    const panel = (await read(`${path}/convergence`, { signal })).best_panel;
    if (panel) outcome.append(unvalidated(panel));
  }
  await drawing;
  await redraw(true);
}

/** Returns a function that draws the final run again, if it has new iterations. */
function convergence(container, path, signal) {
  const [image, caption] = [el("img.chart", { alt: "Fitness at each iteration" }), el("p.small")];
  let [last, due] = [-1, 0];
  return async (final = false) => {
    const began = performance.now();
    if (!final && (document.hidden || began < due)) return;
    const point = (await read(`${path}/convergence?after=${last}`, { signal })).points.at(-1);
    if (!point) return;
    const drawn = await blobUrl(`${path}/convergence?format=svg`, { signal });
    URL.revokeObjectURL(image.src);
    image.src = drawn;
    last = point.iteration;
    due = performance.now() + CHART_REST * (performance.now() - began);
    fill(caption, `Iteration ${figure(last)}: the best panel has ${count(point.n_features, "column")}. Fitness is the search's own measure, so it is optimistic.`);
    if (!image.isConnected) fill(container, el("h2", "Convergence"), image, caption);
  };
}

function unvalidated({ features }) {
  return el(
    "section.card",
    el("h2", `The best panel so far: ${count(features.length, "column")}, not validated`),
    chips(features),
    el("p.small", "The job ended early, so nothing has tested how well these columns predict for other patients."),
    el("button", { onclick: () => save("panel.json", URL.createObjectURL(new Blob([JSON.stringify(features)]))) }, "Save all the names"),
  );
}

const chips = (names) => el("ul.chips", names.slice(0, MAX_CHIPS).map((name) => el("li", el("bdi", name))));
const save = (download, href) => el("a", { href, download }).click();

function summary(result, path) {
  const { features, validation, holdout } = result;
  const overruled = result.notes.some((note) => note.severity === "critical" && note.code.startsWith("holdout"));
  const lead = overruled ? holdout : (validation ?? holdout);
  const baselines = Object.entries(validation?.baselines ?? {}).map(
    ([name, each]) => el("div", `${BASELINES[name]}: ${num(each.score)} with ${count(each.n_features, "column")}`),
  );
  const panel = [
    el("h2", `The panel: ${figure(features.length)} of ${count(result.candidates.length, "column")}`),
    chips(features),
    el("p.small", features.length > MAX_CHIPS && "The report lists the rest. ", `For the classifier ${result.classifier.name}.`),
  ];
  const score = lead
    ? [
        el("h2", `${words(result.metric)}, ${lead === validation ? "validated" : "on the hold-out"}`),
        el("p.score", num(lead.score), " ", lead.interval && el("small", `95% interval ${lead.interval.map(num).join(" to ")}`)),
        el("div.small", baselines, validation && holdout && (overruled ? `Validated: ${num(validation.score)}` : `Hold-out: ${num(holdout.score)}`)),
      ]
    : [el("h2", "Not validated"), el("p", `The search's own score, ${num(result.search_score)}, is optimistic.`)];
  return [
    el("div.columns", el("section.card", panel), el("section.card", score)),
    files(path, { data: "Panel data", ...(validation && { predictions: "Predictions" }) }),
    notes(result.notes),
  ];
}

function notes(all) {
  const prose = (text) => text.split(/`(\w+)`/).map((piece, place) => (place % 2 ? el("code", piece) : piece));
  return el("ul.notes", all.map((note) => el(`li.${note.severity}`, el("b", words(note.severity)), el("span", prose(note.message)))));
}

/** Files need the key, so they are fetched here and handed to the browser as blobs. */
function files(path, tables) {
  const openReport = busy(async () => {
    const tab = open(); // Before any wait, or the browser takes it for a pop-up.
    try {
      tab.location = await blobUrl(`${path}/report`);
    } catch (error) {
      tab.close();
      throw error;
    }
  });
  const saver = (name, extension, title) => {
    const download = `${name}-${path.slice(-8)}.${extension}`;
    return el("button", { onclick: busy(async () => save(download, await blobUrl(`${path}/${name}`))) }, title);
  };
  return el(
    "div.row",
    el("button.primary", { onclick: openReport }, "Open the report"),
    saver("report", "html", "Save the report"),
    Object.entries(tables).map(([name, title]) => saver(name, "csv", `${title} (CSV)`)),
    path.includes("jobs/") && saver("model", "json", "Model (JSON)"),
  );
}
