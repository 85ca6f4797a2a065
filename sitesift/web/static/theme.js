// Not a module, so that it runs before the page is drawn. Until it is chosen, the theme is the system's.

const root = document.documentElement.dataset;
if (localStorage.theme) root.theme = localStorage.theme;

document.addEventListener("click", ({ target }) => {
  if (target.id !== "theme") return;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.theme = isDark ? "light" : "dark";
});
