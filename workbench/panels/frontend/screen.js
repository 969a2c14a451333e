// Builds the panels that the widget lists, and arranges them.
/** @import { Link, Model } from "./link.js" */
import { button, div, html, span, targetOf } from "./base.js";
import { catchFocus } from "./focus.js";
import { hintBubble } from "./hints.js";
import { connect, hear, sent, tell } from "./link.js";
import { autosaveSoon } from "./notebook.js";
import { adaptToRoom, divider, PANES } from "./panes.js";
import { fullWindowButton } from "./presenting.js";
import { joinViews } from "./views.js";

/**
 * @typedef {{ name: string, title: string, region: string }} Panel
 * @typedef {{ panels: Panel[], workspace: string, whole: boolean, show?: string[], hide?: string[] }} Outline
 */

/** @param {HTMLElement} screen @param {HTMLElement} region @param {(Panel & { element: Element })[]} members */
function tabStrip(screen, region, members) {
  const tabs = members.map(({ name, title }, index) =>
    button(title, () => choose(index), { role: "tab", "data-tab": name }),
  );
  let chosen = 0;

  /** @param {number} index */
  function choose(index) {
    chosen = index;
    region.dataset.showing = members[index].name;
    tell(screen, "wb-shown", members[index]);
    tabs.forEach((tab, other) => {
      tab.setAttribute("aria-selected", `${other === index}`);
      tab.tabIndex = other === index ? 0 : -1;
      members[other].element.classList.toggle("wb-behind", other !== index);
    });
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!move) return;
    const showing = tabs.filter((tab) => tab.offsetWidth);
    choose(tabs.indexOf(showing[(showing.indexOf(tabs[chosen]) + move + showing.length) % showing.length]));
    tabs[chosen].focus();
  }

  hear(screen, "wb-show", (wanted) => {
    const index = members.findIndex(({ name }) => name === wanted);
    if (index >= 0) choose(index);
  });
  choose(0);
  return html("div", { class: "wb-tabs", role: "tablist", onkeydown }, tabs);
}

/** In a cell, JupyterLab stops Enter from submitting a field's form or committing its value. @param {KeyboardEvent} event */
function restoreEnter(event) {
  const field = event.target;
  if (event.key !== "Enter" || event.isComposing || !(field instanceof HTMLInputElement)) return;
  event.preventDefault();
  if (field.form) return field.form.requestSubmit();
  field.blur();
  field.focus();
}

/** @param {Record<string, (link: Link<object>) => Element[]>} builders @param {{ model: Model, el: HTMLElement }} view */
export function render(builders, { model, el }) {
  const { panels, workspace, whole, show = [], hide = [] } = /** @type {Outline} */ (model.get("_outline"));
  const screen = div(whole ? "wb wb-whole" : "wb wb-alone");
  // JupyterLab takes keys as its own shortcuts unless the focused element itself has this attribute.
  screen.addEventListener("focusin", (event) => targetOf(event).setAttribute("data-lm-suppress-shortcuts", "true"));
  screen.addEventListener("keydown", restoreEnter);
  catchFocus(screen);
  joinViews(screen, workspace);
  const removal = new AbortController();
  const linkTo = connect(model, screen, removal.signal);

  const built = panels.map((panel) => {
    const attributes = { class: `wb-panel wb-${panel.name}`, "aria-label": `${panel.title} panel` };
    return { ...panel, element: html("section", attributes, builders[panel.name](linkTo(panel.name))) };
  });
  const [, stage, side] = ["top", "stage", "side", "bottom"].map((name) => {
    const members = built.filter((panel) => panel.region === name);
    const region = div(`wb-region wb-${name}`, ...members.map((panel) => panel.element));
    screen.classList.toggle(`wb-no-${name}`, !members.length);
    if (!members.length) return region;
    if (whole && (name === "stage" || name === "side")) region.prepend(tabStrip(screen, region, members));
    return screen.appendChild(region);
  });
  hear(screen, "wb-shown", () => {
    const tall = ["data", "vtree"].includes(`${stage.dataset.showing}`);
    screen.classList.toggle("wb-tall-stage", tall && !["learn", "query"].includes(`${side.dataset.showing}`));
  });
  const /** @type {Link<{ notice: string, unfinished: boolean, compiling?: string }>} */ { watch } = linkTo("screen");
  const [words, dismiss] = [span(), button("Dismiss", () => sent(model, { dismiss: true }))];
  const notice = screen.appendChild(html("div", { class: "wb-banner wb-alert", role: "alert" }, words, dismiss));
  watch(["notice", "unfinished"], (text, unfinished) => {
    [words.textContent, notice.hidden] = [text, !text];
    screen.classList.toggle("wb-unfinished", unfinished);
  });
  const wait = screen.appendChild(html("div", { class: "wb-wait", "aria-live": "polite" }));
  watch(["compiling"], (reason) => ([wait.textContent, wait.hidden] = [reason ?? "", !reason]));
  if (whole) {
    stage.append(divider(stage, PANES.aside));
    screen.append(divider(screen, PANES.side), divider(screen, PANES.lower));
    screen.append(fullWindowButton(screen, el, removal.signal));
    adaptToRoom(screen, stage);
  }
  screen.append(hintBubble(screen, removal.signal));
  for (const name of hide) screen.classList.add(`wb-hide-${name}`);
  for (const name of show) tell(screen, "wb-show", name);
  el.append(screen);
  sent(model, { viewers: 1 });
  autosaveSoon(model);
  function leave() {
    removal.abort();
    sent(model, { viewers: -1 });
  }
  window.addEventListener("pagehide", leave, { signal: removal.signal });
  return leave;
}
