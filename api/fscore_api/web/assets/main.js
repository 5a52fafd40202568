// Sign in and out, and show the view that the address names.

import { call, signedIn, signIn, signOut } from "./api.js";
import { busy, fill, showError } from "./dom.js";
import { refreshLists } from "./lists.js";
import { showTable, showUpload } from "./table.js";
import { showWork } from "./work.js";

const byId = (id) => document.getElementById(id);
let shown = new AbortController();

async function route() {
  shown.abort();
  const { signal } = (shown = new AbortController());
  byId("sign-in").hidden = signedIn();
  byId("workspace").hidden = byId("sign-out").hidden = !signedIn();
  const view = fill(byId("view"));
  if (!signedIn()) {
    document.querySelectorAll("nav ul").forEach((list) => fill(list));
    return byId("key").focus();
  }
  refreshLists();
  const [path, collection] = location.hash.slice(1).match(/^(datasets|jobs|studies)\/[\da-f-]+$/) ?? [];
  const show = { datasets: showTable, jobs: showWork, studies: showWork }[collection] ?? showUpload;
  await show(view, path, signal);
}

function leave() {
  signOut();
  route();
}

byId("sign-in").onsubmit = busy(async () => {
  signIn(byId("key").value.trim());
  byId("key").value = "";
  await call("datasets?limit=1");
  route();
});
byId("sign-out").onclick = leave;

addEventListener("hashchange", () => {
  showError(null);
  route();
});
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason.name === "AbortError") return;
  showError(event.reason.message);
  if (event.reason.status === 401) leave();
});
route();
