// The full-window mode: the screen over the whole page, magnified for the back of the room.
import { button, closest, svg, targetOf } from "./base.js";

// The screen is magnified as far as leaves it this much room.
const ROOM = { width: 1024, height: 576 };
const ICONS = { enter: "M1 5V1h4M9 1h4v4M13 9v4H9M5 13H1V9", leave: "M5 1v4H1M13 5H9V1M9 13V9h4M1 9h4v4" };
const DIALOG = "dialog, [role=dialog], [role=alertdialog]";
const USES_ESCAPE = `input:not([type=checkbox], [type=range]), textarea, .wb-drawer, ${DIALOG}`;

/** @type {(width: number, height: number) => number} */
export const scaleFor = (width, height) => Math.max(1, Math.min(width / ROOM.width, height / ROOM.height));

/** `frame` holds the screen's place in the page. @param {HTMLElement} screen @param {HTMLElement} frame @param {AbortSignal} signal */
export function fullWindowButton(screen, frame, signal) {
  const icon = svg("path", { d: ICONS.enter });
  const picture = svg("svg", { viewBox: "0 0 14 14", "aria-hidden": "true" }, icon);
  const toggle = button(picture, () => present(!screen.popover), {
    class: "wb-present",
    title: "Fill the window, with larger type. Escape goes back",
    "aria-label": "Full window",
    "aria-pressed": "false",
  });
  const rescale = () => screen.style.setProperty("--wb-scale", `${scaleFor(innerWidth, innerHeight)}`);

  /** @param {boolean} on */
  function present(on) {
    frame.style.minHeight = on ? `${screen.offsetHeight}px` : "";
    rescale();
    // JupyterLab's panels contain even fixed elements. A popover is drawn above them all.
    screen.popover = on ? "manual" : null;
    if (on) screen.showPopover();
    toggle.setAttribute("aria-pressed", `${on}`);
    icon.setAttribute("d", on ? ICONS.leave : ICONS.enter);
  }

  /** @param {KeyboardEvent} event */
  function leaveOnEscape(event) {
    if (!screen.popover || event.key !== "Escape" || event.defaultPrevented) return;
    if (!closest(targetOf(event), USES_ESCAPE)) present(false);
  }
  /** Keys must not reach the hidden notebook, but a question from JupyterLab must be seen. @param {FocusEvent} event */
  function keepFocus(event) {
    if (!screen.popover || screen.contains(targetOf(event))) return;
    if (closest(targetOf(event), DIALOG) || !screen.matches(":popover-open") || !screen.offsetWidth) present(false);
    else screen.focus({ preventScroll: true });
  }
  window.addEventListener("resize", rescale, { signal });
  window.addEventListener("keydown", leaveOnEscape, { signal });
  window.addEventListener("focusin", keepFocus, { signal });
  return toggle;
}
