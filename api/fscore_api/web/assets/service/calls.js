// Calls to the service. The key goes in a header, and stays in this tab's storage alone.

import { Shared } from "../ui/view.js";
import { forget, recall, remember } from "./memory.js";

/** Paths start from here, so the page also works under a proxy's prefix. */
export const ROOT = new URL("../..", import.meta.url);

/** Counts the changes to the project that this page has made or seen. Lists follow it. */
export const changes = new Shared(0);
export const changed = () => changes.set(changes.value + 1);

/** The latest refusal of the key itself. */
export const rejection = new Shared(null);

export class Refusal extends Error {
  constructor(status, { detail = `The service answered ${status}.`, code, errors, sheets } = {}) {
    super(detail);
    Object.assign(this, { status, code, errors, sheets });
  }

  /** Whether the same call may work later. Status 0 is no answer at all. */
  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/**
 * Resolves once the whole answer has arrived. Unlike `fetch`, an XMLHttpRequest can tell how much
 * of an upload has been sent.
 */
function exchange(path, options) {
  const { method = "GET", json, body, headers, as = "json", timeout = 0, signal, onSent } = options;
  const request = Object.assign(new XMLHttpRequest(), { responseType: as, timeout });
  request.open(method, new URL(path, ROOT));
  request.setRequestHeader("Authorization", `Bearer ${recall("key")}`);
  if (json) request.setRequestHeader("Content-Type", "application/json");
  for (const header of Object.entries(headers ?? {})) request.setRequestHeader(...header);
  if (onSent) request.upload.onprogress = ({ loaded, total }) => onSent(loaded / total);
  const abort = () => request.abort();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", abort);
  return new Promise((resolve) => {
    request.onloadend = () => resolve(request);
    request.send(json ? JSON.stringify(json) : body);
  }).finally(() => signal?.removeEventListener("abort", abort));
}

export async function call(path, options = {}) {
  const { status, response } = await exchange(path, options);
  options.signal?.throwIfAborted();
  if (status === 204 || (status >= 200 && status < 300 && response !== null)) return response;
  if (status < 300) throw new Refusal(0, { detail: "The service does not answer." });
  const problem = response instanceof Blob ? new Response(response).json() : response;
  const refusal = new Refusal(status, (await Promise.resolve(problem).catch(() => null)) ?? {});
  if (status === 401) rejection.set(refusal);
  throw refusal;
}

/** A call that changes the project. Even one that fails may have done so. */
export const post = (path, options) => call(path, { method: "POST", ...options }).finally(changed);

/** Something that is already gone is no error. */
export async function erase(path) {
  try {
    await call(path, { method: "DELETE" });
  } catch (error) {
    if (error.status !== 404) throw error;
  } finally {
    changed();
  }
}

/** Queues work once: until an answer arrives, the same request has the same idempotency key. */
export async function submit(path, json) {
  const request = JSON.stringify([path, json]);
  const earlier = recall("unanswered");
  const key = earlier?.request === request ? earlier.key : randomKey();
  remember("unanswered", { request, key });
  const work = await post(path, { json, headers: { "Idempotency-Key": key } });
  forget("unanswered");
  return work;
}

// `crypto.randomUUID` is absent from a page that is served without HTTPS.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
