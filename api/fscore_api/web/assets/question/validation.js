// The parts of the question about rows: which to use, and how to test the panel on others.

import { Picker } from "../lists/list.js";
import { Amount, Choice, Text } from "../ui/controls.js";
import { Field, More, useForm } from "../ui/form.js";
import { Card } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { ColumnChoice, ColumnTokens, ValueRules, Values } from "./pickers.js";
import { columnNamed } from "./roles.js";
import { TableLink } from "./telling.js";

const HOLDOUTS = [
  ["", "none"],
  ["values", "rows with certain values"],
  ["since", "rows from a date on"],
  ["dataset_id", "another table"],
];
const THRESHOLDS = [
  ["", "automatic"],
  ["risk", "at a risk"],
  ["sensitivity", "for a sensitivity"],
  ["specificity", "for a specificity"],
  ["flag_share", "for a share of patients"],
];
const THRESHOLD_LABELS = {
  risk: "Risk",
  sensitivity: "Sensitivity",
  specificity: "Specificity",
  flag_share: "Share to flag",
};

export function Validation({ table }) {
  const { task } = useForm().values;
  return html`<${Card}
    title="How to test it"
    hint="The whole selection is repeated in folds, and scored on patients that it did not see."
  >
    <${Holdout} table=${table} />
    ${task !== "regression" && html`<${Threshold} />`}
    <div class="fields">
      <${ColumnChoice}
        name="site"
        hint="Each site is left out in turn."
        suits=${(column) => column.distinct > 1 && (column.whole || column.kind !== "numeric")}
        table=${table}
      />
      <${ColumnTokens} name="subgroups" table=${table} hint="Figures for each level of these." />
      <${ColumnTokens} name="compare" table=${table} hint="To set beside the panel." />
    </div>
  <//>`;
}

function Holdout({ table }) {
  const { values, set } = useForm();
  const { by = "", column } = values.holdout ?? {};
  const pickColumn = (picked) => set({ holdout: { by, column: picked } });
  const suits = (each) => (by === "since" ? each.kind === "date" : each.distinct > 1);
  const other = (id, setId) =>
    html`<div class="row">
      ${id && html`<${TableLink} key=${id} id=${id} />`}
      <${Picker}
        label="Choose a table"
        collection="datasets"
        keep=${(each) => each.id !== table.id}
        onPick=${(each) => setId(each.id)}
      />
    </div>`;
  return html`<div class="fields">
    <${Choice}
      name="holdout"
      hint="Only the final model meets it."
      choices=${HOLDOUTS}
      shown=${by}
      onPick=${(picked) => set({ holdout: picked ? { by: picked } : undefined })}
    />
    ${(by === "values" || by === "since") &&
    html`<${ColumnChoice}
      key=${by}
      name="holdout.column"
      label="Hold-out column"
      none="choose a column"
      onPick=${pickColumn}
      ...${{ table, suits }}
    />`}
    ${by === "since" &&
    html`<${Text} type="date" name="holdout.since" label="First day held out" />`}
    ${by === "values" &&
    column &&
    html`<${Field} group wide name="holdout.values" label="Values to hold out">
      ${(chosen, onChange) =>
        html`<${Values}
          column=${columnNamed(table, column)}
          label="Values to hold out"
          ...${{ chosen, onChange }}
        />`}
    <//>`}
    ${by === "dataset_id" &&
    html`<${Field} group name="holdout.dataset_id" label="Hold-out table">${other}<//>`}
  </div>`;
}

function Threshold() {
  const { threshold_by: by } = useForm().values;
  return html`<div class="fields">
    <${Choice}
      name="threshold_by"
      label="Threshold"
      choices=${THRESHOLDS}
      hint="Where a patient is flagged."
    />
    ${by &&
    html`<${Amount}
      name="threshold"
      label=${THRESHOLD_LABELS[by]}
      placeholder="between 0 and 1"
    />`}
  </div>`;
}

export function Rows({ table }) {
  return html`<${More}
    class="card"
    title="Patients and rows"
    fields=${["group", "drop_rows", "missing_values"]}
  >
    <div class="fields">
      <${ColumnChoice}
        name="group"
        none="automatic"
        others=${[[false, "(each row is a patient)"]]}
        hint="One patient's rows stay together."
        suits=${(column) => column.whole || column.kind !== "numeric"}
        table=${table}
      />
      <${ValueRules}
        orMissing
        name="drop_rows"
        table=${table}
        hint="Rows with one of these values are not used."
      />
      <${ValueRules}
        name="missing_values"
        table=${table}
        hint="Codes such as 999 are found by themselves, except in the columns listed here."
      />
    </div>
  <//>`;
}
