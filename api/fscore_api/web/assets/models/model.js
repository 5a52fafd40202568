// A kept model's screen, with a form that scores one patient. No patient's value is remembered.

import { modelScore, modelTitle } from "../lists/entries.js";
import { useResource } from "../service/answers.js";
import { call } from "../service/calls.js";
import { Download } from "../service/files.js";
import { mayWrite } from "../service/session.js";
import { useAction } from "../ui/actions.js";
import { Amount, Choice, Text } from "../ui/controls.js";
import { Form, Submit } from "../ui/form.js";
import { when } from "../ui/format.js";
import { Absent, Card, Screen, Waiting } from "../ui/screen.js";
import { html, useLayoutEffect, useRef, useState } from "../ui/view.js";
import { Delete } from "../work/deletion.js";
import { Prediction } from "./prediction.js";

export function ModelScreen({ id }) {
  const path = `models/${id}`;
  const [answer, inputs] = [useResource(path), useResource(`${path}/inputs`)];
  const model = answer.data;
  if (!model) return html`<${Absent} noun="model" answer=${answer} />`;

  const actions = html`
    <${Download} path="${path}/file" name="${modelTitle(model)}.json">Model (JSON)<//>
    ${mayWrite() &&
    html`<${Delete} noun="model" path=${path}>
      <p>Its evaluations go with it, and programs that score with it will stop working.</p>
    <//>`}
  `;
  const facts = [
    `Predicts ${model.target}`,
    modelScore(model),
    when(model.created_at),
    model.job_id && html`<a href="#jobs/${model.job_id}">its job</a>`,
  ];
  return html`<${Screen} kind="Model" title=${modelTitle(model)} ...${{ facts, actions }}>
    <${Waiting} answer=${inputs} />
    ${inputs.data && html`<${Patient} path=${path} model=${model} inputs=${inputs.data} />`}
  <//>`;
}

function Patient({ path, model, inputs }) {
  // Values go by position, since a column's name may hold the dot that marks a nested field.
  const [values, setValues] = useState({});
  const [scored, setScored] = useState(null);
  async function score() {
    const row = Object.fromEntries(
      inputs.map(({ name }, at) => [name, values[at]?.trim() || null]),
    );
    const { rows } = await call(`${path}/score`, { method: "POST", json: { rows: [row] } });
    return { values, row, answer: rows[0] };
  }
  const action = useAction(score, setScored);
  // A risk beside other values than its own could be taken for theirs.
  const current = scored?.values === values ? scored : null;
  const outcome = useRef(null);
  useLayoutEffect(() => {
    if (scored)
      outcome.current.querySelector(".score, .notes")?.scrollIntoView({ block: "nearest" });
  }, [scored]);

  return html`<div class="pair">
    <${Card}
      title="Score a patient"
      hint="Leave a box empty if it was not measured. No value is stored."
    >
      <${Form} values=${values} onChange=${setValues} action=${action}>
        <div class="fields">${inputs.map(inputField)}</div>
        <div class="row">
          <${Submit}>Score<//>
          <button type="button" onClick=${() => setValues({})}>Clear</button>
        </div>
      <//>
    <//>
    <div ref=${outcome} aria-live="polite">
      ${current
        ? html`<${Prediction} model=${model} row=${current.row} answer=${current.answer} />`
        : html`<p class="card empty">
            The prediction, and how each column moved it, will be shown here.
          </p>`}
    </div>
  </div>`;
}

function inputField({ name, kind, unit, levels, median }, at) {
  const field = {
    name: String(at),
    label: unit && !name.includes(unit) ? `${name} (${unit})` : name,
  };
  if (kind === "date") return html`<${Text} type="date" ...${field} />`;
  if (kind === "categorical") {
    return html`<${Choice}
      choices=${[["", "not known"], ...levels.toSorted(), ["(other)", "another value"]]}
      ...${field}
    />`;
  }
  return html`<${Amount} hint=${median !== null && `The median was ${median}.`} ...${field} />`;
}
