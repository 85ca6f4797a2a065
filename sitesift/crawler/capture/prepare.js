// Runs in every frame before the page's own scripts, which may then replace any built-in.
{
  window.alert = window.print = () => {};
  window.confirm = () => true;
  window.prompt = window.open = () => null;
  // The console could flood the one pipe that all tabs share.
  for (const name in console) if (typeof console[name] === "function") console[name] = () => {};
  // The real window is tiny, as no person's is.
  Object.assign(window, { outerWidth: screen.width, outerHeight: screen.height });

  const { apply, construct } = Reflect, { replace } = String.prototype;
  const amend = (owner, name, change) => {
    owner[name] = new Proxy(owner[name], { __proto__: null, apply: (method, self, given) => apply(method, self, change(given)) });
  };
  // Nothing else holds these requests back, and a flood of them jams the network process of all tabs.
  let requestsLeft = 1000;
  const counted = (given) => {
    if (requestsLeft-- <= 0) throw new TypeError("Failed to fetch");
    return given;
  };
  amend(window, "fetch", counted);
  amend(XMLHttpRequest.prototype, "send", counted);
  amend(Navigator.prototype, "sendBeacon", counted);
  // No script can read a closed shadow tree. paused.py opens those of the served HTML.
  const CLOSED = /(shadowrootmode\s*=\s*["']?)closed/gi;
  const opened = (given) => {
    if (typeof given[0] === "string") given[0] = apply(replace, given[0], [CLOSED, "$1open"]);
    return given;
  };
  amend(Element.prototype, "attachShadow", (given) => [{ ...given[0], mode: "open" }]);
  for (const type of [Element, ShadowRoot]) amend(type.prototype, "setHTMLUnsafe", opened);
  for (const name of ["write", "writeln"]) amend(Document.prototype, name, opened);
  amend(Document, "parseHTMLUnsafe", opened);

  // What a page loads or shows once it is scrolled to, it does at once for all that the screenshot can hold.
  window.IntersectionObserver = new Proxy(IntersectionObserver, {
    construct: (type, [callback, options], heir) =>
      construct(type, [callback, options?.root instanceof Element ? options : { ...options, rootMargin: "0px 0px 1600px" }], heir),
  });
}
