// A number's distribution as a picture. A click on it picks a value, and a drag a range.
import { roundTicks } from "../frontend/axes.js";
import * as ui from "../frontend/base.js";

/**
 * Heights are from 0 to 1, in equal steps from `low` to `high`. Each point is a number and its probability.
 * @typedef {{ low: number, high: number, whole: boolean, heights: number[], before: number[],
 *   points: [number, number][], summary: string }} Density
 * @typedef {[low: number | null, high: number | null]} Range
 */

const LEAST_DRAG = 0.015;
const percent = (/** @type {number} */ share) => `${(100 * share).toFixed(2)}%`;

/** Steps for whole numbers, and otherwise a line through their middles. @param {number[]} heights @param {boolean} whole */
function outline(heights, whole) {
  const width = 1 / heights.length;
  const parts = heights.map((height, at) =>
    whole ? `V${1 - height}h${width}` : `L${(at + 0.5) * width} ${1 - height}`,
  );
  return `M0 1${parts.join("")}L1 1`;
}

/**
 * @param {string} name @param {Density} density @param {Range | undefined} range
 * @param {(low: string, high?: string) => void} pick
 */
export function densityPicture(name, { low, high, whole, heights, before, points, summary }, range, pick) {
  const place = (/** @type {number} */ value) => Math.min(1, Math.max(0, (value / 2 - low / 2) / (high / 2 - low / 2)));
  const band = ui.html("i", { class: "wb-range", hidden: true });
  /** @param {number} one @param {number} other */
  function shade(one, other) {
    band.hidden = false;
    Object.assign(band.style, { left: percent(Math.min(one, other)), width: percent(Math.abs(other - one)) });
  }
  const margin = whole ? 0.5 : 0;
  if (range) shade(place((range[0] ?? low) - margin), place((range[1] ?? high) + margin));
  const curves = ui.svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
    ui.svg("path", { class: "wb-after", d: outline(heights, whole) }),
    ui.svg("path", { class: "wb-before", d: outline(before, whole) }),
  );
  const spikes = points.map(([value, share]) => {
    const style = `left: ${percent(place(value))}; height: ${percent(share)}`;
    return ui.html("i", { class: "wb-spike", style, title: `${value} has probability ${share.toFixed(3)}` });
  });
  const about = { role: "img", "aria-label": `The distribution of ${name}: ${summary}` };
  const plot = ui.html("div", { class: "wb-density", ...about }, band, curves, spikes);

  /** @param {PointerEvent} event */
  function shareAt({ clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    return Math.min(1, Math.max(0, (clientX - left) / width));
  }
  // No finer than the picture can show.
  const step = Math.max(10 ** Math.floor(Math.log10((high - low) / 50)), whole ? 1 : 0);
  /** @param {number} share */
  const valueAt = (share) => `${Number((Math.round((low + share * (high - low)) / step) * step).toPrecision(15))}`;
  plot.onpointerdown = (down) => {
    if (down.button) return;
    const from = shareAt(down);
    plot.setPointerCapture(down.pointerId);
    plot.onpointermove = (move) => shade(from, shareAt(move));
    plot.onlostpointercapture = () => (plot.onpointermove = plot.onpointerup = null);
    plot.onpointerup = (up) => {
      const [one, other] = [from, shareAt(up)].sort((a, b) => a - b);
      const near = points.find(([value]) => Math.abs(place(value) - from) < LEAST_DRAG);
      if (other - one < LEAST_DRAG) pick(near ? `${near[0]}` : valueAt(from));
      else pick(one ? valueAt(one) : "", other < 1 ? valueAt(other) : "");
    };
  };
  const ticks = roundTicks(low, high, 5, whole ? 1 : 0).map(({ at, label }) => {
    const text = at && (label.length > 7 || !Number(label.replace("−", "-"))) ? `${Number(at.toPrecision(12))}` : label;
    return ui.html("span", { style: `left: ${percent(place(at))}` }, text);
  });
  return [plot, ui.html("div", { class: "wb-ticks", "aria-hidden": "true" }, ticks), ui.p("wb-muted", summary)];
}
