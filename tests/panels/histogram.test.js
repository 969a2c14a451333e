import assert from "node:assert/strict";
import { test } from "node:test";
import { ceiling } from "../../workbench/panels/data/histogram.js";

test("only a spike among numbers is cut short", () => {
  const spiked = { labels: [], data: [0.875, 0.125, 0], model: null, ends: ["< 1", "≥ 2"] };
  assert.equal(ceiling(spiked), 0.1875);
  assert.equal(ceiling({ ...spiked, ends: null }), 0.875);
  assert.equal(ceiling({ ...spiked, model: [0.5, 0.25, 0.25] }), 0.875);
  assert.equal(ceiling({ ...spiked, data: [1, 0, 0] }), 1);
});
