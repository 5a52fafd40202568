// Two finished jobs side by side: what differs in their questions, their panels and their figures.

import { stated } from "../question/draft.js";
import { fieldsOf, jobTitle, tableTitle, told } from "../question/telling.js";
import { useAnswer } from "../service/answers.js";
import { metricTitle } from "../service/session.js";
import { count, figure, score, signed, when } from "../ui/format.js";
import { labelOf } from "../ui/labels.js";
import { Absent, Card, Grid, Screen } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { isDoubt, Notes } from "../work/notes.js";
import { Chips } from "./panel.js";
import { Figure, leadOf, metricsOf } from "./performance.js";

const LETTERS = ["A", "B"];
// With another value in any of these, a job is scored on other patients or another outcome.
const COHORT = [
  "target",
  "positive_label",
  "time",
  "competing",
  "horizon",
  "drop_rows",
  "holdout",
  "site",
];

const differ = ([one, other]) => JSON.stringify(one) !== JSON.stringify(other);

export function Comparison({ id, other }) {
  const load = (get) => async (each) => {
    const [job, result] = await Promise.all([get(`jobs/${each}`), get(`jobs/${each}/result`)]);
    return { job, result, spec: stated(job.spec), lead: leadOf(result) };
  };
  const answer = useAnswer((get) => Promise.all([id, other].map(load(get))), []);
  const sides = answer.data;
  if (!sides) return html`<${Absent} noun="job" answer=${answer} />`;

  const cohorts = sides.map(({ job, spec }) => [
    job.dataset_id,
    ...COHORT.map((field) => spec[field]),
  ]);
  return html`<${Screen} kind="Comparison" title="Two jobs side by side">
    ${differ(cohorts) &&
    html`<p class="note warning">
      These jobs differ in their table, their outcome or their rows, so their scores answer
      different questions.
    </p>`}
    <div class="pair even">
      ${sides.map((side, at) => html`<${Side} letter=${LETTERS[at]} ...${side} />`)}
    </div>
    <div class="pair">
      <div><${Differences} sides=${sides} /><${Panels} sides=${sides} /></div>
      <${Figures} sides=${sides} />
    </div>
  <//>`;
}

function Side({ letter, job, result, lead }) {
  const title = html`<span class="badge letter">${letter}</span>
    <a href="#jobs/${job.id}"><bdi>${jobTitle(job)}</bdi></a>`;
  const source = lead === result.validation ? "validated" : "on the hold-out";
  const about = lead ? `${metricTitle(result.metric)}, ${source},` : "Not validated,";
  return html`<${Card}
    title=${title}
    hint="${tableTitle(job.dataset_name)} · ${when(job.created_at)}"
  >
    <p class="score">
      ${score(lead?.score)} <small>${about} with ${count(result.features.length, "column")}</small>
    </p>
    <${Notes} notes=${result.notes.filter(isDoubt)} />
  <//>`;
}

function Differences({ sides }) {
  const specs = sides.map((side) => side.spec);
  const fields = fieldsOf(...specs).filter((field) => differ(specs.map((spec) => spec[field])));
  function row(field) {
    const given = specs.map((spec) => spec[field]);
    const [shared, own] = apart(given);
    return html`<tr>
      <th scope="row">
        ${labelOf(field)}${shared > 0 && html`<small>besides ${figure(shared)} in both</small>`}
      </th>
      ${own.map((value) => html`<td><bdi>${told(field, value)}</bdi></td>`)}
    </tr>`;
  }
  return html`<${Card} title="How the questions differ">
    ${fields.length
      ? html`<${Grid} label="Differences" columns=${["!Field", ...LETTERS]}>${fields.map(row)}<//>`
      : html`<p>They are the same.</p>`}
  <//>`;
}

/** How many items two lists share, and those that each has alone. Other values stay whole. */
function apart(values) {
  if (!values.every(Array.isArray)) return [0, values];
  const shared = new Set(values[0]).intersection(new Set(values[1]));
  return [shared.size, values.map((list) => list.filter((item) => !shared.has(item)))];
}

function Panels({ sides }) {
  const [one, other] = sides.map((side) => new Set(side.result.features));
  const groups = [
    ["In both", one.intersection(other)],
    ["Only in A", one.difference(other)],
    ["Only in B", other.difference(one)],
  ];
  const group = ([title, names]) =>
    names.size > 0 &&
    html`<div role="group" aria-label=${title}>
      <h3>${title}: ${figure(names.size)}</h3>
      <${Chips} names=${[...names]} />
    </div>`;
  return html`<${Card} title="The panels">${groups.map(group)}<//>`;
}

function Figures({ sides }) {
  const leads = sides.map((side) => side.lead);
  function row(metric) {
    const [one, other] = leads.map((lead) => lead?.metrics[metric]);
    return html`<tr>
      <th scope="row">${metricTitle(metric)}</th>
      ${leads.map((estimate) => html`<${Figure} ...${{ estimate, metric }} />`)}
      <td class="n">${signed(one == null || other == null ? null : one - other, score)}</td>
    </tr>`;
  }
  return html`<${Card}
    title="The figures"
    hint="A difference that is small beside the intervals may be chance."
  >
    <${Grid} label="The figures" columns=${["Metric", "#A", "#B", "#A less B"]}>
      ${metricsOf(...leads).map(row)}
    <//>
  <//>`;
}
