// The columns that a job chose, and the panels of other sizes that it met.

import { mayWrite, metricTitle } from "../service/session.js";
import { count, figure, listing, score, significant } from "../ui/format.js";
import { Card, Grid } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { Estimates } from "../work/estimates.js";
import { Rerun, RerunWithout } from "./rerun.js";

const MAX_SHOWN = 40;
const MAX_SIZES = 12;

const rest = (names) =>
  names.length > MAX_SHOWN &&
  html`<p class="hint">And ${figure(names.length - MAX_SHOWN)} more.</p>`;

export function Chips({ names }) {
  const chip = (name) => html`<li><bdi>${name}</bdi></li>`;
  return html`<ul class="chips">
      ${names.slice(0, MAX_SHOWN).map(chip)}
    </ul>
    ${rest(names)}`;
}

export function Panel({ job, result }) {
  const { features, candidates, validation, cost, classifier } = result;
  const byColumn = (object) => new Map(Object.entries(object ?? {}));
  const [frequency, losses, substitutes] = [
    validation?.frequency,
    validation?.importance,
    result.substitutes,
  ].map(byColumn);
  const share = (name) => Math.round(100 * (frequency.get(name) ?? 0));
  const weight = (name) => (losses.size ? (losses.get(name) ?? 0) : share(name));

  function row(name) {
    const alike = substitutes.get(name)?.[0]?.name;
    return html`<tr>
      <th scope="row"><bdi>${name}</bdi>${alike && html`<small>much like ${alike}</small>`}</th>
      ${losses.size > 0 && html`<td class="n">${score(losses.get(name))}</td>`}
      ${validation && html`<${Share} percent=${share(name)} />`}
      ${mayWrite() &&
      html`<td class="n">
        <${RerunWithout} class="link" job=${job} names=${[name]} aria-label="Run without ${name}">
          Run without
        <//>
      </td>`}
    </tr>`;
  }
  const about = [
    features.length > 0 &&
      losses.size > 0 &&
      `Worth is the ${metricTitle(validation.discrimination)} that is lost without the column.`,
    features.length ? `The model is “${classifier.name}”.` : "Everyone gets the same prediction.",
    cost !== null && `The panel costs ${significant(cost)}.`,
  ];
  const columns = [
    "Column",
    losses.size > 0 && "#Worth",
    validation && "#Chosen in folds",
    mayWrite() && "!Action",
  ];
  const weightiest = features.toSorted((one, other) => weight(other) - weight(one));
  const title = `The panel: ${figure(features.length)} of ${count(candidates.length, "column")}`;
  return html`<${Card} class="panel" title=${title}>
    ${features.length > 0 &&
    html`<${Grid} label="The panel" columns=${columns}>
      ${weightiest.slice(0, MAX_SHOWN).map(row)}
    <//>`}
    ${rest(features)}
    <p class="hint">${about.filter(Boolean).join(" ")}</p>
  <//>`;
}

export const Share = ({ percent }) =>
  html`<td class="n">
    <span class="share"><i style=${{ width: `${percent}%` }} /></span>
    <span>${percent}%</span>
  </td>`;

/** A panel as its difference from the smaller one above it, if that is shorter to say. */
function growth(smaller = [], larger) {
  const [before, after] = [new Set(smaller), new Set(larger)];
  const [added, dropped] = [[...after.difference(before)], [...before.difference(after)]];
  if (added.length + dropped.length >= larger.length) return listing(larger);
  return `plus ${listing(added)}${dropped.length ? `, less ${listing(dropped)}` : ""}`;
}

/** A size is run afresh. Its columns came from all rows, so requiring them would leak. */
export function Front({ job, result }) {
  const { front, features, validation, metric } = result;
  if (front.length < 2) return null;
  const distance = ({ size }) => Math.abs(Math.log((size + 1) / (features.length + 1)));
  const nearest = new Set(
    front.toSorted((one, other) => distance(one) - distance(other)).slice(0, MAX_SIZES),
  );
  const shown = front.filter((each) => nearest.has(each));

  function row({ size, features: own, score: validated, search_score: searched }, at) {
    const strong = size === features.length;
    const changes = () => ({ min_features: size, max_features: size });
    const cells = html`
      <td class="names"><bdi>${growth(shown[at - 1]?.features, own)}</bdi></td>
      ${mayWrite() &&
      html`<td class="n">
        ${!strong &&
        size > 0 &&
        html`<${Rerun} class="link" job=${job} changes=${changes}>Run with ${figure(size)}<//>`}
      </td>`}
    `;
    return {
      label: figure(size),
      detail: strong && "this job",
      score: validation ? validated : searched,
      strong,
      cells,
    };
  }
  const source = validation
    ? "These rough scores from the outer folds compare only with each other."
    : "Scores are the search's own, so they are optimistic.";
  return html`<${Card}
    title="Other sizes"
    hint="${source} Running one selects and validates again, at that size."
  >
    <${Estimates}
      label="Other sizes"
      columns=${["Size", metricTitle(metric), "Columns", mayWrite() && "!Action"]}
      rows=${shown.map(row)}
    />
  <//>`;
}
