// The page's frame, and the screen that each address names.

import { Comparison } from "./jobs/comparison.js";
import { JobScreen } from "./jobs/job.js";
import { Sidebar } from "./lists/sidebar.js";
import { ModelScreen } from "./models/model.js";
import { changed, rejection, ROOT } from "./service/calls.js";
import { session, signOut } from "./service/session.js";
import { SignIn } from "./sign-in.js";
import { StudyForm } from "./studies/form.js";
import { StudyScreen } from "./studies/study.js";
import { TableScreen } from "./tables/table.js";
import { Home } from "./tables/upload.js";
import { Notices } from "./ui/notices.js";
import { address } from "./ui/screen.js";
import { html, render, useLayoutEffect, useState } from "./ui/view.js";

const id = (name) => `(?<${name}>[\\da-f-]{36})`;

const ROUTES = [
  [`datasets/${id("id")}(/(?<tab>jobs))?(\\?from=${id("from")})?`, TableScreen],
  [`jobs/${id("id")}`, JobScreen],
  [`jobs/${id("id")}/compare/${id("other")}`, Comparison],
  [`models/${id("id")}`, ModelScreen],
  ["studies/new", StudyForm],
  [`studies/${id("id")}`, StudyScreen],
  [".*", Home],
].map(([pattern, screen]) => [new RegExp(`^${pattern}$`), screen]);

function App() {
  const [own, rejected, shown] = [session.use(), rejection.use(), address.use()];
  const key = rejected ? null : own?.key;
  const [browsing, setBrowsing] = useState(false);
  useLayoutEffect(() => setBrowsing(false), [shown]);
  const [pattern, Shown] = ROUTES.find(([each]) => each.test(shown));
  return html`
    <${TopBar} own=${key} browsing=${browsing} onBrowse=${() => setBrowsing(!browsing)} />
    ${key
      ? html`<div class=${browsing ? "workbench browsing" : "workbench"}>
          <${Sidebar} onOpen=${() => setBrowsing(false)} />
          <main><${Shown} key=${shown} ...${shown.match(pattern).groups} /></main>
        </div>`
      : html`<${SignIn} />`}
    <${Notices} />
  `;
}

function TopBar({ own, browsing, onBrowse }) {
  const skip = () => document.querySelector("main h1")?.focus();
  return html`<header class="top">
    ${own && html`<button class="skip" onClick=${skip}>Skip the lists</button>`}
    <a class="brand" href="#"><img src=${new URL("assets/icon.svg", ROOT).href} alt="" />fscore</a>
    ${own &&
    html`<p class="project"><span class="muted">Project </span><bdi>${own.project}</bdi></p>
      ${own.read_only && html`<span class="badge">read-only</span>`}`}
    <a class="reference" href=${new URL("docs", ROOT).href}>API reference</a>
    ${own &&
    html`<button class="link" onClick=${signOut}>Sign out</button>
      <button class="browse" aria-expanded=${browsing} onClick=${onBrowse}>Lists</button>`}
  </header>`;
}

// Colleagues may have changed the project while this tab was hidden.
document.addEventListener("visibilitychange", () => document.hidden || changed());
render(html`<${App} />`, document.getElementById("app"));
