// The form that states a question and starts its job. It never starts empty once a job has run.

import { Picker } from "../lists/list.js";
import { useAnswer } from "../service/answers.js";
import { call, submit } from "../service/calls.js";
import { forget, recall, remember, useDraft } from "../service/memory.js";
import { addToStudy } from "../studies/draft.js";
import { useAction } from "../ui/actions.js";
import { Text } from "../ui/controls.js";
import { Form, Submit, useForm } from "../ui/form.js";
import { count, figure, listing, when } from "../ui/format.js";
import { go, Waiting } from "../ui/screen.js";
import { html, useMemo, useRef } from "../ui/view.js";
import { Columns } from "./columns.js";
import { checkDraft, draftOf, excluding, specOf } from "./draft.js";
import { Outcome } from "./outcome.js";
import { columnNamed, expand, mayBeChosen, rolesOf } from "./roles.js";
import { Search, Size } from "./search.js";
import { jobTitle, Told } from "./telling.js";
import { Rows, Validation } from "./validation.js";

const BLANK = { task: "classification" };
const RECENT_JOBS = 20;

const draftName = (table, from) => `question/${table.id}/${from ?? ""}`;

/** The table's latest jobs, and the one whose question the form starts from. */
async function earlierJobs(get, table, from) {
  const { items } = await get(`jobs?dataset_id=${table.id}&limit=${RECENT_JOBS}`);
  const recent = items.filter((job) => job.dataset_id === table.id);
  const deleted = (error) => (error.status === 404 ? null : Promise.reject(error));
  return { recent, source: (from && (await get(`jobs/${from}`).catch(deleted))) ?? recent[0] };
}

/** Gives another reading of the file the same question, if it has the outcome's column. */
export async function carryDraft(table, from, reread) {
  const { source } = await earlierJobs(call, table, from);
  const draft = recall(draftName(table, from)) ?? (source && draftOf(source.spec, table));
  const suits = draft && (!draft.target || columnNamed(reread, draft.target));
  if (suits && reread.id !== table.id && !recall(draftName(reread)))
    remember(draftName(reread), draft);
}

export function Question({ table, from }) {
  const answer = useAnswer((get) => earlierJobs(get, table, from), []);
  if (!answer.data) return html`<${Waiting} answer=${answer} />`;
  return html`<${QuestionForm} table=${table} name=${draftName(table, from)} ...${answer.data} />`;
}

function QuestionForm({ table, name, recent, source }) {
  const [draft, change] = useDraft(name, () => (source ? draftOf(source.spec, table) : BLANK));
  const { target, time, group, site, holdout, exclude, require, include, kinds } = draft;
  const roles = useMemo(
    () => rolesOf(table, draft),
    [target, time, group, site, holdout?.column, exclude, require, include, kinds],
  );
  const origin = source && html`<a href="#jobs/${source.id}">${jobTitle(source)}</a>`;
  const forStudy = useRef(false);

  async function start() {
    checkDraft(draft);
    const spec = specOf(draft, table);
    if (forStudy.current) return addToStudy(spec, table.id, table.name);
    const job = await submit("jobs", { ...spec, dataset_id: table.id });
    forget(name);
    return job;
  }
  function leave(job) {
    if (!job) return go("studies/new");
    history.replaceState(null, "", `#datasets/${table.id}?from=${job.id}`); // for the Back button
    go(`jobs/${job.id}`);
  }
  const action = useAction(start, leave);
  const run = (study) => () => {
    forStudy.current = study;
    action.run();
  };

  return html`<${Form}
    class="question"
    values=${draft}
    onChange=${change}
    action=${{ ...action, run: run(false) }}
  >
    <div class="toolbar">
      <small>
        ${source && !recall(name)
          ? html`This is the question of ${origin}, ${when(source.created_at)}.`
          : "This tab remembers the form as you fill it in."}
      </small>
      <${Picker}
        class="link"
        label="Copy a job's question"
        collection="jobs"
        onPick=${(job) => change(() => draftOf(job.spec, table))}
      />
      <button type="button" class="link" onClick=${() => change(() => BLANK)}>
        Clear the form
      </button>
    </div>
    <div>
      <${Outcome} table=${table} />
      <${Columns} table=${table} roles=${roles} />
      <${Size} />
      <${Validation} table=${table} />
      <${Rows} table=${table} />
      <${Search} />
    </div>
    <section class="card summary" aria-label="Summary">
      <h2>The question</h2>
      <${Told} spec=${specOf(draft, table)}>
        <dt>Candidates</dt>
        <dd>${figure(roles.filter(mayBeChosen).length)} of ${count(roles.length, "column")}</dd>
      <//>
      <${Returning} ...${{ table, roles, recent }} />
      <div class="start">
        <${Text} name="name" placeholder="optional" />
        <${Submit}>Find a panel<//>
        <button type="button" class="link" onClick=${run(true)}>Compare algorithms on it</button>
      </div>
    </section>
  <//>`;
}

/** Warns of columns that the last job on this outcome excluded, since they may have been leaks. */
function Returning({ table, roles, recent }) {
  const { values, set } = useForm();
  const last = recent.find((job) => job.spec.target === values.target);
  const back = useMemo(() => {
    if (!last) return [];
    const [excluded, required] = [
      expand(table, last.spec.exclude),
      expand(table, last.spec.require),
    ];
    const names = roles.filter(mayBeChosen).map(({ column }) => column.name);
    return names.filter((name) => excluded.has(name) && !required.has(name));
  }, [last, roles]);
  if (!back.length) return null;
  return html`<p class="note warning">
    <span>The last job excluded ${listing(back, 4)}, and this question does not.</span>
    <button type="button" onClick=${() => set(excluding(values, back))}>Exclude again</button>
  </p>`;
}
