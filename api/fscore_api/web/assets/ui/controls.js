// The controls of a form. Each takes the properties of a `Field`.

import { Field } from "./form.js";
import { figure } from "./format.js";
import { reword } from "./labels.js";
import { html, useId, useState } from "./view.js";

const MAX_SUGGESTIONS = 50;
const MAX_TOKENS = 24;

/** Numbers stay text until the service reads them, so that it can say what is wrong with one. */
export function Text({ type = "text", placeholder, inputmode, ...field }) {
  return html`<${Field} ...${field}>
    ${(value, set, attributes) =>
      html`<input
        ...${{ type, placeholder, inputmode, ...attributes }}
        autocomplete="off"
        value=${value ?? ""}
        onInput=${(event) => set(event.target.value)}
      />`}
  <//>`;
}

export const Amount = (field) => html`<${Text} inputmode="decimal" ...${field} />`;

/** Each choice is a value, or a value and its text. A value that is none of them is shown too. */
export function Select({ choices, value = "", onPick, ...attributes }) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  if (value !== "" && !pairs.some(([each]) => each === value)) pairs.push([value, String(value)]);
  const pick = (event) => onPick(pairs[event.target.selectedIndex][0]);
  return html`<select value=${String(value)} onChange=${pick} ...${attributes}>
    ${pairs.map(([each, text]) => html`<option value=${String(each)}>${text}</option>`)}
  </select>`;
}

/** A field whose value is an object says which choice is `shown`, and has its own `onPick`. */
export function Choice({ choices, shown, onPick, ...field }) {
  return html`<${Field} ...${field}>
    ${(value, set, attributes) =>
      html`<${Select}
        choices=${choices}
        value=${shown ?? value}
        onPick=${onPick ?? set}
        ...${attributes}
      />`}
  <//>`;
}

/** A control for one property of a JSON schema. Left empty, it means the default. */
export function Described({ property, ...field }) {
  const type = property.anyOf?.[0] ?? property;
  const usual = String(property.default ?? "automatic");
  const hint = property.description && reword(property.description);
  const others = type.type === "boolean" ? [true, false] : type.enum;
  if (!others) return html`<${Amount} placeholder=${usual} hint=${hint} ...${field} />`;
  const choices = [["", usual], ...others.filter((each) => each !== property.default)];
  return html`<${Choice} choices=${choices} hint=${hint} ...${field} />`;
}

/** Boxes to tick, of which `chosen` are ticked. Each choice is a value, its text and a detail. */
export function Ticks({ choices, chosen = [], onChange, type = "checkbox" }) {
  const name = useId();
  const toggle = (value) =>
    chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value];
  return html`<div class="ticks">
    ${choices.map(
      ([value, text, detail]) =>
        html`<label key=${value}>
          <input
            ...${{ type, name }}
            checked=${chosen.includes(value)}
            onChange=${() => onChange(type === "radio" ? value : toggle(value))}
          />
          <bdi>${text}</bdi> ${detail && html`<small>${detail}</small>`}
        </label>`,
    )}
  </div>`;
}

/** The first few of `names` that have the typed text. A browser is slow with thousands. */
export function Suggestions({ id, names, typed }) {
  const text = typed.toLowerCase();
  const found = names.filter((name) => name.toLowerCase().includes(text));
  return html`<datalist id=${id}>
    ${found.slice(0, MAX_SUGGESTIONS).map((name) => html`<option value=${name} />`)}
  </datalist>`;
}

/** A list of texts. Typed text joins it at Enter or on leaving the box, so none is overlooked. */
export function Tokens({ tokens = [], onChange, names = [], detail, placeholder, ...attributes }) {
  const [typed, setTyped] = useState("");
  const list = useId();

  function add(text) {
    const pieces = names.includes(text) ? [text] : text.split(/[\t\n]/.test(text) ? /[\t\n]/ : ",");
    const added = pieces.map((piece) => piece.trim()).filter(Boolean);
    if (added.length) onChange([...new Set([...tokens, ...added])]);
    setTyped("");
  }

  function enter(event) {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    add(event.target.value);
  }

  function paste(event) {
    const text = event.clipboardData.getData("text");
    if (!/[\t\n]/.test(text)) return;
    event.preventDefault();
    add(text);
  }

  const keepOnly = (kept) => (event) => {
    event.target.closest(".tokens").querySelector("input").focus();
    onChange(kept);
  };
  const token = (text) =>
    html`<span class="token" key=${text}>
      <bdi>${text}</bdi> ${detail?.(text)}
      <button
        type="button"
        class="icon"
        aria-label="Remove ${text}"
        onClick=${keepOnly(tokens.filter((each) => each !== text))}
      >
        ×
      </button>
    </span>`;
  const hidden = tokens.length - MAX_TOKENS;
  return html`<div class="tokens">
    ${hidden > 0 &&
    html`<span class="token">
      ${figure(hidden)} others
      <button type="button" class="link" onClick=${keepOnly([])}>Remove all</button>
    </span>`}
    ${tokens.slice(-MAX_TOKENS).map(token)}
    <input
      key="input"
      placeholder=${tokens.length ? null : placeholder}
      ...${{ list, ...attributes }}
      autocomplete="off"
      value=${typed}
      onInput=${(event) => setTyped(event.target.value)}
      onBlur=${(event) => add(event.target.value)}
      onKeyDown=${enter}
      onPaste=${paste}
    />
    <${Suggestions} id=${list} names=${names} typed=${typed} />
  </div>`;
}

/** Enter must not send the form around it. */
export function SearchBox({ label, value, onChange }) {
  return html`<input
    type="search"
    maxlength="200"
    aria-label=${label}
    placeholder=${label}
    value=${value}
    onInput=${(event) => onChange(event.target.value)}
    onKeyDown=${(event) => event.key === "Enter" && event.preventDefault()}
  />`;
}
