// The lists of tables, jobs and studies beside the view.

import { read, signedIn } from "./api.js";
import { badge, busy, count, el, fill, when } from "./dom.js";

const PAGE = 8;

const SUMMARIES = {
  datasets: (table) => [table.name, `${count(table.rows, "row")}, ${count(table.n_columns, "column")}`],
  jobs: (job) => [job.spec.target, `${job.spec.algorithm.name}, ${when(job.created_at)}`],
  studies: (study) => [study.spec.algorithms.map((each) => each.label).join(", "), when(study.created_at)],
};

export function refreshLists() {
  return Promise.all(
    Object.keys(SUMMARIES).map(async (collection) => {
      const items = await entries(collection, `limit=${PAGE}`);
      if (signedIn()) fill(document.getElementById(collection), items);
    }),
  );
}

async function entries(collection, query) {
  const { items, next } = await read(`${collection}?${query}`);
  const older = busy(async () => more.replaceWith(...(await entries(collection, `cursor=${next}`))));
  const more = el("li", el("button.link", { onclick: older }, "Show older"));
  const links = items.map((item) => {
    const [title, detail] = SUMMARIES[collection](item);
    const href = `#${collection}/${item.id}`;
    const parts = [el("bdi", title), item.state && badge(item.state), el("small", detail)];
    return el("li", el("a", { href, title, ariaCurrent: href === location.hash }, parts));
  });
  return next ? [...links, more] : links;
}
