// A live line chart in SVG, with a linear or logarithmic vertical axis.
import { html, svg, swatch } from "./base.js";

const MARGIN = { left: 56, right: 12, top: 6, bottom: 19 };
const MARK_LABEL_HEIGHT = 12;
// Smaller values are rounding error, and are drawn on the floor.
const LOG_FLOOR = 1e-12;

function roundTicks(low, high, most, finest = 0) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const gap = Math.max([1, 2, 5, 10].find((unit) => (high - low) / (unit * power) <= most) * power, finest);
  const first = Math.ceil(low / gap);
  const decimals = Math.min(Math.max(0, -Math.floor(Math.log10(gap) + 1e-9)), 12);
  return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, k) => {
    const at = (first + k) * gap;
    return { at, label: at.toFixed(decimals).replace("-", "−") };
  });
}

function linearAxis(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const room = Math.max(0.12 * (most - least), 5e-4, 1e-6 * Math.abs(most));
  const [low, high] = [least - room, most + room];
  return { low, high, place: (value) => value, ticks: roundTicks(low, high, 5) };
}

function logAxis(values) {
  const place = (value) => Math.log10(Math.max(value, LOG_FLOOR));
  const high = Math.max(Math.ceil(place(Math.max(...values))), -1);
  const low = Math.min(Math.floor(place(Math.min(...values))), high - 2);
  const ticks = roundTicks(low, high, 6, 1).map(({ at }) => ({ at, label: at ? `1e${at}`.replace("-", "−") : "1" }));
  return { low: low - 0.2, high, place, ticks };
}

function pathThrough(points, x, y) {
  let pen = "M";
  const moves = points.map(([step, value]) => {
    const move = value == null ? "" : `${pen}${x(step).toFixed(1)} ${y(value).toFixed(1)}`;
    pen = value == null ? "M" : "L";
    return move;
  });
  return moves.join("");
}

function plotted({ series, marks = [], steps }, { logarithmic, across }, width, height) {
  const values = series.flatMap((line) => line.level ?? line.points.map(([, value]) => value)).filter((v) => v != null);
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const frame = svg("path", { class: "wb-axis", d: `M${left} ${top}V${bottom}H${right}` });
  if (!values.length) return [frame];
  const axis = (logarithmic ? logAxis : linearAxis)(values);
  const last = Math.max(steps, 10);
  const x = (step) => left + (step / last) * (right - left);
  const floor = bottom - (marks.length ? MARK_LABEL_HEIGHT : 0);
  const up = (at) => floor - ((at - axis.low) / (axis.high - axis.low)) * (floor - top);
  const y = (value) => up(axis.place(value));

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
    return svg(
      "g",
      { class: "wb-mark" },
      svg("title", {}, `Step ${step}: ${label}`),
      svg("path", { d: `M${x(step)} ${top}V${bottom}` }),
      svg("text", { x: x(step) + 4, y: bottom - 4 }, shown),
    );
  });
  const lines = series.flatMap(({ points, level, colour, dash, tip: at }) => {
    const look = { class: "wb-curve", style: `stroke: ${colour}`, "stroke-dasharray": dash };
    if (!points) return svg("path", { ...look, class: "wb-level", d: `M${left} ${y(level)}H${right}` });
    const [step, value] = at ?? points.at(-1);
    const tip = value == null ? [] : svg("circle", { cx: x(step), cy: y(value), r: 3, style: `fill: ${colour}` });
    return [svg("path", { ...look, d: pathThrough(points, x, y) }), tip].flat();
  });
  return [...rows, ...columns, frame, ...lines, ...changes];
}

/**
 * `draw({ series, marks, steps, empty, title })` replaces what is shown. A series has a `name`, a `reading`, a `colour`,
 * a `dash`, and either `points` as [step, value or null] or one `level`. A dot marks its `tip`, by default its end.
 */
export function lineChart(title, { logarithmic = false, across = "step" } = {}) {
  let latest = null;
  const legend = html("figcaption");
  const picture = svg("svg", { role: "img", "aria-label": `${title} against ${across}` });
  const hint = html("p", { class: "wb-muted" });
  const area = html("div", { class: "wb-plot" }, picture, hint);

  function paint() {
    if (!latest || !area.clientWidth) return;
    picture.replaceChildren(...plotted(latest, { logarithmic, across }, area.clientWidth, area.clientHeight));
  }
  new ResizeObserver(paint).observe(area);

  function draw(content) {
    latest = content;
    const keys = content.series.map((line) =>
      html(
        "span",
        { title: line.title ?? line.name },
        swatch(line),
        html("span", {}, line.name),
        html("b", {}, line.reading),
      ),
    );
    legend.replaceChildren(html("strong", {}, content.title ?? title), ...keys);
    hint.textContent = content.series.length ? "" : content.empty;
    paint();
  }
  return { element: html("figure", { class: "wb-chart" }, legend, area), draw };
}

/** A list of one series, or of none if there is nothing to draw. */
export function curveOf(points, name, read, format, look) {
  const values = points.map((point) => [point.step, read(point) ?? null]);
  if (values.every(([, value]) => value == null)) return [];
  return [{ name, points: values, reading: format(values.at(-1)[1]), ...look }];
}
