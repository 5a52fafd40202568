// Build elements and format figures. Text is only ever added as text, never parsed as HTML.

/** `el("p.small", {title: "x"}, "text", child)`. The properties are optional. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, children);
}

/** Replace an element's children, skipping the empty ones. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const field = (title, control) => el("label", title, Object.assign(control, { ariaLabel: title }));
export const badge = (state) => el(`span.state.${state}`, state);

/** Each choice is a value, or a value and its text. */
export function choose(choices, properties = {}) {
  const select = el("select");
  for (const choice of choices) {
    const [value, text = value] = [choice].flat();
    select.add(new Option(text, value));
  }
  return Object.assign(select, properties);
}

/** A handler that disables its button until the work is done. */
export const busy = (work) => async (event) => {
  event.preventDefault();
  const button = event.submitter ?? event.currentTarget;
  button.disabled = true;
  showError(null);
  try {
    await work();
  } finally {
    button.disabled = false;
  }
};

export function showError(message) {
  Object.assign(document.getElementById("error"), { textContent: message, hidden: !message });
}

export const num = (value) => value?.toFixed(3) ?? "–";
export const figure = (amount) => amount.toLocaleString("en", { maximumFractionDigits: 1 });
export const count = (amount, noun) => `${figure(amount)} ${noun}${amount === 1 ? "" : "s"}`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const words = (name) => (name[0].toUpperCase() + name.slice(1)).replaceAll("_", " ").replace(/roc auc|mcc/i, (short) => short.toUpperCase());
