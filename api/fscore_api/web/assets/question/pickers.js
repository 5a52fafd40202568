// Controls that name a table's columns, and the values of a column.

import { Choice, Suggestions, Ticks, Tokens } from "../ui/controls.js";
import { Field, useForm } from "../ui/form.js";
import { count } from "../ui/format.js";
import { html, useId, useMemo } from "../ui/view.js";
import { without } from "./draft.js";
import { columnNamed, columnNames, matching } from "./roles.js";

const MAX_IN_MENU = 300;
const MAX_TICKS = 16;

/** A menu of the columns that `suit`, or for a wide table a box that suggests them. */
export function ColumnChoice({
  table,
  suits = () => true,
  none = "none",
  others = [],
  onPick,
  ...field
}) {
  const names = useMemo(() => table.columns.filter(suits).map((column) => column.name), [table]);
  const list = useId();
  const choices = [["", none], ...others];
  if (names.length <= MAX_IN_MENU) {
    return html`<${Choice} choices=${[...choices, ...names]} onPick=${onPick} ...${field} />`;
  }
  return html`<${Field} ...${field}>
    ${(value = "", set, attributes) => {
      const shown = others.find(([each]) => each === value)?.[1] ?? value;
      const read = (typed) => others.find(([, text]) => text === typed)?.[0] ?? typed;
      return html`<input
          ...${{ list, ...attributes }}
          autocomplete="off"
          placeholder="${none}: type a name"
          value=${shown}
          onInput=${(event) => (onPick ?? set)(read(event.target.value))}
        />
        <${Suggestions}
          id=${list}
          names=${[...others.map(([, text]) => text), ...names]}
          typed=${shown}
        />`;
    }}
  <//>`;
}

/** Several columns. Beside a pattern stands how many it matches. */
export function ColumnTokens({ table, placeholder = "Type a name", ...field }) {
  function detail(entry) {
    const found = matching(table, entry);
    if (!found.length) return html`<small class="fault">no such column</small>`;
    return found[0] !== entry && html`<small>${count(found.length, "column")}</small>`;
  }
  return html`<${Field} ...${field}>
    ${(tokens, onChange, attributes) =>
      html`<${Tokens}
        names=${columnNames(table)}
        ...${{ tokens, onChange, detail, placeholder, ...attributes }}
      />`}
  <//>`;
}

/** Boxes to tick if the column has few values, and otherwise a box to type them in. */
export function Values({ column, chosen = [], onChange, label, orMissing, omit = [] }) {
  const texts = chosen.map(String);
  const rows = new Map(Object.entries(column?.levels ?? {}));
  if (!rows.size || rows.size > MAX_TICKS) {
    const names = [...rows.keys()];
    return html`<${Tokens}
      tokens=${texts}
      placeholder="Type a value"
      aria-label=${label}
      ...${{ names, onChange }}
    />`;
  }
  if (orMissing && column.missing) rows.set("", column.missing);
  const offered = [...rows.keys()].filter((level) => !omit.includes(level));
  const choice = (value) => [
    value,
    value || "(missing)",
    rows.has(value) && count(rows.get(value), "row"),
  ];
  const choices = [...new Set([...offered, ...texts])].map(choice);
  return html`<${Ticks} choices=${choices} chosen=${texts} onChange=${onChange} />`;
}

/** A field that maps columns to some of their values. */
export function ValueRules({ table, name, orMissing, ...field }) {
  const { values, set } = useForm();
  const rules = values[name] ?? {};
  const add = (columns) =>
    set({ [name]: { ...Object.fromEntries(columns.map((each) => [each, []])), ...rules } });
  const rule = ([column, chosen]) =>
    html`<div class="rule" role="group" aria-label=${column} key=${column}>
      <b><bdi>${column}</bdi></b>
      <${Values}
        column=${columnNamed(table, column)}
        label="Values of ${column}"
        onChange=${(picked) => set({ [name]: { ...rules, [column]: picked } })}
        ...${{ chosen, orMissing }}
      />
      <button
        type="button"
        class="icon"
        aria-label="Remove ${column}"
        onClick=${() => set({ [name]: without(rules, column) })}
      >
        ×
      </button>
    </div>`;
  return html`<${Field} group wide name=${name} ...${field}>
    ${() => html`
      <${Tokens}
        names=${columnNames(table)}
        onChange=${add}
        placeholder="Add a column"
        aria-label="Add a column"
      />
      ${Object.entries(rules).map(rule)}
    `}
  <//>`;
}
