// A study's screen: its progress, and then how its algorithms rank.

import { studyTitle } from "../lists/entries.js";
import { useResource } from "../service/answers.js";
import { Download, OpenReport } from "../service/files.js";
import { mayWrite, metricTitle } from "../service/session.js";
import { Select } from "../ui/controls.js";
import { count, figure, score, significant, words } from "../ui/format.js";
import { Absent, Badge, Card, Grid, Screen, Waiting } from "../ui/screen.js";
import { html, useState } from "../ui/view.js";
import { Delete } from "../work/deletion.js";
import { Estimates } from "../work/estimates.js";
import { Failure, isDoubt, Notes } from "../work/notes.js";
import { Cancel, hasEnded, timesOf, useWork } from "../work/watch.js";
import { Entry } from "./form.js";

export function StudyScreen({ id }) {
  const path = `studies/${id}`;
  const answer = useWork(path);
  const study = answer.data;
  if (!study) return html`<${Absent} noun="study" answer=${answer} />`;

  const { spec, progress, state } = study;
  const actions = html`
    <${Cancel} work=${study} path=${path} />
    ${mayWrite() && html`<${Delete} noun="study" path=${path}><p>Its tables stay.</p><//>`}
  `;
  return html`<${Screen}
    kind="Study"
    title=${studyTitle(study)}
    badge=${html`<span role="status"><${Badge} state=${state} /></span>`}
    facts=${[`${count(spec.runs, "split")}, ${spec.protocol}`, ...timesOf(study)]}
    actions=${actions}
  >
    <${Waiting} answer=${answer} />
    <${Failure} work=${study} />
    ${!hasEnded(study) &&
    html`<${Card} title="Progress">
      <progress aria-label="All runs" value=${progress.finished / progress.runs} />
      <p class="hint">${figure(progress.finished)} of ${count(progress.runs, "run")} finished.</p>
    <//>`}
    ${state === "succeeded" && html`<${Result} study=${study} path=${path} />`}
    <${Card} title="The questions">
      ${spec.datasets.map((entry) => html`<${Entry} entry=${entry} />`)}
    <//>
  <//>`;
}

function Result({ study, path }) {
  const answer = useResource(`${path}/result`);
  if (!answer.data) return html`<${Waiting} answer=${answer} />`;
  const { notes, comparisons, summaries, spec } = answer.data;
  const facts = notes.filter((note) => !isDoubt(note));
  const name = `${studyTitle(study)} ${study.created_at.slice(0, 10)}`;
  const scores = ([dataset, own]) =>
    html`<${Scores} dataset=${dataset} summaries=${own} metric=${spec.metric} />`;
  return html`
    <${Notes} notes=${notes.filter(isDoubt)} />
    ${comparisons.length > 0 &&
    html`<${Ranking} comparisons=${comparisons} metric=${spec.metric} />`}
    <div class="row files">
      <${OpenReport} path=${path} />
      <${Download} path="${path}/report" name="${name} report.html">Save the report<//>
      <${Download} path="${path}/runs" name="${name} runs.csv">Runs (CSV)<//>
    </div>
    ${[...Map.groupBy(summaries, (summary) => summary.dataset)].map(scores)}
    ${facts.length > 0 && html`<${Card} title="What was done"><${Notes} notes=${facts} /><//>`}
  `;
}

function Ranking({ comparisons, metric }) {
  const [at, setAt] = useState(0);
  const { title, standings, friedman } = comparisons[at];
  const choices = comparisons.map(({ measure }, place) => [
    place,
    measure === "score" ? metricTitle(metric) : words(measure),
  ]);
  const row = ({ algorithm, mean_rank: rank, wins, ties, losses }) =>
    html`<tr class=${rank === standings[0].mean_rank ? "strong" : null}>
      <th scope="row"><bdi>${algorithm}</bdi></th>
      ${[significant(rank), wins, ties, losses].map((value) => html`<td class="n">${value}</td>`)}
    </tr>`;
  return html`<${Card}
    title="Ranking"
    hint="${title.replace(/\.?$/, ".")} Wins, ties and losses count tables."
    aside=${html`<${Select} aria-label="Rank by" choices=${choices} value=${at} onPick=${setAt} />`}
  >
    <${Grid} label="Ranking" columns=${["Algorithm", "#Mean rank", "#Wins", "#Ties", "#Losses"]}>
      ${standings.map(row)}
    <//>
    <p class="hint">${friedman.reason ?? verdictOf(friedman)}</p>
  <//>`;
}

const verdictOf = ({ p_value: p, critical_difference: apart }) =>
  `Friedman's test gives p = ${significant(p)}. ` +
  `Mean ranks at least ${significant(apart)} apart differ at the 5% level.`;

function Scores({ dataset, summaries, metric }) {
  const row = ({ algorithm, baseline, score: { mean, sd }, size, stability }) => ({
    label: algorithm,
    detail: baseline && "baseline",
    strong: !baseline,
    score: mean,
    interval: sd === null ? null : [mean - sd, mean + sd],
    cells: html`<td class="n">${figure(size.mean)}</td>
      <td class="n">${score(stability)}</td>`,
  });
  return html`<${Card} title=${html`<bdi>${dataset}</bdi>`}>
    <${Estimates}
      label="Scores on ${dataset}"
      columns=${["Algorithm", metricTitle(metric), "#Columns", "#Stability"]}
      spread="One standard deviation either way"
      rows=${summaries.map(row)}
    />
  <//>`;
}
