// Passes over a circuit's flat arrays, in logarithms.
/** @import { Piece } from "./pieces.js" */

/**
 * @typedef {{ name: string, values: string[], pieces: Piece[] }} Domain
 * @typedef {{ variables: Domain[], error: string, kind: number[], variable: number[], code: number[], start: number[],
 *   child: number[] }} Graph
 * @typedef {number[][]} Evidence For each variable, the logarithm of each of its indicators.
 */

const [INDICATOR, SUM] = [0, 2];
// The search for the most probable state settles for the best so far after visiting this many edges.
const SEARCH_EDGES = 2e6;

/** @param {Graph} graph @param {number[]} weights One for each edge that leaves a sum. */
export function passesOver({ kind, variable, code, start, child }, weights) {
  const edges = kind.map((_, node) =>
    Array.from({ length: start[node + 1] - start[node] }, (_, at) => start[node] + at),
  );
  let parameter = 0;
  const logWeights = edges.flatMap((own, node) =>
    own.map(() => (kind[node] === SUM ? Math.log(weights[parameter++]) : 0)),
  );
  const root = kind.length - 1;

  /** Each node's value. @param {Evidence} evidence */
  function up(evidence) {
    const /** @type {number[]} */ values = [];
    for (let node = 0; node <= root; node++) {
      const terms = edges[node].map((edge) => logWeights[edge] + values[child[edge]]);
      if (kind[node] === INDICATOR) values.push(evidence[variable[node]][code[node]]);
      else values.push(kind[node] === SUM ? logSum(terms) : terms.reduce((sum, term) => sum + term, 0));
    }
    return values;
  }

  /** The probability of each value of each variable, given the evidence. @param {Evidence} evidence */
  function shares(evidence, values = up(evidence)) {
    const [found, reach] = [evidence.map((own) => own.map(() => 0)), kind.map((_, node) => Number(node === root))];
    for (let node = root; node >= 0; node--) {
      if (!reach[node]) continue;
      if (kind[node] === INDICATOR) found[variable[node]][code[node]] += reach[node];
      for (const edge of edges[node]) {
        const share = kind[node] === SUM ? Math.exp(logWeights[edge] + values[child[edge]] - values[node]) : 1;
        reach[child[edge]] += reach[node] * share;
      }
    }
    return found;
  }

  /** The single heaviest way down from the root: its edges, and its state. @param {Evidence} evidence */
  function bestPath(evidence) {
    const [best, taken] = /** @type {[number[], number[][]]} */ ([[], []]);
    const worth = (/** @type {number} */ edge) => logWeights[edge] + best[child[edge]];
    for (const [node, own] of edges.entries()) {
      taken.push(kind[node] === SUM ? [own.reduce((one, other) => (worth(other) > worth(one) ? other : one))] : own);
      const below = taken[node].reduce((sum, edge) => sum + worth(edge), 0);
      best.push(kind[node] === INDICATOR ? evidence[variable[node]][code[node]] : below);
    }
    const [nodes, state] = [new Set([root]), evidence.map(() => 0)];
    for (const node of nodes) {
      for (const edge of taken[node]) nodes.add(child[edge]);
      if (kind[node] === INDICATOR) state[variable[node]] = code[node];
    }
    return { edges: [...nodes].flatMap((node) => taken[node]), state };
  }

  /** By branch and bound: no state is more probable than a part of it. @param {Evidence} evidence */
  function mostProbable(evidence) {
    /** @param {number[]} codes */
    const fixing = (codes) =>
      evidence.map((own, at) => own.map((log, value) => ((codes[at] ?? value) === value ? log : -Infinity)));
    let { state } = bestPath(evidence);
    let [log, effort] = [up(fixing(state))[root], 0];
    const /** @type {number[][]} */ open = [[]];
    for (; open.length && effort < SEARCH_EDGES; effort += child.length + root + 1) {
      const codes = open.pop() ?? [];
      const bound = up(fixing(codes))[root];
      if (bound <= log + 1e-12) continue;
      if (codes.length === evidence.length) [state, log] = [codes, bound];
      else open.push(...evidence[codes.length].map((_, value) => [...codes, value]));
    }
    return { state, log, exact: !open.length, path: bestPath(fixing(state)).edges };
  }
  return { up, shares, mostProbable, root };
}

/** @param {number[]} logs */
function logSum(logs) {
  const most = Math.max(...logs);
  return most === -Infinity ? most : most + Math.log(logs.reduce((sum, log) => sum + Math.exp(log - most), 0));
}
