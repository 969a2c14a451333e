// The table's columns, with their corrections, beside a preview of the rows.
/** @import { Option, Run } from "../frontend/base.js" @import { Ask, Link } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";
import { button, div, fill, fillMenu, html, input, labelled, menu } from "../frontend/base.js";
import { grouped } from "../frontend/format.js";
import { tell } from "../frontend/link.js";
import { bars, figure } from "./histogram.js";

/**
 * @typedef {{ name: string, kind: string, found: string, numeric: boolean, fault: string, used: boolean,
 *   cuts: string, bins: string, by: string | null, blanked: string, codes: string, twins: boolean,
 *   summary: string, values: [value: string, count: number, label: string][] }} Column
 * @typedef {{ title: string, page: number, pages: number, columns: Column[], names: string[],
 *   rows: (string | null)[][], has_gaps: boolean }} Sheet
 * @typedef {{ count: number, names: string[], rows: (string | null)[][], marks: boolean[][] }} Filled
 * @typedef {{ how: string, rows: Filled | null, error: string }} Filling
 * @typedef {Record<string, import("./histogram.js").Histogram>} Histograms
 * @typedef {{ run: Run, ask: Ask, drafts: Map<string, string> }} Calls `drafts` are cuts typed and not applied.
 * @typedef {{ busy: boolean, error: string, held_out: number | null, target: string | null }} Status
 */

const /** @type {Option[]} */ BINS = [2, 3, 4, 5, 8, 10, 16].map((count) => [`${count}`, `${count} equal bins`]);

/** Shows what the typed cuts would give. Only Enter or Apply makes them. @param {Column} column @param {Calls} calls */
function cutsForm({ name: column, cuts }, { run, ask, drafts }) {
  if (drafts.get(column) === cuts) drafts.delete(column);
  const edges = input("text", `Cut ${column} at`, {
    value: drafts.get(column) ?? cuts,
    placeholder: "such as 18, 40, 65",
  });
  const understood = html("p", { class: "wb-muted", role: "status" }, drafts.has(column) && "Not applied yet.");
  edges.addEventListener("input", async () => {
    const text = edges.value;
    drafts.set(column, text);
    const { value, error } = await ask("read_cuts", { column, text });
    // A redraw keeps the field that has the focus, and replaces what is around it.
    const shown = edges.form?.querySelector("[role=status]");
    if (shown && text === edges.value) shown.textContent = error ?? value;
  });
  const apply = () => run("set_bins", { column, bins: `at ${edges.value}` });
  const submit = html("button", { "aria-label": `Apply the cuts of ${column}` }, "Apply");
  return ui.form("wb-cuts", apply, "Cut at", ui.row(edges, submit), understood);
}

/** @param {Column} column @param {Calls} calls */
function valueEditor(column, calls) {
  const { name, values, numeric, blanked, codes } = column;
  const fields = values.map(([value, count, label]) => {
    const field = input("text", `${name}: ${value}`, { value: label, placeholder: "missing" });
    field.addEventListener("change", () => calls.run("relabel", { column: name, value, to: field.value }));
    const counted = html("span", { title: value }, `${value} (${grouped(count)})`);
    return html("label", { class: "wb-field" }, counted, field);
  });
  const gaps = input("text", `Missing codes of ${name}`, { value: blanked, placeholder: `such as ${codes || -999}` });
  gaps.addEventListener("change", () => calls.run("set_missing", { column: name, codes: gaps.value }));
  const numbers = numeric && [cutsForm(column, calls), labelled("Missing codes", gaps)];
  const hint =
    fields.length > 0 && ui.p("wb-muted", "Type a label to rename or merge a value. A blank makes it missing.");
  return div("wb-form wb-values", numbers, fields, hint);
}

/** @param {Column} column @param {string | null} target @param {Calls} calls @param {Set<string>} opened */
function columnRow(column, target, calls, opened) {
  const [{ name, numeric, used, codes }, { run }] = [column, calls];
  const setKind = (/** @type {string} */ kind) => run("set_kind", { column: name, kind });
  const use = input("checkbox", `Use ${name}`, { checked: used, onchange: () => setKind(used ? "unused" : "auto") });
  const marks = { "decimal point": "decimal point", "decimal comma": "decimal comma" };
  const kinds = {
    auto: `${column.found} (as read)`,
    labels: "labels",
    numbers: "numbers",
    ...(column.found === "labels" || column.kind in marks ? marks : {}),
    counts: "row counts",
  };
  const kind = fillMenu(menu(`Type of ${name}`, setKind), Object.entries(kinds), column.kind);
  kind.disabled = !used;
  const /** @type {Option[]} */ choices = [["", "no bins"], ...BINS];
  if (column.bins === "at") choices.push(["at", column.by ? `by ${column.by}` : "typed cuts"]);
  if (target && target !== name && target !== column.by) choices.push(["class", "by the class"]);
  const bins = menu(`Bins of ${name}`, (bins) => run("set_bins", { column: name, bins }));
  fillMenu(bins, choices, column.bins).disabled = !used;
  bins.style.visibility = numeric ? "" : "hidden";
  const doubts = [column.fault, codes && `${codes} may be a gap`];
  const merge = () => run("merge_spellings", { column: name });
  const about = { "aria-label": `Merge spellings of ${name}`, title: "Some labels differ only in case or spacing." };
  const caution = doubts.map((doubt) => doubt && html("b", { class: "wb-caution" }, `${doubt} · `));
  const summary = html("summary", { title: column.summary }, caution, column.summary || "not used");
  const [small, large] = ["wb-histogram", "wb-histogram wb-large"].map((classes) =>
    html("div", { class: classes, "data-column": name }),
  );
  const details = html("details", { open: opened.has(name) }, summary, large, used && valueEditor(column, calls));
  details.addEventListener("toggle", () => opened[details.open ? "add" : "delete"](name));
  return html(
    "li",
    {},
    use,
    html("b", { title: name }, name),
    small,
    kind,
    column.twins ? button("Merge spellings", merge, about) : bins,
    details,
  );
}

/** @param {Filled} filled */
function filledTable({ names, rows, marks }) {
  const table = ui.dataTable(names, rows);
  for (const [at, cell] of ui.all(table, "td").entries()) {
    if (!marks[Math.floor(at / names.length)][at % names.length]) continue;
    fill(cell, html("mark", { title: "Filled in by the circuit" }, cell.textContent));
  }
  return table;
}

/** @param {Filled} filled */
const filledNote = ({ count }) =>
  `${grouped(count)} ${count === 1 ? "cell" : "cells"} filled by the circuit as it is now. Train and Learn still see gaps.`;

/**
 * @param {Link<{ datasets: string[], sheet: Sheet | null, status: Status, histograms: Histograms,
 *   filling: Filling }>} link
 */
export default function dataPanel({ watch, ask, screen }) {
  const [[error, send], mismatch, opened] = [ui.reporting(ask), ui.errorBox(), new Set()];
  const [list, title] = [html("ul", { class: "wb-columns" }), ui.span("wb-status")];
  const preview = html("div", { class: "wb-preview", tabindex: 0, "aria-label": "First rows" });
  let repaint = () => {};
  const /** @type {Calls["drafts"]} */ drafts = new Map();
  /** @type {Run} */
  async function run(action, parameters) {
    const { column = "" } = /** @type {{ column?: string }} */ (parameters ?? {});
    const typed = drafts.get(column);
    const done = await ui.busyWith(list, send(action, parameters));
    const settled = done && action === "set_bins" && typed === drafts.get(column) && drafts.delete(column);
    if (!done || settled) repaint();
    return done;
  }
  const shipped = ui.actionMenu("Shipped data", (name) => run("dataset", { name }));
  const share = input("number", null, { min: 0, max: 90, step: 5 });
  share.addEventListener("change", () => run("hold_out", { percent: share.valueAsNumber || 0 }));
  const tidy = button("Tidy up", () => run("tidy"), { title: "Read amounts as numbers, and leave out identifiers." });
  const turn = () => ask("turn_to", { page: Number(pages.value) });
  const /** @type {HTMLSelectElement} */ pages = menu("Columns shown", turn);
  const open = button("Open or upload…", () => tell(screen, "wb-open"));
  const bar = div("wb-bar", open, shipped, labelled("Hold out %", share), tidy, pages, title);
  const how = menu(null, (filling) => run("fill_gaps", { filling }), [
    ["", "leave empty"],
    ["best", "mean or likeliest label"],
    ["draw", "random draw"],
  ]);
  const exporting = button("Export filled…", () => tell(screen, "wb-export-filled"), { "data-control": "files" });
  const note = html("span", { class: "wb-muted", role: "status" });
  const gapsBar = div("wb-bar wb-gaps-bar", labelled("Fill gaps", how), exporting, note);

  let /** @type {Histograms} */ histograms = {};
  function drawHistograms() {
    for (const slot of ui.all(list, ".wb-histogram")) {
      const name = slot.dataset.column ?? "";
      const draw = slot.matches(".wb-large") ? slot.closest("[open]") && figure : bars;
      fill(slot, Object.hasOwn(histograms, name) && draw?.(name, histograms[name]));
    }
  }
  list.addEventListener("toggle", drawHistograms, { capture: true });
  watch(["histograms"], (latest) => {
    histograms = latest;
    drawHistograms();
  });

  watch(["datasets"], (names) => fillMenu(shipped, [["", "Shipped data…"], ...names]));
  watch(["sheet", "status"], (sheet, status) => {
    repaint = () => {
      const rows = sheet?.columns.map((column) => columnRow(column, status.target, { run, ask, drafts }, opened));
      ui.fillKeepingFocus(list, rows);
      drawHistograms();
      share.value = `${status.held_out ?? ""}`;
    };
    if (status.busy) return;
    repaint();
    share.disabled = !sheet || status.held_out == null;
    mismatch.report(status);
    title.textContent = title.title = sheet?.title ?? "No table is open";
    tidy.hidden = !sheet?.columns.some((column) => column.fault);
    const titles = Array.from({ length: sheet?.pages ?? 0 }, (_, page) => `columns, page ${page + 1}`);
    fillMenu(pages, Object.entries(titles), `${sheet?.page}`).hidden = titles.length < 2;
  });
  watch(["sheet", "filling"], (sheet, filling) => {
    const filled = filling.how ? filling.rows : null;
    how.value = filling.how;
    gapsBar.hidden = !sheet?.has_gaps;
    exporting.hidden = !filled;
    note.textContent = filling.error || (filled ? filledNote(filled) : "");
    fill(preview, filled?.rows.length ? filledTable(filled) : sheet && ui.dataTable(sheet.names, sheet.rows));
  });
  ui.whileShown(bar, (showing) => ask("watch", { showing }));
  return [bar, error, mismatch, list, gapsBar, preview];
}
