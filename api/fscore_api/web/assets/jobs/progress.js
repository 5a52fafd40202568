// How far a job has got, over the final search and all the folds that validate it.

import { useAnswer } from "../service/answers.js";
import { count, figure } from "../ui/format.js";
import { Card } from "../ui/screen.js";
import { html } from "../ui/view.js";

const REFRESH_MS = 1000;
const SEARCH_SHARE = 0.9; // of a run, whose models are fitted after its last iteration

export function Progress({ job }) {
  const { data: runs = [] } = useAnswer(
    (get) => get(`jobs/${job.id}/progress`),
    [],
    () => REFRESH_MS,
  );
  const { algorithm, inner_folds: folds } = job.spec;
  const expected = (algorithm.iterations ?? folds) + 1;
  const share = (run) =>
    run.state === "done" ? 1 : SEARCH_SHARE * Math.min(1, run.iterations / expected);
  const done = Math.floor(
    (100 * runs.reduce((sum, run) => sum + share(run), 0)) / (runs.length || 1),
  );
  const { finished, runs: total } = job.progress;

  let status = `${figure(finished)} of ${count(total, "run")} finished.`;
  if (job.state === "queued") status = "Waiting for a worker.";
  if (finished === total) status = "Putting the result together.";
  const cell = (run) =>
    html`<span
      class=${run.state}
      title="${run.label}: ${run.state}, ${count(run.iterations, "iteration")}"
    >
      <i style=${{ width: `${100 * share(run)}%` }} />
    </span>`;
  return html`<${Card} title="Progress" aside=${html`<b>${done}%</b>`}>
    <div class="runs" role="progressbar" aria-label="All runs" aria-valuenow=${done}>
      ${runs.map(cell)}
    </div>
    <p class="hint">
      ${status} The first run chooses the
      panel${total > 1 ? ", and the others test that way of choosing" : ""}. You may close this page
      meanwhile.
    </p>
  <//>`;
}
