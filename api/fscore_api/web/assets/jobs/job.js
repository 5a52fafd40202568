// A job's screen: its question, its progress or result, and the ways to go on from it.

import { Picker } from "../lists/list.js";
import { digest, jobTitle, StoredQuestion, tableTitle } from "../question/telling.js";
import { post } from "../service/calls.js";
import { mayWrite } from "../service/session.js";
import { DialogButton, useAction } from "../ui/actions.js";
import { Text } from "../ui/controls.js";
import { Form, Submit } from "../ui/form.js";
import { Absent, Badge, Card, go, Screen, Waiting } from "../ui/screen.js";
import { html, useState } from "../ui/view.js";
import { Delete } from "../work/deletion.js";
import { Failure } from "../work/notes.js";
import { Cancel, hasEnded, timesOf, useWork } from "../work/watch.js";
import { Convergence } from "./convergence.js";
import { Progress } from "./progress.js";
import { Result } from "./result.js";

export function JobScreen({ id }) {
  const path = `jobs/${id}`;
  const answer = useWork(path);
  const job = answer.data;
  if (!job) return html`<${Absent} noun="job" answer=${answer} />`;

  const table = `datasets/${job.dataset_id}`;
  const question = html`<${Card} title="The question"><${StoredQuestion} spec=${job.spec} /><//>`;
  return html`<${Screen}
    kind="Job"
    title=${jobTitle(job)}
    badge=${html`<span role="status"><${Badge} state=${job.state} /></span>`}
    facts=${[
      html`<a href="#${table}"><bdi>${tableTitle(job.dataset_name)}</bdi></a>`,
      digest(job.spec),
      ...timesOf(job),
    ]}
    actions=${html`<${Actions} ...${{ job, path, table }} />`}
  >
    <${Waiting} answer=${answer} />
    <${Failure} work=${job} />
    ${job.state === "succeeded"
      ? html`<${Result} job=${job} question=${question} />`
      : html`<div class="pair">
          <div>
            ${!hasEnded(job) && html`<${Progress} job=${job} />`}<${Convergence} job=${job} />
          </div>
          ${question}
        </div>`}
  <//>`;
}

function Actions({ job, path, table }) {
  const succeeded = job.state === "succeeded";
  return html`
    ${mayWrite() &&
    html`<a class="button primary" href="#${table}?from=${job.id}">Run again with changes</a>`}
    <${Cancel} work=${job} path=${path} />
    ${succeeded &&
    html`<${Picker}
      label="Compare"
      heading="Compare with another job"
      collection="jobs"
      filter=${{ state: "succeeded" }}
      keep=${(other) => other.id !== job.id}
      onPick=${(other) => go(`${path}/compare/${other.id}`)}
    />`}
    ${succeeded &&
    mayWrite() &&
    html`<${DialogButton} label="Keep the model">${() => html`<${Keeping} job=${job} />`}<//>`}
    ${mayWrite() &&
    html`<${Delete} noun="job" path=${path} then="${table}/jobs">
      <p>
        Its result and its predictions go with it. Its table stays, and so does a model that was
        kept.
      </p>
    <//>`}
  `;
}

const HOLDS_ROWS =
  "A k-NN or SVM model consists of patients' rows, so it cannot be kept apart from its table. " +
  "Run the job again with another model.";

function Keeping({ job }) {
  const [values, setValues] = useState({ name: job.spec.name ?? "" });
  const simplify = (error) =>
    Promise.reject(error.code === "holds_rows" ? new Error(HOLDS_ROWS) : error);
  const action = useAction(
    () => post("models", { json: { job_id: job.id, name: values.name } }).catch(simplify),
    (model) => go(`models/${model.id}`),
  );
  return html`<${Form} values=${values} onChange=${setValues} action=${action}>
    <p class="muted">A kept model scores new patients, and outlives this job and its table.</p>
    ${job.headline?.severity === "critical" &&
    html`<p class="note critical">
      This job has a critical note. Do not use its model on patients.
    </p>`}
    <${Text} name="name" placeholder="optional" />
    <${Submit}>Keep it<//>
  <//>`;
}
