// Who is signed in, and the service's own description of its requests and metrics.

import { words } from "../ui/format.js";
import { Shared } from "../ui/view.js";
import { call, Refusal, rejection } from "./calls.js";
import { forgetAll, recall, remember } from "./memory.js";

export const session = new Shared(null);

export async function signIn(typed) {
  const key = typed.trim();
  if (!/^[ -~]+$/.test(key)) {
    throw new Refusal(401, {
      detail: "Paste the key alone. It has only plain letters, digits and signs.",
    });
  }
  remember("key", key);
  const paths = ["key", "openapi.json", "assets/vocabulary.json"];
  const [own, openapi, vocabulary] = await Promise.all(paths.map((path) => call(path)));
  if (own.project !== (recall("project") ?? own.project)) forgetAll();
  remember("key", key);
  remember("project", own.project);
  rejection.set(null);
  session.set({ key: own, schemas: openapi.components.schemas, ...vocabulary });
}

/** Loading the page again drops all that it held of the project. */
export function signOut() {
  forgetAll();
  history.replaceState(null, "", location.pathname);
  location.reload();
}

export const mayWrite = () => !session.value.key.read_only;

export const propertiesOf = (schema) => session.value.schemas[schema].properties;

/** The schema of each algorithm or of each classifier, by name. */
export function variantsOf(field) {
  const { anyOf } = propertiesOf("JobRequest")[field];
  const { mapping } = anyOf.find((each) => each.discriminator).discriminator;
  const schema = (reference) => session.value.schemas[reference.split("/").at(-1)];
  return new Map(Object.entries(mapping).map(([name, reference]) => [name, schema(reference)]));
}

export const metricTitle = (name) => session.value.metrics[name]?.[0] ?? words(name);
export const metricMeaning = (name) => session.value.metrics[name]?.[1];
export const baselineTitle = (name) => session.value.baselines[name] ?? words(name);
