// The form that starts a study: some questions, and the algorithms to compare on them.

import { Picker } from "../lists/list.js";
import { stated } from "../question/draft.js";
import { Told } from "../question/telling.js";
import { submit } from "../service/calls.js";
import { useDraft } from "../service/memory.js";
import { mayWrite, metricTitle, propertiesOf, session, variantsOf } from "../service/session.js";
import { useAction } from "../ui/actions.js";
import { Choice, Described, Ticks } from "../ui/controls.js";
import { Field, Form, More, Submit, withoutBlanks } from "../ui/form.js";
import { count, listing } from "../ui/format.js";
import { Card, go, Screen } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { BLANK, DRAFT, withQuestion } from "./draft.js";

const SETTINGS = ["protocol", "budget", "screen", "inner_folds", "alpha", "seed"];

export function StudyForm() {
  const [draft, change] = useDraft(DRAFT, () => BLANK);
  async function start() {
    if (!draft.datasets.length) throw new Error("datasets: add at least one question.");
    return submit("studies", withoutBlanks(draft));
  }
  const action = useAction(start, ({ id }) => go(`studies/${id}`));
  if (!mayWrite()) return html`<${Screen} title="A read-only key cannot start a study" />`;

  const properties = propertiesOf("StudyRequest");
  const described = (name) => html`<${Described} name=${name} property=${properties[name]} />`;
  const automatic = (choices) => [["", "automatic"], ...choices];
  const metrics = new Set(Object.values(session.value.tasks).flatMap((task) => task.metrics));
  const algorithms = listing(draft.algorithms, 20) || "The protocol's own algorithms";
  const add = (job) =>
    change((old) => withQuestion(old, stated(job.spec), job.dataset_id, job.dataset_name));

  return html`<${Screen} kind="Study" title="Compare algorithms">
    <${Form} class="question" values=${draft} onChange=${change} action=${action}>
      <div>
        <${Card} title="What to compare them on">
          <${Field}
            group
            name="datasets"
            hint="A study makes its own splits, so a hold-out is used like the other rows."
          >
            ${(datasets, set) => html`
              ${datasets.map(
                (entry) =>
                  html`<${Entry}
                    entry=${entry}
                    onRemove=${() => set(datasets.filter((each) => each !== entry))}
                  />`,
              )}
              <div><${Picker} label="Add a job's question" collection="jobs" onPick=${add} /></div>
            `}
          <//>
        <//>
        <${Card} title="Which to compare">
          <${Field}
            group
            name="algorithms"
            hint="The first that you tick is tested against the others. Baselines run too."
          >
            ${(chosen, onChange) =>
              html`<${Ticks}
                choices=${[...variantsOf("algorithm").keys()].map((name) => [name, name])}
                ...${{ chosen, onChange }}
              />`}
          <//>
          <div class="fields">${["runs", "max_features"].map(described)}</div>
        <//>
        <${More}
          class="card"
          title="Protocol, model and metric"
          fields=${["classifier", "metric", ...SETTINGS]}
        >
          <div class="fields">
            <${Choice}
              name="classifier"
              choices=${automatic(
                [...variantsOf("classifier").keys()].filter((name) => name !== "auto"),
              )}
            />
            <${Choice}
              name="metric"
              choices=${automatic([...metrics].map((name) => [name, metricTitle(name)]))}
            />
            ${SETTINGS.map(described)}
          </div>
        <//>
      </div>
      <section class="card summary" aria-label="Summary">
        <h2>The study</h2>
        <p>${algorithms}, on ${count(draft.datasets.length, "question")}.</p>
        <${Submit}>Start the study<//>
      </section>
    <//>
  <//>`;
}

export function Entry({ entry: { dataset_id: id, ...question }, onRemove }) {
  return html`<div class="rule">
    <div>
      <a href="#datasets/${id}"><bdi>${question.name}</bdi></a>
      <${Told} spec=${stated(question)} />
    </div>
    ${onRemove &&
    html`<button
      type="button"
      class="icon"
      aria-label="Remove ${question.name}"
      onClick=${onRemove}
    >
      ×
    </button>`}
  </div>`;
}
