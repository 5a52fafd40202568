// One patient's risk or predicted amount, and how far each column moved it.

import { interval, listing, percent, signed, significant } from "../ui/format.js";
import { Card, Grid } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { Notes } from "../work/notes.js";

const points = (risk) => percent(risk).replace("%", " points");

/** Rounding must not make a risk look certain. */
function chance(risk) {
  if (risk < 0.001) return "under 0.1%";
  return risk > 0.999 ? "over 99.9%" : percent(risk);
}

export function Prediction({ model, row, answer }) {
  const { risk, prediction, flags } = answer;
  const refused = risk == null && prediction == null;
  const notes = html`<${Notes} notes=${notesOf(flags, refused)} />`;
  if (refused) return html`<${Card} title="No prediction">${notes}<//>`;

  const Headline = risk == null ? Amount : Risk;
  return html`<${Headline} model=${model} answer=${answer}>
    <${Contributions} row=${row} answer=${answer} format=${risk == null ? significant : points} />
    ${notes}
  <//>`;
}

function notesOf(flags, refused) {
  const { true: imputed, false: others = [] } = Object.groupBy(
    flags,
    (flag) => flag.code === "imputed",
  );
  const notes = others.map((flag) => ({ ...flag, severity: refused ? "critical" : "warning" }));
  if (!imputed || refused) return notes;
  const names = listing(imputed.map((flag) => flag.column));
  return [
    ...notes,
    { severity: "info", message: `Not given, and treated as in training: ${names}.` },
  ];
}

function Risk({ model, answer: { risk, risks, predicted, typical_risk: typical }, children }) {
  const classes = Object.entries(risks ?? {});
  // Not by its place, since JavaScript reorders keys that look like whole numbers.
  const of = classes.length > 2 ? predicted : classes.find(([, each]) => each === risk)?.[0];
  const title = model.horizon
    ? `Risk of the event in “${model.target}” by ${significant(model.horizon)} in “${model.time}”`
    : `Risk that ${model.target} is ${of}`;
  return html`<${Card} title=${title}>
    <p class="score">${chance(risk)} <small>A typical patient has ${chance(typical)}.</small></p>
    ${predicted && html`<p>The model predicts “<bdi>${predicted}</bdi>”.</p>`}
    ${classes.length > 2 &&
    html`<p class="hint">
      ${classes.map(([name, each]) => `${name} ${chance(each)}`).join(" · ")}
    </p>`}
    ${children}
  <//>`;
}

function Amount({
  model,
  answer: { prediction, lower, upper, typical_prediction: typical },
  children,
}) {
  return html`<${Card} title="Predicted ${model.target}">
    <p class="score">
      ${significant(prediction)}
      <small>90% interval ${interval([lower, upper], significant)}</small>
    </p>
    <p>A typical patient has ${significant(typical)}.</p>
    ${children}
  <//>`;
}

function Contributions({ row, answer, format }) {
  const largest = Object.entries(answer.contributions).sort(
    ([, one], [, other]) => Math.abs(other) - Math.abs(one),
  );
  const scale = Math.abs(largest[0]?.[1]) || 1;
  const line = ([name, moved]) =>
    html`<tr>
      <th scope="row">
        <bdi>${name}</bdi><small><bdi>${row[name] ?? "missing"}</bdi></small>
      </th>
      <td class="swing" aria-hidden="true">
        <div>
          <i
            class=${moved > 0 ? "up" : "down"}
            style=${{ width: `${(50 * Math.abs(moved)) / scale}%` }}
          />
        </div>
      </td>
      <td class="n">${signed(moved, format)}</td>
    </tr>`;
  return html`<${Grid} label="Contributions" columns=${["Column", "~", "#Moved by"]}>
    ${largest.map(line)}
  <//>`;
}
