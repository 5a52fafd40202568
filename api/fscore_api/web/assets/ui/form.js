// A form over one object of values, which shows each of the service's refusals at its field.

import { faultsOf, labelOf } from "./labels.js";
import {
  createContext,
  html,
  useContext,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "./view.js";

const Context = createContext(null);

export const useForm = () => useContext(Context);

/** `action` is from `useAction`. `onChange` takes a function from old values to new ones. */
export function Form({ values, onChange, action, children, ...properties }) {
  const form = useRef(null);
  const [faults, setFaults] = useState([]);
  const find = (name) => form.current.querySelector(`[data-field="${CSS.escape(name)}"]`);

  useLayoutEffect(() => {
    const found = action.error ? faultsOf(action.error, find) : [];
    const label = ({ field }) => field && find(field).querySelector("label, legend")?.textContent;
    setFaults(found.map((fault) => ({ ...fault, label: label(fault) })));
    if (found[0]?.field) reveal(find(found[0].field));
  }, [action.error]);

  /** Takes fields and their new values. `holdout.since` is a field of the object `holdout`. */
  function set(changes) {
    onChange((old) => Object.entries(changes).reduce(withValue, old));
    const changed = new Set(Object.keys(changes).map(outerOf));
    setFaults((old) => old.filter(({ field }) => !field || !changed.has(outerOf(field))));
  }

  function submit(event) {
    event.preventDefault();
    action.run();
  }

  return html`<form ref=${form} novalidate onSubmit=${submit} ...${properties}>
    <${Context.Provider} value=${{ values, set, faults, busy: action.busy }}>${children}<//>
  </form>`;
}

const outerOf = (name) => name.split(".")[0];

function withValue(values, [name, value]) {
  const [outer, inner] = name.split(".");
  return { ...values, [outer]: inner ? { ...values[outer], [inner]: value } : value };
}

function reveal(field) {
  field.closest("details")?.setAttribute("open", "");
  const control = field.querySelector("input, select") ?? field.querySelector("button");
  control?.focus({ preventScroll: true });
  field.scrollIntoView({ block: "center" });
}

/**
 * A label, a control, a hint and any fault. `children` is a function from the value, its setter
 * and the control's attributes. A `group` has several controls, each with a label of its own.
 */
export function Field({ name, label = labelOf(name), hint, group, wide, children }) {
  const { values, set, faults } = useForm();
  const id = useId();
  const fault = faults.find(({ field }) => field === name);
  const value = name.split(".").reduce((object, key) => object?.[key], values);
  const attributes = { id, "aria-describedby": `${id}-about`, "aria-invalid": Boolean(fault) };
  const Tag = group ? "fieldset" : "div";
  return html`<${Tag} class=${wide ? "field wide" : "field"} data-field=${name}>
    ${group ? html`<legend>${label}</legend>` : html`<label for=${id}><bdi>${label}</bdi></label>`}
    ${children(value, (changed) => set({ [name]: changed }), attributes)}
    <div id="${id}-about">
      ${fault && html`<p class="fault">${fault.message}</p>`}
      ${hint && html`<p class="hint">${hint}</p>`}
    </div>
  <//>`;
}

// Leaving a box can add a line to the summary, which would move a button from under the pointer.
const FOCUS_ON_RELEASE = {
  onMouseDown: (event) => event.preventDefault(),
  onClick: (event) => event.detail && event.currentTarget.focus(),
};

/** The button that sends the form, and below it why the last attempt was refused. */
export function Submit({ children }) {
  const { faults, busy } = useForm();
  const [{ label, message } = {}] = faults;
  return html`<div class="submit">
    <button class="primary" aria-disabled=${busy} ...${FOCUS_ON_RELEASE}>${children}</button>
    ${message && html`<p class="fault" role="alert">${label ? `Check “${label}”.` : message}</p>`}
  </div>`;
}

/** Fields that few need. It starts open if any of `fields` has a value. */
export function More({ title, fields, children, class: extra }) {
  const { values } = useForm();
  const [open] = useState(() => fields.some((name) => !isBlank(values[name])));
  return html`<details class=${extra} open=${open}>
    <summary>${title}</summary>
    ${children}
  </details>`;
}

export const isBlank = (value) =>
  value == null || value === "" || (typeof value === "object" && !Object.keys(value).length);

export const withoutBlanks = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => !isBlank(value)));
