// Keeps a page marked `data-live` current, by asking the server to render it again.

const PAUSE_MS = 2000;
const PATIENCE_MS = 15000;
const trouble = document.getElementById("trouble");

// Returns what went wrong, if anything did.
async function refresh() {
  // Not `location.href`, which may hold a password: fetch refuses those.
  const address = location.origin + location.pathname + location.search;
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) return page.getElementById("cause")?.textContent ?? `status ${response.status}`;
  document.title = page.title;
  const scrolled = [...document.querySelectorAll("section[id]")].map(({ id, scrollLeft }) => [id, scrollLeft]);
  document.querySelector("main").replaceWith(page.querySelector("main"));
  for (const [id, left] of scrolled) document.getElementById(id)?.scrollTo({ left });
}

while (document.querySelector("main[data-live]")) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  // Replacing the page would drop a selection that is about to be copied.
  if (document.hidden || !getSelection().isCollapsed) continue;
  const cause = await refresh().catch(() => "the console does not answer");
  trouble.hidden = !cause;
  trouble.textContent = cause ? `Out of date, and trying again: ${cause}` : "";
}
