// A table's columns, searched and shown a page at a time, however many there are.

import { SearchBox, Select } from "../ui/controls.js";
import { useForm } from "../ui/form.js";
import { count, figure } from "../ui/format.js";
import { Grid } from "../ui/screen.js";
import { html, useMemo, useState } from "../ui/view.js";
import { EditableRow, missingOf, PlainRow } from "./column-row.js";
import { excluding } from "./draft.js";
import { matching, mayBeChosen } from "./roles.js";

const PAGE = 20;
const EVERY = "all columns";

const FILTERS = {
  [EVERY]: () => true,
  candidates: mayBeChosen,
  excluded: ({ use }) => use === "excluded",
  required: ({ use }) => use === "required",
  "left out": ({ use }) => use === "left out",
  "with missing values": ({ column }) => missingOf(column) > 0,
};

/** Without `roles` it only describes the columns. */
export function ColumnTable({ table, roles, costs }) {
  const [{ search, filter, page }, setView] = useState({ search: "", filter: EVERY, page: 0 });
  const view = (changes) => setView({ search, filter, page: 0, ...changes });
  const found = useMemo(() => {
    const all = roles ?? table.columns.map((column) => ({ column }));
    return named(table, all, search.trim()).filter(FILTERS[filter]);
  }, [table, roles, search, filter]);
  const last = Math.max(0, Math.ceil(found.length / PAGE) - 1);
  const at = Math.min(page, last);

  function row(role) {
    const Row = roles && !role.fixed ? EditableRow : PlainRow;
    return html`<${Row} key=${role.column.name} rows=${table.rows} ...${{ role, costs }} />`;
  }
  const columns = ["Column", roles && "Use", "Kind", costs && "Cost", "#Missing", "Values"];
  const narrowed = search.trim() || filter !== EVERY;
  return html`
    <div class="toolbar">
      <${SearchBox}
        label="Find a column"
        value=${search}
        onChange=${(typed) => view({ search: typed })}
      />
      ${roles &&
      html`<${Select}
        aria-label="Show"
        choices=${Object.keys(FILTERS)}
        value=${filter}
        onPick=${(picked) => view({ filter: picked })}
      />`}
      ${roles && narrowed && html`<${ExcludeAll} roles=${found} />`}
    </div>
    <${Grid} label="Columns" class="columns" columns=${columns}>
      ${found.slice(at * PAGE, (at + 1) * PAGE).map(row)}
    <//>
    <${Pager} total=${found.length} at=${at} last=${last} onTurn=${(to) => view({ page: to })} />
  `;
}

/** Text with a wildcard is a pattern, and other text may be any part of a name. */
function named(table, roles, text) {
  if (!text) return roles;
  const names = new Set(
    matching(table, /[*?]/.test(text) ? text : `*${text.replaceAll("[", "[[]")}*`),
  );
  return roles.filter(({ column }) => names.has(column.name));
}

function Pager({ total, at, last, onTurn }) {
  const range = `${figure(at * PAGE + 1)} to ${figure(Math.min((at + 1) * PAGE, total))} of `;
  function turn(text, to) {
    const possible = to >= 0 && to <= last;
    const onClick = () => possible && onTurn(to);
    return html`<button type="button" aria-disabled=${!possible} onClick=${onClick}>
      ${text}
    </button>`;
  }
  return html`<div class="toolbar pager">
    <small role="status">${last > 0 && range}${count(total, "column")}</small>
    ${last > 0 && [turn("Previous", at - 1), turn("Next", at + 1)]}
  </div>`;
}

function ExcludeAll({ roles }) {
  const { values, set } = useForm();
  const names = roles.filter(mayBeChosen).map(({ column }) => column.name);
  return html`<button
    type="button"
    aria-disabled=${!names.length}
    onClick=${() => set(excluding(values, names))}
  >
    Exclude ${count(names.length, "column")}
  </button>`;
}
