// What is painted where, and in which order: whether something covers a text, and what lies behind it.
// Hit testing would tell only of what is in the window, and nothing of colours.
const CLEAR = "rgba(0, 0, 0, 0)";
// The order of painting within a layer. Layers of a negative z-index come between the first two.
const OWN_BACKGROUND = -Infinity, BACKGROUND = -0.7, CONTENT = -0.5;
const ROW_HEIGHT = 256, LAST_ROW = 400, CROWDED_ROW = 300;
const FAINTEST_CONTRAST = 20; // Of 255, in the channel that differs most.

const rows = [], mixes = new Map();
let pen;

function channels(colour) { return colour.startsWith("rgb") ? colour.match(/[\d.]+/g).map(Number) : null; }

// The properties that are asked of every element. Each reading of one is a call into the browser.
function lookOf(style) {
  const { position, zIndex, opacity, filter, transform, mixBlendMode } = style;
  const { backgroundColor, backgroundImage, clipPath, maskImage } = style;
  return { position, zIndex, opacity, filter, transform, mixBlendMode, backgroundColor, backgroundImage, clipPath, maskImage };
}

// Gives an element its place in the stacking order, and the effects that it passes on to all that is in it.
function stack(at, { position, zIndex, opacity, filter, transform, mixBlendMode }) {
  if (filter !== "none") at.filter = `${filter} ${at.filter}`.slice(0, 300);
  if (mixBlendMode !== "normal") at.blend = mixBlendMode;
  if (transform !== "none") at.transformed = true;
  if (transform.startsWith("matrix3d") && new DOMMatrix(transform).m33 < 0) at.turned = !at.turned;
  const isolated = zIndex !== "auto" || opacity < 1 || filter !== "none" || transform !== "none";
  at.layered = isolated || position !== "static";
  if (at.layered) at.layer = [...at.context, parseInt(zIndex) || 0, at.order];
  if (isolated || position === "fixed" || position === "sticky") at.context = at.layer;
}

function byDepth(a, b) {
  const i = a.findIndex((step, n) => step !== b[n]);
  return i < 0 || i >= b.length ? 0 : a[i] - b[i];
}

function rowOf(y) { return Math.min(Math.max(Math.floor(y / ROW_HEIGHT), 0), LAST_ROW); }

// A picture's `colour` is null, for unknown.
function addPaint(box, at, depth, colour, solid) {
  if (!spans((box = overlap(box, at.clip)), 2, 2)) return;
  const paint = { box, at, depth, colour, solid: solid && at.opacity > 0.95 && !at.filter && !at.blend };
  for (let row = rowOf(box[1]); row <= rowOf(box[3]); row++) {
    if ((rows[row] ??= []).length < CROWDED_ROW) rows[row].push(paint);
  }
}

function addBackground(box, at, style, whole, { backgroundColor: colour, backgroundImage: image } = style) {
  if ((colour === CLEAR && image === "none") || style.visibility !== "visible") return;
  const depth = whole ? [OWN_BACKGROUND, at.order] : [...at.layer, at.layered ? OWN_BACKGROUND : BACKGROUND, at.order];
  const stops = new Set(image.includes("url(") ? [] : image.match(/rgba?\([^)]*\)/g));
  if (colour !== CLEAR) addPaint(box, at, depth, colour, !/^rgba|\//.test(colour));
  if (image !== "none") addPaint(box, at, depth, stops.size === 1 ? [...stops][0] : null, false);
}

// The overlays that a positioned element draws with ::before and ::after.
function addOverlays(element, box, at) {
  for (const [name, order] of [["::before", at.order + 0.5], ["::after", Number.MAX_SAFE_INTEGER]]) {
    const style = getComputedStyle(element, name);
    if (style.content === "none" || style.position !== "absolute" || style.transform !== "none") continue;
    const [x, y, width, height] = [style.left, style.top, style.width, style.height].map(parseFloat);
    const overlay = { ...at, order, opacity: at.opacity * style.opacity };
    stack(overlay, style);
    addBackground([box[0] + x, box[1] + y, box[0] + x + width, box[1] + y + height], overlay, style, false);
  }
}

// The browser mixes the colours, in any notation and through any filter. A coat is as wide as a letter's stroke.
function mix(coats) {
  const last = coats.at(-1), isPlain = last.at.opacity === 1 && !last.at.filter && !last.at.blend;
  if (isPlain && last.colour.startsWith("rgb(")) return [...channels(last.colour), 255];
  const key = coats.map(({ colour, at }) => [colour, at.opacity, at.filter, at.blend]).join();
  if (!mixes.has(key)) {
    pen ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    pen.reset();
    for (const { colour, at } of coats) {
      Object.assign(pen, { fillStyle: colour, globalAlpha: at.opacity, filter: at.filter || "none" });
      pen.globalCompositeOperation = at.blend ?? "source-over";
      pen.fillRect(-1, -5, 3, 11);
    }
    mixes.set(key, pen.getImageData(0, 0, 1, 1).data);
  }
  return mixes.get(key);
}

// A visitor scrolls out from under a fixed bar, and closes a dialog or a curtain, to see what is `under` it.
function goesAway({ box, at }, under) {
  if (!at.adrift || under.layer.some((level) => level < 0)) return false;
  return (at.fixed && !under.adrift) || isWidget(at) || spans(box, 0.9 * innerWidth, 0.9 * innerHeight);
}

// Why something that has room on the page still cannot be seen. `canvas` is the colour behind everything.
function paintedOut({ box, at, ink }, canvas) {
  const row = rows[rowOf((box[1] + box[3]) / 2)] ?? [], depth = [...at.layer, CONTENT, at.order];
  if (row.length >= CROWDED_ROW) return null;
  const behind = [];
  for (const paint of row) {
    if (paint.box[0] >= box[2] || paint.box[2] <= box[0] || paint.at.pane !== at.pane) continue;
    const share = area(overlap(paint.box, box)) / area(box);
    if (share < 0.3) continue;
    if (byDepth(paint.depth, depth) < 0) behind.push(paint);
    // A link's own picture is not in its way.
    else if (paint.solid && share > 0.85 && paint.at.link !== at.link && !goesAway(paint, at)) return "covered";
  }
  const { backgroundClip, textShadow, webkitTextStrokeWidth } = at.style;
  if (!ink || backgroundClip === "text" || textShadow !== "none" || webkitTextStrokeWidth !== "0px") return null;
  behind.sort((a, b) => byDepth(a.depth, b.depth));
  const base = { colour: at.pane ? at.pane.backdrop && `rgb(${at.pane.backdrop})` : canvas, at: { opacity: 1 } };
  const coats = [base, ...behind].slice(behind.findLastIndex((paint) => paint.solid) + 1), text = { colour: ink, at };
  if (mix([text])[3] < FAINTEST_CONTRAST) return at.filter || at.opacity < 1 ? "transparent" : "same colour";
  if (coats.some((coat) => !coat.colour)) return null;
  const bare = mix(coats), written = mix([...coats, text]);
  return [0, 1, 2].every((i) => Math.abs(bare[i] - written[i]) < FAINTEST_CONTRAST) ? "same colour" : null;
}
