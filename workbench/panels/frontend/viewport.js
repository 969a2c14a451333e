// Pan and zoom for a drawing, by mouse and by keyboard, and dragging from one of its nodes.
import { html, svg } from "./base.js";

const ZOOM_STEP = 1.3;
const LARGEST_FIT = 1.6;
const DRAG_PIXELS = 4;
const GLIDE = { duration: 200, easing: "ease-out" };

/**
 * `onpick(target)` hears clicks. If `ondrag(target)` returns a function, dragging from there draws a line instead of
 * panning, and the function gets the node that it is dropped on.
 */
export function viewport(label, onpick, ondrag = () => null) {
  const sheet = html("div", { class: "wb-sheet" });
  const band = svg("path");
  const element = html(
    "div",
    { class: "wb-viewport", tabindex: 0, role: "group", "aria-label": label },
    sheet,
    svg("svg", { class: "wb-band" }, band),
  );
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
    const size = Math.min((across - 8) / width, (down - 8) / height, LARGEST_FIT);
    place((across - size * width) / 2, (down - size * height) / 2, size, true);
  }

  function zoom(factor, aboutX = element.clientWidth / 2, aboutY = element.clientHeight / 2) {
    const ratio = Math.min(Math.max(scale * factor, 0.01), 8) / scale;
    place(aboutX - ratio * (aboutX - x), aboutY - ratio * (aboutY - y), scale * ratio);
  }

  // While the pointer is captured, events no longer say what is under it.
  function nodeUnder({ clientX, clientY }) {
    const node = document.elementFromPoint(clientX, clientY)?.closest(".node");
    return node && sheet.contains(node) ? node : null;
  }

  function aim(target) {
    for (const node of sheet.querySelectorAll(".wb-target")) node.classList.remove("wb-target");
    target?.classList.add("wb-target");
  }

  element.addEventListener("wheel", (event) => {
    // Until the drawing is clicked, the wheel goes on scrolling the notebook.
    if (!event.ctrlKey && !element.contains(document.activeElement)) return;
    event.preventDefault();
    const box = element.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
  });
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || event.target.matches("input")) return;
    drag = {
      left: event.clientX,
      top: event.clientY,
      x,
      y,
      target: event.target,
      moved: false,
      drop: ondrag(event.target),
    };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const [right, down, box] = [event.clientX - drag.left, event.clientY - drag.top, element.getBoundingClientRect()];
    drag.moved ||= Math.hypot(right, down) > DRAG_PIXELS;
    if (!drag.moved) return;
    if (!drag.drop) return place(drag.x + right, drag.y + down, scale);
    band.setAttribute("d", `M${drag.left - box.left} ${drag.top - box.top}l${right} ${down}`);
    aim(nodeUnder(event));
  });
  element.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) onpick(drag.target);
    else if (drag?.drop && nodeUnder(event)) drag.drop(nodeUnder(event), event);
  });
  element.addEventListener("lostpointercapture", () => {
    drag = null;
    band.removeAttribute("d");
    aim(null);
  });

  const pan = (right, down) => () => place(x + 40 * right, y + 40 * down, scale);
  const [zoomIn, zoomOut] = [() => zoom(ZOOM_STEP), () => zoom(1 / ZOOM_STEP)];
  const keys = { ArrowLeft: pan(1, 0), ArrowRight: pan(-1, 0), ArrowUp: pan(0, 1), ArrowDown: pan(0, -1) };
  Object.assign(keys, { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit, Enter: onpick });
  element.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
    if (event.shiftKey && event.key === "Enter") return;
    event.preventDefault();
    keys[event.key](event.target);
  });
  new ResizeObserver(() => fitted && fit()).observe(element);

  /**
   * Shows new markup. `before(id)` gives the id that a node had in the last, and such nodes glide to their new
   * places. If the user has zoomed, the node with the id `anchor` stays where it was.
   */
  function show(markup, anchor, before = (id) => id) {
    const nodes = () => [...sheet.querySelectorAll(".node:not(.indicator, .rest)")];
    const places = new Map(nodes().map((node) => [node.dataset.id, node.getBoundingClientRect()]));
    sheet.innerHTML = markup;
    const [was, now] = [
      places.get(before(anchor)),
      sheet.querySelector(`[data-id="${anchor}"]`)?.getBoundingClientRect(),
    ];
    if (!fitted && was && now) place(x + was.x - now.x, y + was.y - now.y, scale);
    else fit();
    if (matchMedia("(prefers-reduced-motion: reduce)").matches || !element.offsetWidth) return;
    const moves = nodes().map((node) => [node, places.get(before(node.dataset.id)), node.getBoundingClientRect()]);
    const glides = moves.filter(([, from, to]) => from && Math.hypot(from.x - to.x, from.y - to.y) > 3);
    for (const [node, from, to] of glides) {
      const unit = node.getScreenCTM().a;
      node.animate(
        { transform: [`translate(${(from.x - to.x) / unit}px, ${(from.y - to.y) / unit}px)`, "none"] },
        GLIDE,
      );
    }
    if (glides.length)
      for (const line of sheet.querySelectorAll(".edge, .indicator")) line.animate({ opacity: [0.15, 1] }, GLIDE);
  }

  return { element, sheet, show, fit, zoomIn, zoomOut };
}
