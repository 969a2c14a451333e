// Pan and zoom for a drawing, by mouse and by keyboard, and dragging from one of its nodes.
/** @import { Part } from "./base.js" */
import { all, closest, div, hasFocus, html, svg, targetOf } from "./base.js";

/** Where the drawing's corner is, and its magnification. @typedef {{ x: number, y: number, scale: number }} Camera */
/** @typedef {(to: Part, event: PointerEvent) => unknown} Drop */
/** @typedef {(id: string | undefined) => string | undefined} Renaming */

const ZOOM_STEP = 1.3;
const LARGEST_FIT = 1.6;
const DRAG_PIXELS = 4;
// Each animation costs time at every frame, and so many shapes are too small to follow.
const MOST_GLIDING = 100;
const GLIDE = { duration: 200, easing: "ease-out" };

/** The page's pixels to one of this element's: above 1 in the full-window mode. @param {HTMLElement} element */
export const magnification = (element) => element.getBoundingClientRect().width / element.offsetWidth || 1;

/** Where a point of the page is in an element, in the element's pixels.
 * @param {HTMLElement} element @param {{ x: number, y: number }} point */
export function pointIn(element, { x, y }) {
  const [box, scale] = [element.getBoundingClientRect(), magnification(element)];
  return { left: (x - box.left) / scale, top: (y - box.top) / scale };
}

/** Centres a drawing in a frame. @type {(width: number, height: number, across: number, down: number) => Camera} */
export function fitting(width, height, across, down) {
  const scale = Math.min((across - 8) / width, (down - 8) / height, LARGEST_FIT);
  return { x: (across - scale * width) / 2, y: (down - scale * height) / 2, scale };
}

/** Keeps a point of the frame still. @type {(camera: Camera, factor: number, left: number, top: number) => Camera} */
export function zoomed({ x, y, scale }, factor, left, top) {
  const ratio = Math.min(Math.max(scale * factor, 0.01), 8) / scale;
  return { x: left - ratio * (left - x), y: top - ratio * (top - y), scale: scale * ratio };
}

/**
 * `onpick` hears clicks. If `ondrag` returns a function, dragging from there draws a line instead of panning, and the
 * function gets the node that it is dropped on.
 * @param {string} label @param {(target: Element) => void} [onpick] @param {(target: Element) => Drop | void} [ondrag]
 */
export function viewport(label, onpick = () => {}, ondrag = () => {}) {
  const [sheet, band] = [div("wb-sheet"), svg("path")];
  const attributes = { class: "wb-viewport", tabindex: 0, role: "group", "aria-label": label };
  const element = html("div", attributes, sheet, svg("svg", { class: "wb-band" }, band));
  let [camera, fitted] = [{ x: 0, y: 0, scale: 1 }, true];
  /** @type {{ left: number, top: number, start: Camera, target: Element, moved?: boolean, drop: Drop | void } | null} */
  let drag = null;

  /** @param {Camera} to */
  function place(to) {
    [camera, fitted] = [to, false];
    sheet.style.transform = `translate(${to.x}px, ${to.y}px) scale(${to.scale})`;
  }
  /** @param {number} right @param {number} down */
  const pan = (right, down, from = camera) => place({ x: from.x + right, y: from.y + down, scale: camera.scale });
  /** @param {number} factor */
  const zoom = (factor) => place(zoomed(camera, factor, element.clientWidth / 2, element.clientHeight / 2));
  const [zoomIn, zoomOut] = [() => zoom(ZOOM_STEP), () => zoom(1 / ZOOM_STEP)];

  function zoomToFit() {
    const [width, across] = [sheet.offsetWidth, element.clientWidth];
    if (width && across) place(fitting(width, sheet.offsetHeight, across, element.clientHeight));
    fitted = true;
  }

  /** While the pointer is captured, events do not say what is under it. @param {PointerEvent} event */
  function nodeUnder({ clientX, clientY }) {
    const node = closest(document.elementFromPoint(clientX, clientY), ".node");
    return sheet.contains(node) ? node : null;
  }

  /** @param {Part | null} target */
  function aim(target) {
    for (const node of all(sheet, ".node")) node.classList.toggle("wb-target", node === target);
  }

  element.addEventListener("wheel", (event) => {
    // Until the drawing is clicked, the wheel goes on scrolling the notebook.
    if (!event.ctrlKey && !hasFocus(element)) return;
    event.preventDefault();
    const { left, top } = pointIn(element, event);
    place(zoomed(camera, Math.exp(-event.deltaY / 400), left, top));
  });
  element.addEventListener("pointerdown", (event) => {
    const target = targetOf(event);
    if (event.button !== 0 || target.matches("input")) return;
    drag = { ...pointIn(element, event), start: camera, target, drop: ondrag(target) };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const { left, top } = pointIn(element, event);
    const [right, down] = [left - drag.left, top - drag.top];
    drag.moved ||= Math.hypot(right, down) > DRAG_PIXELS;
    if (!drag.moved) return;
    if (!drag.drop) return pan(right, down, drag.start);
    band.setAttribute("d", `M${drag.left} ${drag.top}l${right} ${down}`);
    aim(nodeUnder(event));
  });
  element.addEventListener("pointerup", (event) => {
    const node = nodeUnder(event);
    if (drag && !drag.moved) onpick(drag.target);
    else if (drag?.drop && node) drag.drop(node, event);
  });
  element.addEventListener("lostpointercapture", () => {
    drag = null;
    band.removeAttribute("d");
    aim(null);
  });

  /** @type {Record<string, (target: Element) => void>} */
  const keys = { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: zoomToFit, Enter: onpick };
  const arrows = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };
  for (const [key, [right, down]] of Object.entries(arrows)) keys[key] = () => pan(right, down);
  element.addEventListener("keydown", (event) => {
    if (!keys[event.key] || targetOf(event).matches("input") || event.ctrlKey || event.metaKey) return;
    if (event.shiftKey && event.key === "Enter") return;
    event.preventDefault();
    keys[event.key](targetOf(event));
  });
  new ResizeObserver(() => fitted && zoomToFit()).observe(element);

  /**
   * Shows new markup. `before(id)` gives the id that a node had in the last, and such nodes glide to their new
   * places. If the user has zoomed, the node with the id `anchor` stays where it was. `prepare` may change the new
   * elements before they are measured, which spares the browser from styling them twice.
   * @param {string} markup @param {string} [anchor] @param {Renaming} before
   */
  function show(markup, anchor, before = () => "", prepare = () => {}) {
    const nodes = () => /** @type {SVGGElement[]} */ (all(sheet, ".node:not(.indicator, .rest)"));
    const places = new Map(nodes().map((node) => [node.dataset.id, node.getBoundingClientRect()]));
    sheet.innerHTML = markup;
    // In one group, they fade in with one animation.
    const edges = svg("g", {}, all(sheet, ".edge"));
    sheet.querySelector(".node")?.before(edges);
    prepare();
    const was = places.get(before(anchor));
    const now = sheet.querySelector(`[data-id="${anchor}"]`)?.getBoundingClientRect();
    if (!fitted && was && now) pan((was.x - now.x) / magnification(element), (was.y - now.y) / magnification(element));
    else zoomToFit();
    if (matchMedia("(prefers-reduced-motion: reduce)").matches || !element.offsetWidth) return;
    if (places.size > MOST_GLIDING) return;
    const glides = nodes().flatMap((node) => {
      const [from, to] = [places.get(before(node.dataset.id)), node.getBoundingClientRect()];
      return from && Math.hypot(from.x - to.x, from.y - to.y) > 3 ? { node, x: from.x - to.x, y: from.y - to.y } : [];
    });
    // Once for all, since measuring after each animation begins would lay the page out again.
    const unit = glides[0]?.node.getScreenCTM()?.a ?? 1;
    for (const { node, x, y } of glides) {
      node.animate({ transform: [`translate(${x / unit}px, ${y / unit}px)`, "none"] }, GLIDE);
    }
    if (!glides.length) return;
    for (const part of [edges, ...all(sheet, ".indicator")]) part.animate({ opacity: [0.15, 1] }, GLIDE);
  }

  return { element, sheet, show, zoomToFit, zoomIn, zoomOut };
}
