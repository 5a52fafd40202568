// The part of the question that says what to predict.

import { Amount, Ticks } from "../ui/controls.js";
import { Field, useForm } from "../ui/form.js";
import { Card } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { isContinuous } from "./draft.js";
import { ColumnChoice, Values } from "./pickers.js";
import { columnNamed } from "./roles.js";

const TASKS = [
  ["classification", "A class", "died, diagnosis"],
  ["survival", "Time to an event", "with follow-up"],
  ["regression", "An amount", "stay, cost"],
];

// These lose their meaning with another column, and with another kind of outcome.
const OF_TARGET = { positive_label: undefined, competing: undefined };
const OF_TASK = { time: "", horizon: "", metric: "", threshold_by: "", competing: undefined };

export function Outcome({ table }) {
  const { values, set } = useForm();
  const { task, target } = values;
  const column = columnNamed(table, target);

  function becoming(other) {
    if (other === task) return {};
    return { ...OF_TASK, task: other, ...(other === "regression" && OF_TARGET) };
  }

  function pickTarget(name) {
    const picked = columnNamed(table, name);
    const stays =
      !picked ||
      task === "survival" ||
      (task === "regression" && picked.kind === "numeric" && picked.distinct > 2);
    const evident = isContinuous(picked) ? "regression" : "classification";
    set({ ...(!stays && becoming(evident)), ...OF_TARGET, target: name });
  }

  return html`<${Card} title="What to predict">
    <div class="fields">
      <${Field} group wide name="task" label="Kind of outcome">
        ${() =>
          html`<${Ticks}
            type="radio"
            choices=${TASKS}
            chosen=${[task]}
            onChange=${(picked) => set(becoming(picked))}
          />`}
      <//>
      <${ColumnChoice}
        name="target"
        none="choose a column"
        hint=${task === "survival" && "Whether the event happened."}
        suits=${(each) => each.distinct > 1}
        onPick=${pickTarget}
        table=${table}
      />
      ${task === "survival" && html`<${FollowUp} table=${table} />`}
      ${column && task !== "regression" && html`<${Positives} column=${column} task=${task} />`}
      ${column && task === "survival" && html`<${Competing} column=${column} />`}
    </div>
  <//>`;
}

function FollowUp({ table }) {
  return html`
    <${ColumnChoice}
      name="time"
      none="choose a column"
      hint="Until the event, or the last contact."
      suits=${(column) => column.kind === "numeric" || column.whole}
      table=${table}
    />
    <${Amount} name="horizon" placeholder="automatic" hint="Risks are given by this time." />
  `;
}

function Positives({ column, task }) {
  const hints = {
    survival: "The values that mean the event. Plain ones, such as 1 or dead, need no tick.",
    classification:
      column.distinct > 2
        ? "These are set against all the others. With none, each value is a class."
        : "With none, fscore takes the one that reads as yes, or else the rarer.",
  };
  return html`<${Field} group wide name="positive_label" hint=${hints[task]}>
    ${(chosen, onChange) =>
      html`<${Values} label="Values to predict" ...${{ column, chosen, onChange }} />`}
  <//>`;
}

function Competing({ column }) {
  const { positive_label: events = [], competing } = useForm().values;
  if (column.distinct <= 2 && !competing) return null;
  const hint =
    "Values that rule the event out, such as death from another cause. " +
    "The rest are censored. For an empty list, tick “None competes”.";
  return html`<${Field} group wide name="competing" hint=${hint}>
    ${(chosen, set) =>
      html`<div class="row">
        <${Values}
          label="Competing events"
          omit=${events.map(String)}
          onChange=${(picked) => set(picked.length ? picked : undefined)}
          ...${{ column, chosen }}
        />
        <${Ticks}
          choices=${[["none", "None competes"]]}
          chosen=${chosen?.length === 0 ? ["none"] : []}
          onChange=${(ticked) => set(ticked.length ? [] : undefined)}
        />
      </div>`}
  <//>`;
}
