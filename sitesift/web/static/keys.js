// An element with `data-key` is pressed by that key, and j and k move among those with `data-row`.

const TYPED_IN = "input:not([type=checkbox]), textarea, select";

function move(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (key === "Enter") target.form?.querySelector("[data-submits]")?.click();
  } else if (target.matches(TYPED_IN)) {
    if (key === "Escape") target.blur();
  } else if (key === "j" || key === "k") {
    move(key === "j" ? 1 : -1);
  } else if (!event.repeat) { // A key that is held down must not label one site after another.
    const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!element) return;
    event.preventDefault();
    if (element.matches(TYPED_IN)) element.select();
    else element.click();
  }
});
