// A Bayesian network's arrows and tables, and whether the circuit still is that network.
/** @import { Link } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";
import { keyOf, lightNodes, makeFocusable } from "../frontend/canvas.js";
import { grouped } from "../frontend/format.js";
import { viewport } from "../frontend/viewport.js";

/**
 * @typedef {{ name: string, parents: string[], values: string[], rows: (string | null)[][], left_out: number }} Table
 * @typedef {{
 *   names: string[], chosen: string, error: string, keep_arrows: boolean,
 *   drawing: { svg: string, names: string[], total: number } | null,
 *   tables: { shown: Table[], holds: boolean | null } | null,
 * }} View
 */

const CURRENT = '[aria-current="true"]';
const BROKEN = "✗ The circuit no longer factorises over these arrows, so interventions may mislead.";
const VERDICTS = { true: "✓ The circuit is the product of these tables.", false: BROKEN, null: "" };

/** @param {Table} table @param {string} chosen */
function tableFigure({ name, parents, values, rows, left_out }, chosen) {
  const title = `P(${name}${parents.length ? ` | ${parents.join(", ")}` : ""})`;
  const cells = ui.dataTable([...parents, ...values], rows);
  for (const cell of ui.all(cells, `:is(td, th):nth-child(-n + ${parents.length})`)) cell.classList.add("wb-given");
  const more = left_out > 0 && ui.p("wb-muted", `${grouped(left_out)} more entries: save as .bif for all.`);
  const attributes = { "data-variable": name, "aria-current": `${name === chosen}` };
  return ui.html("figure", attributes, ui.html("figcaption", {}, title), cells, more);
}

/** @param {Link<View>} link */
export default function networkPanel({ watch, ask }) {
  const [[error, run], failure] = [ui.reporting(ask), ui.errorBox()];
  let /** @type {string[]} */ drawn = [];
  let scrolledTo = "";
  const view = viewport("network drawing", (target) => {
    const node = ui.closest(target, ".node");
    if (node) run("choose", { variable: drawn[keyOf(node)] });
  });
  const menu = ui.menu("Table of", (variable) => run("choose", { variable }));
  const keep = ui.input("checkbox");
  keep.addEventListener("change", () => run("set_keep_arrows", { keep: keep.checked }));
  const title = "Train the tables. Unticked, every weight trains by itself, which can add effects that have no arrow";
  const setting = ui.html(
    "label",
    { class: "wb-field", "data-control": "arrows", title },
    keep,
    "Keep arrows in training",
  );
  const [list, part] = [ui.html("div", { class: "wb-tables wb-preview", tabindex: 0 }), ui.p("wb-muted wb-part")];
  const verdict = ui.html("p", { class: "wb-factorises", role: "status" });
  const parts = [ui.row(setting, menu), ui.div("wb-arrows", view.element, part), list, verdict];
  const body = ui.div("wb-known-network", parts);
  const empty = ui.p("wb-empty", "This circuit has no Bayesian network. Open a .bif file, or the asia example.");

  function scrollToCurrent() {
    const [current] = ui.all(list, CURRENT);
    if (current instanceof HTMLElement)
      [list.scrollTop, scrolledTo] = [current.offsetTop - 4, current.dataset.variable ?? ""];
  }

  watch(["keep_arrows"], (keeping) => (keep.checked = keeping));
  watch(["error"], (problem) => failure.report({ error: problem }));
  watch(["names", "chosen"], (names, chosen) => {
    [body.hidden, empty.hidden] = [!names.length, names.length > 0];
    ui.fillMenu(menu, names, chosen);
  });
  watch(["drawing"], (drawing) => {
    drawn = drawing?.names ?? [];
    view.show(drawing?.svg ?? "");
    makeFocusable(view.sheet);
    ui.fill(part, drawing && drawn.length < drawing.total && `${drawn.length} of ${drawing.total} variables`);
  });
  watch(["chosen", "drawing"], (chosen) => lightNodes(view.sheet, "wb-lit", [`x${drawn.indexOf(chosen)}`]));
  watch(["tables", "chosen"], (tables, chosen) => {
    ui.fill(list, tables?.shown.map((table) => tableFigure(table, chosen)) ?? []);
    verdict.dataset.holds = `${tables?.holds}`;
    const words = VERDICTS[`${tables?.holds ?? null}`];
    if (verdict.textContent !== words) verdict.textContent = words;
    if (ui.all(list, CURRENT)[0]?.dataset.variable !== scrolledTo) scrollToCurrent();
  });
  new ResizeObserver(scrollToCurrent).observe(list);
  return [error, failure, body, empty];
}
