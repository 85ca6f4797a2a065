// Where a link is in the page, which links it stands with, and whether the page offers a way to show it.
const WIDGET_TAGS = new Set(["nav", "details", "dialog", "menu"]);
const WIDGET_NAMES = new RegExp(
  "menu|nav|drop|tab(?!le)|carousel|slide|swiper|slick|ticker|accordion|collaps|modal|dialog|pop|drawer|canvas|" +
  "toggle|tooltip|flip|expand|faq|sr-only|visually|screen-?reader|a11y|skip|share|social|lang|consent|cookie|" +
  "mobile|desktop|\\b(d|hidden|visible)-(xs|sm|md|lg|xl)\\b", "i");
const CONTROL = 'button, summary, label, input, [onclick], [onmouseover], [aria-expanded], [role="button"], ' +
  'a[href^="#"], a[href^="javascript:"]';
const POINTERS = ["aria-controls", "popovertarget", "data-target", "data-bs-target", "href", "onclick", "onmouseover"];
const TOUCHED = /:(hover|focus-within|focus-visible|focus|checked|target)\b/g;
const REVEALING = /(^|; )(display|visibility|opacity|left|right|top|inset|transform|clip|clip-path|(max-)?height|position):/;
const MAX_STEPS = 4, MAX_RULES = 20000;

function once(make) { let made; return () => (made ??= make()); }

// A selector: the last few steps to an element, after the nearest id above them.
function placeOf(at) {
  const steps = [];
  for (; at.element; at = at.outer) {
    at.id ??= CSS.escape(attribute(at.element, "id").slice(0, 40));
    if (at.id || at.tag === "body") {
      const start = at.id ? `${at.tag}#${at.id}` : at.tag;
      return steps.length > MAX_STEPS ? `${start} ${steps.slice(-MAX_STEPS).join(" > ")}` : [start, ...steps].join(" > ");
    }
    if (steps.length > MAX_STEPS) continue;
    const name = attribute(at.element, "class").match(/(?<!\S)[a-z][\w-]{0,29}(?!\S)/i);
    steps.unshift(at.tag.slice(0, 40) + (name ? `.${name}` : "") + (at.nth > 1 ? `:nth-of-type(${at.nth})` : ""));
  }
  return steps.join(" > ");
}

// The largest element around a link in which nothing shows.
function unseenAround(at) {
  while (at.outer.element && !at.outer.shows && at.outer.tag !== "body") at = at.outer;
  return at;
}

function blockOf(at) {
  while (at.linkCount < 2 && at.outer.element) at = at.outer;
  return at.order;
}

const pointedAt = once(() => new Set(
  select('[aria-controls], [popovertarget], [data-target], [data-bs-target], a[href^="#"], [onclick], [onmouseover]')
    .flatMap((control) => POINTERS.flatMap((name) => attribute(control, name).slice(0, 200).match(/[\w-]+/g) ?? []))));

// The elements that a style sheet moves or shows when a visitor points at something.
const shownOnTouch = once(() => {
  const found = new Set(), pending = [...getter(Document, "styleSheets")(document)];
  for (let i = 0, queries = 0; i < Math.min(pending.length, MAX_RULES) && queries < 100; i++) {
    try {
      const { selectorText, style, cssRules } = pending[i], untouched = selectorText?.replace(TOUCHED, "");
      if (untouched === selectorText) pending.push(...(cssRules ?? []));
      else if (REVEALING.test(style.cssText) && ++queries) select(untouched).forEach((element) => found.add(element));
    } catch {} // Another site's sheet cannot be read, and what is left of a selector may not be one.
  }
  return found;
});

function isWidget(at) {
  if (!at.element || at.tag === "body" || at.tag === "html") return false;
  const names = ["class", "id", "role"].map((name) => attribute(at.element, name)).join(" ");
  return (at.widget ??= WIDGET_TAGS.has(at.tag) || WIDGET_NAMES.test(names) || matches(at.element, "[popover]"));
}

function hasControl(at) {
  const before = getter(Element, "previousElementSibling")(at.element);
  const nested = at.outer.tag === "li" && at.tag !== "a", collapsed = at.style?.maxHeight === "0px";
  if (before && (nested || matches(before, CONTROL) || (collapsed && matches(before, "h2, h3, h4, dt")))) return true;
  return pointedAt().has(attribute(at.element, "id")) || shownOnTouch().has(at.element);
}

// What waits just outside the window, or in a row that runs through a box, is meant to slide in.
function slidesIn(hidden, at) {
  if (hidden === "clipped") return at.inWindow && spans(at.cut, 40, 12);
  if (hidden !== "off-screen") return false;
  if (!at.adrift) return at.inWindow && at.box[2] > -3000;
  return (at.fixed || at.transformed) && spans(overlap(at.box, [-500, 0, innerWidth + 500, innerHeight]), 1, 1);
}

// Whether a hidden link is part of a menu, a tab, a carousel, or text for screen readers.
function isFolded(at, unseen) {
  if (at.inNavigation || isWidget(unseen.outer) || isWidget(unseen.outer.outer ?? {})) return true;
  for (; at !== unseen.outer; at = at.outer) {
    if (isWidget(at) || ((at === unseen || at.linkCount > 1) && (at.controlled ??= hasControl(at)))) return true;
  }
  return false;
}
