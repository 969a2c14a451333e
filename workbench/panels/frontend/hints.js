// A sentence beside a term, for the pointer and for the keyboard.
import { closest, html, targetOf } from "./base.js";
import { pointIn } from "./viewport.js";

const HOVER_MS = 350;
const MARGIN = 4;

/** Gives an element its sentence, or a new one. @template {HTMLElement} E @param {E} element @param {string | undefined} sentence */
export function explained(element, sentence) {
  if (!sentence) return element;
  element.dataset.hint = sentence;
  element.setAttribute("aria-description", sentence);
  element.tabIndex = 0;
  return element;
}

/** Shows an element's sentence on hover or focus, and a control's `title` on focus.
 * @param {HTMLElement} screen @param {AbortSignal} signal */
export function hintBubble(screen, signal) {
  const bubble = html("div", { class: "wb-hint", role: "tooltip", hidden: true });
  let timer = 0;

  function hide() {
    clearTimeout(timer);
    bubble.hidden = true;
  }
  /** Below the element, or above it if there is no room. @param {Element} element */
  function show(element) {
    const sentence = element.getAttribute("data-hint") ?? element.getAttribute("title");
    if (!sentence || !element.isConnected) return;
    [bubble.textContent, bubble.hidden] = [sentence, false];
    const box = element.getBoundingClientRect();
    const [{ left, top }, bottom] = [pointIn(screen, box), pointIn(screen, { x: box.x, y: box.bottom }).top];
    const fitsBelow = bottom + bubble.offsetHeight + 2 * MARGIN < screen.clientHeight;
    const down = fitsBelow ? bottom + MARGIN : Math.max(top - bubble.offsetHeight - MARGIN, 0);
    const across = Math.max(Math.min(left, screen.clientWidth - bubble.offsetWidth - MARGIN), 0);
    bubble.style.translate = `${across + screen.scrollLeft}px ${down + screen.scrollTop}px`;
  }

  screen.addEventListener("pointerover", (event) => {
    hide();
    const element = closest(targetOf(event), "[data-hint]");
    if (element) timer = setTimeout(() => show(element), HOVER_MS);
  });
  screen.addEventListener("focusin", (event) => {
    const element = targetOf(event);
    // A field is focused for typing, by the mouse too, and its error appears below it.
    if (element.matches(":focus-visible:not(input, textarea, select)")) show(element);
  });
  for (const name of ["pointerleave", "pointerdown", "focusout", "wheel"])
    screen.addEventListener(name, hide, { passive: true });
  window.addEventListener("keydown", hide, { capture: true, signal });
  return bubble;
}
