// Between a spec and the form's draft of it, which also holds choices that are only half made.

import { propertiesOf, session, variantsOf } from "../service/session.js";
import { isBlank, withoutBlanks } from "../ui/form.js";
import { columnNamed } from "./roles.js";

const MAX_WHOLE_CLASSES = 20;
const MAX_DECIMAL_CLASSES = 5;

const usualRepeats = (table) => (table.rows <= 500 ? 3 : 1);

/** An empty list of competing events says that there are none. */
const saysNothing = (field, value) => (field === "competing" ? value == null : isBlank(value));

const notDefault = (values, properties) =>
  Object.fromEntries(
    Object.entries(values).filter(
      ([field, value]) => !saysNothing(field, value) && value !== properties[field]?.default,
    ),
  );

/** A stored spec without the defaults that the service filled in. */
export function stated(spec) {
  const { algorithm, classifier, holdout, metric, ...rest } = spec;
  const variant = (field, given) =>
    given && given.name !== "auto"
      ? { name: given.name, ...notDefault(given, variantsOf(field).get(given.name).properties) }
      : null;
  const usual = Object.values(session.value.tasks).some(({ metrics }) => metrics[0] === metric);
  return notDefault(
    {
      ...rest,
      algorithm: variant("algorithm", algorithm),
      classifier: variant("classifier", classifier),
      holdout: withoutBlanks(holdout ?? {}),
      metric: usual ? null : metric,
    },
    propertiesOf("JobRequest"),
  );
}

/** Whether the service takes this target for an amount, unless it is told otherwise. */
export const isContinuous = (column) =>
  column?.kind === "numeric" &&
  (column.distinct > (column.whole ? MAX_WHOLE_CLASSES : MAX_DECIMAL_CLASSES) ||
    Object.values(column.levels ?? { unlisted: 2 }).every((rows) => rows === 1));

export function draftOf(stored, table) {
  const { kinds = {}, holdout, threshold, ...spec } = stated(stored);
  const target = columnNamed(table, spec.target);
  const own = Object.keys(kinds).find(
    (name) => name === spec.target || (target && columnNamed(table, name) === target),
  );
  const amount = own ? kinds[own] === "numeric" : isContinuous(target);
  const [by, value] =
    typeof threshold === "object"
      ? Object.entries(withoutBlanks(threshold))[0]
      : ["risk", threshold];
  return {
    ...spec,
    target: target?.name ?? spec.target,
    repeats: spec.repeats === usualRepeats(table) ? "" : spec.repeats,
    task: spec.time ? "survival" : amount && !spec.positive_label ? "regression" : "classification",
    kinds: underOwnNames(without(kinds, own), table),
    costs: underOwnNames(spec.costs ?? {}, table),
    holdout: holdout && {
      ...holdout,
      by: ["dataset_id", "since", "values"].find((each) => each in holdout),
    },
    threshold_by: threshold && by,
    threshold: value,
  };
}

export function specOf(draft, table) {
  const { task, holdout, threshold_by: by, threshold = "", algorithm, classifier, ...spec } = draft;
  const continuous = isContinuous(columnNamed(table, spec.target));
  const asked = {
    regression: !continuous && "numeric",
    classification: continuous && !spec.positive_label?.length && "categorical",
  }[task];
  const kinds = without(spec.kinds ?? {}, spec.target);
  return notDefault(
    {
      ...spec,
      kinds: asked && spec.target ? { ...kinds, [spec.target]: asked } : kinds,
      holdout: holdout?.by && withoutBlanks(without(holdout, "by")),
      threshold: by && (by === "risk" ? threshold : { [by]: threshold }),
      algorithm: algorithm?.name && withoutBlanks(algorithm),
      classifier: classifier?.name && withoutBlanks(classifier),
    },
    propertiesOf("JobRequest"),
  );
}

/** Refuses a draft whose half-made choice the service would take for no choice at all. */
export function checkDraft({ task, target, time, holdout, threshold_by: by, threshold }) {
  const faults = [
    !target && ["target", "Choose the column to predict."],
    task === "survival" &&
      !time && [
        "time",
        "Choose the column with the time to the event, or to the end of follow-up.",
      ],
    holdout?.by &&
      holdout.by !== "dataset_id" &&
      !holdout.column && ["holdout.column", "Choose a column."],
    holdout?.by &&
      isBlank(holdout[holdout.by]) && [`holdout.${holdout.by}`, "Say which rows to hold out."],
    by && isBlank(threshold) && ["threshold", "Give a number between 0 and 1."],
  ].filter(Boolean);
  if (!faults.length) return;
  const errors = faults.map(([field, message]) => ({ field, message }));
  throw Object.assign(new Error("The question is not complete."), { errors });
}

/** A column cannot be both excluded and required by name. */
export function excluding(spec, names) {
  const leaving = new Set(names);
  return {
    exclude: [...new Set([...(spec.exclude ?? []), ...names])],
    require: (spec.require ?? []).filter((name) => !leaving.has(name)),
  };
}

export const without = (object, key) =>
  Object.fromEntries(Object.entries(object).filter(([name]) => name !== key));

const underOwnNames = (byColumn, table) =>
  Object.fromEntries(
    Object.entries(byColumn).map(([name, value]) => [
      columnNamed(table, name)?.name ?? name,
      value,
    ]),
  );
