// Reads one frame, with shapes.js, paint.js and links.js before it.
// It runs in an isolated world, where the page cannot replace the built-ins.
// `view` is the part of this frame's window that the screenshot shows, as [left, top, right, bottom].
function readFrame(view, limits) {
  const shot = view.map((edge, i) => edge + (i % 2 ? scrollY : scrollX));
  const SILENT = new Set(["script", "style", "template", "head", "title", "noframes", "noembed"]);
  const DRAWN = new Set(["img", "canvas", "svg", "video", "object", "embed"]);
  const childrenOf = getter(Node, "childNodes"), typeOf = getter(Node, "nodeType");
  const tagOf = getter(Element, "localName"), shadowOf = getter(Element, "shadowRoot");
  const root = getter(Document, "documentElement")(document);
  const range = new Range();

  const runs = [], links = [], pictures = [], fontSamples = new Map();
  let order = 0, shownCount = 0, floor = innerHeight; // How far down the text in the page's flow goes.
  const webFonts = new Set(
    [...getter(Document, "fonts")(document)]
      .filter((font) => font.status === "loaded")
      .map((font) => familyOf(font.family)),
  );

  function familyOf(families) { return families.split(",")[0].replace(/["']/g, "").trim().toLowerCase(); }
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
    if (at.fixed && !at.pane && (box[0] > innerWidth + scrollX || box[1] > innerHeight + scrollY)) return "off-screen";
    if (!spans(box, 1, 4)) return "tiny";
    return spans(overlap(box, at.clip), 2, 4) ? null : "clipped";
  }

  function addText(text, hidden, at) {
    const last = runs[runs.length - 1];
    if (last && last.hidden === hidden && last.link === at.link) last.text += text;
    else if (text.trim()) runs.push({ text, hidden, link: at.link });
  }

  function isSpeck(box, text) {
    const width = /[\p{L}\p{N}]/u.test(text) ? Math.min(text.length, 8) : 6;
    return !spans(box, width, 6);
  }

  // A text or a picture in a link. The link is seen if any part of it is.
  function addPart(box, at, hidden, isText) {
    const link = links[at.link];
    if (hidden) link.unseen ??= { hidden, at };
    else if (link.parts.length < 4) {
      link.parts.push({ box: overlap(box, at.clip), at, ink: isText && at.style.webkitTextFillColor });
    }
  }

  function readText(node, at) {
    if (!node.data.trim()) return addText(" ", runs[runs.length - 1]?.hidden, at);
    if (!at.hidden) range.selectNodeContents(node);
    const box = at.hidden ? null : onPage(range.getBoundingClientRect()), concealed = concealment(box, at);
    if (at.link !== null) addPart(box, at, concealed ?? (isSpeck(box, node.data.trim()) ? "tiny" : null), true);
    const hidden = concealed ?? (blendsIn(at.style, at.backdrop) ? "same colour" : null);
    addText(node.data, hidden, at);
    if (!hidden) shownCount++;
    if (!hidden && !at.adrift) floor = Math.max(floor, box[3]);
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
  function enter(element, tag, nth, outer) {
    const at = Object.assign({ ...outer }, { element, tag, nth, outer, order: order++, box: null });
    const framed = tag === "iframe" || tag === "frame", target = framed ? element.src : /^a(rea)?$/.test(tag) && targetOf(element);
    if ((framed || /^https?:/.test(target)) && links.length < limits.links) {
      at.link = links.push({ url: String(target), at, framed, parts: [] }) - 1;
    }
    if (tag === "nav") at.inNavigation = true;
    if (at.hidden) return at;
    const style = (at.style = getComputedStyle(element)), { display, position, overflow } = style;
    if (display === "none" || tag === "noscript") return Object.assign(at, { hidden: "not displayed" });
    if ((at.opacity *= style.opacity) < 0.05) return Object.assign(at, { hidden: "transparent" });
    if (position === "fixed") Object.assign(at, { clip: at.cut, fixed: true, pane: null });
    if (position === "absolute") at.clip = overlap(at.positionedClip, at.cut);

    const whole = tag === "html" || tag === "body";
    const box = (at.box = whole ? shot : onPage(Element.prototype.getBoundingClientRect.call(element)));
    const fill = channels(style.backgroundColor), adrift = position === "absolute" || position === "fixed";
    if (adrift) at.adrift ??= box;
    if (style.backgroundImage !== "none") at.backdrop = null;
    else if (style.backgroundColor !== CLEAR) at.backdrop = fill?.length === 3 ? fill : null;
    else if (adrift) at.backdrop = null;
    if (!whole) at.clip = overlap(at.clip, (at.cut = overlap(at.cut, cutOut(style, box))));

    stack(at, style);
    if (at.turned && style.backfaceVisibility === "hidden") return Object.assign(at, { hidden: "invisible" });
    addBackground(whole ? EVERYWHERE : box, at, style, whole);
    if (position !== "static") addOverlays(element, box, at);
    if (DRAWN.has(tag) || framed) readFilled(element, box, at);
    else if (at.link !== null && hasIcon(element, style)) addPart(box, at, concealment(box, at), false);
    if (spans(overlap(box, shot), 1, 1) || position === "fixed") readDrawn(element, tag, box, at);

    const boxed = tag === "svg" || (!whole && display !== "inline" && display !== "contents");
    if (boxed && (overflow !== "visible" || /paint|strict|content/.test(style.contain))) {
      const scrolls = /auto|scroll/.test(overflow) && spans(overlap(box, at.clip), 20, 20);
      at.clip = scrolls ? EVERYWHERE : overlap(at.clip, box);
      if (scrolls) Object.assign(at, { pane: at, cut: EVERYWHERE });
      at.inWindow = spans(box, 40, 12) && at.inWindow !== false; // What such a box clips may slide into it.
    }
    if (position !== "static") at.positionedClip = at.clip;
    return at;
  }

  function hasIcon(element, style) {
    const draws = (pseudo) => pseudo.content !== "none" && (/^"[^" ]/.test(pseudo.content) || hasPicture(pseudo));
    const filled = !element.firstChild && element.offsetWidth > 3 && style.backgroundColor !== CLEAR;
    return filled || hasPicture(style) || ["::before", "::after"].some((name) => draws(getComputedStyle(element, name)));
  }

  function readFilled(element, box, at) {
    const least = DRAWN.has(at.tag) ? 4 : 10; // A frame of no size still has its border.
    const hidden = concealment(box, at) ?? (spans(box, least, least) ? null : "tiny");
    if (at.link !== null) addPart(box, at, hidden, false);
    if (hidden) return;
    shownCount++;
    addPaint(box, at, [...at.layer, CONTENT, at.order], null, at.tag === "img" && element.naturalWidth > 0);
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
  function walk(element, outer, depth, siblings) {
    const tag = tagOf(element);
    siblings.set(tag, (siblings.get(tag) ?? 0) + 1);
    if (SILENT.has(tag) || depth > limits.depth) return;
    const shownBefore = shownCount, linksBefore = links.length, children = new Map();
    const at = enter(element, tag, siblings.get(tag), outer);
    const breaks = at.hidden ? tag !== "span" : at.style.display !== "inline" || tag === "br" || tag === "a";
    const gap = () => { if (breaks && runs.length) runs[runs.length - 1].text += " "; };
    gap();
    if (tag === "img" && element.alt) addText(` ${element.alt} `, at.hidden ?? "alt text", at);
    if (tag === "input" && /^(submit|button)$/.test(element.type)) addText(` ${element.value} `, at.hidden, at);
    // With scripts on, these hold markup as plain text.
    const raw = tag === "iframe" || (tag === "noscript" && !element.firstElementChild);
    for (const child of raw ? [] : shownChildren(element, tag)) {
      if (budget-- < 0) break;
      if (typeOf(child) === Node.TEXT_NODE) readText(child, at);
      else if (typeOf(child) === Node.ELEMENT_NODE) walk(child, at, depth + 1, children);
    }
    gap();
    at.shows = shownCount > shownBefore;
    at.linkCount = links.length - linksBefore;
  }

  // Why a visitor cannot see a link, now that all that may lie over or under it is known.
  function whyUnseen({ at, parts, unseen }, canvas) {
    if (at.hidden) return at.hidden;
    if (at.tag === "area") return null;
    if (at.style.display !== "contents" && !at.element.checkVisibility()) return "not displayed";
    if (at.adrift && !at.pane && (at.adrift[1] > floor + 3000 || at.adrift[0] > Math.max(innerWidth, 1920))) return "off-screen";
    if (!parts.length) return unseen?.hidden ?? concealment(at.box, at)?.replace("tiny", "empty") ?? null;
    const ways = parts.map((part) => paintedOut(part, canvas));
    return ways.every(Boolean) ? ways[0] : null;
  }

  function describe(link, canvas) {
    const { at, url, framed } = link, hidden = whyUnseen(link, canvas), around = hidden ? unseenAround(at) : at;
    const part = link.unseen?.at ?? at, folded = Boolean(hidden && (slidesIn(hidden, part) || isFolded(part, around)));
    const sponsored = /sponsored|nofollow|ugc/i.test(attribute(at.element, "rel"));
    return { url: url.slice(0, 2000), hidden, place: placeOf(at), block: blockOf(around), folded, sponsored, framed };
  }

  // Every field is here from the start, since objects of one shape are far quicker to copy.
  const start = {
    element: null, tag: null, nth: 0, outer: null, order: 0, style: null, box: null, hidden: null, link: null,
    clip: EVERYWHERE, positionedClip: EVERYWHERE, cut: EVERYWHERE, inWindow: null, pane: null, adrift: null,
    fixed: false, transformed: false, turned: false, layered: false, layer: [], context: [], inNavigation: false,
    behind: [], backdrop: [255, 255, 255], opacity: 1, filter: "", blend: null,
    shows: false, linkCount: 0, id: null, widget: null, controlled: null,
  };
  if (root) walk(root, start, 0, new Map());
  // What lies behind a frame's own page is not known.
  const canvas = root && window === top ? (/^(only )?dark/.test(getComputedStyle(root).colorScheme) ? "#121212" : "#fff") : null;
  // For frame.js, which runs in this same world.
  globalThis.frameNumbers = new Map(links.flatMap(({ at, framed }, i) => (framed ? [[at.element, i]] : [])));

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
    links: links.map((link) => describe(link, canvas)),
    encoding: getter(Document, "characterSet")(document),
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
