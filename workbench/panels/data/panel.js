// The table's columns, with their corrections, beside a preview of the rows.
/** @import { Option, Run } from "../frontend/base.js" @import { Link } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";
import { button, div, fill, fillMenu, html, input, labelled, menu } from "../frontend/base.js";
import { tell } from "../frontend/link.js";

/**
 * @typedef {{ name: string, kind: string, found: string, numeric: boolean, wide: boolean, cuts: number[] | null,
 *   summary: string, values: [value: string, count: number, label: string][] }} Column
 * @typedef {{ title: string, page: number, pages: number, columns: Column[], names: string[],
 *   rows: (string | null)[][] }} Sheet
 * @typedef {{ busy: boolean, error: string, held_out: number | null, target: string | null }} Status
 */

const /** @type {Option[]} */ BINS = [2, 3, 4, 5, 8, 10, 16].map((count) => [`${count}`, `${count} equal bins`]);

/** @param {Column} column @param {Run} run */
function valueEditor({ name: column, values, cuts, numeric }, run) {
  const fields = values.map(([value, count, label]) => {
    const field = input("text", `${column}: ${value}`, { value: label, placeholder: "missing" });
    field.addEventListener("change", () => run("relabel", { column, value, to: field.value }));
    const counted = html("span", { title: value }, `${value} (${count.toLocaleString("en")})`);
    return html("label", { class: "wb-field" }, counted, field);
  });
  const edges = input("text", null, { value: cuts?.join(", "), placeholder: "such as 18, 40, 65" });
  edges.addEventListener("change", () => run("set_bins", { column, bins: `at ${edges.value}` }));
  const hint = fields.length ? "Type a label to rename or merge a value. A blank makes it missing." : "";
  return div("wb-form wb-values", numeric && labelled("Cut at", edges), fields, ui.p("wb-muted", hint));
}

/** @param {Column} column @param {string | null} target @param {Run} run @param {Set<string>} opened */
function columnRow(column, target, run, opened) {
  const { name, cuts, numeric } = column;
  const setKind = (/** @type {string} */ kind) => run("set_kind", { column: name, kind });
  const used = column.kind !== "unused";
  const use = input("checkbox", `Use ${name}`, { checked: used, onchange: () => setKind(used ? "unused" : "auto") });
  const kinds = { auto: `${column.found} (as read)`, labels: "labels", numbers: "numbers", counts: "row counts" };
  const kind = fillMenu(menu(`Type of ${name}`, setKind), Object.entries(kinds), used ? column.kind : "auto");
  kind.disabled = !used;
  const /** @type {Option[]} */ choices = [["", "no bins"], ...BINS];
  if (cuts) choices.unshift(["at", `${cuts.length + 1} bins`]);
  if (target) choices.push(["class", "by the class"]);
  const bins = menu(`Bins of ${name}`, (bins) => run("set_bins", { column: name, bins }), choices);
  bins.style.visibility = numeric ? "" : "hidden";
  const caution = column.wide && html("b", { class: "wb-caution" }, numeric ? "needs bins: " : "too many labels: ");
  const summary = html("summary", { title: column.summary }, caution, column.summary || "not used");
  const details = html("details", { open: opened.has(name) }, summary, valueEditor(column, run));
  details.addEventListener("toggle", () => opened[details.open ? "add" : "delete"](name));
  return html("li", {}, use, html("b", { title: name }, name), kind, bins, details);
}

/** @param {Link<{ datasets: string[], sheet: Sheet | null, status: Status }>} link */
export default function dataPanel({ watch, ask, screen }) {
  const [[error, send], mismatch, opened] = [ui.reporting(ask), ui.errorBox(), new Set()];
  const [list, title] = [html("ul", { class: "wb-columns" }), ui.span("wb-status")];
  const preview = html("div", { class: "wb-preview", tabindex: 0, "aria-label": "First rows" });
  let repaint = () => {};
  /** @type {Run} */
  async function run(action, parameters) {
    const done = await ui.busyWith(list, send(action, parameters));
    if (!done) repaint();
    return done;
  }
  const shipped = ui.actionMenu("Shipped data", (name) => run("dataset", { name }));
  const share = input("number", null, { min: 0, max: 90, step: 5 });
  share.addEventListener("change", () => run("hold_out", { percent: share.valueAsNumber || 0 }));
  const binAll = button("Bin what needs it", () => run("bin_all"));
  const turn = () => ask("turn_to", { page: Number(pages.value) });
  const /** @type {HTMLSelectElement} */ pages = menu("Columns shown", turn);
  const open = button("Open or upload…", () => tell(screen, "wb-open"));
  const bar = div("wb-bar", open, shipped, labelled("Hold out %", share), binAll, pages, title);

  watch(["datasets"], (names) => fillMenu(shipped, [["", "Shipped data…"], ...names]));
  watch(["sheet", "status"], (sheet, status) => {
    repaint = () => {
      const rows = sheet?.columns.map((column) => columnRow(column, status.target, run, opened));
      ui.fillKeepingFocus(list, rows);
      share.value = `${status.held_out ?? ""}`;
    };
    if (status.busy) return;
    repaint();
    share.disabled = !sheet || status.held_out == null;
    mismatch.report(status);
    title.textContent = title.title = sheet?.title ?? "No table is open";
    binAll.hidden = !sheet?.columns.some((column) => column.wide);
    const titles = Array.from({ length: sheet?.pages ?? 0 }, (_, page) => `columns, page ${page + 1}`);
    fillMenu(pages, Object.entries(titles), `${sheet?.page}`).hidden = titles.length < 2;
    fill(preview, sheet && ui.dataTable(sheet.names, sheet.rows));
  });
  ui.whileShown(bar, (showing) => showing && turn());
  return [bar, error, mismatch, list, preview];
}
