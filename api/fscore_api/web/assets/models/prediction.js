// One patient's risk or predicted amount, and how far each column moved it.

import { interval, percent, signed, significant } from "../ui/format.js";
import { Card, Grid } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { Notes } from "../work/notes.js";

const points = (risk) => percent(risk).replace("%", " points");

export function Prediction({ model, row, answer }) {
  const { risk, prediction, flags } = answer;
  const refused = risk == null && prediction == null;
  const severity = (flag) => (refused ? "critical" : flag.code === "imputed" ? "info" : "warning");
  const notes = html`<${Notes} notes=${flags.map((flag) => ({ ...flag, severity: severity(flag) }))} />`;
  if (refused) return html`<${Card} title="No prediction">${notes}<//>`;

  const Headline = risk == null ? Amount : Risk;
  return html`<${Headline} model=${model} answer=${answer}>
    <${Contributions} row=${row} answer=${answer} format=${risk == null ? significant : points} />
    ${notes}
  <//>`;
}

function Risk({ model, answer: { risk, risks, predicted, typical_risk: typical }, children }) {
  const classes = Object.entries(risks ?? {});
  const of = classes.length > 2 ? predicted : classes.at(-1)?.[0];
  const title = model.horizon
    ? `Risk of the event by the time ${significant(model.horizon)}`
    : `Risk that ${model.target} is ${of}`;
  return html`<${Card} title=${title}>
    <p class="score">${percent(risk)} <small>A typical patient has ${percent(typical)}.</small></p>
    ${predicted && html`<p>The model's call is <b><bdi>${predicted}</bdi></b>.</p>`}
    ${classes.length > 2 && html`<p class="hint">${classes.map(([name, each]) => `${name} ${percent(each)}`).join(" · ")}</p>`}
    ${children}
  <//>`;
}

function Amount({
  model,
  answer: { prediction, lower, upper, typical_prediction: typical },
  children,
}) {
  return html`<${Card} title="Predicted ${model.target}">
    <p class="score">${significant(prediction)} <small>90% interval ${interval([lower, upper], significant)}</small></p>
    <p>A typical patient has ${significant(typical)}.</p>
    ${children}
  <//>`;
}

function Contributions({ row, answer, format }) {
  const largest = Object.entries(answer.contributions).sort(
    ([, one], [, other]) => Math.abs(other) - Math.abs(one),
  );
  const scale = Math.abs(largest[0]?.[1]) || 1;
  const line = ([name, moved]) => html`<tr>
    <th scope="row"><bdi>${name}</bdi><small><bdi>${row[name] ?? "missing"}</bdi></small></th>
    <td class="swing" aria-hidden="true">
      <div><i class=${moved > 0 ? "up" : "down"} style=${{ width: `${(50 * Math.abs(moved)) / scale}%` }} /></div>
    </td>
    <td class="n">${signed(moved, format)}</td>
  </tr>`;
  return html`<${Grid} label="Contributions" columns=${["Column", "~", "#Against a typical patient"]}>${largest.map(line)}<//>`;
}
