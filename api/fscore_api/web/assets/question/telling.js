// A question in words: as a title, as one line, and in full.

import { useResource } from "../service/answers.js";
import { metricTitle, propertiesOf } from "../service/session.js";
import { count, listing } from "../ui/format.js";
import { FIELD_ORDER, labelOf } from "../ui/labels.js";
import { html } from "../ui/view.js";
import { stated } from "./draft.js";

const MAX_LISTED = 12;

export const tableTitle = (name) => name || "Unnamed table";
export const jobTitle = ({ spec }) => spec.name || `Predicting ${spec.target}`;

/** What most often tells a job from the one before it. */
export function digest(spec) {
  const { exclude, include, max_features: most, min_features: fewest, algorithm, holdout } = spec;
  const parts = [
    include && `only ${listing(include, 2)}`,
    exclude.length > 0 && `without ${listing(exclude.toReversed(), 2)}`,
    most && `${most === fewest ? "" : "up to "}${count(most, "column")}`,
    algorithm.name !== "auto" && algorithm.name,
    holdout && "hold-out",
  ];
  return parts.filter(Boolean).join(" · ");
}

const values = (given) =>
  listing(
    given.map((value) => (value === "" ? "(missing)" : value)),
    MAX_LISTED,
  ) || "none";
const pairs = (given) =>
  listing(
    Object.entries(given).map(([key, value]) => `${key}: ${tell(value)}`),
    MAX_LISTED,
  );

function tell(value) {
  if (Array.isArray(value)) return values(value);
  return typeof value === "object" ? pairs(value) : String(value);
}

const variant = ({ name, ...parameters }) =>
  name + (pairs(parameters) && ` (${pairs(parameters)})`);

const TELLERS = {
  algorithm: variant,
  classifier: variant,
  metric: metricTitle,
  group: (group) => group || "none",
  holdout: ({ dataset_id: id, column, values: held, since }) =>
    id
      ? html`<${TableLink} id=${id} />`
      : `${column} ${since ? `from ${since}` : `is ${values(held ?? [])}`}`,
  threshold: (threshold) => {
    if (typeof threshold !== "object") return `a risk of ${threshold}`;
    const [by, value] = Object.entries(threshold).find(([, each]) => each !== null);
    return `${labelOf(by).toLowerCase()} ${value}`;
  },
};

export const told = (field, value) =>
  value === undefined
    ? (propertiesOf("JobRequest")[field]?.default ?? "–")
    : (TELLERS[field] ?? tell)(value);

/** The fields that any of these specs states, in the order of telling. */
export function fieldsOf(...specs) {
  const given = new Set(specs.flatMap(Object.keys));
  return [...new Set([...FIELD_ORDER, ...given])].filter(
    (field) => given.has(field) && field !== "name",
  );
}

export function Told({ spec, children }) {
  const line = (field) =>
    html`<dt>${labelOf(field)}</dt>
      <dd><bdi>${told(field, spec[field])}</bdi></dd>`;
  return html`<dl>${fieldsOf(spec).map(line)}${children}</dl>`;
}

export const StoredQuestion = ({ spec }) =>
  html`<${Told} spec=${{ ...stated(spec), outer_folds: spec.outer_folds }} />`;

export function TableLink({ id }) {
  const { data, error } = useResource(`datasets/${id}`);
  if (error?.status === 404) return "a deleted table";
  return html`<a href="#datasets/${id}">${data ? tableTitle(data.name) : "another table"}</a>`;
}
