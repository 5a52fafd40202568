// The part of the question that says which columns may be used.

import { Ticks } from "../ui/controls.js";
import { Field, isBlank, useForm } from "../ui/form.js";
import { listing } from "../ui/format.js";
import { Card } from "../ui/screen.js";
import { html, useState } from "../ui/view.js";
import { ColumnTable } from "./column-table.js";
import { ColumnTokens } from "./pickers.js";
import { columnNamed } from "./roles.js";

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
    hint="Exclude every column that is only known after the outcome. No test of the data can tell."
  >
    <div class="fields">
      <${ColumnTokens}
        wide
        name="exclude"
        table=${table}
        placeholder="A name, or a pattern such as discharge_*"
      />
      <${ColumnTokens} name="require" table=${table} hint="Every panel has these." />
      <${ColumnTokens} name="include" table=${table} hint="No others are candidates." />
    </div>
    <${ColumnTable} table=${table} roles=${roles} costs=${costs} />
    <${Field} group name="costs" hint=${costs && "A column with no cost is free."}>
      ${() =>
        html`<${Ticks}
          choices=${[["on", "Give columns a cost"]]}
          chosen=${costs ? ["on"] : []}
          onChange=${price}
        />`}
    <//>
    <${Strays} table=${table} />
  <//>`;
}

/** The kinds and costs that a copied question gives to columns that this table lacks. */
function Strays({ table }) {
  const {
    values: { kinds = {}, costs = {} },
    set,
  } = useForm();
  const strays = Object.keys({ ...kinds, ...costs }).filter((name) => !columnNamed(table, name));
  if (!strays.length) return null;
  const known = (entries) =>
    Object.fromEntries(Object.entries(entries).filter(([name]) => columnNamed(table, name)));
  const drop = () => set({ kinds: known(kinds), costs: known(costs) });
  return html`<p class="note warning" data-field="kinds">
    <span>The question has a kind or a cost for ${listing(strays)}, which this table lacks.</span>
    <button type="button" onClick=${drop}>Remove them</button>
  </p>`;
}
