import { expect, test } from "vitest";
import * as ui from "../../../workbench/panels/frontend/base.js";

test("a user's text stays text", () => {
  const table = ui.dataTable(["<b>x</b>"], [["<img src=y>"], [null]]);
  expect(table.querySelector("b, img")).toBeNull();
  expect(table.textContent).toBe("<b>x</b><img src=y>–");
});

test("zero is content, and false or absent things are not", () => {
  const element = ui.html("p", { tabindex: 0, hidden: false, title: null }, 0, false, [null, "a"], undefined);
  expect(element.outerHTML).toBe('<p tabindex="0">0a</p>');
});

test("a menu keeps its options when they have not changed", () => {
  const menu = ui.fillMenu(ui.html("select"), ["a", ["b", "Bee"]]);
  const [first] = menu.children;
  ui.fillMenu(menu, ["a", ["b", "Bee"]], "b");
  expect(menu.children[0]).toBe(first);
  expect(menu.value).toBe("b");
});

test("the focus survives a redraw", () => {
  const fields = () => [ui.input("checkbox", "one"), ui.input("checkbox", "two")];
  const box = document.body.appendChild(ui.div(null, fields()));
  box.children[1].focus();
  const again = fields();
  ui.fillKeepingFocus(box, again);
  expect(document.activeElement).toBe(again[1]);
});

test("an error shows until a request succeeds", async () => {
  const [box, run] = ui.reporting(async (action) => (action === "bad" ? { error: "No such variable." } : {}));
  expect([await run("bad"), box.hidden, box.textContent]).toEqual([false, false, "No such variable."]);
  expect([await run("good"), box.hidden, box.textContent]).toEqual([true, true, ""]);
});

test("a field that is being typed in outlasts a redraw, and what is around it does not", () => {
  const rows = (value) => ["a", "b"].map((name) => ui.row(name + value, ui.input("text", "Cut at", { value })));
  const box = document.body.appendChild(ui.div(null, rows("1")));
  const field = box.querySelectorAll("input")[1];
  field.focus();
  field.value = "0.";
  field.dispatchEvent(new Event("input"));
  ui.fillKeepingFocus(box, rows("2"));
  expect(document.activeElement).toBe(field);
  expect([box.textContent, ...ui.all(box, "input").map(({ value }) => value)]).toEqual(["a2b2", "2", "0."]);
  field.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  expect(field.value).toBe("2");
});
