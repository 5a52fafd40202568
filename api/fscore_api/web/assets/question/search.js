// The parts of the question about the panel's size, and how the panel is looked for.

import { metricTitle, propertiesOf, session, variantsOf } from "../service/session.js";
import { Amount, Choice, Described } from "../ui/controls.js";
import { isBlank, More, useForm } from "../ui/form.js";
import { reword } from "../ui/labels.js";
import { Card } from "../ui/screen.js";
import { html } from "../ui/view.js";

const SETTINGS = [
  ...["outer_folds", "repeats", "inner_folds", "screen", "alpha"],
  ...["max_evaluations", "patience", "search_rows", "seed"],
];

export function Size() {
  const { costs, max_cost: budget } = useForm().values;
  return html`<${Card} title="How large a panel">
    <div class="fields">
      <${Amount} name="max_features" placeholder="automatic" />
      <${Amount} name="min_features" placeholder="1" />
      ${!(isBlank(costs) && isBlank(budget)) &&
      html`<${Amount} name="max_cost" placeholder="no limit" />`}
    </div>
  <//>`;
}

export function Search() {
  const { metrics, classifiers } = session.value.tasks[useForm().values.task];
  const properties = propertiesOf("JobRequest");
  const fields = ["algorithm", "classifier", "metric", ...SETTINGS];
  const metric = (name, at) => [at ? name : "", metricTitle(name)];
  return html`<${More} class="card" title="Algorithm, model and folds" fields=${fields}>
    <${Variant} field="algorithm" names=${[...variantsOf("algorithm").keys()]} />
    <${Variant} field="classifier" names=${classifiers} />
    <div class="fields">
      <${Choice} name="metric" choices=${metrics.map(metric)} hint="What the score measures." />
      ${SETTINGS.map((name) => html`<${Described} name=${name} property=${properties[name]} />`)}
    </div>
  <//>`;
}

const summaryOf = (schema) => reword(schema.description.split("\n")[0]);

/** An algorithm or a classifier, with the parameters of the one that is chosen. */
function Variant({ field, names }) {
  const { values, set } = useForm();
  const chosen = values[field]?.name ?? "";
  const schema = variantsOf(field).get(chosen);
  const parameters = Object.entries(schema?.properties ?? {}).filter(([name]) => name !== "name");
  return html`<div class="fields variant">
    <${Choice}
      name=${field}
      choices=${[["", "automatic"], ...names.filter((name) => name !== "auto")]}
      hint=${schema && summaryOf(schema)}
      shown=${chosen}
      onPick=${(name) => set({ [field]: name ? { name } : undefined })}
    />
    ${parameters.map(
      ([name, property]) =>
        html`<${Described} key=${name} name="${field}.${name}" property=${property} />`,
    )}
  </div>`;
}
