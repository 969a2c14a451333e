import { EventEmitter } from "node:events";
import { expect, test, vi } from "vitest";
import { div } from "../../../workbench/panels/frontend/base.js";
import { connect, hear, tell } from "../../../workbench/panels/frontend/link.js";
import { joinViews } from "../../../workbench/panels/frontend/views.js";

const fakeModel = (traits = {}) => Object.assign(new EventEmitter(), { get: (name) => traits[name], send: vi.fn() });
const linkTo = (model, removal = new AbortController()) => connect(model, div(), removal.signal)("query");

test("a panel follows its own traits until its view is removed", () => {
  const [traits, removal, show] = [{ query_a: 1, query_b: 2 }, new AbortController(), vi.fn()];
  const model = fakeModel(traits);
  linkTo(model, removal).watch(["a", "b"], show);
  traits.query_b = 3;
  model.emit("change:query_b");
  model.emit("change:edit_b");
  removal.abort();
  model.emit("change:query_b");
  expect(show.mock.calls.join(" ")).toBe("1,2 1,3");
});

test("each view gets its own replies, in whatever order they come", async () => {
  const model = fakeModel();
  const replies = [linkTo(model).ask("first"), linkTo(model).ask("second")];
  for (const [{ id, action }] of model.send.mock.calls.toReversed()) model.emit("msg:custom", { id, value: action });
  expect((await Promise.all(replies)).map(({ value }) => value)).toEqual(["first", "second"]);
});

test("asking a kernel that has gone gives an error and does not hang", async () => {
  const model = fakeModel();
  model.send.mockImplementation(() => {
    throw new Error("closed");
  });
  expect((await linkTo(model).ask("clear")).error).toMatch("kernel has stopped");
});

test("pointing reaches every view of a workbench, and a request only one", () => {
  const views = [
    ["wb", "a"],
    ["wb wb-editing", "a"],
    ["wb wb-editing", "a"],
    ["wb wb-editing", "b"],
  ];
  const heard = { "wb-light": [], "wb-connect": [] };
  const [first] = views.map(([classes, workspace], at) => {
    const view = document.body.appendChild(div(classes));
    joinViews(view, workspace);
    if (at) for (const name in heard) hear(view, name, () => heard[name].push(at));
    return view;
  });
  for (const name in heard) tell(first, name);
  expect(heard).toEqual({ "wb-light": [1, 2], "wb-connect": [1] });
});

test("one message calls each watcher once, in the order of the watchers", () => {
  const [traits, calls] = [{ query_a: 1, query_b: 1 }, []];
  const model = fakeModel(traits);
  const { watch } = linkTo(model);
  watch(["b"], (b) => calls.push(`first ${b}`));
  watch(["a", "b"], (a, b) => calls.push(`second ${a}${b}`));
  Object.assign(traits, { query_a: 2, query_b: 3 });
  for (const key of "ab") model.emit(`change:query_${key}`);
  expect(calls.slice(2)).toEqual(["first 3", "second 23"]);
});

test("a cause is lit, and filled rows are exported, in the view that can do it", () => {
  const [alone, whole] = [div("wb"), div("wb", div("wb-toolbar"))];
  const [names, heard] = [["wb-cause", "wb-export-filled"], []];
  for (const view of [alone, whole]) joinViews(document.body.appendChild(view), "c");
  for (const name of names) hear(whole, name, () => heard.push(name));
  for (const name of names) tell(alone, name);
  expect(heard).toEqual(names);
});
