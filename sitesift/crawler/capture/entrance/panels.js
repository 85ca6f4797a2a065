// Finds the panels that may be gates, and acts on them. It runs after page.js, in the same world.
const BUTTONS = '[type="button" i], [type="submit" i], [type="image" i]', TICK_BOXES = 'input[type="checkbox" i]';
const CONTROLS = `a, button, input:is(${BUTTONS}), [role="button"], [onclick]`;
const FIELDS = `select, textarea, input:not(${BUTTONS}, ${TICK_BOXES}, [type="hidden" i])`;
const COLUMNS = 9, ROWS = 9, MAX_TEXT = 6000, MAX_ELEMENTS = 3000;

function outerOf(element) {
  const parent = getter(Node, "parentNode")(element);
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

function lineOf(element) {
  const line = [];
  for (; element; element = outerOf(element)) line.push(element);
  return line;
}

function within(element) {
  const found = [element];
  for (let i = 0; i < Math.min(found.length, MAX_ELEMENTS); i++) {
    const children = shadowOf(found[i])?.children ?? [];
    for (const child of [...children, ...getter(Element, "children")(found[i])]) found.push(child);
  }
  return found.slice(0, MAX_ELEMENTS);
}

function isShown(element) {
  return isRendered(element, { opacityProperty: true, visibilityProperty: true }) && spans(boxOf(element), 4, 4);
}

// `innerText` leaves out shadow trees.
function wordsOf(element) {
  const tops = within(element).flatMap((each) => [...(shadowOf(each)?.children ?? [])]).filter((each) => tagOf(each) !== "style");
  return [element, ...tops].map(shownTextOf).join(" ").replace(/\s+/g, " ").trim();
}

// What a visitor's pointer would meet, all over the window.
function pointedLines() {
  return Array.from({ length: COLUMNS * ROWS }, (_, i) => {
    const x = 8 + ((i % COLUMNS) * (innerWidth - 16)) / (COLUMNS - 1);
    const y = 8 + (Math.floor(i / COLUMNS) * (innerHeight - 16)) / (ROWS - 1);
    let element = Document.prototype.elementFromPoint.call(document, x, y);
    for (let inner; element && (inner = shadowOf(element)?.elementFromPoint(x, y)) && inner !== element; ) element = inner;
    return lineOf(element).filter((each) => !matches(each, "html, body"));
  });
}

function overlayIn(line) {
  const isRaised = ({ position, zIndex }) => position === "absolute" && zIndex > 0;
  return line.find((each) => getComputedStyle(each).position === "fixed" || matches(each, ":modal")) ??
    line.findLast((each) => isRaised(getComputedStyle(each)));
}

function isBlurred(element) { return getComputedStyle(element).filter.includes("blur"); }

function isPicture(element) {
  const draws = matches(element, "img, canvas, svg, video") || getComputedStyle(element).backgroundImage.includes("url(");
  return draws && spans(boxOf(element), 48, 20);
}

function isControl(element) {
  const points = (each) => each && getComputedStyle(each).cursor === "pointer";
  if (matches(element, CONTROLS)) return true;
  return !matches(element, "label, input") && points(element) && !points(outerOf(element));
}

// A script can make a button of anything that it can name.
function mayBeControl(element) {
  const isNamed = matches(element, '[id], [class*="btn" i], [class*="button" i]');
  return isNamed && !getter(Element, "children")(element).length && !matches(element, "label, input") && shownTextOf(element);
}

// A picture with no words has only the name of its file.
function labelOf(element) {
  const picture = within(element).find((each) => matches(each, 'img, [type="image" i]')) ?? element;
  const file = attribute(picture, "src").match(/([^/]+)\.\w+(\?|$)/)?.[1] ?? "";
  return shownTextOf(element).trim() || attribute(picture, "alt") || attribute(element, "value") || attribute(element, "aria-label") || file;
}

function describeControl(outer) {
  const label = labelOf(outer), element = within(outer).findLast((each) => isControl(each) && labelOf(each) === label) ?? outer;
  const line = lineOf(element);
  // A click passes on to the link or button around its target.
  const link = line.find((each) => matches(each, "a[href]"));
  const form = line.find((each) => matches(each, "button, input") && /submit|image/.test(each.type))?.form;
  const fields = form ? [...getter(HTMLFormElement, "elements")(form)] : [];
  const address = link ? targetOf(link) : form ? getter(HTMLFormElement, "action")(form) : "";
  return {
    number: held.push(element) - 1,
    label: label.slice(0, 200).toWellFormed(),
    address: String(address).slice(0, 2000),
    asks: fields.some((field) => field.name && matches(field, FIELDS)),
    is_guess: !isControl(element),
  };
}

function describePanel(element, text) {
  const all = text.length > MAX_TEXT ? [] : within(element), shown = all.filter(isShown);
  const boxes = all.filter((each) => matches(each, `${TICK_BOXES}:not(:checked)`) && [each, ...each.labels].some(isShown));
  return {
    text: text.slice(0, MAX_TEXT).toWellFormed().replaceAll("\0", ""),
    length: text.length,
    pictures: shown.filter(isPicture).length,
    asks: shown.some((each) => matches(each, FIELDS)),
    tick_boxes: boxes.slice(0, 4).map((each) => held.push(each) - 1),
    controls: [...shown.filter(isControl), ...shown.filter((each) => mayBeControl(each) && !isControl(each))].slice(0, 60).map(describeControl),
    frames: shown.map((each) => frameNumbers.get(each)).filter((number) => number !== undefined),
  };
}

// The page as a whole, then what lies over it, each with the share of the window that it and the backdrops take.
function findPanels() {
  globalThis.held = [];
  const lines = pointedLines(), met = lines.map(overlayIn);
  const texts = new Map([...new Set(met)].filter(Boolean).slice(0, 12).map((each) => [each, wordsOf(each)]));
  const shareOf = (group) => met.filter((each) => group.includes(each)).length / met.length;
  const blurred = [...new Set([...lines.flat(), ...select("body, body > *, body > * > *").slice(0, 200)])].filter(isBlurred);
  const overlays = [...texts].map(([overlay, text]) => {
    const isBackdrop = (each) => texts.get(each) === "" || (texts.get(each) === text && lineOf(overlay).includes(each));
    const group = [overlay, ...[...texts.keys()].filter((each) => isBackdrop(each) && shareOf([each]) > 0.3)];
    const veils = matches(overlay, ":modal") || blurred.some((each) => area(boxOf(each)) > (innerWidth * innerHeight) / 4);
    return { ...describePanel(overlay, text), group: group.map((each) => held.push(each) - 1), share: veils ? 1 : shareOf(group) };
  });
  globalThis.blurred = blurred;
  return JSON.stringify([{ ...describePanel(root, wordsOf(root)), group: [], share: 0 }, ...overlays]);
}

// This is no gesture of a user's, so it earns the page no pop-up, and it cannot land on anything laid on top.
function press(numbers) {
  const click = () => new MouseEvent("click", { bubbles: true, cancelable: true, composed: true, view: window });
  for (const [turn, element] of numbers.map((number) => held[number]).entries()) setTimeout(() => element.dispatchEvent(click()), turn * 50);
  return "null";
}

function lift(group) {
  const set = (element, name) => getter(HTMLElement, "style")(element).setProperty(name, "none", "important");
  for (const element of group.map((number) => held[number]).filter((each) => each instanceof HTMLElement)) set(element, "display");
  for (const element of blurred.filter((each) => each instanceof HTMLElement)) ["transition", "filter"].forEach((name) => set(element, name));
  return "null";
}
