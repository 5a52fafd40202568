// A finished job: its doubts first, then the panel and its score, then the detail.

import { jobTitle } from "../question/telling.js";
import { useResource } from "../service/answers.js";
import { Download, OpenReport } from "../service/files.js";
import { count, figure, listing, words } from "../ui/format.js";
import { reword } from "../ui/labels.js";
import { Card, Waiting } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { isDoubt, Notes } from "../work/notes.js";
import { Convergence } from "./convergence.js";
import { Evidence } from "./discovery.js";
import { Front, Panel } from "./panel.js";
import { Breakdowns, Figures, Score } from "./performance.js";
import { Rerun, RerunWithout } from "./rerun.js";

const MAX_REMEDIES = 4;
const LEAKS = new Set(["suspicious_column", "suspicious_gaps"]);

export function Result({ job, question }) {
  const answer = useResource(`jobs/${job.id}/result`);
  const result = answer.data;
  if (!result) return html`<${Waiting} answer=${answer} />${question}`;

  function remedy({ code, columns }) {
    if (LEAKS.has(code)) return html`<${Exclusions} job=${job} names=${columns} />`;
    return code === "censoring_ignored" && html`<${AsSurvival} ...${{ job, result, columns }} />`;
  }
  return html`
    <${Notes} notes=${result.notes.filter(isDoubt)} remedy=${remedy} />
    <div class="pair even">
      <${Panel} job=${job} result=${result} /><${Score} result=${result} />
    </div>
    <${Evidence} result=${result} />
    <${Files} job=${job} result=${result} />
    <${Front} job=${job} result=${result} />
    <div class="pair">
      <div>
        <${Breakdowns} result=${result} />
        <${Figures} result=${result} />
      </div>
      <div>
        ${question}
        <${Decisions} result=${result} />
        ${job.spec.algorithm.iterations > 1 && html`<${Convergence} job=${job} />`}
      </div>
    </div>
  `;
}

function Exclusions({ job, names }) {
  const choices = names.slice(0, MAX_REMEDIES).map((name) => [name, [name]]);
  if (names.length > 1) choices.push([`all ${figure(names.length)}`, names]);
  function button([text, excluded]) {
    const label = html`Exclude <bdi>${text}</bdi> and run again`;
    return html`<${RerunWithout} job=${job} names=${excluded}>${label}<//>`;
  }
  return html`<div class="row">${choices.map(button)}</div>`;
}

/** The note names the time of an event, or the event of a time. */
function AsSurvival({ job, result, columns: [other] }) {
  const { target } = job.spec;
  const roles =
    result.task === "regression" ? { target: other, time: target } : { target, time: other };
  const classifier = job.spec.algorithm.name === "auto" || result.discovery ? "auto" : "cox";
  const changes = () => ({ ...roles, classifier, metric: null });
  return html`<${Rerun} job=${job} changes=${changes}>Predict the time to the event<//>`;
}

function Files({ job, result }) {
  const path = `jobs/${job.id}`;
  const stem = `${jobTitle(job)} ${job.created_at.slice(0, 10)}`;
  const file = ([route, extension, text]) =>
    html`<${Download} path="${path}/${route}" name="${stem} ${route}.${extension}">${text}<//>`;
  const files = [
    ["report", "html", "Save the report"],
    ["data", "csv", "Panel data (CSV)"],
    (result.validation || result.holdout) && ["predictions", "csv", "Predictions (CSV)"],
    ["model", "json", "Model (JSON)"],
  ];
  return html`<div class="row files">
    <${OpenReport} path=${path} />${files.filter(Boolean).map(file)}
  </div>`;
}

function Decisions({ result: { rows, notes, left_out: leftOut } }) {
  const reason = ([code, columns]) => html`
    <dt title=${reword(columns[0].detail)}>${words(code)}</dt>
    <dd><bdi>${listing(columns.map((column) => column.name))}</bdi></dd>
  `;
  return html`<${Card} title="What was done">
    <p>The job used ${figure(rows.used)} of ${count(rows.total, "row")}.</p>
    <${Notes} notes=${notes.filter((note) => !isDoubt(note))} />
    ${leftOut.length > 0 &&
    html`<h3>Columns left out</h3>
      <dl>${[...Map.groupBy(leftOut, (column) => column.reason)].map(reason)}</dl>`}
  <//>`;
}
