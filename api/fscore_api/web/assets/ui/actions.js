// Buttons that call the service, and buttons that open a dialog.

import { notify } from "./notices.js";
import { html, useId, useLayoutEffect, useRef, useState } from "./view.js";

/**
 * Runs `work` once at a time. `then` gets its answer only while the component is still shown,
 * so that a slow answer never takes over another screen.
 */
export function useAction(work, then) {
  const [state, setState] = useState({});
  const own = Object.assign(useRef({}).current, { work });
  useLayoutEffect(() => () => (own.gone = true), []);

  async function run() {
    if (own.busy) return;
    own.busy = true;
    setState({ busy: true });
    try {
      // A password manager fills a form and sends it in one go, before it has been drawn again.
      await Promise.resolve();
      const answer = await own.work();
      setState({});
      if (!own.gone) then?.(answer);
    } catch (error) {
      setState({ error });
      if (own.gone) notify(error.message, { failed: true });
    } finally {
      own.busy = false;
    }
  }
  return { ...state, run };
}

/** While busy it is not `disabled`, which would drop the keyboard's focus. */
export function Action({ work, then, ...properties }) {
  const { run, busy, error } = useAction(work, then);
  useLayoutEffect(() => {
    if (error) notify(error.message, { failed: true });
  }, [error]);
  return html`<button type="button" aria-disabled=${busy} onClick=${run} ...${properties} />`;
}

/** `children` is a function from `close` to the dialog's content. */
export function DialogButton({ label, heading = label, children, ...properties }) {
  const [open, setOpen] = useState(false);
  return html`
    <button type="button" onClick=${() => setOpen(true)} ...${properties}>${label}</button>
    ${open && html`<${Dialog} heading=${heading} onClose=${() => setOpen(false)}>${children}<//>`}
  `;
}

function Dialog({ heading, onClose, children }) {
  const [dialog, id] = [useRef(null), useId()];
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`<dialog ref=${dialog} aria-labelledby=${id} onClose=${onClose}>
    <h2 id=${id}>${heading}</h2>
    ${children(close)}
    <button type="button" class="icon close" aria-label="Close" onClick=${close}>×</button>
  </dialog>`;
}
