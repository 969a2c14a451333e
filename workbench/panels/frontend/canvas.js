// What the circuit's drawing and the vtree's have in common.
/** @import { Part } from "./base.js" @import { Link } from "./link.js" @import { Drop, Renaming } from "./viewport.js" */
import { all, button, closest, div, errorBox, hasFocus, targetOf, withAttributes } from "./base.js";
import { hear, tell } from "./link.js";
import { viewport } from "./viewport.js";

/** @typedef {{ svg: string, layout: { busy: boolean, error: string, expanded: boolean } }} CanvasView */

export const keyOf = (/** @type {Part} */ node) => Number(node.dataset.id?.slice(1));

/** The parent and the position that an edge or an indicator hangs from. @param {Part} part */
export const linkOf = (part) => part.dataset.link?.split(":").map(Number) ?? [];

/** Lets the keyboard reach a drawing's nodes. @param {Element} sheet */
export function makeFocusable(sheet) {
  sheet.querySelector("svg")?.setAttribute("role", "group");
  for (const node of all(sheet, ".node")) withAttributes(node, { tabindex: 0, role: "button" });
}

/** Gives just these nodes a class. @param {Element} sheet @param {string} name @param {unknown[]} ids */
export function lightNodes(sheet, name, ids) {
  for (const node of all(sheet, ".node")) node.classList.toggle(name, ids.includes(node.dataset.id));
}

/** @type {(on: Element, screen: Element, name: "wb-light" | "wb-symbol", selector: string, key: string) => void} */
function tellPointing(on, screen, name, selector, key) {
  on.addEventListener("pointerover", (event) => tell(screen, name, closest(targetOf(event), selector)?.dataset[key]));
  on.addEventListener("pointerleave", () => tell(screen, name));
}

/**
 * @param {"circuit" | "vtree"} name @param {Link<CanvasView>} link
 * @param {{ pick(target: Element): void, drag(target: Element): Drop | void, anchor?(): string, before?: Renaming }} hooks
 */
export function graphCanvas(name, { watch, ask, screen }, hooks) {
  let /** @type {string | undefined} */ anchor;
  /** @param {Element} target */
  function onpick(target) {
    const node = closest(target, ".node.collapsed");
    if (node) ask("expand", { node: keyOf(node) });
    anchor = node?.dataset.id;
    hooks.pick(target);
  }
  const [view, error] = [viewport(`${name} drawing`, onpick, hooks.drag), errorBox()];
  const collapse = button("Collapse", () => ask("collapse"));
  const zoomOut = button("−", view.zoomOut, { "aria-label": "Zoom out" });
  const zoomIn = button("+", view.zoomIn, { "aria-label": "Zoom in" });
  const tools = div("wb-canvas-tools", collapse, zoomOut, zoomIn, button("Fit", view.zoomToFit));

  watch(["svg"], (markup) => {
    const hadFocus = hasFocus(view.sheet);
    view.show(markup, anchor ?? hooks.anchor?.(), hooks.before, () => makeFocusable(view.sheet));
    anchor = undefined;
    if (hadFocus) view.element.focus({ preventScroll: true });
  });
  watch(["layout"], (layout) => {
    collapse.hidden = !layout.expanded;
    view.element.setAttribute("aria-busy", `${layout.busy}`);
    error.report(layout.busy ? {} : layout);
  });

  // Pointing at a node lights everything that belongs to the same vtree node, in both drawings.
  tellPointing(view.element, screen, "wb-light", ".node", name === "vtree" ? "id" : "vtree");
  hear(screen, "wb-light", (place) => {
    for (const { classList, dataset } of all(view.sheet, ".node")) {
      classList.toggle("wb-lit", Boolean(place && [dataset.id, dataset.vtree].includes(place)));
    }
  });
  return { view, tools, error };
}

/** Pointing at a `data-symbol` lights all that share it, on any such element. @param {Element} element @param {Element} screen */
export function lightSymbols(element, screen) {
  tellPointing(element, screen, "wb-symbol", "[data-symbol]", "symbol");
  hear(screen, "wb-symbol", (symbol) => {
    for (const part of all(element, "[data-symbol]")) part.classList.toggle("wb-lit", part.dataset.symbol === symbol);
  });
}
