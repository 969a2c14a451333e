// The sentences that explain the screen's terms.

export const NATS =
  "A nat is the unit of log-likelihood in natural logarithms: 0.01 nats per row is about 1% of a row's probability.";
export const PRICE = "The price is the log-likelihood per row that is given up to satisfy the constraints.";
export const PRICE_ALONE =
  "The price is the log-likelihood given up, in nats per row, to satisfy this constraint alone and hard in this circuit.";
export const TABLE_PRICE =
  "The table price is the same cost in a full table, which can hold any distribution. A higher price in this circuit comes from its structure.";
export const RULED_OUT =
  "A hard rule is paid for in the rows that break it. The likelihood, and any price in nats, are over the rows left.";
const LOG_LIKELIHOOD = `The mean logarithm of the probability of a row, in nats. Higher is a better fit. ${NATS}`;
export const VIOLATION =
  "The violation is how far a constraint is from holding, in units of probability or, for a mean, in those of its variable. At 0 it holds.";

const DIVERGENCE = `How far this model's distribution is from the other's. It is 0 if they are the same. ${NATS}`;

/** The sentence for the measure that a heading begins with, if there is one. @param {string} heading */
export function meaningOf(heading) {
  if (/^(held-out )?log-likelihood/i.test(heading)) return LOG_LIKELIHOOD;
  if (heading.startsWith("Violation")) return VIOLATION;
  return heading.startsWith("KL divergence") ? DIVERGENCE : undefined;
}

/** @type {Record<string, string | undefined>} */
export const VERDICTS = {
  always: "It holds for all positive weights, so there is nothing to train.",
  attainable: "Some positive weights of this circuit satisfy it.",
  boundary: "It can be satisfied only by setting some weights to 0.",
  impossible: "No weights of this circuit satisfy it.",
  unknown: "No weights were found that satisfy it, and no proof that there are none.",
};
