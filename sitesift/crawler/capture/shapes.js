// Boxes, as [left, top, right, bottom] on the page, and the part of one that an element lets through.
if (window === top) scrollTo({ left: 0, top: 0, behavior: "instant" });
const { scrollX, scrollY, innerWidth, innerHeight } = window; // Each reading of these asks the layout.
const EVERYWHERE = [-Infinity, -Infinity, Infinity, Infinity];

function onPage(r) { return [r.left + scrollX, r.top + scrollY, r.right + scrollX, r.bottom + scrollY]; }
function overlap(a, b) {
  if (b === EVERYWHERE) return a;
  return [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
}
function spans(box, width, height) { return box[2] - box[0] >= width && box[3] - box[1] >= height; }
function area(box) { return Math.max(box[2] - box[0], 0) * Math.max(box[3] - box[1], 0); }

// The computed lengths in a text, such as "4px calc(50% - 2px)". They run across and down by turns.
function lengths(text, sizes) {
  return (text.match(/calc\([^)]*\)|-?[\d.]+(e[+-]?\d+)?(px|%)?/g) ?? []).map((length, i) =>
    (length.replace(/- /g, "-").match(/-?[\d.]+(e[+-]?\d+)?%?/g) ?? []).reduce(
      (sum, term) => sum + parseFloat(term) * (term.endsWith("%") ? sizes[i % 2] / 100 : 1), 0));
}

// The bounds of a `clip-path`. A shape that is not understood lets everything through.
function clipPathBounds(path, [left, top, right, bottom]) {
  const size = [right - left, bottom - top], [, shape, rest] = path.match(/^(\w+)\((.*)\)/) ?? [];
  if (shape === "inset") {
    const [above, after = above, below = above, before = after] = rest.split(" round ")[0].match(/calc\([^)]*\)|\S+/g);
    const [a, b, c, d] = lengths([before, above, after, below].join(" "), size);
    return [left + a, top + b, right - c, bottom - d];
  }
  if (shape === "circle" || shape === "ellipse") {
    return lengths(rest.split("at")[0], size).some((radius) => radius < 2) ? [left, top, left, top] : EVERYWHERE;
  }
  if (shape !== "polygon" && (shape !== "path" || /[AHV]/.test(rest))) return EVERYWHERE;
  const points = lengths(rest.slice(0, 5000), size), [xs, ys] = [0, 1].map((n) => points.filter((_, i) => i % 2 === n));
  return [left + Math.min(...xs), top + Math.min(...ys), left + Math.max(...xs), top + Math.max(...ys)];
}

// What an element's own `clip`, `clip-path` and mask leave of it, and of all that is in it.
function cutOut(style, box, { clipPath, position, maskImage: mask }) {
  let left = clipPath === "none" ? EVERYWHERE : clipPathBounds(clipPath, box);
  if ((position === "absolute" || position === "fixed") && style.clip !== "auto") {
    const [above, after, below, before] = style.clip.slice(5, -1).split(",").map(parseFloat);
    const edges = [before, above, after, below].map((edge, i) => (Number.isNaN(edge) ? box[i] : box[i % 2] + edge));
    left = overlap(left, edges);
  }
  const blank = mask !== "none" && (/^0(px|%)/.test(style.maskSize) || !/url\(|rgb\(|, 0\.[1-9]\d*\)|lab|lch|color/.test(mask));
  return blank ? [box[0], box[1], box[0], box[1]] : left;
}
