// Called on a frame's element. Gives the [x, y, width, height] of its content, with no size if it is unseen.
function () {
  const box = this.getBoundingClientRect();
  const style = getComputedStyle(this);
  let seen = this.checkVisibility({opacityProperty: true, visibilityProperty: true});
  // An ancestor may be squeezed to nothing. The walk ends where an element escapes its parent's clip.
  const parentOf = Object.getOwnPropertyDescriptor(Node.prototype, "parentElement").get;
  const inFlow = (element) => !/absolute|fixed/.test(getComputedStyle(element).position);
  for (let at = this; seen && inFlow(at) && (at = parentOf.call(at)) && !(at instanceof HTMLBodyElement); ) {
    const {width, height} = Element.prototype.getBoundingClientRect.call(at);
    const {overflow, display} = getComputedStyle(at);
    seen = overflow === "visible" || /^(inline|contents)$/.test(display) || Math.min(width, height) >= 4;
  }
  const [left, top, right, bottom] = ["Left", "Top", "Right", "Bottom"].map(
    (side) => (parseFloat(style[`border${side}Width`]) || 0) + (parseFloat(style[`padding${side}`]) || 0));
  const size = seen ? [box.width - left - right, box.height - top - bottom] : [0, 0];
  return [box.left + left + scrollX, box.top + top + scrollY, ...size];
}
