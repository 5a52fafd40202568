// What the page calls each field of a request, and the service's messages in those words.

import { words } from "./format.js";

const LABELS = new Map(
  Object.entries({
    name: "Name",
    target: "Outcome",
    positive_label: "Values to predict",
    time: "Follow-up time",
    competing: "Competing events",
    horizon: "Horizon",
    exclude: "Exclude",
    require: "Require",
    include: "Use only",
    kinds: "Kinds",
    costs: "Costs",
    max_cost: "Most cost",
    min_features: "Fewest columns",
    max_features: "Most columns",
    group: "Patient column",
    drop_rows: "Drop rows",
    missing_values: "Not measured",
    holdout: "Hold-out",
    site: "Site",
    threshold: "Threshold",
    subgroups: "Subgroups",
    compare: "Existing scores",
    outer_folds: "Outer folds",
    repeats: "Repeats",
    algorithm: "Algorithm",
    "algorithm.fdr": "False discovery rate",
    classifier: "Model",
    metric: "Metric",
    inner_folds: "Inner folds",
    screen: "Screen",
    max_evaluations: "Most subsets",
    search_rows: "Rows to search",
    patience: "Patience",
    alpha: "Alpha",
    seed: "Seed",
    datasets: "Questions",
    sheet: "Sheet",
    header_row: "Header row",
    delimiter: "Delimiter",
    decimal: "Decimal mark",
    encoding: "Encoding",
    transpose: "Layout",
  }),
);

const BY_COLUMN = new Set(["costs", "kinds", "drop_rows", "missing_values"]);

/** The fields in the order in which a question is told. */
export const FIELD_ORDER = [...LABELS.keys()];

export const labelOf = (field) => LABELS.get(field) ?? words(field.split(".").at(-1));

// Quoted text is the user's own, so it is matched only to be left alone.
const MENTION = /(?<!\w)'[^']*'|"[^"]*"|`([^`]+)`|\b[a-z]+_[a-z]+\b/g;

export const reword = (message) =>
  message.replace(MENTION, (text, code) => {
    const label = LABELS.get(code ?? text) ?? code;
    return label ? `“${label}”` : text;
  });

/** A refusal may start with the bare name of a field. */
export const explain = (message) =>
  reword(
    message.replace(/^[a-z_]+\b/, (word) =>
      LABELS.has(word) ? `\`${word}\`` : word[0].toUpperCase() + word.slice(1),
    ),
  );

const plainly = (message) =>
  message
    .replace(/^Input should be a valid integer.*/, "Give a whole number")
    .replace(/^Input should be a valid number.*/, "Give a number, with a point for decimals")
    .replace(/^\w+ should have at least 1 item.*/, "Choose at least one value")
    .replace(/^(Input|String|List|Value) should/, "It must")
    .replace(/\.?$/, ".");

/** A refusal as `{field, message}`s. `field` is one that the form `has`, or else null. */
export function faultsOf(refusal, has) {
  const faults = refusal.errors?.length
    ? refusal.errors
    : [{ field: "body", message: refusal.message }];
  return faults.map(({ field: path, message }) => {
    if (path === "body") {
      const named = [/^\w*/, /(?<=`)\w+(?=`)/].map((place) => message.match(place)?.[0]);
      const field = named.find((name) => name && has(name)) ?? null;
      return { field, message: explain(message.replace(new RegExp(`^${field}: `), "")) };
    }
    const [first, ...rest] = path.split(".");
    const field = [`${first}.${rest.at(-1)}`, first].find(has) ?? null;
    const column = BY_COLUMN.has(first) && rest.join(".");
    const about = column || (!field && labelOf(first));
    return { field, message: (about ? `${about}: ` : "") + explain(plainly(message)) };
  });
}
