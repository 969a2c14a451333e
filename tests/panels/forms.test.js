import { expect, test, vi } from "vitest";
import { firstChoices } from "../../workbench/panels/constraints/fields.js";
import { parseWeight } from "../../workbench/panels/edit/typing.js";
import { openDialog, tableOptions } from "../../workbench/panels/toolbar/open.js";
import { saveDialog } from "../../workbench/panels/toolbar/save.js";

test.each(["0.25", "0,25", " 1 / 4 ", "0,5/2,0", "2.5e-1"])("%j is a quarter", (text) => {
  expect(parseWeight(text)).toBe(0.25);
});

test.each(["", "half", "1/", "/2", "1/0", "1/2/3", "1,000.5", "0x1", "1/Infinity"])("%j is no weight", (text) => {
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

test("a number can be a group, and a constant is not the first choice", () => {
  const domains = new Map(Object.entries({ age: [], unit: ["kg"] }));
  const fields = [
    { name: "group", kind: "variable" },
    { name: "one", kind: "value", of: "group" },
    { name: "other", kind: "value", of: "group", last: true },
  ];
  expect(firstChoices(fields, domains, new Map([["age", 40]]))).toEqual({
    group: "age",
    one: { relation: "<=", number: 40 },
    other: { relation: ">", number: 40 },
  });
});

test("only the reading options that were filled in are sent", () => {
  const { element, read, reset } = tableOptions();
  const typed = { "First row": "false", "Skip lines": "0", "Marks of a gap": " ?, -999," };
  for (const [label, value] of Object.entries(typed)) element.querySelector(`[aria-label="${label}"]`).value = value;
  expect(read()).toEqual({ header: false, skip: 0, missing: ["?", "-999"] });
  reset();
  expect(read()).toEqual({});
});

test("an upload goes in pieces, and its files are opened together", async () => {
  const ask = vi.fn(async (action, { name }) => ({ value: action === "upload" ? name : {} }));
  const opened = vi.fn();
  const chooser = openDialog(ask, opened).element.querySelector("[type=file]");
  const files = [new File([], "a.vtree"), new File([new Uint8Array(2 ** 20 + 5)], "a.psdd")];
  Object.defineProperty(chooser, "files", { value: files }).dispatchEvent(new Event("change"));
  await vi.waitFor(() => expect(opened).toHaveBeenCalledOnce());
  const requests = ask.mock.calls.map(
    ([, { name, offset, path }, piece]) => path ?? `${name} ${offset} ${piece.byteLength}`,
  );
  expect(requests).toEqual(["a.vtree 0 0", "a.psdd 0 1048576", "a.psdd 1048576 5", ["a.vtree", "a.psdd"]]);
});

const settle = () => new Promise((resolve) => setTimeout(resolve));
const submit = ({ element }) => {
  element.dispatchEvent(new Event("submit"));
  return settle();
};

test("the table options unfold for an error's remedy, and not for its words", () => {
  const { element, offer } = tableOptions();
  offer({ error: "There is no file header=1.csv." });
  expect(element.open).toBeFalsy();
  offer({ error: "Which sheet?", remedy: "table options" });
  expect(element.open).toBe(true);
});

test("what was filled in for a file that failed is not used for the next", async () => {
  const ask = vi.fn(async (_, { path }) => (path[0] === "bad.xlsx" ? { error: "No such sheet." } : { value: {} }));
  const dialog = openDialog(ask, vi.fn());
  dialog.element.querySelector('[aria-label="Sheet"]').value = "2019";
  for (const name of ["bad.xlsx", "bad.xlsx", "good.xlsx"]) {
    dialog.path.value = name;
    await submit(dialog);
  }
  expect(ask.mock.calls.map(([, { options }]) => options.sheet)).toEqual(["2019", "2019", undefined]);
  expect([dialog.path.value, dialog.error.hidden]).toEqual(["", true]);
});

test.each(["other.json", "folder/"])("the offer to replace a file goes when %s is picked", async (name) => {
  const entries = [
    { name: "other.json", kind: "saved work" },
    { name: "folder", kind: "folder" },
  ];
  const listing = { folder: "/", entries, more: 0 };
  const ask = async (action) => ({ value: action === "save" ? { exists: "It exists." } : { listing } });
  const dialog = saveDialog("Save", ask, vi.fn(), { workbench: ["All", [".json"]] });
  const button = (text) => [...dialog.element.querySelectorAll("button")].find((b) => b.textContent.startsWith(text));
  dialog.show(listing);
  await submit(dialog);
  expect(button("Replace it").hidden).toBe(false);
  button(name).click();
  expect(button("Replace it").hidden).toBe(true);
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
