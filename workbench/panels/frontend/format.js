// Numbers and constraints as they are shown.
/** @typedef {(value: number | null | undefined) => string} Format */

/** Three figures of a quantity that may be tiny. @type {Format} */
export function brief(value) {
  if (value == null) return "–";
  if (value === 0) return "0";
  if (Math.abs(value) >= 999.5 && Math.abs(value) < 1e6) return value.toFixed(0);
  return Math.abs(value) < 1e-3 ? value.toExponential(1) : value.toPrecision(3);
}

/** @type {Format} */
export const nats = (value) => (value == null ? "–" : value.toFixed(5).replace("-", "−"));

/** A price, without the sign of one that rounds to zero. @param {number} value @param {number} digits */
export const cost = (value, digits) => value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");

/** As Python writes it. A browser's own language might give 1.234, which reads as a decimal here. @param {number} count */
export const grouped = (count) => count.toLocaleString("en");

export const countOfRows = (/** @type {number} */ count) => `${grouped(count)} ${count === 1 ? "row" : "rows"}`;

export const typeset = (/** @type {string} */ constraint) => constraint.replaceAll("_|_", "⊥");
