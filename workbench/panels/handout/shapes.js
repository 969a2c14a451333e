// The standard densities of engine/tables/shapes.py. Each is symmetric about 0, and works in logarithms.

/**
 * `logAbove` is of the mass above z, and `logMoment` of ∫ t f(t) dt from z up. It starts to fall at its `shoulder`.
 * @typedef {(z: number) => number} Curve
 * @typedef {{ shoulder: number, logDensity: Curve, logAbove: Curve, logMoment: Curve }} Shape
 */

/** @type {Curve} */
const logNormal = (z) => -0.5 * (z * z + Math.log(2 * Math.PI));

/** By its Taylor series near the middle, and by Laplace's continued fraction beyond. @type {Curve} */
function logAboveNormal(z) {
  if (z < 0) return Math.log1p(-Math.exp(logAboveNormal(-z)));
  let sum = z;
  if (z < 3) {
    for (let [term, odd] = [z, 3]; term > 1e-17; odd += 2) {
      term *= (z * z) / odd;
      sum += term;
    }
    return Math.log(0.5 - sum * Math.exp(logNormal(z)));
  }
  for (let level = 60; level > 0; level--) sum = z + level / sum;
  return logNormal(z) - Math.log(sum);
}

const SHOULDER = 16;
const LOG_AREA = Math.log(2 * (SHOULDER + 1 / 3));
const /** @type {Curve} */ flat = (z) => Math.min(Math.abs(z), SHOULDER);
const /** @type {Curve} */ beyond = (z) => Math.max(Math.abs(z) - SHOULDER, 0);

/** @type {Record<string, Shape | undefined>} */
export const SHAPES = {
  normal: { shoulder: 0, logDensity: logNormal, logAbove: logAboveNormal, logMoment: logNormal },
  tail: {
    shoulder: SHOULDER,
    logDensity: (z) => -4 * Math.log1p(beyond(z)) - LOG_AREA,
    logAbove(z) {
      const outside = Math.log(SHOULDER - flat(z) + 1 / 3) - 3 * Math.log1p(beyond(z)) - LOG_AREA;
      return z >= 0 ? outside : Math.log1p(-Math.exp(outside));
    },
    logMoment(z) {
      const moment = (SHOULDER ** 2 - flat(z) ** 2) / 2 + SHOULDER / 3 + 1 / 6 + beyond(z) / 2;
      return Math.log(moment) - 3 * Math.log1p(beyond(z)) - LOG_AREA;
    },
  },
};

// Where the masses above two numbers are this close, their difference would lose more than it gains.
const NARROW = 1e-5;

/** The mass between two numbers, and the mean there. @param {Shape} shape @param {number} low @param {number} high */
export function between(shape, low, high) {
  // Below 0 the mass above a number is too close to 1, so the range is mirrored.
  const [near, far, sign] = -low > high ? [-high, -low, -1] : [low, high, 1];
  const above = shape.logAbove(near);
  const [drop, middle] = [shape.logAbove(far) - above, low / 2 + high / 2];
  if (above === -Infinity) return { logMass: above, mean: sign * near };
  if (-drop < NARROW) return { logMass: shape.logDensity(middle) + Math.log(high - low), mean: middle };
  const logMass = above + Math.log(-Math.expm1(drop));
  const [inner, outer] = [near, far].map((z) => (Number.isFinite(z) ? Math.exp(shape.logMoment(z) - logMass) : 0));
  return { logMass, mean: sign * (inner - outer) };
}
