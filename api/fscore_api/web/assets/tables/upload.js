// The first screen, and the upload that it starts. An upload goes on while other screens are open.

import { post } from "../service/calls.js";
import { mayWrite, session } from "../service/session.js";
import { Form, More, Submit, withoutBlanks } from "../ui/form.js";
import { figure, percent } from "../ui/format.js";
import { notify } from "../ui/notices.js";
import { address, go, Screen } from "../ui/screen.js";
import { html, Shared } from "../ui/view.js";
import { READ_OPTIONS, ReadFields } from "./reading.js";

const FORMATS = "CSV, Excel, SPSS, Stata, SAS, Parquet or ARFF, also in a zip or gzip";
const STEPS = [
  [
    "Upload",
    "A row for each patient or visit. Missing values, categories and identifiers need no cleaning.",
  ],
  ["Ask", "Name the outcome, and exclude every column that is only known after it."],
  ["Refine", "Read the warnings, change the question, run it again, and compare the jobs."],
  ["Use", "Keep the model that you trust, and score a patient with it."],
];

/** `controller` is there while the file is under way, and `error` after it was refused. */
const upload = new Shared({ options: {} });
const update = (changes) => upload.set({ ...upload.value, ...changes });

addEventListener("beforeunload", (event) => upload.value.controller && event.preventDefault());

async function send(file) {
  const controller = new AbortController();
  const { sheet, ...others } = upload.value.options;
  if (file.name !== upload.value.file?.name) update({ sheets: [], options: others });
  update({ file, controller, sent: 0, error: null });
  try {
    const table = await store(file, controller.signal);
    upload.set({ options: {} });
    if (address.value === "") go(`datasets/${table.id}`);
    else notify(`${file.name} is ready.`, { link: [`#datasets/${table.id}`, "Open it"] });
  } catch (error) {
    if (controller.signal.aborted) return update({ controller: null });
    update({ controller: null, error, ...(error.sheets?.length && { sheets: error.sheets }) });
    if (address.value === "") return;
    notify(`${file.name} was not uploaded.`, { failed: true, link: ["#", "See why"] });
  }
}

async function store(file, signal) {
  const limit = session.value.key.max_upload_bytes;
  if (file.size > limit) {
    throw new Error(
      `The file is over the limit of ${figure(limit / 2 ** 20)} MiB. A zip or gzip of it may fit.`,
    );
  }
  const body = new FormData();
  for (const entry of Object.entries(withoutBlanks(upload.value.options))) body.append(...entry);
  body.append("file", file);
  try {
    return await post("datasets", { body, signal, onSent: (sent) => update({ sent }) });
  } catch (error) {
    // A browser will not read a file that has changed since it was chosen, and says only "failed".
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Error("The file has changed or moved since you chose it. Choose it again.");
      });
    throw error;
  }
}

export function Home() {
  const step = ([title, text]) => html`<li><b>${title}</b>${text}</li>`;
  return html`<${Screen} title="Which few columns predict the outcome?">
    ${mayWrite()
      ? html`<${UploadForm} />
          <ol class="steps">
            ${STEPS.map(step)}
          </ol>`
      : html`<p>
          This key is read-only. Open the project's tables, jobs and studies from the lists, or
          score a patient with one of its models.
        </p>`}
  <//>`;
}

function UploadForm() {
  const { file, options, sheets, controller, error } = upload.use();
  const edit = (change) => update({ options: change(upload.value.options) });
  const action = { error, run: () => file && !controller && send(file) };

  function choose({ target }) {
    const [chosen] = target.files;
    target.value = ""; // so that choosing the same file again is a change too
    if (chosen) send(chosen);
  }

  return html`<${Form} class="card" values=${options} onChange=${edit} action=${action}>
    ${controller
      ? html`<div class="drop"><${UploadProgress} /></div>`
      : html`<label class="drop">
          <input type="file" onChange=${choose} />
          <b>Choose a table, or drop it here</b>
          <span class="muted">${FORMATS}</span>
        </label>`}
    <${More} title="How to read it" fields=${READ_OPTIONS}><${ReadFields} sheets=${sheets} /><//>
    ${error && html`<${Submit}>Send <bdi>${file.name}</bdi> again<//>`}
  <//>`;
}

export function UploadProgress() {
  const { file, controller, sent } = upload.use();
  if (!controller) return null;
  const reading = sent === 1;
  return html`<div class="upload">
    <bdi class="title">${file.name}</bdi>
    <progress key=${reading} aria-label="Upload" ...${reading ? {} : { value: sent }} />
    <small>${reading ? "Reading the table…" : `${percent(sent)} sent`}</small>
    <button type="button" class="link" onClick=${() => controller.abort()}>
      ${reading ? "Stop waiting" : "Cancel the upload"}
    </button>
  </div>`;
}
