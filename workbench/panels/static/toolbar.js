import { busyWith, button, errorBox, html, labelled, panels } from "./base.js";
import { openDialog, saveDialog } from "./files.js";

panels.toolbar = ({ watch, ask, screen }) => {
  const error = errorBox();
  const notice = html("span");
  const noticeBar = html("div", { class: "wb-banner", role: "status", hidden: true }, notice);
  noticeBar.append(button("Dismiss", () => conclude({}), { class: "wb-quiet" }));

  function conclude(reply) {
    error.report(reply);
    notice.textContent = reply.value?.notice ?? "";
    noticeBar.hidden = !notice.textContent;
  }
  const run = async (action, parameters) => conclude(await busyWith(bar, ask(action, parameters)));

  const picker = html("select", { onchange: () => run("example", { name: picker.value }) });
  const open = button("Open", () => browser.toggle(), { "aria-haspopup": "dialog" });
  const browser = openDialog(ask, open, conclude);
  const writers = { Save: null, Export: null };
  const [save, exports] = Object.keys(writers).map((name) => button(name, () => writers[name].toggle(), { "aria-haspopup": "dialog" }));
  watch(["subjects"], ({ workbench, ...others }) => {
    writers.Save = saveDialog(ask, save, conclude, { workbench });
    writers.Export = saveDialog(ask, exports, conclude, others);
  });
  screen.addEventListener("wb-open", browser.toggle);
  const travel = { undo: button("Undo", () => run("undo")), redo: button("Redo", () => run("redo")) };
  const contents = html("div", { class: "wb-contents" });
  const bar = html("div", { class: "wb-bar" }, labelled("Example", picker), open, save, exports, travel.undo, travel.redo, contents);
  const needsBar = html("div", { class: "wb-banner wb-needs", role: "status" });

  watch(["examples", "example"], (names, chosen) => {
    const none = html("option", { value: "", disabled: true, hidden: true }, "choose…");
    picker.replaceChildren(none, ...names.map((name) => html("option", { value: name }, name)));
    picker.value = chosen ?? "";
  });

  for (const [name, control] of Object.entries(travel)) {
    watch([name], (label) => {
      control.disabled = !label;
      control.title = label ? `${control.textContent} ${label}` : "";
    });
  }

  watch(["contents"], ({ circuit, table, valid }) => {
    const fact = (name, value) => html("span", { title: value }, `${name} `, html("b", {}, value));
    contents.replaceChildren(fact("circuit", circuit), fact("data", table ?? "none"));
    if (!valid) return;
    const drop = button("×", () => run("drop_held_out"), { class: "wb-quiet", "aria-label": "Close held-out data" });
    contents.append(fact("held out", valid), drop);
  });

  watch(["needs"], (needs) => {
    needsBar.hidden = !needs;
    if (!needs) return needsBar.replaceChildren();
    needsBar.replaceChildren(html("span", {}, needs.text));
    if (!needs.detail) return;
    needsBar.append(
      button("Why?", () => error.report(error.hidden ? { error: needs.detail } : {}), { class: "wb-quiet" }),
      button("Make a circuit for this data", () => run("model_table"), { class: "wb-quiet" }),
    );
  });

  return [bar, browser.element, writers.Save.element, writers.Export.element, needsBar, noticeBar, error];
};
