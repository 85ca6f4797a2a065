// Reads one frame. It runs in an isolated world, where the page cannot replace the built-ins.
// `view` is the part of this frame's window that the screenshot shows, as [left, top, right, bottom].
(view, limits) => {
  if (window === top) scrollTo({ left: 0, top: 0, behavior: "instant" });
  const shot = view.map((edge, i) => edge + (i % 2 ? scrollY : scrollX));
  const SILENT = new Set(["script", "style", "template", "head", "title", "noframes", "noembed"]);
  const DRAWN = new Set(["img", "canvas", "svg", "video", "object", "embed"]);
  const EVERYWHERE = [-Infinity, -Infinity, Infinity, Infinity];
  // A page can shadow the properties of a form, or of the document, with named elements.
  const getter = (type, name) => {
    const get = Object.getOwnPropertyDescriptor(type.prototype, name).get;
    return (node) => get.call(node);
  };
  const childrenOf = getter(Node, "childNodes"), typeOf = getter(Node, "nodeType");
  const tagOf = getter(Element, "localName"), shadowOf = getter(Element, "shadowRoot");
  const root = getter(Document, "documentElement")(document);
  const select = (query) => [...Document.prototype.querySelectorAll.call(document, query)];
  const range = new Range();

  const runs = [], links = [], pictures = [], fontSamples = new Map();
  const webFonts = new Set(
    [...getter(Document, "fonts")(document)]
      .filter((font) => font.status === "loaded")
      .map((font) => familyOf(font.family)),
  );

  function familyOf(families) { return families.split(",")[0].replace(/["']/g, "").trim().toLowerCase(); }
  function onPage(r) { return [r.left + scrollX, r.top + scrollY, r.right + scrollX, r.bottom + scrollY]; }
  function overlap(a, b) {
    return [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  }
  function spans(box, width, height) { return box[2] - box[0] >= width && box[3] - box[1] >= height; }
  function channels(colour) { return colour.startsWith("rgb") ? colour.match(/[\d.]+/g).map(Number) : null; }

  function blendsIn(style, backdrop) {
    const ink = channels(style.webkitTextFillColor);
    if (!ink || style.backgroundClip === "text" || style.textShadow !== "none") return false;
    return ink[3] < 0.1 || (backdrop && [0, 1, 2].every((i) => Math.abs(ink[i] - backdrop[i]) < 8));
  }

  // Why a visitor cannot see a box, judged from where and how it was drawn.
  function concealment(box, at) {
    if (at.hidden) return at.hidden;
    if (at.style.visibility !== "visible") return "invisible";
    const behindStart = document.dir !== "rtl" && box[2] < 0;
    if (behindStart || box[3] < 0 || box[0] > 3 * Math.max(innerWidth, 1000)) return "off-screen";
    if (!spans(box, 1, 4)) return "tiny";
    return spans(overlap(box, at.clip), 2, 4) ? null : "clipped";
  }

  function addText(text, hidden, at) {
    const last = runs[runs.length - 1];
    if (last && last.hidden === hidden && last.link === at.link) last.text += text;
    else if (text.trim()) runs.push({ text, hidden, link: at.link });
  }

  function readText(node, at) {
    if (!node.data.trim()) return addText(" ", runs[runs.length - 1]?.hidden, at);
    if (at.hidden) return addText(node.data, at.hidden, at);
    range.selectNodeContents(node);
    const box = onPage(range.getBoundingClientRect());
    const hidden = concealment(box, at) ?? (blendsIn(at.style, at.backdrop) ? "same colour" : null);
    addText(node.data, hidden, at);
    if (hidden || !spans(overlap(box, shot), 1, 1)) return;
    for (const picture of at.behind) picture.explained.push(box);
    const family = webFonts.size && familyOf(at.style.fontFamily), text = node.data.trim();
    if (webFonts.has(family) && text.length > (fontSamples.get(family)?.text.length ?? 3)) {
      fontSamples.set(family, { text, box: overlap(onPage(range.getClientRects()[0]), shot) });
    }
  }

  function addPicture(box, at) {
    const shown = overlap(overlap(box, at.clip), shot);
    if (!spans(shown, limits.pictureWidth, limits.pictureHeight) || concealment(box, at)) return null;
    const picture = { box: shown, explained: [] };
    for (const below of at.behind) below.explained.push(shown);
    pictures.push(picture);
    return picture;
  }

  function hasPicture(style) {
    return (style.backgroundImage + style.content + style.borderImageSource + style.maskImage).includes("url(");
  }

  // What the children of an element inherit: the clip, the colour and pictures behind them, the link.
  function enter(element, tag, outer) {
    const at = { ...outer };
    if ((tag === "a" || tag === "area") && /^https?:/.test(element.href) && links.length < limits.links) {
      at.link = links.push(element.href) - 1;
    }
    if (at.hidden) return at;
    const style = (at.style = getComputedStyle(element));
    if (style.display === "none" || tag === "noscript") return { ...at, hidden: "not displayed" };
    if (style.opacity < 0.05) return { ...at, hidden: "transparent" };
    if (style.position === "fixed") at.clip = EVERYWHERE;
    if (style.position === "absolute") at.clip = outer.positionedClip;

    const whole = tag === "html" || tag === "body";
    const box = whole ? shot : onPage(Element.prototype.getBoundingClientRect.call(element));
    const fill = channels(style.backgroundColor);
    if (style.backgroundImage !== "none") at.backdrop = null;
    else if (style.backgroundColor !== "rgba(0, 0, 0, 0)") at.backdrop = fill?.length === 3 ? fill : null;
    else if (style.position === "absolute" || style.position === "fixed") at.backdrop = null;

    if (spans(overlap(box, shot), 1, 1) || style.position === "fixed") readDrawn(element, tag, box, at);
    const boxed = !whole && style.display !== "inline" && style.display !== "contents";
    if (boxed && style.overflow !== "visible") {
      const scrolls = /auto|scroll/.test(style.overflow) && spans(overlap(box, at.clip), 20, 20);
      at.clip = scrolls ? EVERYWHERE : overlap(at.clip, box);
    }
    if (style.position !== "static") at.positionedClip = at.clip;
    return at;
  }

  function readDrawn(element, tag, box, at) {
    const broken = tag === "img" && !element.naturalWidth;
    if ((DRAWN.has(tag) && !broken) || (tag === "input" && element.type === "image")) addPicture(box, at);
    else if (hasPicture(at.style)) {
      const picture = addPicture(box, at);
      if (picture) at.behind = [...at.behind, picture];
    }
    for (const name of ["::before", "::after"]) {
      const pseudo = getComputedStyle(element, name);
      if (pseudo.content === "none") continue;
      if (hasPicture(pseudo)) addPicture(pseudo.position === "fixed" ? shot : box, at);
      else if (/^".{4,}"$/.test(pseudo.content)) addText(` ${pseudo.content.slice(1, -1)} `, null, at);
    }
  }

  function shownChildren(element, tag) {
    const assigned = tag === "slot" && element.assignedNodes ? element.assignedNodes() : [];
    return assigned.length ? assigned : childrenOf(shadowOf(element) ?? element);
  }

  let budget = limits.nodes;
  function walk(element, outer, depth) {
    const tag = tagOf(element);
    if (SILENT.has(tag) || depth > limits.depth) return;
    const at = enter(element, tag, outer);
    const breaks = at.hidden ? tag !== "span" : at.style.display !== "inline" || tag === "br" || tag === "a";
    const gap = () => { if (breaks && runs.length) runs[runs.length - 1].text += " "; };
    gap();
    if (tag === "img" && element.alt) addText(` ${element.alt} `, at.hidden ?? "alt text", at);
    if (tag === "input" && /^(submit|button)$/.test(element.type)) addText(` ${element.value} `, at.hidden, at);
    // With scripts on, these hold markup as plain text.
    const raw = tag === "iframe" || (tag === "noscript" && !element.firstElementChild);
    for (const child of raw ? [] : shownChildren(element, tag)) {
      if (budget-- < 0) return;
      if (typeOf(child) === Node.TEXT_NODE) readText(child, at);
      else if (typeOf(child) === Node.ELEMENT_NODE) walk(child, at, depth + 1);
    }
    gap();
  }

  const start = { hidden: null, link: null, clip: EVERYWHERE, positionedClip: EVERYWHERE, behind: [] };
  if (root) walk(root, { ...start, backdrop: [255, 255, 255] }, 0);

  let room = limits.text;
  for (const run of runs) {
    run.text = run.text.replace(/\s+/g, " ").slice(0, Math.max(room, run.link === null ? 0 : 200));
    room -= run.text.length;
  }
  const meta = select(
    'meta[name="description" i], meta[name="keywords" i], meta[property="og:title"], meta[property="og:description"]',
  ).map((tag) => (tag.getAttribute("content") ?? "").slice(0, 1000));
  const scripts = select("script");
  return JSON.stringify({
    title: getter(Document, "title")(document).slice(0, 1000),
    meta: [...new Set(meta)].slice(0, 8).join(" "),
    runs: runs.filter((run) => run.text).map((run) => [run.text, run.hidden, run.link]),
    links: links.map((url) => url.slice(0, 2000)),
    pictures: pictures.slice(0, limits.pictures).map((p) => ({ ...p, explained: p.explained.slice(0, 500) })),
    fontSamples: [...fontSamples.values()].slice(0, 4),
    scripted: scripts.length > 0 || select("[onload]").length > 0 || !location.protocol.startsWith("http"),
    timedRedirect: scripts.some(
      ({ text }) => /set(Timeout|Interval)/.test(text) && /location(\.href\s*=|\s*=|\.replace|\.assign)/.test(text),
    ),
    scroll: [scrollX, scrollY],
    height: root ? Math.max(root.scrollHeight, select("body")[0]?.scrollHeight ?? 0) : 0,
    html: limits.html && root ? root.getHTML({ shadowRoots: select("*").map(shadowOf).filter(Boolean) }).slice(0, limits.html) : "",
  }, (_, value) => (typeof value === "string" ? value.toWellFormed().replaceAll("\0", "") : value));
}
