import { busyWith, button, errorBox, html, labelled } from "../frontend/base.js";
import { openDialog, saveDialog } from "./files.js";

export default function toolbarPanel({ watch, ask, screen }) {
  const error = errorBox();
  const notice = html("span");
  const noticeBar = html("div", { class: "wb-banner", role: "status", hidden: true }, notice);
  noticeBar.append(button("Dismiss", () => conclude({}), { class: "wb-quiet" }));

  function conclude(reply) {
    error.report(reply);
    scriptText.hidden = true;
    notice.textContent = reply.value?.notice ?? "";
    noticeBar.hidden = !notice.textContent;
  }
  const run = async (action, parameters) => conclude(await busyWith(bar, ask(action, parameters)));

  const picker = html("select", { onchange: () => run("example", { name: picker.value }) });
  const open = button("Open", () => browser.toggle(), { "aria-haspopup": "dialog", "data-control": "files" });
  const browser = openDialog(ask, open, conclude);
  const writers = { Save: null, Export: null };
  const [save, exports] = Object.keys(writers).map((name) =>
    button(name, () => writers[name].toggle(), { "aria-haspopup": "dialog", "data-control": "files" }),
  );
  watch(["subjects"], ({ workbench, ...others }) => {
    writers.Save = saveDialog(ask, save, conclude, { workbench });
    writers.Export = saveDialog(ask, exports, conclude, others);
  });
  screen.addEventListener("wb-open", browser.toggle);
  const travel = { undo: button("Undo", () => run("undo")), redo: button("Redo", () => run("redo")) };
  const script = button("Copy as Python", copyScript, { "data-control": "script" });
  const scriptText = html("textarea", {
    class: "wb-script",
    readonly: true,
    hidden: true,
    "aria-label": "Python script",
  });
  async function copyScript() {
    const reply = await busyWith(bar, ask("script"));
    if (!reply.value) return conclude(reply);
    try {
      await navigator.clipboard.writeText(reply.value);
      conclude({ value: { notice: "Copied. Paste it into a cell or a script." } });
    } catch {
      conclude({ value: { notice: "The browser did not allow copying. Copy the script from here." } });
      [scriptText.value, scriptText.hidden] = [reply.value, false];
      scriptText.select();
    }
  }
  screen.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (
      !(event.ctrlKey || event.metaKey) ||
      !["z", "y"].includes(key) ||
      event.target.matches("input[type=text], textarea")
    )
      return;
    event.preventDefault();
    run(key === "y" || event.shiftKey ? "redo" : "undo");
  });
  const recoveryBar = html("div", { class: "wb-banner wb-recovery", role: "status" });
  watch(["recovery"], ({ time, count, error }) => {
    recoveryBar.hidden = !time && !error;
    const when = new Date(1000 * time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const text = error || `There is unsaved work from ${when}${count > 1 ? `, and ${count - 1} older` : ""}.`;
    const choices = error
      ? []
      : ["Recover", "Discard"].map((name) => button(name, () => run(name.toLowerCase()), { class: "wb-quiet" }));
    recoveryBar.replaceChildren(html("span", {}, text), ...choices);
  });
  const contents = html("div", { class: "wb-contents" });
  const bar = html(
    "div",
    { class: "wb-bar" },
    labelled("Example", picker, "examples"),
    open,
    save,
    exports,
    script,
    travel.undo,
    travel.redo,
    contents,
  );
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
    const drop =
      valid &&
      button("×", () => run("drop_held_out"), {
        class: "wb-quiet",
        "aria-label": "Close held-out data",
        title: "Stop holding rows out",
      });
    const data = html(
      "div",
      { class: "wb-row" },
      fact("data", table ?? "none"),
      valid && html("span", { title: valid }, "+ held out"),
      drop,
    );
    contents.replaceChildren(fact("circuit", circuit), data);
  });

  watch(["needs"], (needs) => {
    needsBar.hidden = !needs;
    if (!needs) return needsBar.replaceChildren();
    needsBar.replaceChildren(
      html("span", {}, needs.text),
      button("Sample it instead", () => run("sample"), { class: "wb-quiet" }),
    );
    if (!needs.detail) return;
    needsBar.append(
      button("Why?", () => error.report(error.hidden ? { error: needs.detail } : {}), { class: "wb-quiet" }),
      button("Make a circuit for this data", () => run("model_table"), { class: "wb-quiet" }),
    );
  });

  return [
    bar,
    browser.element,
    writers.Save.element,
    writers.Export.element,
    recoveryBar,
    needsBar,
    noticeBar,
    scriptText,
    error,
  ];
}
