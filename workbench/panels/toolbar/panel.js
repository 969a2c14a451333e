// Examples, files, undo, and the banners that say what the workbench needs.
/** @import { Link, Reply } from "../frontend/link.js" @import { Subjects } from "./save.js" */
import * as ui from "../frontend/base.js";
import { hear } from "../frontend/link.js";
import { openDialog } from "./open.js";
import { recoveryBanner, recoveryList } from "./recovery.js";
import { saveDialog } from "./save.js";

/**
 * @typedef {{ subjects: Subjects, examples: string[], example: string | null, undo: string | null, redo: string | null,
 *   text: string, recovery: import("./recovery.js").Recovery,
 *   needs: { text: string, detail: string, held_out?: boolean } | null,
 *   contents: { circuit: string, table: string | null, valid: string | null } }} View
 */

const banner = (classes = "") => ui.html("div", { class: `wb-banner ${classes}`.trim(), role: "status", hidden: true });

/** @param {Link<View>} link */
export default function toolbarPanel({ watch, ask, screen }) {
  const [noticeBar, needsBar] = [banner(), banner("wb-needs")];
  const [error, notice, contents] = [ui.errorBox(), ui.span(), ui.div("wb-contents")];
  const opening = openDialog(ask, conclude);
  const reconsider = ui.quietButton("Read it another way…", opening.reconsider);
  noticeBar.append(
    notice,
    reconsider,
    ui.quietButton("Dismiss", () => conclude({})),
  );
  const source = ui.html("textarea", {
    class: "wb-script",
    readonly: true,
    hidden: true,
    "aria-label": "Python script",
  });

  /** @param {Reply} reply */
  function conclude(reply) {
    error.report(reply);
    source.hidden = true;
    notice.textContent = reply.value?.notice ?? "";
    reconsider.hidden = reply.value?.remedy !== "table options";
    noticeBar.hidden = !notice.textContent;
  }
  /** @param {string} action */
  const run = async (action, parameters = {}) => conclude(await ui.busyWith(bar, ask(action, parameters)));
  /** @param {string} label @param {string} action */
  const offer = (label, action) => ui.quietButton(label, () => run(action));

  async function copyScript() {
    const reply = await ui.busyWith(bar, ask("script"));
    if (!reply.value) return conclude(reply);
    const copied = await ui.copyOrShow(reply.value, source);
    const refusal = "The browser did not allow copying. Copy the script from here.";
    conclude({ value: { notice: copied ? "Copied. Paste it into a cell or a script." : refusal } });
    source.hidden = copied;
  }

  const examples = ui.menu(null, (name) => run("example", { name }));
  /** @type {ReturnType<typeof saveDialog | typeof openDialog>[]} */
  const dialogs = [opening];
  watch(["subjects"], ({ workbench, ...others }) => {
    const writers = [saveDialog("Save", ask, conclude, { workbench }), saveDialog("Export", ask, conclude, others)];
    dialogs.splice(1, 2, ...writers);
    for (const { forgetName } of writers) hear(screen, "wb-opened", forgetName);
    hear(screen, "wb-export-filled", () => writers[1].offer("filled"));
    watch(["text"], (text) => (writers[1].text.value = text));
  });
  hear(screen, "wb-opened", () => conclude({}));
  dialogs[0].element.append(recoveryList(ask, run, dialogs[0]));
  hear(screen, "wb-open", dialogs[0].toggle);
  const script = ui.button("Copy as Python", copyScript, { "data-control": "script" });
  const [undo, redo] = [ui.button("Undo", () => run("undo")), ui.button("Redo", () => run("redo"))];
  const files = dialogs.map(({ opener }) => opener);
  const bar = ui.div("wb-bar", ui.labelled("Example", examples, "examples"), files, script, undo, redo, contents);

  screen.addEventListener("keydown", (event) => {
    const [key, typing] = [event.key.toLowerCase(), ui.targetOf(event).matches("input[type=text], textarea")];
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || typing) return;
    event.preventDefault();
    run(key === "y" || event.shiftKey ? "redo" : "undo");
  });
  watch(["undo", "redo"], (...labels) => {
    for (const [at, control] of [undo, redo].entries()) {
      control.disabled = !labels[at];
      control.title = labels[at] ? `${control.textContent} ${labels[at]}` : "";
    }
  });
  const recoveryBar = recoveryBanner(watch, run);
  watch(["examples", "example"], (names, chosen) => {
    const [none] = ui.fillMenu(examples, [["", "choose…"], ...names], chosen ?? "").options;
    ui.withAttributes(none, { disabled: true, hidden: true });
  });
  watch(["contents"], ({ circuit, table, valid }) => {
    /** @param {string} name @param {string} value */
    const fact = (name, value) => ui.html("span", { title: value }, `${name} `, ui.bold(value));
    const drop = ui.cross("Close held-out data", () => run("drop_held_out"), "Stop holding rows out");
    const heldOut = valid && [ui.html("span", { title: valid }, "+ held out"), drop];
    ui.fill(contents, fact("circuit", circuit), ui.row(fact("data", table ?? "none"), heldOut));
  });
  watch(["needs"], (needs) => {
    needsBar.hidden = !needs;
    const why = ui.quietButton("Why?", () => error.report(error.hidden ? { error: needs?.detail } : {}));
    const remedies = needs?.detail && [why, offer("Make a circuit for this data", "model_table")];
    const sample = needs && !needs.held_out && offer("Sample it instead", "sample");
    ui.fill(needsBar, needs && ui.span(null, needs.text), sample, remedies);
  });
  return [bar, ...dialogs.map(({ element }) => element), recoveryBar, needsBar, noticeBar, source, error];
}
