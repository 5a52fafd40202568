// Short messages in a corner, for what happens away from a form or from the open screen.

import { html, Shared } from "./view.js";

const notices = new Shared([]);

/** `link` is an address and its text. The same message replaces its earlier copy. */
export function notify(text, { failed = false, link } = {}) {
  notices.set([...notices.value.filter((each) => each.text !== text), { text, failed, link }]);
}

export function Notices() {
  return html`<div class="notices" aria-live="polite">
    ${notices.use().map((notice) => html`<${Notice} key=${notice.text} notice=${notice} />`)}
  </div>`;
}

function Notice({ notice }) {
  const { text, failed, link } = notice;
  const dismiss = () => notices.set(notices.value.filter((each) => each !== notice));
  return html`<div class=${failed ? "notice failed" : "notice"} role=${failed ? "alert" : "status"}>
    <p>${text} ${link && html`<a href=${link[0]} onClick=${dismiss}>${link[1]}</a>`}</p>
    <button type="button" class="icon" aria-label="Dismiss" onClick=${dismiss}>×</button>
  </div>`;
}
