// Form controls made from the service's own schemas, so that no option is listed twice.

import { read } from "./api.js";
import { choose, el, field, words } from "./dom.js";

let fetched;

export async function schemas() {
  fetched ??= (await read("openapi.json")).components.schemas;
  return fetched;
}

/** A labelled control for each of the named properties. Left empty, it means the default. */
export function controls(schema, names) {
  return names.map((name) => {
    const property = schema.properties[name];
    const kind = property.anyOf?.[0] ?? property;
    const usual = String(property.default ?? "");
    const choices = kind.type === "boolean" ? ["true", "false"] : kind.enum;
    const control = choices
      ? choose([["", usual || "automatic"], ...choices.filter((choice) => choice !== usual)])
      : el("input", { type: kind.type === "string" ? "text" : "number", step: "any", placeholder: usual });
    return field(words(name), Object.assign(control, { name, title: property.description ?? "" }));
  });
}

/** The named controls that were filled in. The service converts their text. */
export function filled(container) {
  const named = [...container.querySelectorAll("[name]")];
  return Object.fromEntries(named.filter((each) => each.value).map((each) => [each.name, each.value]));
}
