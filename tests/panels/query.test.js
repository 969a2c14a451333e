import { expect, test } from "vitest";
import { div } from "../../workbench/panels/frontend/base.js";
import { queryTraits } from "../../workbench/panels/handout/queries.js";
import queryPanel from "../../workbench/panels/query/panel.js";

function textOf(variables, done = {}) {
  const question = { observed: {}, done, parents: {}, ranges: {}, soft: {} };
  const watch = (_, show) => show(variables, question, null, "");
  return queryPanel({ watch, ask() {}, screen: div() })[0].textContent;
}

test("a variable called constructor is asked for its parents", () => {
  expect(textOf([["constructor", ["0", "1"]]], { constructor: "1" })).toContain("parents of constructor");
});

test("values that have no bar are counted", () => {
  expect(textOf([["town", Array.from({ length: 203 }, (_, at) => `${at}`)]])).toContain("Values not shown: 3");
});

test("on a page, rounding up to ten moves to the next power", () => {
  const variables = [{ name: "A", values: ["0", "1"], pieces: [] }];
  const arrays = { kind: [0, 0, 2], variable: [0, 0, -1], code: [0, 1, -1], start: [0, 0, 0, 2], child: [0, 1] };
  const seen = { observed: new Map([["A", "1"]]), ranges: new Map() };
  expect(queryTraits({ variables, ...arrays }, [1 - 9.996e-5, 9.996e-5], seen).query_answer.evidence).toBe("1e-4");
});
