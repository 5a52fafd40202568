// Upload a table, and show its columns beside the form that starts a job.

import { call, read } from "./api.js";
import { busy, choose, count, el, field, figure, fill } from "./dom.js";
import { jobForm } from "./question.js";
import { controls, filled, schemas } from "./schema.js";

const MAX_SHOWN = 100;
const READ_OPTIONS = ["sheet", "header_row", "delimiter", "decimal", "encoding", "transpose"];

export async function showUpload(view, _path, signal) {
  const file = el("input", { type: "file", required: true });
  const options = el("div.fields", controls((await schemas()).Reading, READ_OPTIONS));
  const upload = busy(async () => {
    const body = new FormData();
    for (const entry of Object.entries({ ...filled(options), file: file.files[0] })) body.append(...entry);
    location.hash = `datasets/${(await read("datasets", { method: "POST", body })).id}`;
  });
  signal.throwIfAborted();
  fill(
    view,
    el("h1", "Which few columns predict the outcome?"),
    el("p.muted", "Upload a table with a row for each patient or visit. Missing values, categories and identifiers need no cleaning."),
    el(
      "form",
      { onsubmit: upload },
      field("Table (CSV, Excel, SPSS, Stata, SAS, Parquet or ARFF)", file),
      el("details", el("summary", "How to read it"), options),
      el("button.primary", "Upload"),
    ),
  );
}

export async function showTable(view, path, signal) {
  const [table, known] = await Promise.all([read(path, { signal }), schemas()]);
  signal.throwIfAborted();
  const roles = new Map();
  const how = READ_OPTIONS.filter((name) => table.read[name]).map(
    (name) => `, ${name.replace("_", " ")} ${JSON.stringify(table.read[name])}`,
  );
  const erase = busy(async () => {
    if (!confirm("Delete this table, with every job and study that uses it?")) return;
    await call(path, { method: "DELETE" });
    location.hash = "";
  });
  fill(
    view,
    el("div.row", el("h1", el("bdi", table.name)), el("button", { onclick: erase }, "Delete")),
    el("p.muted", `${count(table.rows, "row")} and ${count(table.n_columns, "column")}. Read as ${table.read.format}`, how, "."),
    table.read.skipped.map((sentence) => el("p.small", sentence)),
    jobForm(table, roles, known),
    el("h2", "Columns"),
    el("p.small", "Exclude any column that is only known after the outcome: no test of the data can tell."),
    profile(table, roles),
  );
}

function profile(table, roles) {
  const body = el("tbody");
  const rest = el("p.small");
  const search = el("input", { type: "search", placeholder: "Find a column", ariaLabel: "Find a column", oninput: list });
  function list() {
    const text = search.value.toLowerCase();
    const found = table.columns.filter((column) => column.name.toLowerCase().includes(text));
    fill(body, found.slice(0, MAX_SHOWN).map((column) => describe(column, table.rows, roles)));
    fill(rest, found.length > MAX_SHOWN && `And ${figure(found.length - MAX_SHOWN)} more. Find them by name.`);
  }
  list();
  const heads = el("tr", el("th", "Name"), el("th", "Kind"), el("th.n", "Missing"), el("th.n", "Distinct"), el("th", "Values"), el("th", "Use"));
  return [search, el("div.scroll", el("table", el("thead", heads), body)), rest];
}

function describe(column, rows, roles) {
  const usual = ["numeric", "categorical"].includes(column.kind) ? "candidate" : "left out";
  const role = choose([["", usual], "exclude", "require"], {
    value: roles.get(column.name) ?? "",
    ariaLabel: `Use of ${column.name}`,
    onchange: () => roles.set(column.name, role.value),
  });
  const levels = Object.keys(column.levels ?? {}).join(", ");
  return el(
    "tr",
    el("th", el("bdi", column.name)),
    el("td", column.kind),
    el("td.n", column.missing && `${figure(Math.max(0.1, (100 * column.missing) / rows))}%`),
    el("td.n", figure(column.distinct)),
    el("td.levels.muted", { title: levels }, levels),
    el("td", role),
  );
}
