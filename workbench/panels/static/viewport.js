// Pan and zoom for a drawing, by mouse and by keyboard.
import { html } from "./base.js";

const ZOOM_STEP = 1.3;
const LARGEST_FIT = 1.6;
const DRAG_PIXELS = 4;

export function viewport(label, onpick) {
  const sheet = html("div", { class: "wb-sheet" });
  const element = html("div", { class: "wb-viewport", tabindex: 0, role: "group", "aria-label": label }, sheet);
  let [x, y, scale, fitted] = [0, 0, 1, true];
  let drag = null;

  function place(left, top, size, isFit = false) {
    [x, y, scale, fitted] = [left, top, size, isFit];
    sheet.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  function fit() {
    const [width, height] = [sheet.offsetWidth, sheet.offsetHeight];
    const [across, down] = [element.clientWidth, element.clientHeight];
    if (!width || !across) return void (fitted = true);
    const size = Math.min((across - 8) / width, (down - 4) / height, LARGEST_FIT);
    place((across - size * width) / 2, (down - size * height) / 2, size, true);
  }

  function zoom(factor, aboutX = element.clientWidth / 2, aboutY = element.clientHeight / 2) {
    const ratio = Math.min(Math.max(scale * factor, 0.01), 8) / scale;
    place(aboutX - ratio * (aboutX - x), aboutY - ratio * (aboutY - y), scale * ratio);
  }

  element.addEventListener("wheel", (event) => {
    // Until the drawing is clicked, the wheel goes on scrolling the notebook.
    if (!event.ctrlKey && !element.contains(document.activeElement)) return;
    event.preventDefault();
    const box = element.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
  });
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    drag = { left: event.clientX, top: event.clientY, x, y, target: event.target, moved: false };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const [right, down] = [event.clientX - drag.left, event.clientY - drag.top];
    drag.moved ||= Math.hypot(right, down) > DRAG_PIXELS;
    if (drag.moved) place(drag.x + right, drag.y + down, scale);
  });
  element.addEventListener("pointerup", () => drag && !drag.moved && onpick(drag.target));
  element.addEventListener("lostpointercapture", () => (drag = null));

  const pan = (right, down) => () => place(x + 40 * right, y + 40 * down, scale);
  const [zoomIn, zoomOut] = [() => zoom(ZOOM_STEP), () => zoom(1 / ZOOM_STEP)];
  const keys = { ArrowLeft: pan(1, 0), ArrowRight: pan(-1, 0), ArrowUp: pan(0, 1), ArrowDown: pan(0, -1) };
  Object.assign(keys, { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit, Enter: onpick });
  element.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.shiftKey && event.key === "Enter") return;
    event.preventDefault();
    keys[event.key](event.target);
  });
  new ResizeObserver(() => fitted && fit()).observe(element);

  /** Shows new markup. If the user has zoomed, the node with the id `anchor` stays where it was. */
  function show(markup, anchor) {
    const where = () => sheet.querySelector(`[data-id="${anchor}"]`)?.getBoundingClientRect();
    const before = where();
    sheet.innerHTML = markup;
    const after = where();
    if (!fitted && before && after) place(x + before.x - after.x, y + before.y - after.y, scale);
    else fit();
  }

  return { element, sheet, show, fit, zoomIn, zoomOut };
}
