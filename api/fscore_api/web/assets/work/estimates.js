// Scores with their intervals, drawn on one scale.

import { interval, score } from "../ui/format.js";
import { Grid } from "../ui/screen.js";
import { html } from "../ui/view.js";

/**
 * Each row has a `label`, a `score`, and perhaps an `interval`, a `detail`, further `cells` and
 * whether it is `strong`. `columns` names the label, the score and those cells.
 */
export function Estimates({
  label,
  rows,
  columns: [first, measure, ...others],
  spread = "95% interval",
}) {
  const figures = rows
    .flatMap((row) => [row.score, ...(row.interval ?? [])])
    .filter((each) => each != null);
  const [low, high] = [Math.min(...figures), Math.max(...figures)];
  // A scale that only spanned the scores would make the least difference look large.
  const span = Math.max(high - low, 0.1 * Math.max(Math.abs(high), Math.abs(low))) || 1;
  const at = (value) => 50 + (100 * (value - (low + high) / 2)) / span;
  const spreads = rows.some((row) => row.interval);

  const row = (each) =>
    html`<tr class=${each.strong ? "strong" : null}>
      <th scope="row">
        <bdi>${each.label}</bdi>${each.detail && html`<small>${each.detail}</small>`}
      </th>
      <td class="n">
        ${score(each.score)}${each.interval && html`<small>${interval(each.interval)}</small>`}
      </td>
      <td class="range" aria-hidden="true">
        <div>
          ${each.interval &&
          html`<i
            style=${{ left: `${at(each.interval[0])}%`, right: `${100 - at(each.interval[1])}%` }}
          />`}
          ${each.score != null && html`<b style=${{ left: `${at(each.score)}%` }} />`}
        </div>
      </td>
      ${each.cells}
    </tr>`;
  const columns = [first, `#${measure}`, `~${spreads ? spread : ""}`, ...others];
  return html`<${Grid} class="estimates" label=${label} columns=${columns}>${rows.map(row)}<//>`;
}
