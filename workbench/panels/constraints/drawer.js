// The wide space for the picker and the equations. It takes the place of the curves while it is open.
/** @import { Link } from "../frontend/link.js" @import { Findings } from "./inspection.js" */
/** @import { Picking } from "./picker.js" */
import { button, div, hasFocus, html } from "../frontend/base.js";
import { hear, tell } from "../frontend/link.js";
import { constraintInspector } from "./inspection.js";
import { constraintPicker } from "./picker.js";

/** @param {Link<Findings & Picking>} link @param {() => void} onadded */
export function constraintDrawer(link, onadded) {
  const { watch, ask, screen } = link;
  const inspector = constraintInspector(link);
  const picker = constraintPicker(link, () => {
    close();
    onadded();
  });
  const heading = div("wb-row wb-drawer-heading", picker.heading, inspector.heading, button("Close", close));
  const drawer = html("section", { class: "wb-drawer", tabindex: -1 }, heading, picker.element, inspector.element);
  drawer.addEventListener("keydown", ({ key }) => key === "Escape" && close());
  let [showing, opener] = /** @type {[typeof inspector | null, Element | null]} */ ([null, null]);

  /** @param {typeof showing} part */
  function show(part, { symbols = false } = {}) {
    [showing, drawer.hidden] = [part, !part];
    for (const each of [picker, inspector]) each.heading.hidden = each.element.hidden = each !== part;
    tell(screen, "wb-symbols", symbols);
  }

  function close() {
    if (hasFocus(drawer) && opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    if (showing === inspector) ask("inspect", { text: null });
    show(null);
  }

  // The other panels are built after this one, or before it: wait for them all.
  queueMicrotask(() => {
    screen.append(drawer);
    show(null);
    watch(["opened"], ({ text }) => {
      if (text !== null) show(inspector, { symbols: Boolean(text) });
      else if (showing === inspector) show(null);
    });
  });
  hear(screen, "wb-train", close);
  hear(screen, "wb-shown", ({ region }) => showing && region === "side" && close());

  /** @param {() => unknown} opening */
  async function enter(opening) {
    opener = document.activeElement;
    // The Data tab would cover the drawer.
    if (screen.classList.contains("wb-tall-stage")) tell(screen, "wb-show", "circuit");
    await opening();
    drawer.focus({ preventScroll: true });
  }
  function openPicker() {
    close();
    picker.open();
    show(picker);
  }
  return {
    inspect: (/** @type {string} */ text) => enter(() => ask("inspect", { text })),
    pick: () => enter(openPicker),
  };
}
