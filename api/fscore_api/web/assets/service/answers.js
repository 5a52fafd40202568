// Keep a component supplied with an answer from the service, across outages.

import { useLayoutEffect, useState } from "../ui/view.js";
import { call } from "./calls.js";

const PATIENCE_MS = 120_000;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 8000;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * `{data, error}`. It calls `ask(get, previous)` whenever `inputs` change, after a passing
 * failure, and again after `repeat(data)` milliseconds if that is a number.
 */
export function useAnswer(ask, inputs, repeat) {
  const [answer, setAnswer] = useState({});
  useLayoutEffect(() => {
    const controller = new AbortController();
    follow(ask, repeat, controller.signal, setAnswer);
    return () => controller.abort();
  }, inputs);
  return answer;
}

export const useResource = (path) => useAnswer((get) => get(path), [path]);

async function follow(ask, repeat, signal, setAnswer) {
  const get = (path) => call(path, { signal, timeout: PATIENCE_MS });
  let data;
  let retry = FIRST_RETRY_MS;
  while (!signal.aborted) {
    try {
      data = await ask(get, data);
      signal.throwIfAborted();
      setAnswer({ data });
      const rest = repeat?.(data);
      if (typeof rest !== "number") return;
      retry = FIRST_RETRY_MS;
      await pause(rest);
    } catch (error) {
      if (signal.aborted) return;
      setAnswer((old) => ({ data: error.passing ? old.data : undefined, error }));
      if (!error.passing) return;
      await pause(retry);
      retry = Math.min(2 * retry, LAST_RETRY_MS);
    }
  }
}
