// The frame of every screen, and what stands in for content that has not arrived.

import { html, Shared, useLayoutEffect, useRef } from "./view.js";

export const address = new Shared(location.hash.slice(1));
addEventListener("hashchange", () => address.set(location.hash.slice(1)));

export const go = (to) => location.assign(`#${to}`);

/** It opens at its top with the focus on its title, wherever the last screen was left. */
export function Screen({ kind, title, badge, facts = [], actions, children }) {
  const heading = useRef(null);
  useLayoutEffect(() => {
    heading.current.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  useLayoutEffect(() => {
    document.title = `${title} · fscore`;
  }, [title]);
  return html`
    <header class="screen">
      <div>
        ${kind && html`<p class="eyebrow">${kind}</p>`}
        <div class="row">
          <h1 ref=${heading} tabindex="-1"><bdi>${title}</bdi></h1>
          ${badge}
        </div>
        <p class="facts">${facts.filter(Boolean).map((fact) => html`<span>${fact}</span>`)}</p>
      </div>
      <div class="row">${actions}</div>
    </header>
    ${children}
  `;
}

export function Card({ title, hint, aside, children, class: extra = "" }) {
  return html`<section class="card ${extra}">
    <div class="card-head">
      <h2>${title}</h2>
      ${aside}
    </div>
    ${hint && html`<p class="hint">${hint}</p>`} ${children}
  </section>`;
}

/** For an answer of `useAnswer`: that it is awaited, or why it failed. */
export function Waiting({ answer: { data, error } }) {
  if (!error) return data === undefined && html`<p class="loading">Loading…</p>`;
  return html`<p class=${error.passing ? "note warning" : "note critical"} role="alert">
    ${error.message} ${error.passing && "Trying again."}
  </p>`;
}

/** In place of a screen whose subject has not arrived, or is gone. */
export function Absent({ noun, answer }) {
  if (answer.error?.status !== 404) return html`<${Waiting} answer=${answer} />`;
  return html`<${Screen} title="This ${noun} is gone">
    <p>It has been deleted, or it belongs to another project.</p>
  <//>`;
}

export const Badge = ({ state }) => html`<span class="badge ${state}">${state}</span>`;

const HEAD_CLASSES = { "#": "n", "~": "range" };

/**
 * A table that scrolls sideways on a narrow screen. `columns` are titles, of which `#Score` heads
 * figures, `~Interval` heads a drawing, and `!Action` is only for screen readers.
 */
export function Grid({ label, columns, children, class: extra }) {
  function head(marked) {
    const [, mark, title] = marked.match(/^([#~!]?)(.*)/);
    return html`<th scope="col" class=${HEAD_CLASSES[mark]} aria-hidden=${mark === "~"}>
      <span class=${mark === "!" ? "unseen" : null}>${title}</span>
    </th>`;
  }
  return html`<div class="scroll" role="group" aria-label=${label} tabindex="0">
    <table class=${extra}>
      <thead>
        <tr>
          ${columns.filter(Boolean).map(head)}
        </tr>
      </thead>
      <tbody>
        ${children}
      </tbody>
    </table>
  </div>`;
}
