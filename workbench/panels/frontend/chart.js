// A live line chart in SVG, with a linear or logarithmic vertical axis.
/** @import { Format } from "./format.js" */
import { linearAxis, logAxis, roundTicks } from "./axes.js";
import { bold, div, fill, html, p, span, svg } from "./base.js";
import { meaningOf } from "./glossary.js";
import { explained } from "./hints.js";

/** @typedef {[step: number, value: number | null]} Point */
/** @typedef {{ colour: string, dash?: string, title?: string, reading?: string, tip?: Point }} Look */
/** A dot marks a curve's `tip`, by default its end. @typedef {{ points: Point[], level?: undefined }} Curve */
/** @typedef {Look & { name: string } & (Curve | { level: number, points?: undefined })} Series */
/** @typedef {{ step: number, label: string }} Mark */
/** @typedef {{ series: Series[], marks?: Mark[], steps: number, empty: string, title?: string }} Plot */

const MARGIN = { left: 56, right: 12, top: 6, bottom: 19 };
const MARK_LABEL_HEIGHT = 12;
// Dashes repeat at another period than colours, so that colour is never the only difference.
const DASHES = ["", "7 3", "2 3", "8 3 2 3"];
const COLOURS = 5;
const GOLDEN_ANGLE = 137.5;
export const TRAIN_LINE = { colour: "var(--wb-blue)" };
export const HELD_OUT_LINE = { colour: "var(--wb-green)", dash: "7 3" };

/**
 * The line of the constraint at this place in the list, the same in every panel. No two places share one: when the
 * palette's colours and dashes have been paired in every way, hues go round the wheel and dashes grow.
 * @param {number} at @returns {Look}
 */
export function constraintLine(at) {
  const round = Math.floor(at / (COLOURS * DASHES.length));
  if (!round) return { colour: `var(--wb-series-${at % COLOURS})`, dash: DASHES[at % DASHES.length] };
  return { colour: `hsl(${(at * GOLDEN_ANGLE) % 360} 60% 48%)`, dash: `${2 + 2 * round} ${1 + (at % DASHES.length)}` };
}

/** @param {Look} look */
export function swatch({ colour, dash }) {
  const line = svg("path", { d: "M0 4H18", style: `stroke: ${colour}`, "stroke-dasharray": dash });
  return svg("svg", { class: "wb-swatch", viewBox: "0 0 18 8", "aria-hidden": "true" }, line);
}

/** @param {Plot} plot @param {boolean} logarithmic @param {string} across @param {Element} area */
function plotted({ series, marks = [], steps }, logarithmic, across, { clientWidth, clientHeight }) {
  const values = series.flatMap((line) => line.level ?? line.points.flatMap(([, value]) => value ?? []));
  const { left, top } = MARGIN;
  const [right, bottom] = [clientWidth - MARGIN.right, clientHeight - MARGIN.bottom];
  const frame = svg("path", { class: "wb-axis", d: `M${left} ${top}V${bottom}H${right}` });
  if (!values.length) return [frame];
  const axis = (logarithmic ? logAxis : linearAxis)(values);
  const last = Math.max(steps, 10);
  const x = (/** @type {number} */ step) => left + (step / last) * (right - left);
  const floor = bottom - (marks.length ? MARK_LABEL_HEIGHT : 0);
  const up = (/** @type {number} */ at) => floor - ((at - axis.low) / (axis.high - axis.low)) * (floor - top);
  const y = (/** @type {number} */ value) => up(axis.place(value));

  const rows = axis.ticks.flatMap(({ at, label }) => [
    svg("path", { class: "wb-grid", d: `M${left} ${up(at)}H${right}` }),
    svg("text", { x: left - 6, y: up(at) + 3.5, "text-anchor": "end" }, label),
  ]);
  const columns = roundTicks(0, last, 7, 1).map(({ at, label }) =>
    svg("text", { x: x(at), y: bottom + 14, "text-anchor": "middle" }, at ? label : `${across} 0`),
  );
  const changes = marks.map(({ step, label }, index) => {
    const room = (index + 1 < marks.length ? x(marks[index + 1].step) : right) - x(step);
    const letters = Math.floor(room / 6) - 1;
    const shown = label.length <= letters ? label : letters > 3 ? `${label.slice(0, letters - 1)}…` : label[0];
    const rule = svg("path", { d: `M${x(step)} ${top}V${bottom}` });
    const text = svg("text", { x: x(step) + 4, y: bottom - 4 }, shown);
    return svg("g", { class: "wb-mark" }, svg("title", {}, `Step ${step}: ${label}`), rule, text);
  });
  const lines = series.flatMap(({ points, level, colour, dash, tip }) => {
    const look = { class: "wb-curve", style: `stroke: ${colour}`, "stroke-dasharray": dash };
    if (!points) return svg("path", { ...look, class: "wb-level", d: `M${left} ${y(level)}H${right}` });
    const moves = points.map(([step, value], at) =>
      value == null ? "" : `${points[at - 1]?.[1] == null ? "M" : "L"}${x(step).toFixed(1)} ${y(value).toFixed(1)}`,
    );
    const [step, value] = tip ?? points[points.length - 1];
    const dot = value != null && svg("circle", { cx: x(step), cy: y(value), r: 3, style: `fill: ${colour}` });
    return [svg("path", { ...look, d: moves.join("") }), dot];
  });
  return [...rows, ...columns, frame, ...lines, ...changes];
}

/** `draw(plot)` replaces what is shown. @param {string} title */
export function lineChart(title, { logarithmic = false, across = "step" } = {}) {
  let /** @type {Plot | undefined} */ latest;
  const heading = explained(html("strong", {}, title), meaningOf(title));
  const [legend, hint] = [html("figcaption", {}, heading), p("wb-muted")];
  const picture = svg("svg", { role: "img", "aria-label": `${title} against ${across}` });
  const area = div("wb-plot", picture, hint);
  const paint = () => latest && area.clientWidth && fill(picture, plotted(latest, logarithmic, across, area));
  new ResizeObserver(paint).observe(area);

  /** @param {Plot} plot */
  function draw(plot) {
    latest = plot;
    const keys = plot.series.map((line) =>
      html("span", { title: line.title ?? line.name }, swatch(line), span(null, line.name), bold(line.reading)),
    );
    // The heading stays, since it may have the focus.
    heading.textContent = plot.title ?? title;
    while (heading.nextSibling) heading.nextSibling.remove();
    legend.append(...keys);
    hint.textContent = plot.series.length ? "" : plot.empty;
    paint();
  }
  return { element: html("figure", { class: "wb-chart" }, legend, area), draw };
}

/**
 * A list of one series, or of none if there is nothing to draw.
 * @template {{ step: number }} P
 * @param {P[]} records @param {string} name @param {(record: P) => number | null} read
 * @param {Format} format @param {Look} look @returns {Series[]}
 */
export function curveOf(records, name, read, format, look) {
  const /** @type {Point[]} */ points = records.map((record) => [record.step, read(record) ?? null]);
  if (points.every(([, value]) => value == null)) return [];
  return [{ name, points, reading: format(points.at(-1)?.[1]), ...look }];
}
