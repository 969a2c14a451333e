// Two models side by side.
/** @import { Run } from "../frontend/base.js" @import { Link } from "../frontend/link.js" */
import { div, fill, fillMenu, html, input, menu, p, quietButton, reporting, span } from "../frontend/base.js";
import { typeset } from "../frontend/format.js";
import { meaningOf } from "../frontend/glossary.js";
import { explained } from "../frontend/hints.js";
import { viewport } from "../frontend/viewport.js";
import { beginWhileShown } from "../frontend/views.js";

/**
 * @typedef {{ text: string, why?: string }} Cell
 * @typedef {{ rows: [title: string, left: Cell, right: Cell][], drawings: string[] } | null} Report
 * @typedef {{ models: { names: string[], chosen: string[], facts: string[][] }, report: Report, status: { busy: boolean, error: string } }} View
 */

const HINT = "Press Pin run to keep a model and its curves. Then change something, and compare the two here.";

/** @param {string} title @param {number} side @param {Run} run */
function modelSide(title, side, run) {
  const models = menu(`${title} model`, (name) => run("choose", { side, name }));
  const name = input("text", `${title} model's name`, { hidden: true, onblur: () => naming(false) });
  name.addEventListener("change", () => run("rename", { name: models.value, to: name.value }));
  /** @param {boolean} on */
  function naming(on) {
    [name.hidden, models.hidden, name.value] = [!on, on, models.value];
    if (on) name.focus();
  }
  const restore = quietButton("Restore", () => run("restore", { name: models.value }));
  const rename = quietButton("Rename", () => naming(true));
  const unpin = quietButton("Unpin", () => run("unpin", { name: models.value }));
  const [tools, view] = [span("wb-row", restore, rename, unpin), viewport(`${title} model's drawing`)];
  const about = html("p", { class: "wb-muted wb-facts", tabindex: 0 });
  return { models, tools, about, view, element: div(null, models, name, tools, about, view.element) };
}

/** @param {Link<View>} link */
export default function comparePanel({ watch, ask, screen }) {
  const [error, run] = reporting(ask);
  const sides = [modelSide("Left", 0, run), modelSide("Right", 1, run)];
  const [table, pair, empty] = [html("table"), div("wb-pair", sides[0].element, sides[1].element), p("wb-empty", HINT)];
  const body = div("wb-comparison", error, pair, div("wb-figures", table), empty);

  watch(["models"], ({ names, chosen, facts }) => {
    [pair.hidden, empty.hidden] = [names.length < 2, names.length > 1];
    const /** @type {[string, string][]} */ options = names.map((name) => [name, typeset(name)]);
    sides.forEach(({ models, tools, about }, side) => {
      about.textContent = typeset(facts[side].join(" "));
      about.hidden = !about.textContent;
      fillMenu(models, options, chosen[side]);
      tools.style.visibility = chosen[side] === names.at(-1) ? "hidden" : "";
    });
  });
  watch(["report"], (report) => {
    const cell = (/** @type {Cell} */ { text, why }) => html("td", { title: why }, text);
    const heading = (/** @type {string} */ title) => explained(html("th", {}, typeset(title)), meaningOf(title));
    const rows = report?.rows.map(([title, a, b]) => html("tr", {}, cell(a), heading(title), cell(b)));
    fill(table, rows);
    for (const [side, { view }] of sides.entries()) view.show(report?.drawings[side] ?? "");
  });
  watch(["status"], (status) => {
    body.setAttribute("aria-busy", `${status.busy}`);
    error.report(status);
  });
  beginWhileShown({ screen, ask }, body, "wb-comparing");
  return [body];
}
