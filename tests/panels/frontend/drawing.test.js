import { expect, test } from "vitest";
import { linearAxis, logAxis, roundTicks } from "../../../workbench/panels/frontend/axes.js";
import { curveOf } from "../../../workbench/panels/frontend/chart.js";
import { brief, cost, nats } from "../../../workbench/panels/frontend/format.js";
import { fitting, zoomed } from "../../../workbench/panels/frontend/viewport.js";

const labels = (ticks) => ticks.map(({ label }) => label).join(" ");

test("ticks are round, and steps are never cut into fractions", () => {
  expect(labels(roundTicks(-0.45, 0.45, 5))).toBe("−0.4 −0.2 0.0 0.2 0.4");
  expect(labels(roundTicks(0, 2, 7, 1))).toBe("0 1 2");
});

test.each([[[0]], [[-3, -3]], [[-2.00001, -2]], [[-1e6, 5]], [[88.1, 88.6]]])("an axis holds %j", (values) => {
  const { low, high, ticks } = linearAxis(values);
  expect(low).toBeLessThan(Math.min(...values));
  expect(high).toBeGreaterThan(Math.max(...values));
  expect(ticks.length).toBeGreaterThan(1);
  expect(new Set(ticks.map(({ label }) => label)).size).toBe(ticks.length);
  for (const { at, label } of ticks) expect(Number(label.replace("−", "-"))).toBeCloseTo(at, 9);
});

test("a logarithmic axis has room for a violation of zero", () => {
  const { low, place, ticks } = logAxis([0, 0.5]);
  expect(place(0)).toBeGreaterThan(low);
  expect(labels(ticks)).toBe("1e−12 1e−10 1e−8 1e−6 1e−4 1e−2 1");
});

test("a curve keeps its gaps, and one of gaps alone is not drawn", () => {
  const records = [{ step: 0 }, { step: 5, fit: -1 }];
  const [curve] = curveOf(records, "train", ({ fit }) => fit, nats, {});
  expect(curve.points.flat()).toEqual([0, null, 5, -1]);
  expect(curve.reading).toBe("−1.00000");
  expect(curveOf(records, "held-out", ({ valid }) => valid, nats, {})).toEqual([]);
});

test("tiny numbers keep their size, and a price of nothing has no sign", () => {
  expect([null, 0, 0.12345, 2.5e-9].map(brief)).toEqual(["–", "0", "0.123", "2.5e-9"]);
  expect([cost(-1e-9, 4), cost(-0.01, 4)]).toEqual(["0.0000", "-0.0100"]);
});

test("a fitted drawing is centred inside its frame", () => {
  expect(fitting(1000, 200, 508, 300)).toEqual({ x: 4, y: 100, scale: 0.5 });
});

test.each([0.5, 3, 1e6, 1e-6])("zooming by %d keeps the point under the mouse still", (factor) => {
  const { x, y, scale } = zoomed({ x: 10, y: -20, scale: 2 }, factor, 110, 40);
  expect(x + 50 * scale).toBeCloseTo(110);
  expect(y + 30 * scale).toBeCloseTo(40);
  expect(scale).toBeCloseTo(Math.min(Math.max(2 * factor, 0.01), 8));
});
