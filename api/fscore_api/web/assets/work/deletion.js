// A button that deletes something, after a dialog that says what goes with it.

import { erase } from "../service/calls.js";
import { DialogButton, useAction } from "../ui/actions.js";
import { go } from "../ui/screen.js";
import { html } from "../ui/view.js";

/** `then` is the address to open afterwards. */
export function Delete({ noun, path, then = "", children }) {
  return html`<${DialogButton} label="Delete" heading="Delete this ${noun}?">
    ${(close) => html`${children}<${Confirmation} ...${{ noun, path, then, close }} />`}
  <//>`;
}

function Confirmation({ noun, path, then, close }) {
  const { run, busy, error } = useAction(
    () => erase(path),
    () => go(then),
  );
  return html`
    <p>This cannot be undone.</p>
    ${error && html`<p class="fault" role="alert">${error.message}</p>`}
    <div class="row">
      <button type="button" onClick=${close}>Keep it</button>
      <button type="button" class="danger" aria-disabled=${busy} onClick=${run}>
        Delete the ${noun}
      </button>
    </div>
  `;
}
