// Follow a job or a study to its end.

import { useAnswer } from "../service/answers.js";
import { changed, post } from "../service/calls.js";
import { mayWrite } from "../service/session.js";
import { Action } from "../ui/actions.js";
import { duration, when } from "../ui/format.js";
import { html } from "../ui/view.js";

export const hasEnded = (work) => work.finished_at !== null;

export function useWork(path) {
  async function ask(get, previous) {
    let work;
    try {
      return (work = await get(previous ? `${path}?wait=1` : path));
    } finally {
      if (previous && work?.state !== previous.state) changed();
    }
  }
  return useAnswer(ask, [path], (work) => !hasEnded(work) && 0);
}

export const timesOf = (work) => [
  when(work.created_at),
  work.started_at && hasEnded(work) && `took ${duration(work.started_at, work.finished_at)}`,
];

export function Cancel({ work, path }) {
  if (hasEnded(work) || !mayWrite()) return null;
  return html`<${Action} work=${() => post(`${path}/cancel`)}>Cancel<//>`;
}
