// The form that starts a job on a table.

import { read } from "./api.js";
import { busy, choose, el, field, figure, fill } from "./dom.js";
import { controls, filled } from "./schema.js";

/** `roles` maps a column's name to `exclude` or `require`, as the analyst picks them. */
export function jobForm(table, roles, schemas) {
  const request = schemas.JobRequest;
  const outcomes = table.columns.filter((column) => column.distinct > 1 && (column.levels || column.kind === "categorical"));
  const target = choose([["", "Choose a column"], ...outcomes.map((column) => column.name)], { name: "target", required: true });
  const positive = choose([["", "automatic"]], { name: "positive_label" });
  target.onchange = () => {
    const levels = Object.entries(outcomes[target.selectedIndex - 1]?.levels ?? {});
    const usual = levels.length > 2 ? "every class" : "automatic";
    fill(positive, [...choose([["", usual], ...levels.map(([level, rows]) => [level, `${level} (${figure(rows)})`])]).options]);
    positive.value = "";
  };
  const algorithm = part("Algorithm", request.properties.algorithm, schemas);
  const classifier = part("Classifier", request.properties.classifier, schemas);
  const main = el("div.fields", field("Outcome", target), field("Value to predict", positive), controls(request, ["max_features"]), algorithm.picker, classifier.picker, controls(request, ["metric"]));
  const more = el("div.fields", controls(request, ["outer_folds", "repeats", "inner_folds", "min_features", "screen", "group", "seed"]));
  const other = el("textarea", { rows: 2, placeholder: '{"subgroups": ["sex"], "drop_rows": {"site": ["pilot"]}}' });

  const named = (role) => [...roles].filter(([, given]) => given === role).map(([name]) => name);
  const start = busy(async () => {
    const spec = { ...filled(main), ...filled(more), exclude: named("exclude"), require: named("require") };
    if (spec.group === "false") spec.group = false;
    const json = { ...spec, algorithm: algorithm.value(), classifier: classifier.value(), ...parse(other.value), dataset_id: table.id };
    location.hash = `jobs/${(await read("jobs", { method: "POST", json })).id}`;
  });
  return el(
    "form.card",
    { onsubmit: start },
    main,
    el("details", el("summary", "More options"), more, algorithm.parameters, classifier.parameters, field("Other spec fields, as JSON", other)),
    el("button.primary", "Find a panel"),
  );
}

/** A choice of algorithm or classifier, with the parameters of the one chosen. */
function part(title, property, schemas) {
  const { mapping } = property.anyOf.find((each) => each.discriminator).discriminator;
  const names = Object.keys(mapping).filter((name) => name !== "auto" && name !== "custom");
  const select = choose([["", "automatic"], ...names]);
  const parameters = el("div");
  select.onchange = () => {
    const schema = schemas[mapping[select.value]?.split("/").pop()];
    const own = Object.keys(schema?.properties ?? {}).filter((name) => name !== "name");
    fill(parameters, schema && [el("p.small", `${select.value}: ${schema.description.split("\n")[0]}`), el("div.fields", controls(schema, own))]);
  };
  const value = () => (select.value ? { name: select.value, ...filled(parameters) } : undefined);
  return { picker: field(title, select), parameters, value };
}

function parse(text) {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new Error(`The other spec fields are not JSON. ${error.message}`);
  }
}
