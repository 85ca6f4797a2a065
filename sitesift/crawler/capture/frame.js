// Called on a frame's element. Gives the [x, y, width, height] of its content,
// and its number among the links that page.js read.
function () {
  const box = this.getBoundingClientRect();
  const style = getComputedStyle(this);
  const [left, top, right, bottom] = ["Left", "Top", "Right", "Bottom"].map(
    (side) => (parseFloat(style[`border${side}Width`]) || 0) + (parseFloat(style[`padding${side}`]) || 0));
  return [box.left + left + scrollX, box.top + top + scrollY, box.width - left - right, box.height - top - bottom,
    frameNumbers.get(this) ?? null];
}
