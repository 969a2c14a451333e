// A column's share of the rows as bars, with the circuit's probability of each bar over it.
import { html, span, svg } from "../frontend/base.js";

/** @typedef {{ labels: string[], data: number[], model: number[] | null, ends: [string, string] | null }} Histogram */

const percent = (/** @type {number} */ share) => `${Number((100 * share).toPrecision(3))}%`;

/**
 * The share at the top of the picture. Among numbers, one spike is cut short so that the other bars can be seen.
 * @param {Histogram} histogram
 */
export function ceiling({ data, model, ends }) {
  const [tallest, next] = data.map((share, at) => Math.max(share, model?.[at] ?? 0)).sort((a, b) => b - a);
  return ends && next && tallest > 4 * next ? 1.5 * next : tallest;
}

/** @param {string} name @param {Histogram} histogram */
export function bars(name, histogram) {
  const [{ labels, data, model, ends }, top] = [histogram, ceiling(histogram)];
  const y = (/** @type {number} */ share) => 1 - Math.min(1, share / top);
  const gap = ends ? 0.04 : 0.12;
  const marks = data.map((share, at) => {
    const box = { x: at + gap, width: 1 - 2 * gap };
    const text = `${labels[at]}: ${percent(share)} of rows${model ? `, ${percent(model[at])} in the circuit` : ""}`;
    return svg(
      "g",
      {},
      svg("title", {}, text),
      svg("rect", { x: at, width: 1, height: 1, fill: "transparent" }),
      svg("rect", { ...box, y: y(share), height: 1 - y(share), class: "wb-share" }),
      share > top && svg("rect", { ...box, y: 0.2, height: 0.1, class: "wb-break" }),
    );
  });
  const steps = model?.map(
    (share, at) => `${ends && at ? "L" : "M"}${at + (ends ? 0 : gap)} ${y(share)}h${ends ? 1 : 1 - 2 * gap}`,
  );
  const about = { role: "img", "aria-label": `Histogram of ${name}`, preserveAspectRatio: "none" };
  return svg("svg", { viewBox: `0 0 ${data.length} 1`, ...about }, marks, steps && svg("path", { d: steps.join("") }));
}

/** The same, large, with its axis. @param {string} name @param {Histogram} histogram */
export function figure(name, histogram) {
  const { labels, ends, model } = histogram;
  const each = !ends && labels.length <= 8;
  const ticks = (each ? labels : (ends ?? [labels[0], labels.at(-1)])).map((text) => span(null, text));
  const key = `Bars: the training rows, ${percent(Math.max(...histogram.data))} in the tallest.${model ? " Line: the circuit." : ""}`;
  return [
    bars(name, histogram),
    html("div", { class: each ? "wb-bar-names wb-each" : "wb-bar-names" }, ticks),
    span("wb-muted", key),
  ];
}
