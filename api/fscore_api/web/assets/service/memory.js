// What this tab keeps across reloads: the key, and forms that have not been sent.

import { notify } from "../ui/notices.js";
import { useRef, useState } from "../ui/view.js";

const PREFIX = "fscore:";
const known = new Map();

export function recall(name) {
  if (!known.has(name)) known.set(name, JSON.parse(sessionStorage.getItem(PREFIX + name)));
  return known.get(name);
}

export function remember(name, value) {
  known.set(name, value);
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(PREFIX + name);
    notify("This tab's storage is full, so a reload would lose this form.", { failed: true });
  }
}

export function forget(name) {
  known.delete(name);
  sessionStorage.removeItem(PREFIX + name);
}

export function forgetAll() {
  known.clear();
  for (const name of Object.keys(sessionStorage)) {
    if (name.startsWith(PREFIX)) sessionStorage.removeItem(name);
  }
}

/** The state of a form, which is remembered from its first change on. */
export function useDraft(name, initial) {
  const [draft, setDraft] = useState(() => recall(name) ?? initial());
  const latest = useRef(draft);
  function change(edit) {
    latest.current = edit(latest.current);
    remember(name, latest.current);
    setDraft(latest.current);
  }
  return [draft, change];
}
