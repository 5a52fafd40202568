// A table's screen: how it was read, the question to put to it, and its jobs.

import { studyTitle, tableSize } from "../lists/entries.js";
import { List } from "../lists/list.js";
import { ColumnTable } from "../question/column-table.js";
import { carryDraft, Question } from "../question/question.js";
import { jobTitle, tableTitle } from "../question/telling.js";
import { useAnswer, useResource } from "../service/answers.js";
import { post } from "../service/calls.js";
import { mayWrite } from "../service/session.js";
import { DialogButton, useAction } from "../ui/actions.js";
import { Form, Submit, withoutBlanks } from "../ui/form.js";
import { count, figure, when } from "../ui/format.js";
import { Absent, Card, go, Screen, Waiting } from "../ui/screen.js";
import { html, useState } from "../ui/view.js";
import { Delete } from "../work/deletion.js";
import { howRead, ReadFields } from "./reading.js";

const MAX_NAMED = 6;

export function TableScreen({ id, tab, from }) {
  const path = `datasets/${id}`;
  const answer = useResource(path);
  const table = answer.data;
  if (!table) return html`<${Absent} noun="table" answer=${answer} />`;

  const actions = html`
    <${DialogButton} label="Read again" heading="Read the file again">
      ${(close) => html`<${Rereading} table=${table} from=${from} close=${close} />`}
    <//>
    <${Delete} noun="table" path=${path}><${Dependents} id=${id} /><//>
  `;
  return html`<${Screen}
    kind="Table"
    title=${tableTitle(table.name)}
    facts=${[tableSize(table), when(table.created_at)]}
    actions=${mayWrite() && actions}
  >
    <p class="hint">${[howRead(table.read), ...table.read.skipped].join(" ")}</p>
    <div class="tabs">
      <a href="#${path}" aria-current=${!tab}>${mayWrite() ? "Question" : "Columns"}</a>
      <a href="#${path}/jobs" aria-current=${Boolean(tab)}>Its jobs</a>
    </div>
    ${tab &&
    html`<div class="card"><${List} collection="jobs" filter=${{ dataset_id: id }} /></div>`}
    ${!tab && mayWrite() && html`<${Question} table=${table} from=${from} />`}
    ${!tab && !mayWrite() && html`<${Card} title="Columns"><${ColumnTable} table=${table} /><//>`}
  <//>`;
}

function Rereading({ table, from, close }) {
  const { format, sheet, transpose } = table.read;
  const [options, setOptions] = useState(withoutBlanks({ sheet, transpose }));
  const sheets = useAnswer(
    async (get) => (sheet ? (await get(`datasets/${table.id}/sheets`)).sheets : []),
    [],
  );
  async function reread() {
    const reread = await post(`datasets/${table.id}/reread`, { json: withoutBlanks(options) });
    await carryDraft(table, from, reread);
    return reread;
  }
  const action = useAction(reread, ({ id }) => (id === table.id ? close() : go(`datasets/${id}`)));
  return html`<${Form} values=${options} onChange=${setOptions} action=${action}>
    <p class="muted">The new reading becomes a table of its own, and takes the question with it.</p>
    ${sheets.error && html`<${Waiting} answer=${sheets} />`}
    <${ReadFields} format=${format} sheets=${sheets.data ?? (sheet ? [sheet] : [])} />
    <${Submit}>Read the file<//>
  <//>`;
}

function Dependents({ id }) {
  const query = `dataset_id=${id}&limit=${MAX_NAMED}`;
  const paths = [`datasets/${id}/dependents`, `jobs?${query}`, `studies?${query}`];
  const answer = useAnswer((get) => Promise.all(paths.map(get)), []);
  if (!answer.data) return html`<${Waiting} answer=${answer} />`;

  const [counts, jobs, studies] = answer.data;
  const kinds = [
    [counts.jobs, "job", "jobs", jobs.items, jobTitle],
    [counts.studies, "study", "studies", studies.items, studyTitle],
    [counts.predictions, "prediction", "predictions", []],
    [counts.evaluations, "evaluation of a model", "evaluations of models", []],
  ].filter(([amount]) => amount);
  if (!kinds.length) return html`<p>No job or study uses it.</p>`;
  const kind = ([amount, one, many, items, title]) =>
    html`<li>
      <b>${count(amount, one, many)}</b>
      ${items.map(
        (item) =>
          html`<div><bdi>${title(item)}</bdi> <small>${when(item.created_at)}</small></div>`,
      )}
      ${items.length > 0 &&
      amount > items.length &&
      html`<div>and ${figure(amount - items.length)} more</div>`}
    </li>`;
  return html`
    <p>All the work that reads it is deleted too. Models that were kept stay.</p>
    <ul class="dependents">
      ${kinds.map(kind)}
    </ul>
  `;
}
