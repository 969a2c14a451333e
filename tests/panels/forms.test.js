import { expect, test, vi } from "vitest";
import { firstChoices } from "../../workbench/panels/constraints/fields.js";
import { parseWeight } from "../../workbench/panels/edit/typing.js";
import { openDialog, tableOptions } from "../../workbench/panels/toolbar/open.js";
import { saveDialog } from "../../workbench/panels/toolbar/save.js";

test.each(["0.25", "0,25", " 1 / 4 ", "0,5/2,0", "2.5e-1"])("%j is a quarter", (text) => {
  expect(parseWeight(text)).toBe(0.25);
});

test.each(["", "half", "1/", "/2", "1/0", "1/2/3", "1,000.5"])("%j is no weight", (text) => {
  expect(Number.isFinite(parseWeight(text))).toBe(false);
});

test("the picker starts with another variable in each gap", () => {
  const domains = new Map(Object.entries({ A: ["0", "1"], hue: ["red", "blue"] }));
  const fields = [
    { name: "of", kind: "variable" },
    { name: "is", kind: "value", of: "of", last: true },
    { name: "given", kind: "terms", values: "required" },
    { name: "context", kind: "terms", empty: "nothing" },
  ];
  expect(firstChoices(fields, domains)).toEqual({ of: "hue", is: "blue", given: [["A", "1"]], context: [] });
});

test("only the reading options that were filled in are sent", () => {
  const { element, read, reset } = tableOptions();
  const typed = { "First row": "false", "Skip lines": "0", "Marks of a gap": " ?, -999," };
  for (const [label, value] of Object.entries(typed)) element.querySelector(`[aria-label="${label}"]`).value = value;
  expect(read()).toEqual({ header: false, skip: 0, missing: ["?", "-999"] });
  reset();
  expect(read()).toEqual({});
});

test("an upload goes in pieces, and a circuit is opened in place of its vtree", async () => {
  const ask = vi.fn(async (action, { name }) => ({ value: action === "upload" ? name : {} }));
  const opened = vi.fn();
  const chooser = openDialog(ask, opened).element.querySelector("[type=file]");
  const files = [new File([], "a.vtree"), new File([new Uint8Array(2 ** 20 + 5)], "a.psdd")];
  Object.defineProperty(chooser, "files", { value: files }).dispatchEvent(new Event("change"));
  await vi.waitFor(() => expect(opened).toHaveBeenCalledOnce());
  const requests = ask.mock.calls.map(
    ([, { name, offset, path }, piece]) => path ?? `${name} ${offset} ${piece.byteLength}`,
  );
  expect(requests).toEqual(["a.vtree 0 0", "a.psdd 0 1048576", "a.psdd 1048576 5", "a.psdd"]);
});

test("a file's name follows the subject until the user has typed one", () => {
  const subjects = { circuit: ["Circuit", [".json"]], table: ["Table", [".csv"]] };
  const { element, path } = saveDialog("Export", vi.fn(), vi.fn(), subjects);
  const choose = (value) =>
    Object.assign(element.querySelector("select"), { value }).dispatchEvent(new Event("change"));
  choose("table");
  expect(path.value).toBe("table.csv");
  path.value = "week.1/mine.csv";
  choose("circuit");
  expect(path.value).toBe("week.1/mine.json");
});
