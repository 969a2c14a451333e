// What the circuit's drawing and the vtree's have in common.
import { button, errorBox, html } from "./base.js";
import { viewport } from "./viewport.js";

export const keyOf = (node) => Number(node.dataset.id.slice(1));

export function lightNodes(sheet, name, ids) {
  for (const node of sheet.querySelectorAll(".node")) node.classList.toggle(name, ids.includes(node.dataset.id));
}

/** `hooks` may have `pick(target)`, `drag(target)`, and `anchor()` and `before(id)` for `viewport.show`. */
export function graphCanvas(name, { watch, ask, screen }, hooks) {
  let anchor = null;
  function onpick(target) {
    const node = target.closest(".node.collapsed");
    if (node) ask("expand", { node: keyOf(node) });
    anchor = node?.dataset.id;
    hooks.pick(target);
  }
  const view = viewport(`${name} drawing`, onpick, hooks.drag);
  const error = errorBox();
  const collapse = button("Collapse", () => ask("collapse"));
  const zooms = [
    button("−", view.zoomOut, { "aria-label": "Zoom out" }),
    button("+", view.zoomIn, { "aria-label": "Zoom in" }),
  ];
  const tools = html("div", { class: "wb-canvas-tools" }, collapse, zooms, button("Fit", view.fit));

  watch(["svg"], (markup) => {
    const hadFocus = view.sheet.contains(document.activeElement);
    view.show(markup, anchor ?? hooks.anchor?.(), hooks.before);
    anchor = null;
    view.sheet.querySelector("svg")?.setAttribute("role", "group");
    for (const node of view.sheet.querySelectorAll(".node")) {
      node.setAttribute("tabindex", 0);
      node.setAttribute("role", "button");
    }
    if (hadFocus) view.element.focus({ preventScroll: true });
  });
  watch(["layout"], (layout) => {
    collapse.hidden = !layout.expanded;
    view.element.setAttribute("aria-busy", layout.busy);
    error.report(layout.busy ? {} : layout);
  });

  // Pointing at a node lights everything that belongs to the same vtree node, in both drawings.
  const point = (place) => screen.dispatchEvent(new CustomEvent("wb-light", { detail: place }));
  view.element.addEventListener("pointerover", ({ target }) => {
    const node = target.closest(".node");
    point(name === "vtree" ? node?.dataset.id : node?.dataset.vtree);
  });
  view.element.addEventListener("pointerleave", () => point(null));
  screen.addEventListener("wb-light", ({ detail }) => {
    for (const node of view.sheet.querySelectorAll(".node")) {
      node.classList.toggle("wb-lit", Boolean(detail) && [node.dataset.id, node.dataset.vtree].includes(detail));
    }
  });
  return { view, point, tools, error };
}

/** Pointing at anything with `data-symbol` lights all that share it, here and wherever else this is called. */
export function lightSymbols(element, screen) {
  const point = (symbol) => screen.dispatchEvent(new CustomEvent("wb-symbol", { detail: symbol }));
  element.addEventListener("pointerover", ({ target }) => point(target.closest("[data-symbol]")?.dataset.symbol));
  element.addEventListener("pointerleave", () => point(null));
  screen.addEventListener("wb-symbol", ({ detail }) => {
    for (const part of element.querySelectorAll("[data-symbol]"))
      part.classList.toggle("wb-lit", part.dataset.symbol === detail);
  });
}
