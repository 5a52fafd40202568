// Calls to the service. The key goes in a header, and stays in this tab's storage alone.

const STORED = "fscore-key";
const ROOT = new URL("..", import.meta.url);

export const signedIn = () => sessionStorage.getItem(STORED) !== null;
export const signIn = (key) => sessionStorage.setItem(STORED, key);
export const signOut = () => sessionStorage.removeItem(STORED);

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }

  /** Whether the same call may work later. Status 0 is no answer at all. */
  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** `path` starts from the service's root, so the page also works under a proxy's prefix. */
export async function call(path, { json, ...options } = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(STORED)}` };
  if (json) {
    headers["Content-Type"] = "application/json";
    options.body = JSON.stringify(json);
  }
  const response = await fetch(new URL(path, ROOT), { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Refusal(0, "The service does not answer.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(response.status, problem.detail ?? `The service answered ${response.status}.`);
}

export const read = async (path, options) => (await call(path, options)).json();
export const blobUrl = async (path, options) => URL.createObjectURL(await (await call(path, options)).blob());
