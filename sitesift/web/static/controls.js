// Buttons and forms that need a script.

// The server does the blurring, so showing a screenshot is asking for it again.
export function applyBlur() {
  const shown = document.body.classList.contains("unblurred");
  for (const button of document.querySelectorAll("[data-unblur]")) button.ariaPressed = shown;
  for (const image of document.querySelectorAll("img[data-blurred]")) {
    const address = new URL(image.src);
    if (address.searchParams.has("reveal") === shown) continue;
    if (shown) address.searchParams.set("reveal", 1);
    else address.searchParams.delete("reveal");
    image.src = address.pathname + address.search;
  }
}

async function copy(button) {
  // There is no clipboard without TLS, other than on loopback.
  if (!navigator.clipboard) return prompt("Copy this:", button.dataset.copy);
  await navigator.clipboard.writeText(button.dataset.copy);
  button.ariaPressed = true;
  setTimeout(() => (button.ariaPressed = null), 1000);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.closest("[data-unblur]")) {
    document.body.classList.toggle("unblurred");
    applyBlur();
  }
});

document.addEventListener("change", ({ target }) => {
  target.closest("form[data-at-once]")?.requestSubmit();
  const { megabytes } = target.dataset;
  if (!megabytes) return;
  const isTooLarge = target.files[0]?.size > megabytes * 2 ** 20;
  target.setCustomValidity(isTooLarge ? `The limit is ${megabytes} MB. "sitesift queue FILE" has none.` : "");
});

// A second press would send the form again, and leave a label that Undo does not know of.
const PATIENCE_MS = 10000;
let sentAt = -Infinity;
addEventListener("pageshow", () => (sentAt = -Infinity));
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sentAt < PATIENCE_MS) event.preventDefault();
  else sentAt = event.timeStamp;
});
