// One workbench may be on the page many times: whole, and as panels in boxes and cells. Each is a view.
// What they select lives in the kernel. What they point at, and what one asks of another, is passed on here.
import { all, whileShown } from "./base.js";

const FOR_EVERY_VIEW = ["wb-light", "wb-symbol", "wb-symbols", "wb-blame", "wb-cause", "wb-vtree-pick"];
export const EDITING = ".wb-editing";
// A request must be carried out once, so it goes to the first view that matches.
const FOR_ONE_VIEW = {
  "wb-pick": EDITING,
  "wb-key": EDITING,
  "wb-connect": EDITING,
  "wb-smooth": ":has(.wb-edit)",
  "wb-open": ":has(.wb-toolbar)",
  "wb-export-filled": ":has(.wb-toolbar)",
};

/** @param {HTMLElement} screen */
const otherViews = (screen) =>
  all(document.body, `.wb[data-workspace="${screen.dataset.workspace}"]`).filter((view) => view !== screen);

/** This view if it matches, or else another that does. @param {HTMLElement} screen @param {string} selector */
export function viewThat(screen, selector) {
  return [screen, ...otherViews(screen)].find((view) => view.matches(selector));
}

/** Passes this view's events on to its workspace's others. @param {HTMLElement} screen @param {string} workspace */
export function joinViews(screen, workspace) {
  screen.dataset.workspace = workspace;
  /** @type {(name: string, audience: () => (Element | undefined)[]) => void} */
  const relay = (name, audience) =>
    screen.addEventListener(name, (event) => {
      // A mark, not a class: each widget loads its own copy of this module.
      if ("relayed" in event) return;
      const { detail } = /** @type {CustomEvent} */ (event);
      const copy = () => Object.assign(new CustomEvent(name, { detail }), { relayed: true });
      for (const view of audience()) if (view !== screen) view?.dispatchEvent(copy());
    });
  for (const name of FOR_EVERY_VIEW) relay(name, () => otherViews(screen));
  for (const [name, selector] of Object.entries(FOR_ONE_VIEW)) relay(name, () => [viewThat(screen, selector)]);
}

/**
 * Gives the view the class `mode` while the element shows, and tells the kernel whether any view has it.
 * @param {{ screen: HTMLElement, ask: import("./link.js").Ask }} link @param {HTMLElement} element @param {string} mode
 */
export function beginWhileShown({ screen, ask }, element, mode) {
  whileShown(element, (showing) => {
    screen.classList.toggle(mode, showing);
    ask("begin", { showing: Boolean(viewThat(screen, `.${mode}`)) });
  });
}
