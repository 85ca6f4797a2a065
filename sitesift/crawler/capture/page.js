// Reads one frame, with shapes.js, dom.js, paint.js and links.js before it.
// It runs in an isolated world, where the page cannot replace the built-ins.
// `view` is the part of this frame's window that the screenshot shows, as [left, top, right, bottom].
function readFrame(view, limits) {
  const shot = view.map((edge, i) => edge + (i % 2 ? scrollY : scrollX));
  const SILENT = new Set(["script", "style", "template", "head", "title", "noframes", "noembed"]);
  const DRAWN = new Set(["img", "canvas", "svg", "video", "object", "embed"]);
  const MAX_EXPLAINED = 500, SHORT_TEXT = 2000;
  const firstOf = getter(Node, "firstChild"), nextOf = getter(Node, "nextSibling"), typeOf = getter(Node, "nodeType");
  const range = new Range(), leftToRight = getter(Document, "dir")(document) !== "rtl";

  const runs = [], links = [], pictures = [], shadowRoots = [], fontSamples = new Map();
  let order = 0, shownCount = 0, floor = innerHeight; // How far down the text in the page's flow goes.
  const webFonts = new Set(
    [...getter(Document, "fonts")(document)]
      .filter((font) => font.status === "loaded")
      .map((font) => familyOf(font.family)),
  );

  function familyOf(families) { return families.split(",")[0].replace(/["']/g, "").trim().toLowerCase(); }

  function blendsIn(colour, { style, backdrop }) {
    const ink = channels(colour);
    const faint = ink && (ink[3] < 0.1 || (backdrop && [0, 1, 2].every((i) => Math.abs(ink[i] - backdrop[i]) < 8)));
    return faint && style.backgroundClip !== "text" && style.textShadow === "none";
  }

  // Why a visitor cannot see a box, judged from where and how it was drawn.
  function concealment(box, at) {
    if (at.hidden) return at.hidden;
    if (at.style.visibility !== "visible") return "invisible";
    const behindStart = leftToRight && box[2] < 0;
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
    if (spans(box, 8, 6)) return false;
    const width = /[\p{L}\p{N}]/u.test(text) ? Math.min(text.length, 8) : 6;
    return !spans(box, width, 6);
  }

  // A text or a picture in a link. The link is seen if any part of it is.
  function addPart(box, at, hidden, ink, clip = at.clip) {
    const link = links[at.link];
    if (hidden) link.unseen ??= { hidden, at };
    else if (link.parts.length < 4) link.parts.push({ box: overlap(box, clip), at, ink });
  }

  function explain(box, at) {
    for (const { explained } of at.behind) if (explained.length < MAX_EXPLAINED) explained.push(box);
  }

  function readText(node, at) {
    const { data } = node, text = data.trim();
    if (!text) return addText(" ", runs[runs.length - 1]?.hidden, at);
    if (!at.hidden) range.selectNodeContents(node);
    const box = at.hidden ? null : onPage(range.getBoundingClientRect()), concealed = concealment(box, at);
    const ink = !concealed && at.style.webkitTextFillColor;
    if (at.link !== null) addPart(box, at, concealed ?? (isSpeck(box, text) ? "tiny" : null), ink);
    const hidden = concealed ?? (blendsIn(ink, at) ? "same colour" : null);
    addText(data, hidden, at);
    if (!hidden) shownCount++;
    if (!hidden && !at.adrift) floor = Math.max(floor, box[3]);
    if (hidden || !spans(overlap(box, shot), 1, 1)) return;
    explain(box, at);
    const family = webFonts.size && familyOf(at.style.fontFamily);
    if (webFonts.has(family) && text.length > (fontSamples.get(family)?.text.length ?? 3)) {
      fontSamples.set(family, { text: text.slice(0, 200), box: overlap(onPage(range.getClientRects()[0]), shot) });
    }
  }

  function addPicture(box, at) {
    const shown = overlap(overlap(box, at.clip), shot);
    if (!spans(shown, limits.pictureWidth, limits.pictureHeight) || concealment(box, at)) return null;
    const picture = { box: shown, explained: [] };
    explain(shown, at);
    pictures.push(picture);
    return picture;
  }

  function hasPicture(style, { backgroundImage, maskImage } = style) {
    return (backgroundImage + style.content + style.borderImageSource + maskImage).includes("url(");
  }

  // What the children of an element inherit: the clip, the colour and pictures behind them, the link.
  function enter(element, tag, nth, outer) {
    const at = { ...outer };
    at.element = element, at.tag = tag, at.nth = nth, at.outer = outer, at.order = order++, at.box = null;
    const framed = tag === "iframe" || tag === "frame";
    const target = framed ? element.src : (tag === "a" || tag === "area") && targetOf(element);
    if ((framed || (target && /^https?:/.test(target))) && links.length < limits.links) {
      at.link = links.push({ url: String(target), at, framed, parts: [], members: [], unseen: null }) - 1;
    }
    if (tag === "nav") at.inNavigation = true;
    if (at.hidden) return at;
    const style = (at.style = getComputedStyle(element)), { display } = style;
    if (display === "none" || tag === "noscript") return Object.assign(at, { hidden: "not displayed" });
    const look = lookOf(style), { position } = look;
    if ((at.opacity *= look.opacity) < 0.05) return Object.assign(at, { hidden: "transparent" });
    if (position === "fixed") Object.assign(at, { clip: at.cut, fixed: true, pane: null });
    if (position === "absolute") at.clip = overlap(at.positionedClip, at.cut);

    const whole = tag === "html" || tag === "body";
    const boxed = tag === "svg" || (!whole && display !== "inline" && display !== "contents");
    // The browser would neither lay out nor paint such an element until a visitor scrolled near it.
    if (boxed && style.contentVisibility === "auto") element.style?.setProperty?.("content-visibility", "visible", "important");
    const box = (at.box = whole ? shot : boxOf(element)), adrift = position === "absolute" || position === "fixed";
    if (adrift) at.adrift ??= box;
    if (look.backgroundImage !== "none") at.backdrop = null;
    else if (look.backgroundColor !== CLEAR) at.backdrop = look.backgroundColor.startsWith("rgb(") ? channels(look.backgroundColor) : null;
    else if (adrift) at.backdrop = null;
    if (!whole) at.clip = overlap(at.clip, (at.cut = overlap(at.cut, cutOut(style, box, look))));

    stack(at, look);
    if (at.turned && style.backfaceVisibility === "hidden") return Object.assign(at, { hidden: "invisible" });
    addBackground(whole ? EVERYWHERE : box, at, style, whole, look);
    if (position !== "static") addOverlays(element, box, at);
    if (DRAWN.has(tag) || framed) readFilled(element, box, at);
    else if (at.link !== null) links[at.link].members.push({ at, clip: at.clip });
    if (spans(overlap(box, shot), 1, 1) || position === "fixed") readDrawn(element, tag, box, at, look);

    const overflow = boxed && style.overflow;
    if (boxed && (overflow !== "visible" || /paint|strict|content/.test(style.contain))) {
      const scrolls = /auto|scroll/.test(overflow) && spans(overlap(box, at.clip), 20, 20);
      at.clip = scrolls ? EVERYWHERE : overlap(at.clip, box);
      if (scrolls) Object.assign(at, { pane: at, cut: EVERYWHERE });
      at.inWindow = spans(box, 40, 12) && at.inWindow !== false; // What such a box clips may slide into it.
    }
    if (position !== "static") at.positionedClip = at.clip;
    return at;
  }

  function hasIcon({ element, style }) {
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

  function readDrawn(element, tag, box, at, look) {
    const broken = tag === "img" && !element.naturalWidth;
    if ((DRAWN.has(tag) && !broken) || (tag === "input" && element.type === "image")) addPicture(box, at);
    else if (hasPicture(at.style, look)) {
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
    const assigned = tag === "slot" && element.assignedNodes?.();
    if (assigned?.length) return assigned;
    const shadow = shadowOf(element), children = [];
    if (shadow) shadowRoots.push(shadow);
    for (let child = firstOf(shadow ?? element); child && children.length <= budget + 1; child = nextOf(child)) children.push(child);
    return children;
  }

  const endsAt = performance.now() + limits.seconds * 1000;
  let budget = limits.nodes, isWhole = true;
  function mayGoOn() {
    if (--budget % 64 === 0 && performance.now() > endsAt) budget = -1;
    return budget >= 0 || (isWhole = false);
  }

  function walk(element, outer, depth, siblings) {
    const tag = tagOf(element);
    siblings.set(tag, (siblings.get(tag) ?? 0) + 1);
    if (SILENT.has(tag) && (outer.hidden || !isRendered(element))) return; // A style sheet can show even these.
    if (depth > limits.depth) return void (isWhole = false);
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
      if (!mayGoOn()) break;
      const type = typeOf(child);
      if (type === Node.ELEMENT_NODE) walk(child, at, depth + 1, children);
      else if (type === Node.TEXT_NODE || type === Node.CDATA_SECTION_NODE) readText(child, at);
    }
    gap();
    at.shows = shownCount > shownBefore;
    at.linkCount = links.length - linksBefore;
  }

  // Icons are costly to look for, and matter only if nothing else of a link shows.
  function addIcons(link) {
    for (const { at, clip } of link.members.filter(({ at }) => hasIcon(at))) {
      const outside = { ...at, clip }; // An element does not clip itself.
      addPart(at.box, at, concealment(at.box, outside), false, clip);
    }
  }

  // Why a visitor cannot see a link, now that all that may lie over or under it is known.
  function whyUnseen(link, canvas) {
    const { at, parts } = link;
    if (at.hidden) return at.hidden;
    if (at.tag === "area") return null;
    if (at.style.display !== "contents" && !isRendered(at.element)) return "not displayed";
    if (at.adrift && !at.pane && (at.adrift[1] > floor + 3000 || at.adrift[0] > Math.max(innerWidth, 1920))) return "off-screen";
    if (parts.some((part) => !paintedOut(part, canvas))) return null;
    addIcons(link);
    if (!parts.length) return link.unseen?.hidden ?? concealment(at.box, at)?.replace("tiny", "empty") ?? null;
    const ways = parts.map((part) => paintedOut(part, canvas));
    return ways.every(Boolean) ? ways[0] : null;
  }

  let urlRoom = limits.links * 200;
  function describe(link, canvas) {
    const { at, url, framed } = link, hidden = whyUnseen(link, canvas), around = hidden ? unseenAround(at) : at;
    const part = link.unseen?.at ?? at, folded = Boolean(hidden && (slidesIn(hidden, part) || isFolded(part, around)));
    const sponsored = /sponsored|nofollow|ugc/i.test(attribute(at.element, "rel"));
    const kept = url.slice(0, urlRoom > 0 ? 2000 : 200);
    urlRoom -= kept.length;
    return { url: kept, hidden, place: placeOf(at), block: blockOf(around), folded, sponsored, framed };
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
  const canvas = root && window === top ? (/^(only )?dark/.test(getComputedStyle(root).colorScheme) ? "rgb(18, 18, 18)" : "rgb(255, 255, 255)") : null;
  // For frame.js, which runs in this same world.
  globalThis.frameNumbers = new Map(links.flatMap(({ at, framed }, i) => (framed ? [[at.element, i]] : [])));

  // Padding must not use up the room of what matters: hidden text that of the shown, or small pictures that of large.
  const room = { shown: limits.text, hidden: limits.text };
  for (const run of runs) {
    const kind = run.hidden ? "hidden" : "shown";
    run.text = run.text.replace(/\s+/g, " ").slice(0, Math.max(room[kind], run.link === null ? 0 : 200));
    room[kind] -= run.text.length;
  }
  if (!isWhole && limits.text - room.shown < SHORT_TEXT) {
    const known = new Set(runs.map((run) => run.text.trim()));
    const lines = shownTextOf(root).split("\n").filter((line) => !known.has(line.trim()));
    runs.push({ text: lines.join(" ").slice(0, limits.text), hidden: null, link: null });
  }
  if (pictures.length > limits.pictures) pictures.sort((a, b) => area(b.box) - area(a.box));
  const meta = select(
    'meta[name="description" i], meta[name="keywords" i], meta[property="og:title"], meta[property="og:description"]',
  ).map((tag) => attribute(tag, "content"));
  const scripts = select("script");
  return JSON.stringify({
    title: getter(Document, "title")(document).slice(0, 1000),
    meta: [...new Set(meta)].slice(0, 8).join(" "),
    runs: runs.filter((run) => run.text).map((run) => [run.text, run.hidden, run.link]),
    links: links.map((link) => describe(link, canvas)),
    encoding: getter(Document, "characterSet")(document),
    pictures: pictures.slice(0, limits.pictures),
    fontSamples: [...fontSamples.values()].slice(0, 4),
    scripted: scripts.length > 0 || select("[onload]").length > 0 || !location.protocol.startsWith("http"),
    timedRedirect: scripts.some(
      ({ text }) => /set(Timeout|Interval)/.test(text) && /location(\.href\s*=|\s*=|\.replace|\.assign)/.test(text),
    ),
    scroll: [scrollX, scrollY],
    height: Math.max(0, ...[root, select("body")[0]].filter(Boolean).map(getter(Element, "scrollHeight"))),
    html: limits.html && root ? Element.prototype.getHTML.call(root, { shadowRoots }).slice(0, limits.html) : "",
    isWhole,
    // Of the escapes, only those of NUL and of lone surrogates go.
  }).replace(/\\(?:\\|u0000|ud[89a-f]..)/g, (escape) => ({ "\\\\": escape, "\\u0000": "" })[escape] ?? "\ufffd");
}
