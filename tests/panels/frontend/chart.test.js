import { expect, test } from "vitest";
import { constraintLine } from "../../../workbench/panels/frontend/chart.js";

test("no two constraints share colour and dashes", () => {
  const looks = Array.from({ length: 2000 }, (_, at) => JSON.stringify(constraintLine(at)));
  expect(new Set(looks).size).toBe(looks.length);
});
