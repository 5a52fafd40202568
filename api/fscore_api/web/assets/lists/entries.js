// What a list says of each kind of item.

import { digest, jobTitle, tableTitle } from "../question/telling.js";
import { metricTitle } from "../service/session.js";
import { count, listing, score } from "../ui/format.js";

export const modelTitle = (model) => model.name || `Model of ${model.target}`;
export const studyTitle = ({ spec }) =>
  `Study of ${listing(
    spec.algorithms.map((each) => each.label),
    4,
  )}`;

export const tableSize = (table) =>
  `${count(table.rows, "row")}, ${count(table.n_columns, "column")}`;

const scored = (metric, value) =>
  value === null ? "Not validated" : `${metricTitle(metric)} ${score(value)}`;

export const modelScore = (model) => scored(model.metric, model.validated_score);

const jobScore = ({ headline }) =>
  headline &&
  `${scored(headline.metric, headline.score)} with ${count(headline.n_features, "column")}`;

/** What needs attention: work that has not succeeded, or a result with a doubt. */
export function alertOf({ state, headline }) {
  if (state !== "succeeded") return state;
  return headline?.severity !== "info" && headline?.severity;
}

/** For each collection: its name in the plural, and an item's title and further lines. */
export const COLLECTIONS = {
  datasets: {
    plural: "tables",
    lines: (table) => [tableTitle(table.name), tableSize(table)],
  },
  jobs: {
    plural: "jobs",
    lines: (job) => [jobTitle(job), jobScore(job), digest(job.spec)],
    place: (job) => tableTitle(job.dataset_name),
  },
  models: {
    plural: "models",
    lines: (model) => [modelTitle(model), modelScore(model)],
  },
  studies: {
    plural: "studies",
    lines: (study) => [
      studyTitle(study),
      listing(
        study.spec.datasets.map((each) => each.name),
        3,
      ),
    ],
  },
};
