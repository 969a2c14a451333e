// Two models side by side.
import { button, errorBox, fillMenu, html, typeset } from "../frontend/base.js";
import { viewport } from "../frontend/viewport.js";
import { beginWhileShown } from "../frontend/views.js";

export default function comparePanel({ watch, ask, screen }) {
  const error = errorBox();
  const run = async (action, parameters) => error.report(await ask(action, parameters));
  const sides = [0, 1].map((side) => {
    const title = side ? "Right" : "Left";
    const menu = html("select", {
      "aria-label": `${title} model`,
      onchange: () => run("choose", { side, name: menu.value }),
    });
    const name = html("input", { type: "text", hidden: true, "aria-label": `${title} model's name` });
    name.addEventListener("change", () => run("rename", { name: menu.value, to: name.value }));
    const naming = (on) => ([name.hidden, menu.hidden, name.value] = [!on, on, menu.value]);
    name.addEventListener("blur", () => naming(false));
    const on = (action) => () => run(action, { name: menu.value });
    const quiet = { class: "wb-quiet" };
    const tools = html(
      "span",
      { class: "wb-row" },
      button("Restore", on("restore"), quiet),
      button("Rename", () => (naming(true), name.focus()), quiet),
      button("Unpin", on("unpin"), quiet),
    );
    const view = viewport(`${title} model's drawing`, () => {});
    return { menu, tools, view, element: html("div", {}, menu, name, tools, view.element) };
  });
  const table = html("table");
  const pair = html(
    "div",
    { class: "wb-pair" },
    sides.map((side) => side.element),
  );
  const empty = html(
    "p",
    { class: "wb-empty" },
    "Press Pin run to keep a model and its curves. Then change something, and compare the two here.",
  );
  const body = html("div", { class: "wb-comparison" }, error, pair, html("div", { class: "wb-figures" }, table), empty);

  watch(["models"], ({ names, chosen }) => {
    pair.hidden = !(empty.hidden = names.length > 1);
    sides.forEach(({ menu, tools }, side) => {
      fillMenu(
        menu,
        names.map((name) => [name, typeset(name)]),
        chosen[side],
      );
      tools.style.visibility = chosen[side] === names.at(-1) ? "hidden" : "";
    });
  });
  watch(["report"], (report) => {
    const row = ([title, ...cells]) =>
      html(
        "tr",
        {},
        html("td", { title: cells[0].why }, cells[0].text),
        html("th", {}, typeset(title)),
        html("td", { title: cells[1].why }, cells[1].text),
      );
    table.replaceChildren(...(report?.rows ?? []).map(row));
    sides.forEach(({ view }, side) => view.show(report?.drawings[side] ?? "", null, () => null));
  });
  watch(["status"], (status) => (body.setAttribute("aria-busy", status.busy), error.report(status)));
  beginWhileShown({ screen, ask }, body, "wb-comparing");
  return [body];
}
