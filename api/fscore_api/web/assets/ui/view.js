// The view library. A value in an `html` template is always text, and is never parsed as markup.

import { useLayoutEffect, useState } from "../vendor/hooks.js";
import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export * from "../vendor/hooks.js";
export { createContext, render } from "../vendor/preact.js";

export const html = htm.bind(h);

/** A value that outlives screens. A component that calls `use` is drawn again when it is set. */
export class Shared {
  #listeners = new Set();

  constructor(value) {
    this.value = value;
  }

  set(value) {
    this.value = value;
    for (const listener of this.#listeners) listener(value);
  }

  use() {
    const [, listener] = useState(this.value);
    useLayoutEffect(() => {
      this.#listeners.add(listener);
      listener(this.value);
      return () => this.#listeners.delete(listener);
    }, []);
    return this.value;
  }
}
