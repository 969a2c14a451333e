// Where a chart puts its values and its ticks.

/** @typedef {{ at: number, label: string }} Tick */
/** @typedef {{ low: number, high: number, place: (value: number) => number, ticks: Tick[] }} Axis */

// Smaller values are rounding error, and are drawn on the floor.
const LOG_FLOOR = 1e-12;

/**
 * Multiples of 1, 2 or 5 times a power of ten, which cut the range into at most `most` gaps.
 * @type {(low: number, high: number, most: number, finest?: number) => Tick[]}
 */
export function roundTicks(low, high, most, finest = 0) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const gap = Math.max(([1, 2, 5].find((unit) => (high - low) / (unit * power) <= most) ?? 10) * power, finest);
  const first = Math.ceil(low / gap);
  const decimals = Math.min(Math.max(0, -Math.floor(Math.log10(gap) + 1e-9)), 12);
  const places = Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, k) => (first + k) * gap);
  return places.map((at) => ({ at, label: at.toFixed(decimals).replace("-", "−") }));
}

/** @type {(values: number[]) => Axis} */
export function linearAxis(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const room = Math.max(0.12 * (most - least), 5e-4, 1e-6 * Math.abs(most));
  const [low, high] = [least - room, most + room];
  return { low, high, place: (value) => value, ticks: roundTicks(low, high, 5) };
}

/** @type {(values: number[]) => Axis} */
export function logAxis(values) {
  const place = (/** @type {number} */ value) => Math.log10(Math.max(value, LOG_FLOOR));
  const high = Math.max(Math.ceil(place(Math.max(...values))), -1);
  const low = Math.min(Math.floor(place(Math.min(...values))), high - 2);
  const ticks = roundTicks(low, high, 6, 1).map(({ at }) => ({ at, label: at ? `1e${at}`.replace("-", "−") : "1" }));
  return { low: low - 0.2, high, place, ticks };
}
