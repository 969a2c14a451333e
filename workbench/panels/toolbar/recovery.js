// The banner that offers unsaved work, and the list of copies under Open.
/** @import { Ask, Link } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";

/**
 * @typedef {{ time: number | null, summary: string, count: number, error: string,
 *   page: { app: string, name: string } | null }} Recovery
 * @typedef {{ name: string, time: number, summary: string, notebook: string }} Copy
 * @typedef {(action: string, parameters?: object) => Promise<unknown>} Run
 */

/** @param {number} seconds @param {"short" | "medium"} timeStyle */
const when = (seconds, timeStyle) => new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle });

/** @param {Link<{ recovery: Recovery }>["watch"]} watch @param {Run} run */
export function recoveryBanner(watch, run) {
  const element = ui.html("div", { class: "wb-banner wb-recovery", role: "status", hidden: true });
  let [resuming, asked] = [false, false];
  let show = () => {};

  /** A reloaded app has a new kernel. The tab remembers whose work to carry on. @param {Recovery["page"]} page */
  async function resume(page) {
    if (!page || asked) return;
    const key = `circuit-workbench ${page.app}`;
    const previous = sessionStorage.getItem(key);
    [asked, resuming] = [true, Boolean(previous)];
    // Both names are kept, since another reload may come before or after the work has changed hands.
    sessionStorage.setItem(key, `${page.name} ${previous ?? ""}`.trim());
    if (previous) await run("resume", { previous });
    resuming = false;
    show();
  }

  watch(["recovery"], ({ time, summary, count, error, page }) => {
    const older = count > 1 ? ` Open lists ${count - 1} older.` : "";
    const text = `There is unsaved work from ${when(time ?? 0, "short")}${summary && `: ${summary}`}.${older}`;
    const offers = [ui.quietButton("Recover", () => run("recover")), ui.quietButton("Discard", () => run("discard"))];
    ui.fill(element, ui.html("span", { title: error || text }, error || text), !error && offers);
    show = () => (element.hidden = resuming || (!time && !error));
    resume(page);
    show();
  });
  return element;
}

/** It is filled each time its dialog opens. @param {Ask} ask @param {Run} run @param {{ element: HTMLElement, close(): void }} dialog */
export function recoveryList(ask, run, dialog) {
  const [heading, list] = [ui.html("summary"), ui.div("wb-listing")];
  ui.withAttributes(list, { role: "group", "aria-label": "Copies of unsaved work" });
  const element = ui.html("details", { class: "wb-copies", hidden: true }, heading, list);

  /** @param {Copy} copy */
  function line({ name, time, summary, notebook }) {
    const top = ui.row(ui.bold(when(time, "medium")), ui.html("i", {}, notebook));
    const choose = () => {
      dialog.close();
      run("recover", { name });
    };
    return ui.button([top, ui.span(null, summary)], choose, { title: summary });
  }

  ui.whileShown(dialog.element, async (showing) => {
    element.open = false;
    if (!showing) return;
    const /** @type {Copy[]} */ copies = (await ask("copies")).value ?? [];
    heading.textContent = `Copies of unsaved work (${copies.length})`;
    element.hidden = !copies.length;
    ui.fill(list, copies.map(line));
  });
  return element;
}
