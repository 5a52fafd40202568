// A searchable list of a project's items, newest first, which keeps its place as it refreshes.

import { useAnswer } from "../service/answers.js";
import { changes } from "../service/calls.js";
import { DialogButton } from "../ui/actions.js";
import { SearchBox } from "../ui/controls.js";
import { when } from "../ui/format.js";
import { address, Badge, Waiting } from "../ui/screen.js";
import { html, useEffect, useState } from "../ui/view.js";
import { alertOf, COLLECTIONS } from "./entries.js";

const STEP = 30;
const MAX_PAGE = 200;
const TYPING_MS = 150;
const REFRESH_MS = 3000;

/** Items are links, or buttons if there is an `onPick`. `filter` adds to the query. */
export function List({ collection, filter, keep = () => true, onPick, onOpen }) {
  const { plural, lines, place } = COLLECTIONS[collection];
  const [typed, setTyped] = useState("");
  const [{ search, wanted }, setQuery] = useState({ search: "", wanted: STEP });
  useEffect(() => {
    if (typed === search) return;
    const timer = setTimeout(() => setQuery({ search: typed, wanted: STEP }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, search]);
  const answer = useAnswer(
    (get) => newest(get, collection, { ...filter, search }, wanted),
    [search, wanted, changes.use()],
    ({ items }) =>
      items.some((item) => item.finished_at === null) && !document.hidden && REFRESH_MS,
  );

  const items = answer.data?.items.filter(keep) ?? [];
  const shown = address.use();
  const current = items.find((item) => shown.startsWith(`${collection}/${item.id}`));
  function entry(item) {
    const [title, ...details] = lines(item);
    const [Tag, behaviour] = onPick
      ? ["button", { type: "button", onClick: () => onPick(item) }]
      : [
          "a",
          { href: `#${collection}/${item.id}`, onClick: onOpen, "aria-current": item === current },
        ];
    return html`<li key=${item.id}>
      <${Tag} class="entry" tabindex=${item === (current ?? items[0]) ? 0 : -1} ...${behaviour}>
        <bdi class="title" title=${title}>${title}</bdi>
        ${alertOf(item) && html`<${Badge} state=${alertOf(item)} />`}
        ${details
          .filter(Boolean)
          .map((line) => html`<small><bdi title=${line}>${line}</bdi></small>`)}
        <small class="place">
          ${place && html`<bdi>${place(item)}</bdi>`}<span>${when(item.created_at)}</span>
        </small>
      <//>
    </li>`;
  }
  const older = () => setQuery({ search, wanted: wanted + STEP });
  return html`<div class="list" onKeyDown=${moveByArrows}>
    <${SearchBox} label="Search ${plural}" value=${typed} onChange=${setTyped} />
    <div class="entries" key=${answer.data?.search}>
      <${Waiting} answer=${answer} />
      <ul>
        ${items.map(entry)}
      </ul>
      ${answer.data &&
      !items.length &&
      html`<p class="empty">
        ${answer.data.search ? `No ${plural} match.` : `No ${plural} yet.`}
      </p>`}
      ${answer.data?.next &&
      html`<button type="button" class="link" onClick=${older}>Show older</button>`}
    </div>
  </div>`;
}

async function newest(get, collection, filter, wanted) {
  const items = [];
  let next;
  do {
    const limit = Math.min(wanted - items.length, MAX_PAGE);
    const query = new URLSearchParams({ ...filter, limit, ...(next && { cursor: next }) });
    const page = await get(`${collection}?${query}`);
    items.push(...page.items);
    next = page.next;
  } while (next && items.length < wanted);
  return { items, next, search: filter.search };
}

/** A list is one stop for Tab, however long it is. */
function moveByArrows(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll("input, a, button")];
  stops[stops.indexOf(event.target) + step]?.focus();
}

/** A button that opens a list, from which one item is picked. */
export function Picker({ collection, filter, keep, onPick, ...button }) {
  return html`<${DialogButton} ...${button}>
    ${(close) => {
      const pick = (item) => {
        close();
        onPick(item);
      };
      return html`<${List} ...${{ collection, filter, keep }} onPick=${pick} />`;
    }}
  <//>`;
}
