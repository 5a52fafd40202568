// What a result tells its reader besides figures.

import { words } from "../ui/format.js";
import { explain, reword } from "../ui/labels.js";
import { html } from "../ui/view.js";

export const isDoubt = (note) => note.severity !== "info";

/** `remedy` gives the buttons that belong to a note. */
export function Notes({ notes, remedy }) {
  const item = (note) =>
    html`<li class="note ${note.severity}">
      <span>${isDoubt(note) && html`<b>${words(note.severity)}. </b>`}${reword(note.message)}</span>
      ${remedy?.(note)}
    </li>`;
  return (
    notes.length > 0 &&
    html`<ul class="notes">
      ${notes.map(item)}
    </ul>`
  );
}

export function Failure({ work: { error } }) {
  if (!error) return null;
  const detail = explain(error.detail);
  return html`<p class="note critical" role="alert">
    <span><b>It failed. </b>${detail}</span>
  </p>`;
}
