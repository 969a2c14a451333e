// A number's pieces and their mixtures, as in engine/tables/pieces.py and workspace/densities.py.
/** @import { Density } from "../query/density.js" */
import { between, SHAPES } from "./shapes.js";

/**
 * @typedef {{ kind: string, low: number, high: number, centre: number, scale: number, whole: boolean }} Piece
 * @typedef {[piece: Piece, share: number][]} Mixture
 */

const [STEPS, MOST_POINTS, SUMMED] = [120, 30, 256];
const total = (/** @type {number[]} */ numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** As Python's `%g`. @param {number} number @param {number} digits */
export function general(number, digits) {
  const [mantissa, power] = number
    .toExponential(digits - 1)
    .split("e")
    .map(Number);
  if (power >= -4 && power < digits) return `${Number(number.toPrecision(digits))}`;
  return `${mantissa}e${power < 0 ? "-" : "+"}${`${Math.abs(power)}`.padStart(2, "0")}`;
}

const figures = (/** @type {number} */ number) =>
  Math.abs(number) >= 1e4 && Math.abs(number) < 1e15 ? number.toFixed(0) : general(number, 4);

/** Of its shape from `low` to `high`, before scaling to 1. @param {Piece} piece @param {number} low @param {number} high */
function part({ kind, centre, scale }, low, high) {
  const shape = SHAPES[kind];
  if (!shape) return { logMass: kind === "point" ? 0 : Math.log(high - low), mean: low / 2 + high / 2 };
  const { logMass, mean } = between(shape, (low - centre) / scale, (high - centre) / scale);
  return { logMass, mean: centre + scale * mean };
}

const logTotal = (/** @type {Piece} */ piece) => part(piece, piece.low, piece.high).logMass;

/** Given that it falls in a range, ends included. @type {(piece: Piece, low: number, high: number) => Piece | null} */
export function cut(piece, low, high) {
  if (piece.kind === "point") return low <= piece.low && piece.low <= high ? piece : null;
  const [from, to] = piece.whole ? [Math.ceil(low), Math.floor(high) + 1] : [low, high];
  const inside = { ...piece, low: Math.max(piece.low, from), high: Math.min(piece.high, to) };
  return inside.low < inside.high ? inside : null;
}

/** @param {Piece} piece @param {number} low @param {number} high */
export function logMass(piece, low, high) {
  const inside = cut(piece, low, high);
  return inside ? Math.min(0, logTotal(inside) - logTotal(piece)) : -Infinity;
}

/** Each piece's. At a number that is a point, only that piece counts. @param {Piece[]} pieces @param {number} number */
export function logDensities(pieces, number) {
  const atPoint = pieces.some(({ kind, low }) => kind === "point" && low === number);
  const beginsRange = pieces.some(({ kind, low }) => kind !== "point" && low === number);
  return pieces.map((piece) => {
    const { kind, low, high, centre, scale, whole } = piece;
    if (whole || kind === "point") return logMass(piece, number, number);
    // As in a histogram, an interval includes its top unless another range begins there.
    const holds = low <= number && (number < high || (number === high && kind === "interval" && !beginsRange));
    if (atPoint || !holds) return -Infinity;
    const shape = SHAPES[kind];
    return (shape ? shape.logDensity((number - centre) / scale) - Math.log(scale) : 0) - logTotal(piece);
  });
}

/** @param {Piece} piece */
function meanOf(piece) {
  const { kind, low, high, centre, scale, whole } = piece;
  const [shape, all] = [SHAPES[kind], part(piece, low, high)];
  if (!whole || !shape) return all.mean - (whole ? 0.5 : 0);
  // A sum where the shape bends. On each side it is smooth, so rounding down loses a half.
  const bend = Math.min(Math.max(Math.floor(centre + (high > centre ? scale : -scale) * shape.shoulder), low), high);
  const [first, stop] = [Math.max(low, bend - SUMMED), Math.min(high, bend + SUMMED)];
  const edges = [...new Set([low, ...Array.from({ length: stop - first + 1 }, (_, at) => first + at), high])];
  const terms = edges.slice(1).map((to, at) => {
    const { logMass, mean } = part(piece, edges[at], to);
    return Math.exp(logMass - all.logMass) * (to - edges[at] === 1 ? edges[at] : mean - 0.5);
  });
  return total(terms);
}

/** @param {Mixture} mixture @param {number} low @param {number} high */
const massOf = (mixture, low, high) =>
  total(mixture.map(([piece, share]) => share * Math.exp(logMass(piece, low, high))));

/** The least number at or below which lies that much. @param {Mixture} mixture @param {number} level */
function quantile(mixture, level) {
  const reaches = (/** @type {number} */ number) => massOf(mixture, -Infinity, number) >= level * (1 - 1e-12);
  let [low, high] = reaches(0) ? [-1, 0] : [0, 1];
  while (reaches(low) && low > -1e300) low *= 4;
  while (!reaches(high) && high < 1e300) high *= 4;
  for (let round = 0; round < 70; round++) {
    const middle = low / 2 + high / 2;
    [low, high] = reaches(middle) ? [low, middle] : [middle, high];
  }
  return mixture[0][0].whole ? Math.floor(high) : high;
}

/** @param {number} low @param {number} high @param {boolean} whole */
function edgesOf(low, high, whole) {
  const margin = Math.max(0.04 * (high - low), 1e-9 * Math.abs(high)) || 1;
  const [first, stop] = whole
    ? [Math.floor(low - margin), Math.ceil(high + margin) + 1]
    : [low - margin, high + margin];
  const step = whole ? Math.ceil((stop - first) / STEPS) : (stop - first) / STEPS;
  return Array.from({ length: 1 + (whole ? Math.ceil((stop - first) / step) : STEPS) }, (_, at) => first + at * step);
}

/** Pieces without a share are left out of both. @param {Mixture} before @param {Mixture} after @returns {Density} */
export function densityView(before, after) {
  const { whole } = before[0][0];
  const [unit, least] = [Number(whole), after[0][0].low];
  const known = after.every(([piece]) => piece.low === least && piece.high - unit === least);
  const [low, high] = known ? [least, least] : [quantile(after, 0.05), quantile(after, 0.95)];
  const edges = edgesOf(Math.min(low, quantile(before, 0.002)), Math.max(high, quantile(before, 0.998)), whole);
  const masses = [before, known ? [] : after].map((mixture) => {
    const spread = mixture.filter(([{ kind }]) => kind !== "point");
    return edges.slice(1).map((to, at) => massOf(spread, edges[at], to - unit));
  });
  const [tallest, spikes] = [Math.max(...masses.flat()) || 1, after.filter(([{ kind }]) => kind === "point")];
  const [prior, heights] = masses.map((steps) => steps.map((mass) => mass / tallest));
  spikes.sort((one, other) => other[1] - one[1]);
  const mean = total(after.map(([piece, share]) => share * meanOf(piece)));
  return {
    low: edges[0] - unit / 2,
    high: edges[edges.length - 1] - unit / 2,
    whole,
    before: prior,
    heights,
    points: known ? [[least, 1]] : spikes.slice(0, MOST_POINTS).map(([piece, share]) => [piece.low, share]),
    summary: known
      ? `exactly ${general(least, 15)}`
      : `mean ${figures(mean)}; 90% from ${figures(low)} to ${figures(high)}`,
  };
}
