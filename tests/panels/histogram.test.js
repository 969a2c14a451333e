import { expect, test } from "vitest";
import { ceiling } from "../../workbench/panels/data/histogram.js";

test("only a spike among numbers is cut short", () => {
  const spiked = { labels: [], data: [0.875, 0.125, 0], model: null, ends: ["< 1", "≥ 2"] };
  expect(ceiling(spiked)).toBe(0.1875);
  expect(ceiling({ ...spiked, ends: null })).toBe(0.875);
  expect(ceiling({ ...spiked, model: [0.5, 0.25, 0.25] })).toBe(0.875);
  expect(ceiling({ ...spiked, data: [1, 0, 0] })).toBe(1);
});
