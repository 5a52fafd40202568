// The project's four lists. One that is not shown stays in the page, with its search and place.

import { mayWrite } from "../service/session.js";
import { UploadProgress } from "../tables/upload.js";
import { words } from "../ui/format.js";
import { address } from "../ui/screen.js";
import { html, useLayoutEffect, useRef, useState } from "../ui/view.js";
import { COLLECTIONS } from "./entries.js";
import { List } from "./list.js";

export function Sidebar({ onOpen }) {
  const shown = address.use();
  const named = Object.keys(COLLECTIONS).find((collection) => shown.startsWith(`${collection}/`));
  const [open, setOpen] = useState(named ?? "datasets");
  useLayoutEffect(() => setOpen(named ?? open), [shown]);
  const opened = useRef(new Set()).current.add(open);

  const tab = ([collection, { plural }]) =>
    html`<button aria-pressed=${collection === open} onClick=${() => setOpen(collection)}>
      ${words(plural)}
    </button>`;
  const list = (collection) =>
    html`<div key=${collection} inert=${collection !== open}>
      <${List} collection=${collection} onOpen=${onOpen} />
    </div>`;
  const [href, text] = open === "studies" ? ["#studies/new", "New study"] : ["#", "Upload a table"];
  return html`<nav aria-label="The project">
    ${mayWrite() && html`<a class="button" href=${href} onClick=${onOpen}>${text}</a>`}
    ${shown !== "" && html`<${UploadProgress} />`}
    <div class="tabs">${Object.entries(COLLECTIONS).map(tab)}</div>
    <div class="stack">${[...opened].map(list)}</div>
  </nav>`;
}
