// The evidence for each column, and the clusters, from the algorithm `discover`.

import { figure, score, significant } from "../ui/format.js";
import { Card, Grid } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { Chips, Share } from "./panel.js";

const NEAR_MISSES = 10;
const MAX_ROWS = 200;

/** Rounding must not make a finding look certain. */
const percentOf = (probability) => Math.min(99, Math.round(100 * probability));

export function Evidence({ result: { discovery, q_values: qValues, features } }) {
  if (!discovery) return null;
  const { fdr, probabilities, clusters } = discovery;
  const found = new Set(features);
  // Sorted again, since JavaScript reorders keys that look like whole numbers.
  const likeliest = Object.entries(probabilities)
    .toSorted(([, one], [, other]) => other - one)
    .slice(0, Math.min(MAX_ROWS, features.length + NEAR_MISSES));
  const row = ([name, probability]) =>
    html`<tr>
      <th scope="row"><bdi>${name}</bdi></th>
      <${Share} percent=${percentOf(probability)} />
      <td class="n">${score(qValues[name])}</td>
      <td>${found.has(name) ? "yes" : "no"}</td>
    </tr>`;
  const cluster = ({ columns, probability }) => html`
    <h3>
      At least one of these ${figure(columns.length)} matters (${percentOf(probability)}%), but
      the data cannot tell which
    </h3>
    <${Chips} names=${columns} />
  `;
  const hint =
    `The panel is every column with a q-value of at most ${significant(fdr)}. ` +
    "The probability is that a column tells something that no other candidate tells; " +
    "the first of some near copies has that of them all. Only the likeliest columns are listed.";
  return html`<${Card} title="The evidence for each column" hint=${hint}>
    ${likeliest.length
      ? html`<${Grid} label="Evidence" columns=${["Column", "#Probability", "#q-value", "Found"]}>
          ${likeliest.map(row)}
        <//>`
      : html`<p>No column has a probability of even 5%.</p>`}
    ${clusters.map(cluster)}
  <//>`;
}
