// Asks the server for more: a page marked `data-live` again, or the rest of a search that ran out of time.

import { applyBlur } from "./controls.js";

const PAUSE_MS = 2000;
const PATIENCE_MS = 15000;
const trouble = document.getElementById("trouble");
const select = (selector, page = document) => page.querySelector(selector);

async function load(path) {
  // Not a relative address: that of the page may hold a password, and fetch refuses those.
  const response = await fetch(location.origin + path, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Error("the console does not answer");
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(select("#cause", page)?.textContent ?? `status ${response.status}`);
  return page;
}

function report(message) {
  trouble.hidden = !message;
  trouble.textContent = message;
}

let lastHtml = select("main").outerHTML;

async function refresh() {
  const page = await load(location.pathname + location.search);
  const [old, main] = [select("main"), select("main", page)];
  if (main.outerHTML === lastHtml) return;
  lastHtml = main.outerHTML;
  document.title = page.title;
  const controls = (within) => [...within.querySelectorAll("a, button, input")];
  const focused = controls(old).find((control) => control === document.activeElement)?.outerHTML;
  const scrolled = [...old.querySelectorAll("section[id]")].map(({ id, scrollLeft }) => [id, scrollLeft]);
  old.replaceWith(main);
  for (const [id, left] of scrolled) document.getElementById(id)?.scrollTo({ left });
  controls(main).find((control) => control.outerHTML === focused)?.focus({ preventScroll: true });
  applyBlur();
}

async function finishSearch() {
  const found = select("#found");
  while (select("[data-unfinished]") && found.children.length < select("#paging").dataset.size) {
    const next = select("[data-unfinished]");
    next.textContent = "Searching older sites…";
    const page = await load(next.getAttribute("href"));
    found.append(...(select("#found", page)?.children ?? []));
    select("#paging").replaceWith(select("#paging", page));
    applyBlur();
  }
}

await finishSearch().catch((error) => report(`The search has stopped: ${error.message}`));

while (select("main[data-live]")) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  // Replacing the page would drop a selection that is about to be copied.
  if (document.hidden || !getSelection().isCollapsed) continue;
  await refresh().then(() => report(""), (error) => report(`Out of date, and trying again: ${error.message}`));
}
