// The final search as it goes: its fitness at each iteration, and its best panel so far.

import { useAnswer } from "../service/answers.js";
import { save } from "../service/files.js";
import { count, figure, score } from "../ui/format.js";
import { Card } from "../ui/screen.js";
import { html } from "../ui/view.js";
import { hasEnded } from "../work/watch.js";
import { Chips } from "./panel.js";

const REFRESH_MS = 1000;
const MAX_POINTS = 400;

export function Convergence({ job }) {
  const ended = hasEnded(job);
  async function ask(get, { points = [] } = {}) {
    const news = await get(`jobs/${job.id}/convergence?after=${points.at(-1)?.iteration ?? -1}`);
    return { ...news, points: points.concat(news.points) };
  }
  const { points = [], best_panel: best } =
    useAnswer(ask, [ended], () => !ended && REFRESH_MS).data ?? {};
  if (job.state === "succeeded") {
    return html`<${Card} title="Convergence"><${Chart} points=${points} /><//>`;
  }
  if (!best) return null;

  const names = () => save("panel.json", new Blob([JSON.stringify(best.features)]));
  return html`<${Card}
    title="The best panel so far: ${count(best.features.length, "column")}, not validated"
    hint="Nothing has tested how well these columns predict for other patients."
  >
    <${Chips} names=${best.features} />
    ${ended && html`<p><button type="button" onClick=${names}>Save all the names</button></p>`}
    <${Chart} points=${points} />
  <//>`;
}

function Chart({ points }) {
  if (points.length < 2) return null;
  const last = points.at(-1);
  const step = Math.ceil(points.length / MAX_POINTS);
  const drawn = [...points.filter((_, at) => at % step === 0), last];
  const fitnesses = drawn.flatMap((point) => [point.best_fitness, point.mean_fitness]);
  const [low, high] = [Math.min(...fitnesses), Math.max(...fitnesses)];
  const line = (field) =>
    drawn
      .map((point) => [point.iteration / last.iteration, (high - point[field]) / (high - low || 1)])
      .join(" ");
  return html`<figure class="chart">
    <div class="axis"><small>${score(high)}</small><small>${score(low)}</small></div>
    <svg
      viewBox="0 0 1 1"
      preserveAspectRatio="none"
      role="img"
      aria-label="Fitness at each iteration"
    >
      <polyline class="mean" points=${line("mean_fitness")} />
      <polyline class="best" points=${line("best_fitness")} />
    </svg>
    <figcaption class="hint">
      Fitness up to iteration ${figure(last.iteration)}: the best so far in colour, and each
      iteration's mean in grey. Lower is better. It is the search's own measure, so it is
      optimistic.
    </figcaption>
  </figure>`;
}
