// The Query panel's other half, in the browser: what has been observed, and what the circuit then says.
/** @import { Graph } from "./passes.js" @import { Mixture, Piece } from "./pieces.js" */
/** @import { Range } from "../query/density.js" */
import { passesOver } from "./passes.js";
import { cut, densityView, general, logDensities, logMass } from "./pieces.js";

/** @typedef {{ observed: Map<string, string>, ranges: Map<string, Range> }} Seen */

const MOST_DENSITIES = 120;
const IMPOSSIBLE = "What was observed has probability 0, so nothing follows from it. Take some of it back.";

/** Three figures, even of a probability too small for a float. @param {number} log */
function exponentText(log) {
  if (Math.abs(log) < Math.log(1e3) || log === -Infinity) return general(Math.exp(log), 3);
  const power = Math.floor(log / Math.LN10);
  const figures = general(Math.exp(log - power * Math.LN10), 3);
  return figures === "10" ? `1e${power + 1}` : `${figures}e${power}`;
}

/** @param {string} variable @param {string} text */
function numberOf(variable, text) {
  if (Number.isFinite(Number(text))) return Number(text);
  throw new Error(`${variable} is a number, such as 40 or 2.5, not '${text}'.`);
}

/** The panel's actions, which change `seen`. @param {Seen} seen @param {(variable: string) => boolean} isNumber */
export function queryActions({ observed, ranges }, isNumber) {
  /** @param {{ variable: string }} request */
  function forget({ variable }) {
    observed.delete(variable);
    ranges.delete(variable);
  }
  return {
    forget,
    /** @param {{ variable: string, value: string }} request */
    put({ variable, value }) {
      const [chosen, before] = [isNumber(variable) ? `${numberOf(variable, value)}` : value, observed.get(variable)];
      forget({ variable });
      if (chosen !== before) observed.set(variable, chosen);
    },
    /** @param {{ variable: string, low: string, high: string }} request */
    put_range({ variable, low, high }) {
      const [least, most] = [low, high].map((end) => (end.trim() ? numberOf(variable, end) : null));
      if ((least ?? -Infinity) > (most ?? Infinity)) {
        throw new Error(`The range of ${variable} runs from ${least} down to ${most}. Give the lower end first.`);
      }
      forget({ variable });
      if (least !== null || most !== null) ranges.set(variable, [least, most]);
    },
    clear() {
      observed.clear();
      ranges.clear();
    },
  };
}

/** @type {(pieces: (Piece | null)[], shares: number[]) => Mixture} */
const mixtureOf = (pieces, shares) =>
  pieces.flatMap((piece, at) => (piece && shares[at] > 0 ? [[piece, shares[at]]] : []));

/** What is known of one variable. @param {Graph["variables"][0]} variable @param {Seen} seen */
function reading({ name, values, pieces: recorded }, { observed, ranges }) {
  // JSON has no infinity.
  const pieces = recorded.map((piece) => ({ ...piece, low: piece.low ?? -Infinity, high: piece.high ?? Infinity }));
  const [value, range] = [observed.get(name), ranges.get(name)];
  if (!pieces.length) return { pieces, logs: values.map((each) => ((value ?? each) === each ? 0 : -Infinity)) };
  if (value === undefined) {
    const [low, high] = [range?.[0] ?? -Infinity, range?.[1] ?? Infinity];
    const left = pieces.map((piece) => cut(piece, low, high));
    return { pieces, left, logs: pieces.map((piece) => logMass(piece, low, high)) };
  }
  const [number, { whole }] = [Number(value), pieces[0]];
  const left = pieces.map((piece) => ({ ...piece, kind: "point", low: number, high: number + Number(whole) }));
  const isDensity = !whole && !pieces.some(({ kind, low }) => kind === "point" && low === number);
  return { pieces, left, logs: logDensities(pieces, number), isDensity };
}

/** The traits that the query sets. @param {Graph} graph @param {number[]} weights @param {Seen} seen */
export function queryTraits(graph, weights, seen) {
  const { variables } = graph;
  const [observed, ranges] = [Object.fromEntries(seen.observed), Object.fromEntries(seen.ranges)];
  const asked = {
    query_variables: variables.map(({ name, values }) => [name, values]),
    query_question: { observed, ranges, done: {}, parents: {}, soft: {} },
  };
  if (graph.error) return { ...asked, query_error: graph.error };
  const [passes, readings] = [passesOver(graph, weights), variables.map((variable) => reading(variable, seen))];
  const evidence = readings.map(({ logs }) => logs);
  const values = passes.up(evidence);
  if (values[passes.root] === -Infinity) return { ...asked, query_error: IMPOSSIBLE };

  const [shares, prior] = [passes.shares(evidence, values), passes.shares(evidence.map((own) => own.map(() => 0)))];
  const numbers = [...readings.keys()].filter((at) => readings[at].left).slice(0, MOST_DENSITIES);
  const densities = numbers.map((at) => {
    const { pieces, left = [] } = readings[at];
    return [variables[at].name, densityView(mixtureOf(pieces, prior[at]), mixtureOf(left, shares[at]))];
  });
  const best = numbers.length ? null : passes.mostProbable(evidence);
  const answer = {
    marginals: Object.fromEntries(variables.map(({ name }, at) => [name, shares[at]])),
    densities: Object.fromEntries(densities),
    evidence: seen.observed.size + seen.ranges.size ? exponentText(values[passes.root]) : null,
    measure: readings.some(({ isDensity }) => isDensity) ? "Density" : "Probability",
    best: best && {
      state: best.state.map((code, at) => variables[at].values[code]),
      probability: exponentText(best.log - values[passes.root]),
      measure: "probability",
      exact: best.exact,
    },
    samples: [],
  };
  const overlay = {
    values: Object.fromEntries(values.map((log, node) => [`n${node}`, exponentText(log)])),
    path: best?.path.map((edge) => `e${edge}`) ?? [],
  };
  return { ...asked, query_answer: answer, circuit_overlay: overlay };
}
