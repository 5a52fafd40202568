// How well a job's panel predicts: the score to quote, and the figures behind it.

import { baselineTitle, metricMeaning, metricTitle } from "../service/session.js";
import { count, interval, percent, score, significant } from "../ui/format.js";
import { Card, Grid } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { Estimates } from "../work/estimates.js";

/** The estimate to quote. A hold-out that went badly overrules the validation. */
export function leadOf({ validation, holdout, notes }) {
  const overruled = notes.some(
    (note) => note.severity === "critical" && note.code.startsWith("holdout"),
  );
  return overruled ? holdout : (validation ?? holdout);
}

export function Score({ result }) {
  const { metric, validation, holdout } = result;
  const lead = leadOf(result);
  if (!lead) {
    return html`<${Card} title="Not validated">
      <p>The search's own score, ${score(result.search_score)}, is optimistic.</p>
    <//>`;
  }
  const besides = [lead.discrimination ?? "roc_auc", "calibration_slope"].filter(
    (name) => name !== metric && lead.metrics[name] != null,
  );
  const brief = (name) =>
    html`<span>${metricTitle(name)} <b>${score(lead.metrics[name])}</b></span>`;
  const baseline = ([name, each]) => ({
    ...each,
    label: baselineTitle(name),
    detail: count(each.n_features, "column"),
  });
  const rows = [
    validation && {
      ...validation,
      label: "Validated",
      detail: count(validation.n_features, "column"),
      strong: true,
    },
    holdout && { ...holdout, label: "Hold-out", detail: count(holdout.rows, "row"), strong: true },
    ...Object.entries(validation?.baselines ?? {}).map(baseline),
  ].filter(Boolean);
  return html`<${Card}
    title="${metricTitle(metric)}, ${lead === validation ? "validated" : "on the hold-out"}"
  >
    <p class="score">
      ${score(lead.score)}
      ${lead.interval && html`<small>95% interval ${interval(lead.interval)}</small>`}
    </p>
    <p class="facts">${besides.map(brief)}</p>
    ${rows.length > 1 &&
    html`<${Estimates}
      label="Beside simpler ways"
      columns=${["!Estimate", "Score"]}
      rows=${rows}
    />`}
  <//>`;
}

/** A cell with one metric of an estimate. */
export function Figure({ estimate, metric }) {
  const ends = estimate?.intervals?.[metric];
  return html`<td class="n">
    ${score(estimate?.metrics[metric])}${ends && html`<small>${interval(ends)}</small>`}
  </td>`;
}

export const metricsOf = (...estimates) => [
  ...new Set(
    estimates.flatMap((each) =>
      Object.keys(each?.metrics ?? {}).filter((name) => each.metrics[name] !== null),
    ),
  ),
];

export function Figures({ result }) {
  const { validation, holdout, threshold, horizon, positive_class: positive } = result;
  const estimates = [validation, holdout].filter(Boolean);
  if (!estimates.length) return null;
  const hint = [
    horizon
      ? `Risks are of the event by ${significant(horizon)} in “${result.follow_up.column}”.`
      : positive && `Risks are of “${positive}”.`,
    threshold != null && `A patient is flagged above a risk of ${percent(threshold)}.`,
  ];
  const row = (metric) =>
    html`<tr>
      <th scope="row">${metricTitle(metric)}<small>${metricMeaning(metric)}</small></th>
      ${estimates.map((estimate) => html`<${Figure} ...${{ estimate, metric }} />`)}
    </tr>`;
  return html`<${Card} title="All figures" hint=${hint.filter(Boolean).join(" ")}>
    <${Grid}
      label="All figures"
      columns=${["Metric", validation && "#Validated", holdout && "#Hold-out"]}
    >
      ${metricsOf(...estimates).map(row)}
    <//>
  <//>`;
}

/** The score at each site and in each subgroup, and existing scores beside the panel. */
export function Breakdowns({ result }) {
  const lead = leadOf(result);
  if (!lead) return null;
  const part = (label) => (each) => ({
    ...each,
    label: label(each),
    detail: count(each.rows, "row"),
  });
  const rival = (each) => [
    {
      label: each.column,
      detail: count(each.rows, "row"),
      score: each.score ?? each.roc_auc,
      interval: each.interval,
    },
    {
      label: "The panel",
      detail: `ahead by ${interval(each.difference_interval)}`,
      score: each.panel_score ?? each.panel_roc_auc,
      strong: true,
    },
  ];
  const tables = [
    [
      "Sites",
      "Site",
      result.metric,
      (result.validation?.sites ?? []).map(part((each) => each.level)),
    ],
    [
      "Subgroups",
      "Subgroup",
      result.metric,
      lead.subgroups.map(part((each) => `${each.column}: ${each.level}`)),
    ],
    ["Existing scores", "Score", lead.compare[0]?.metric ?? "roc_auc", lead.compare.flatMap(rival)],
  ];
  return tables.map(
    ([title, first, metric, rows]) =>
      rows.length > 0 &&
      html`<${Card} title=${title}>
        <${Estimates} label=${title} columns=${[first, metricTitle(metric)]} rows=${rows} />
      <//>`,
  );
}
