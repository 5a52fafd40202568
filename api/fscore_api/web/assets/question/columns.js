// A table's columns, a page at a time. In a question, each row also sets a column's use and kind.

import { SearchBox, Select, Ticks } from "../ui/controls.js";
import { Field, isBlank, useForm } from "../ui/form.js";
import { count, figure, listing, percent } from "../ui/format.js";
import { Card, Grid } from "../ui/screen.js";
import { html, useMemo, useState } from "../ui/view.js";
import { excluding, without } from "./draft.js";
import { ColumnTokens } from "./pickers.js";
import { matching, mayBeChosen } from "./roles.js";

const PAGE = 20;

/** Text among numbers is missing to the model too, unless the column is taken as categories. */
const missingOf = (column, kind) =>
  column.missing + (kind === "categorical" ? 0 : column.not_numbers);

const FILTERS = {
  "all columns": () => true,
  candidates: mayBeChosen,
  excluded: ({ use }) => use === "excluded",
  required: ({ use }) => use === "required",
  "left out": ({ use }) => use === "left out",
  "with missing values": ({ column }) => missingOf(column) > 0,
};

export function Columns({ table, roles }) {
  const { values, set } = useForm();
  const [priced, setPriced] = useState(!isBlank(values.costs));
  const costs = priced || !isBlank(values.costs);
  function price(ticked) {
    setPriced(ticked.length > 0);
    if (!ticked.length) set({ costs: {}, max_cost: "" });
  }
  return html`<${Card}
    title="Which columns may be used"
    hint="Exclude every column that is only known after the outcome: no test of the data can tell. In a name, * stands for any text."
  >
    <div class="fields">
      <${ColumnTokens} wide name="exclude" table=${table} placeholder="A name, or discharge_*" />
      <${ColumnTokens} name="require" table=${table} hint="Every panel has these." />
      <${ColumnTokens} name="include" table=${table} hint="No others are candidates." />
    </div>
    <${ColumnTable} table=${table} roles=${roles} costs=${costs} />
    <${Field} group name="costs" hint=${costs && "A column with no cost is free."}>
      ${() => html`<${Ticks} choices=${[["on", "Give columns a cost"]]} chosen=${costs ? ["on"] : []} onChange=${price} />`}
    <//>
    <${Strays} table=${table} />
  <//>`;
}

/** The kinds and costs that a copied question gives to columns that this table lacks. */
function Strays({ table }) {
  const { values, set } = useForm();
  const known = useMemo(() => new Set(table.columns.map((column) => column.name)), [table]);
  const split = (field) =>
    Object.groupBy(Object.entries(values[field] ?? {}), ([name]) => known.has(name));
  const [kinds, costs] = [split("kinds"), split("costs")];
  const strays = [...(kinds.false ?? []), ...(costs.false ?? [])].map(([name]) => name);
  if (!strays.length) return null;
  const drop = () =>
    set({
      kinds: Object.fromEntries(kinds.true ?? []),
      costs: Object.fromEntries(costs.true ?? []),
    });
  return html`<p class="note warning" data-field="kinds">
    <span>The question has a kind or a cost for ${listing(strays)}, which this table lacks.</span>
    <button type="button" onClick=${drop}>Remove them</button>
  </p>`;
}

/** Without `roles` it only describes the columns. */
export function ColumnTable({ table, roles, costs }) {
  const [{ search, filter, start }, setView] = useState({
    search: "",
    filter: "all columns",
    start: 0,
  });
  const view = (changes) => setView({ search, filter, start: 0, ...changes });
  const found = useMemo(() => {
    const named = new Set(
      search.trim() &&
        matching(table, /[*?]/.test(search) ? search : `*${search.replaceAll("[", "[[]")}*`),
    );
    const all = roles ?? table.columns.map((column) => ({ column }));
    return all.filter(
      (role) => FILTERS[filter](role) && (!search.trim() || named.has(role.column.name)),
    );
  }, [table, roles, search, filter]);
  const first = Math.min(start, Math.max(0, Math.ceil(found.length / PAGE) - 1) * PAGE);
  const shown = found.slice(first, first + PAGE);
  const turn = (text, to, possible) =>
    html`<button type="button" aria-disabled=${!possible} onClick=${() => possible && view({ start: to })}>${text}</button>`;

  return html`
    <div class="toolbar">
      <${SearchBox} label="Find a column" value=${search} onChange=${(typed) => view({ search: typed })} />
      ${
        roles &&
        html`<${Select} aria-label="Show" choices=${Object.keys(FILTERS)} value=${filter} onPick=${(picked) => view({ filter: picked })} />`
      }
      ${roles && (search.trim() || filter !== "all columns") && html`<${ExcludeAll} roles=${found} />`}
    </div>
    <${Grid} label="Columns" class="columns" columns=${["Column", roles && "Use", "Kind", costs && "Cost", "#Missing", "Values"]}>
      ${shown.map((role) => html`<${Row} key=${role.column.name} rows=${table.rows} ...${{ role, costs }} />`)}
    <//>
    <div class="toolbar pager">
      <small role="status">
        ${found.length > PAGE && `${figure(first + 1)} to ${figure(first + shown.length)} of `}${count(found.length, "column")}
      </small>
      ${found.length > PAGE && [turn("Previous", first - PAGE, first > 0), turn("Next", first + PAGE, first + PAGE < found.length)]}
    </div>
  `;
}

function ExcludeAll({ roles }) {
  const { values, set } = useForm();
  const names = roles.filter(mayBeChosen).map(({ column }) => column.name);
  return html`<button type="button" aria-disabled=${!names.length} onClick=${() => set(excluding(values, names))}>
    Exclude ${count(names.length, "column")}
  </button>`;
}

function Row({ role, rows, costs }) {
  const { column, use } = role;
  const form = useForm();
  const entry = (field) =>
    Object.hasOwn(form?.values[field] ?? {}, column.name) ? form.values[field][column.name] : "";
  const enter = (field) => (value) => {
    const others = without(form.values[field] ?? {}, column.name);
    form.set({ [field]: value === "" ? others : { ...others, [column.name]: value } });
  };
  const kinds = [
    ["", column.kind],
    ...["numeric", "categorical"].filter((kind) => kind !== column.kind),
  ];
  const missing = missingOf(column, entry("kinds"));
  const levels = Object.keys(column.levels ?? {});
  const open = use && !role.fixed;
  return html`<tr class=${use?.replace(" ", "-")}>
    <th scope="row"><bdi>${column.name}</bdi></th>
    ${use && html`<td>${open ? html`<${Use} role=${role} />` : html`<span class="badge">${use}</span>`}</td>`}
    <td>
      ${
        open
          ? html`<${Select} aria-label="Kind of ${column.name}" choices=${kinds} value=${entry("kinds")} onPick=${enter("kinds")} />`
          : html`<span class="plain">${column.kind}</span>`
      }
    </td>
    ${
      costs &&
      html`<td>
      ${
        open &&
        html`<input
        inputmode="decimal"
        aria-label="Cost of ${column.name}"
        value=${entry("costs")}
        onInput=${(event) => enter("costs")(event.target.value)}
      />`
      }
    </td>`
    }
    <td class="n">
      ${missing ? percent(Math.max(0.001, missing / rows)) : "–"}
      ${missing > column.missing && html`<small>${figure(column.not_numbers)} as text</small>`}
    </td>
    <td class="levels" title=${levels.join(", ")}>
      <bdi>${levels.length ? levels.join(", ") : `${figure(column.distinct)} different`}</bdi>
    </td>
  </tr>`;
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
  return html`<${Select} aria-label="Use of ${name}" choices=${choices} value=${own} onPick=${pick} />`;
}
