// One column in the table of columns. In a question, the row also sets its use, kind and cost.

import { Select } from "../ui/controls.js";
import { useForm } from "../ui/form.js";
import { figure, percent } from "../ui/format.js";
import { html } from "../ui/view.js";
import { without } from "./draft.js";

const KINDS = ["numeric", "categorical"];

/** Text among numbers is missing to the model too, unless the column is taken as categories. */
export const missingOf = (column, kind) =>
  column.missing + (kind === "categorical" ? 0 : column.not_numbers);

export function PlainRow({ role: { column, use }, rows, costs }) {
  return html`<tr>
    <th scope="row"><bdi>${column.name}</bdi></th>
    ${use && html`<td><span class="badge">${use}</span></td>`}
    <td><span class="plain">${column.kind}</span></td>
    ${costs && html`<td />`}
    <${Contents} column=${column} rows=${rows} />
  </tr>`;
}

export function EditableRow({ role, rows, costs }) {
  const { name, kind: found } = role.column;
  const [kind, setKind] = useEntry("kinds", name);
  const [cost, setCost] = useEntry("costs", name);
  const kinds = [["", found], ...KINDS.filter((each) => each !== found)];
  const onInput = (event) => setCost(event.target.value);
  return html`<tr class=${role.use.replace(" ", "-")}>
    <th scope="row"><bdi>${name}</bdi></th>
    <td><${Use} role=${role} /></td>
    <td>
      <${Select} aria-label="Kind of ${name}" choices=${kinds} value=${kind} onPick=${setKind} />
    </td>
    ${costs &&
    html`<td>
      <input inputmode="decimal" aria-label="Cost of ${name}" value=${cost} onInput=${onInput} />
    </td>`}
    <${Contents} column=${role.column} rows=${rows} kind=${kind} />
  </tr>`;
}

/** A column's value in a field that maps columns to values, and its setter. */
function useEntry(field, name) {
  const { values, set } = useForm();
  const entries = values[field] ?? {};
  const enter = (value) =>
    set({ [field]: value === "" ? without(entries, name) : { ...entries, [name]: value } });
  return [Object.hasOwn(entries, name) ? entries[name] : "", enter];
}

function Contents({ column, rows, kind }) {
  const missing = missingOf(column, kind);
  const levels = Object.keys(column.levels ?? {}).join(", ");
  return html`
    <td class="n">
      ${missing ? percent(Math.max(0.001, missing / rows)) : "–"}
      ${missing > column.missing && html`<small>${figure(column.not_numbers)} as text</small>`}
    </td>
    <td class="levels" title=${levels}>
      <bdi>${levels || `${figure(column.distinct)} different`}</bdi>
    </td>
  `;
}

/** It edits the same lists as the boxes above the table, so neither can undo the other. */
function Use({ role: { column, use, by } }) {
  const { values, set } = useForm();
  const { name } = column;
  const own = by === name ? use : "";
  function pick(picked) {
    const list = (field, as) => [
      ...(values[field] ?? []).filter((each) => each !== name),
      ...(picked === as ? [name] : []),
    ];
    set({ exclude: list("exclude", "excluded"), require: list("require", "required") });
  }
  const otherwise = own ? "automatic" : by ? `${use} by ${by}` : use;
  const choices = [["", otherwise], "excluded", "required"];
  return html`<${Select}
    aria-label="Use of ${name}"
    choices=${choices}
    value=${own}
    onPick=${pick}
  />`;
}
