// The study that is being put together, to which other screens add questions.

import { tableTitle } from "../question/telling.js";
import { recall, remember } from "../service/memory.js";
import { propertiesOf } from "../service/session.js";

export const DRAFT = "study";
export const BLANK = { datasets: [], algorithms: [] };

/** Takes from a spec the fields that a study asks of each table. */
export function withQuestion(draft, spec, id, table) {
  const own = Object.entries(spec).filter(([field]) => field in propertiesOf("StudyDataset"));
  const entry = { ...Object.fromEntries(own), dataset_id: id, name: undefined };
  const same = (other) => JSON.stringify({ ...other, name: undefined }) === JSON.stringify(entry);
  if (draft.datasets.some(same)) return draft;

  const taken = new Set(draft.datasets.map((each) => each.name));
  const stem = `${tableTitle(table)}: ${spec.target}`;
  let name = stem;
  for (let copy = 2; taken.has(name); copy++) name = `${stem} (${copy})`;
  return { ...draft, datasets: [...draft.datasets, { ...entry, name }] };
}

export function addToStudy(spec, id, table) {
  remember(DRAFT, withQuestion(recall(DRAFT) ?? BLANK, spec, id, table));
}
