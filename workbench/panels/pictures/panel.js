// Asks for the chosen picture while the panel is in sight, and again when the problem, size or theme changes.
/** @import { Link, Reply } from "../frontend/link.js" */
import { button, div, fill, fillMenu, html, labelled, menu, press, span } from "../frontend/base.js";
import { reachControls } from "./reach.js";

const DELAY_MS = 120;

// Each menu's label, and its name for a tooltip and a screen reader.
const FAIRNESS_MENUS = {
  target: ["Predict", "What to predict"],
  positive: ["=", "The positive value"],
  model: ["with", "The model to judge"],
  group: ["Groups", "The groups"],
  also: ["×", "A second grouping"],
  enforced: ["Enforce", "The kind of fairness to enforce"],
  criterion: ["Bound", "The kind of fairness to bound"],
};

/**
 * @typedef {{ options: [string, string][], chosen: string }} Choice
 * @typedef {{ kinds: string[], menus: Record<string, Choice>, revision: number }} Fairness
 * @typedef {{ reach: { axes: string[], revision: number }, weights: number }} Reach
 * @param {Link<{ kinds: Record<string, string>, revision: number, activity: string, fairness: Fairness } & Reach>} link
 */
export default function picturesPanel({ watch, ask }) {
  const viewer = Math.random().toString(36).slice(2);
  const [image, activity] = [html("img", { hidden: true }), span("wb-muted")];
  const message = html("p", { class: "wb-pictures-message", "aria-live": "polite" });
  const reach = reachControls(ask, image, viewer);
  const sheet = div("wb-pictures-sheet", image, reach.ring);
  let reachRevision = -1;
  const frame = html("div", { class: "wb-pictures-frame", tabindex: 0, "aria-label": "Picture" }, sheet, message);
  const choices = html("div", { class: "wb-row wb-toggles", role: "group", "aria-label": "Which picture" });
  const progress = html("span", { class: "wb-row wb-pictures-progress", hidden: true }, activity, button("Stop", stop));
  const save = html("a", { class: "wb-pictures-save", hidden: true }, "Save SVG");
  let [kind, title, wanted, revision, timer, turn] = ["", "", "", -1, 0, 0];
  /** @type {Fairness} */
  let fairness = { kinds: [], menus: {}, revision: -1 };
  const menus = Object.entries(FAIRNESS_MENUS).map(([option, [label, hint]]) => {
    const select = Object.assign(
      menu(hint, (value) => ask("choose", { option, value })),
      { title: hint },
    );
    return { option, select, field: labelled(label, select) };
  });
  const settings = div("wb-row wb-pictures-settings", ...menus.map(({ field }) => field));

  /** @param {Reply} reply */
  function show({ value, error }) {
    progress.hidden = true;
    frame.removeAttribute("aria-busy");
    sheet.hidden = image.hidden = save.hidden = !value;
    message.textContent = error || "";
    frame.dataset.picture = value ? kind : "";
    reach.locate(frame.dataset.picture === "reach");
    if (!value) return;
    image.src = save.href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(value)}`;
    image.alt = `${title}, for ${settings.hidden ? "the ticked constraints" : "the chosen class and groups"}`;
    save.download = `${kind}.svg`;
  }

  function cancel() {
    clearTimeout(timer);
    turn += 1;
    if (!progress.hidden) ask("cancel", { viewer, turn });
  }

  function stop() {
    cancel();
    wanted = "";
    show({ error: "Stopped. Choose a picture to start again." });
  }

  function refresh() {
    settings.hidden = !fairness.kinds.includes(kind);
    reach.controls.hidden = kind !== "reach";
    const unused = kind === "audit" ? "criterion" : "enforced";
    for (const { option, select, field } of menus) field.hidden = option === unused || !select.length;
    const { offsetWidth: width, offsetHeight: height } = frame;
    const request = { kind, width, height, dark: document.body.dataset.jpThemeLight === "false" };
    const version = kind === "reach" ? reachRevision : settings.hidden ? revision : fairness.revision;
    const key = width ? JSON.stringify([request, version]) : "";
    if (key === wanted) return;
    wanted = key;
    cancel();
    progress.hidden = !width;
    if (!width) return;
    reach.locate(false);
    message.textContent = "";
    frame.setAttribute("aria-busy", "true");
    const mine = turn;
    timer = setTimeout(async () => {
      const reply = await ask("draw", { viewer, turn, ...request });
      if (mine === turn) show(reply);
    }, DELAY_MS);
  }

  watch(["kinds"], (titles) => {
    const buttons = Object.keys(titles).map((value) => button(titles[value], () => choose(value), { value }));
    /** @param {string} name */
    function choose(name) {
      [kind, title] = [name, titles[name]];
      press(buttons, name);
      refresh();
    }
    fill(choices, buttons);
    choose(buttons[0].value);
  });
  watch(["revision"], (value) => (revision = value));
  watch(["revision"], refresh);
  watch(["fairness"], (value) => {
    fairness = value;
    for (const { option, select } of menus) fillMenu(select, value.menus[option].options, value.menus[option].chosen);
    refresh();
  });
  watch(["reach"], (value) => {
    reachRevision = value.revision;
    reach.showAxes(value.axes);
    refresh();
  });
  watch(["weights"], () => reach.locate(frame.offsetWidth > 0 && progress.hidden && frame.dataset.picture === "reach"));
  watch(["activity"], (text) => (activity.textContent = `${text || "Waiting"}…`));

  // A hidden or removed frame has no size, which is also when the theme stops mattering.
  // JupyterLab hides the page for an instant as it changes theme, so wait before measuring.
  const theme = new MutationObserver(() => setTimeout(refresh, DELAY_MS));
  new ResizeObserver(() => {
    if (frame.offsetWidth) theme.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
    else theme.disconnect();
    refresh();
  }).observe(frame, { box: "border-box" });
  return [div("wb-row wb-pictures-tools", choices, progress, save), settings, reach.controls, frame];
}
