// Downloads need the key, so they are fetched here and handed to the browser as blobs.

import { Action } from "../ui/actions.js";
import { html } from "../ui/view.js";
import { call } from "./calls.js";

const SAVING_MS = 60_000;

export function save(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

export function Download({ path, name, children }) {
  const work = async () => save(name, await call(path, { as: "blob" }));
  return html`<${Action} work=${work}>${children}<//>`;
}

export function OpenReport({ path }) {
  async function work() {
    const tab = open(); // before any wait, or the browser takes it for a pop-up
    if (!tab) throw new Error("The browser blocked the new tab. Allow it, or save the report.");
    try {
      tab.location = URL.createObjectURL(await call(`${path}/report`, { as: "blob" }));
    } catch (error) {
      tab.close();
      throw error;
    }
  }
  return html`<${Action} work=${work}>Open the report<//>`;
}
