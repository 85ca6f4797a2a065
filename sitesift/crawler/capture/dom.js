// Ways into the document that a page cannot get in the way of.
// It can shadow the properties of a form, or of the document, with named elements.
function getter(type, name) {
  const get = Object.getOwnPropertyDescriptor(type.prototype, name).get;
  return (node) => get.call(node);
}
function select(query) { return [...Document.prototype.querySelectorAll.call(document, query)]; }
function attribute(element, name) { return Element.prototype.getAttribute.call(element, name)?.slice(0, 1000) ?? ""; }
function matches(element, query) { return Element.prototype.matches.call(element, query); }
function boxOf(element) { return onPage(Element.prototype.getBoundingClientRect.call(element)); }
function isRendered(element, options) { return Element.prototype.checkVisibility.call(element, options); }

const tagOf = getter(Element, "localName"), shadowOf = getter(Element, "shadowRoot");
const root = getter(Document, "documentElement")(document);

function shownTextOf(element) { return element instanceof HTMLElement ? getter(HTMLElement, "innerText")(element) : ""; }

function targetOf(link) {
  const { href } = link;
  return href?.baseVal ? URL.parse(href.baseVal, link.baseURI)?.href : href; // SVG differs.
}
