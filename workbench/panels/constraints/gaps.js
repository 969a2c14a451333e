// A constraint's gaps, worst first, and the warning of a group that its violation hides.
import * as ui from "../frontend/base.js";
import { brief, grouped } from "../frontend/format.js";

/**
 * @typedef {{ equation: string, condition: string, probability: number | null, left: number | null,
 *   right: number | null, gap: number | null }} Case
 * @typedef {{ rows: Case[], count: number, sampled: boolean, hidden: string | null, unit: number }} Gaps
 */

const COLUMNS = {
  "P(condition)": "The probability of the equation's condition; of several, the least probable",
  left: "The equation's left side",
  right: "The equation's right side",
  gap: "By how much the two sides miss",
};

/** Four decimals, so that the gap can be read off the two sides. @param {number | null} value */
function figure(value) {
  const size = Math.abs(value ?? 0);
  // A large mean has no room for them.
  const decimals = Math.max(0, Math.min(4, 5 - Math.floor(Math.log10(size))));
  return (value && size >= 1e-3 && size < 1e9 ? value.toFixed(decimals) : brief(value)).replace(/^-/, "−");
}

/** @param {Case} found */
function caseLines({ equation, probability, left, right, gap }) {
  const sides = [left, right, gap].map((value) => ui.html("td", {}, figure(value)));
  const none = ui.html("td", { colspan: 3 }, probability ? "has no value" : "cannot occur");
  return ui.html(
    "tbody",
    {},
    ui.html("tr", {}, ui.html("th", { colspan: 4, scope: "rowgroup" }, equation)),
    ui.html("tr", {}, ui.html("td", {}, figure(probability)), gap === null ? none : sides),
  );
}

/** @param {Gaps} gaps */
function extent({ rows, count, sampled }) {
  if (sampled) return `${rows.length} from a sample of ${grouped(count)} equations.`;
  return rows.length < count ? `${rows.length} of ${grouped(count)} equations. wb.gaps lists all.` : "";
}

/** @param {string} text The constraint. */
export function gapList(text) {
  const [summary, table, more] = [ui.html("summary"), ui.html("table"), ui.p("wb-muted")];
  const list = ui.html("details", { "aria-label": `Gaps of ${text}` }, summary, table, more);
  const warning = ui.html("p", { class: "wb-hidden-group", role: "status", hidden: true });
  const element = ui.div("wb-gaps", warning, list);
  const titles = Object.entries(COLUMNS).map(([name, title]) => ui.html("th", { title, scope: "col" }, name));
  const heading = ui.html("thead", {}, ui.html("tr", {}, titles));

  /** @param {Gaps | null | undefined} gaps Undefined while they are awaited, and null if there are none. */
  function show(gaps) {
    element.hidden = gaps === null;
    warning.hidden = !gaps?.hidden;
    warning.textContent = gaps?.hidden ? `⚠ The violation ${gaps.hidden}.` : "";
    list.setAttribute("aria-busy", `${!gaps}`);
    if (!gaps) return ui.fill(summary, "gaps…");
    const [{ gap, condition }] = gaps.rows;
    const where = condition && gap !== null && gap > 1e-8 * gaps.unit && ` at ${condition}`;
    ui.fill(summary, gaps.sampled ? "worst sampled gap " : "worst gap ", ui.bold(figure(gap)), where);
    summary.title = summary.textContent ?? "";
    ui.fill(table, heading, gaps.rows.map(caseLines));
    more.textContent = extent(gaps);
  }
  return { element, show };
}
