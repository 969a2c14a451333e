// The list of constraints, each with its violation, verdict and price, and the field that adds one.
/** @import { Ask, Link } from "../frontend/link.js" @import { Picking } from "./picker.js" */
/** @import { Findings, Price, Verdict } from "./inspection.js" @import { Gaps } from "./gaps.js" */
import * as ui from "../frontend/base.js";
import { constraintLine, swatch } from "../frontend/chart.js";
import { brief, cost, countOfRows, typeset } from "../frontend/format.js";
import { NATS, PRICE_ALONE, RULED_OUT, TABLE_PRICE, VIOLATION } from "../frontend/glossary.js";
import { explained } from "../frontend/hints.js";
import { hear } from "../frontend/link.js";
import { constraintDrawer } from "./drawer.js";
import { gapList } from "./gaps.js";
import { showVerdict, TOGETHER } from "./inspection.js";

/**
 * @typedef {{ text: string, on: boolean, hard: boolean, weight: number }} Entry
 * @typedef {{ value?: number | null, standard_error?: number, unit?: number, error?: string }} Reading
 * @typedef {Findings & Picking & { entries: Entry[], readings: Record<string, Reading>, hints: string[],
 *   gaps: Record<string, Gaps | null> }} View
 */

// What training counts as satisfied. The bar is logarithmic from here up to 1.
const SATISFIED = 1e-8;
// Verdicts and prices start after this many milliseconds, once the first drawing is on its way.
const FIRST_PAINT = 400;

/** @param {Price | undefined} price */
function priceInBrief(price) {
  if (!price) return "price…";
  if (price.error) return "no price";
  if (price.rows != null) return `rules out ${countOfRows(price.rows)}`;
  return `price ${cost(price.circuit, 4)}`;
}

function priceLine() {
  const [own, comma, table] = [ui.span(), ui.span(), explained(ui.span(), `${TABLE_PRICE}\n${NATS}`)];
  /** @param {Price | undefined} price */
  function show(price) {
    own.textContent = priceInBrief(price);
    explained(own, price?.error ?? (price?.rows == null ? `${PRICE_ALONE}\n${NATS}` : RULED_OUT));
    table.textContent = price?.table == null ? "" : `table ${cost(price.table, 4)}`;
    ui.fill(comma, table.textContent && ", ");
    table.hidden = !table.textContent;
  }
  return { element: ui.span("wb-muted wb-cost", own, comma, table), show };
}

/** @param {Entry} entry @param {Ask} ask @param {(text: string) => void} inspect */
function constraintRow(entry, ask, inspect) {
  const [{ text }, [error, run], readingError] = [entry, ui.reporting(ask), ui.errorBox()];
  const change = async (changes = {}) => (await run("change", { text, ...changes })) || showEntry();
  const [tick, weight] = [ui.input("checkbox", text), ui.input("number", `Weight of ${text}`, { min: 0, step: "any" })];
  tick.addEventListener("change", () => change({ on: tick.checked }));
  weight.addEventListener("change", () => change({ weight: weight.valueAsNumber }));
  const strength = ui.menu(`Hard or soft: ${text}`, (value) => change({ hard: value === "hard" }), ["hard", "soft"]);
  const [weightField, key, bar] = [ui.labelled("weight", weight), ui.span(), ui.html("i")];
  const value = ui.html("span", { class: "wb-violation" });
  const verdict = ui.button("", () => inspect(text));
  const [price, estimate] = [priceLine(), ui.span("wb-muted")];
  const equations = ui.quietButton("Equations", () => inspect(text), { "aria-label": `Equations of ${text}` });
  const clash = ui.html("span", { class: "wb-clash", hidden: true }, "in conflict");
  const statement = ui.html("label", { class: "wb-statement", title: text }, tick, ui.span(null, typeset(text)));
  const remove = ui.cross(`Remove ${text}`, () => ask("remove", { text }));
  const details = ui.div("wb-row wb-details", strength, weightField, verdict, key, ui.span("wb-meter", bar));
  const lines = [
    ui.row(statement, clash, value, remove),
    details,
    ui.div("wb-findings", price.element, equations, estimate),
  ];
  const gaps = gapList(text);
  const element = ui.html("li", { "data-constraint": text }, lines, gaps.element, error, readingError);

  function showEntry() {
    [tick.checked, strength.value, weight.value] = [entry.on, entry.hard ? "hard" : "soft", `${entry.weight}`];
    weightField.hidden = entry.hard;
    element.classList.toggle("wb-on", entry.on);
  }
  /** @param {Entry} now @param {number} position */
  function set(now, position) {
    entry = now;
    showEntry();
    ui.fill(key, swatch(constraintLine(position)));
    bar.style.background = constraintLine(position).colour;
  }
  /** @param {Reading | undefined} reading @param {boolean} hidesGroup */
  function measure(reading, hidesGroup) {
    const { value: amount, standard_error: spread, unit } = reading ?? {};
    // A mean's violation is in its variable's units, and is judged against that variable's spread.
    const relative = amount == null ? amount : amount / (unit ?? 1);
    value.title = unit ? "Violation, in the units of its two sides" : "Violation, in units of probability";
    const sampled = spread !== undefined;
    readingError.report(reading);
    const sign = sampled ? "≈ " : hidesGroup ? "⚠ " : relative != null && relative <= SATISFIED ? "✓ " : "";
    value.textContent = reading ? sign + brief(amount) : "…";
    estimate.hidden = !sampled;
    estimate.textContent = sampled ? `The violation is an estimate, with standard error ${brief(spread)}.` : "";
    value.dataset.value = `${amount ?? ""}`;
    bar.style.width = `${100 * Math.min(Math.max(1 - Math.log(relative || SATISFIED) / Math.log(SATISFIED), 0), 1)}%`;
  }
  /** @param {Verdict | undefined} found @param {Price | undefined} priced @param {boolean} conflicting */
  function appraise(found, priced, conflicting) {
    showVerdict(verdict, found);
    price.show(priced);
    clash.hidden = !conflicting;
    element.classList.toggle("wb-conflicting", conflicting);
  }
  return { element, set, measure, appraise, showGaps: gaps.show };
}

/** @param {Link<View>} link */
export default function constraintsPanel(link) {
  const { watch, ask } = link;
  const [list, hints] = [ui.html("ul", { class: "wb-constraint-list" }), ui.p("wb-hints wb-muted")];
  const drawer = constraintDrawer(link, () => (list.scrollTop = list.scrollHeight));
  const [error, run] = ui.reporting(ask);
  let /** @type {Map<string, ReturnType<typeof constraintRow>>} */ rows = new Map();
  const field = ui.input("text", "New constraint", { spellcheck: "false", placeholder: "Type a constraint" });
  field.addEventListener("input", () => error.report());
  hear(link.screen, "wb-opened", () => {
    if (!error.hidden) field.value = "";
  });

  async function add() {
    const text = field.value;
    if (!text.trim() || !(await ui.busyWith(form, run("add", { text })))) return;
    if (field.value === text) field.value = "";
    list.scrollTop = list.scrollHeight;
  }
  const heading = ui.div("wb-list-heading wb-muted", explained(ui.span(null, "violation"), VIOLATION));
  const pick = ui.button("Pick…", drawer.pick, { title: "Build a constraint from menus" });
  const form = ui.form("wb-row", add, field, ui.html("button", {}, "Add"), pick);
  const jointVerdict = ui.button("", () => drawer.inspect(TOGETHER));
  const together = ui.div("wb-row wb-together", "The ticked ones together", jointVerdict);

  watch(["entries"], (entries) => {
    // Rows are kept and never moved without need, so that the keyboard's focus stays put.
    const before = rows;
    rows = new Map(entries.map((one) => [one.text, before.get(one.text) ?? constraintRow(one, ask, drawer.inspect)]));
    for (const [text, row] of before) if (!rows.has(text)) row.element.remove();
    for (const [position, { element, set }] of [...rows.values()].entries()) {
      if (list.children[position] !== element) list.insertBefore(element, list.children[position] ?? null);
      set(entries[position], position);
    }
  });
  watch(["readings", "gaps", "entries"], (readings, gaps) => {
    for (const [text, row] of rows) row.measure(readings[text], Boolean(gaps[text]?.hidden));
  });
  watch(["gaps", "entries"], (gaps) => {
    for (const [text, row] of rows) row.showGaps(gaps[text]);
  });
  watch(["verdicts", "prices", "entries"], (verdicts, prices) => {
    const conflict = verdicts[TOGETHER]?.conflict ?? [];
    for (const [text, row] of rows)
      row.appraise(verdicts[text], prices[text], conflict.length > 1 && conflict.includes(text));
    together.hidden = !(TOGETHER in verdicts);
    showVerdict(jointVerdict, verdicts[TOGETHER]);
  });
  setTimeout(() => ask("appraise"), FIRST_PAINT);
  watch(["hints"], (examples) => ui.fill(hints, "Such as", ...examples.map((example) => ui.html("code", {}, example))));
  return [heading, list, together, ui.div("wb-adding", form, error, hints)];
}
