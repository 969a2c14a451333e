// Builds the panels that the widget lists, and arranges them.
import { button, html } from "./base.js";
import { joinViews } from "./views.js";

/** False if the kernel has gone. */
function sent(model, message, buffers = []) {
  try {
    model.send(message, undefined, buffers);
    return true;
  } catch {
    return false;
  }
}

function connect(model, screen, signal) {
  const waiting = new Map();
  // Every view of a widget hears every reply.
  const caller = Math.random().toString(36).slice(2);
  let requests = 0;

  function listen(event, handler) {
    model.on(event, handler);
    signal.addEventListener("abort", () => model.off(event, handler));
  }

  listen("msg:custom", (reply) => {
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
  });

  return (panel) => ({
    screen,
    watch(keys, show) {
      const traits = keys.map((key) => `${panel}_${key}`);
      const update = () => show(...traits.map((trait) => model.get(trait)));
      for (const trait of traits) listen(`change:${trait}`, update);
      update();
    },
    ask(action, parameters = {}, piece = null) {
      const id = `${caller}-${requests++}`;
      if (!sent(model, { id, panel, action, arguments: parameters }, piece ? [piece] : [])) {
        return Promise.resolve({ error: "The kernel has stopped. Run the cell again, and recover your work there." });
      }
      return new Promise((resolve) => waiting.set(id, resolve));
    },
  });
}

function tabStrip(screen, region, members) {
  const tabs = members.map(({ title }, index) => button(title, () => choose(index), { role: "tab" }));
  let chosen = 0;

  function choose(index) {
    chosen = index;
    region.dataset.showing = members[index].name;
    screen.dispatchEvent(new CustomEvent("wb-shown", { detail: members[index] }));
    tabs.forEach((tab, other) => {
      tab.setAttribute("aria-selected", other === index);
      tab.tabIndex = other === index ? 0 : -1;
      members[other].element.classList.toggle("wb-behind", other !== index);
    });
  }

  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!move) return;
    choose((chosen + move + tabs.length) % tabs.length);
    tabs[chosen].focus();
  }

  screen.addEventListener("wb-show", ({ detail }) => {
    const index = members.findIndex(({ name }) => name === detail);
    if (index >= 0) choose(index);
  });
  choose(0);
  return html("div", { class: "wb-tabs", role: "tablist", onkeydown }, tabs);
}

/** Inside a cell, JupyterLab cancels what Enter would do in a field: submit its form, or commit its value. */
function restoreEnter(event) {
  const field = event.target;
  if (event.key !== "Enter" || event.isComposing || !field.matches("input")) return;
  event.preventDefault();
  if (field.form) return field.form.requestSubmit();
  field.blur();
  field.focus();
}

export function render(builders, { model, el }) {
  const { panels: outline, workspace, whole, show = [], hide = [] } = model.get("_outline");
  const alone = !whole;
  const screen = html("div", { class: alone ? "wb wb-alone" : "wb wb-whole" });
  // JupyterLab takes keys as its own shortcuts unless the focused element itself has this attribute.
  screen.addEventListener("focusin", ({ target }) => target.setAttribute("data-lm-suppress-shortcuts", "true"));
  screen.addEventListener("keydown", restoreEnter);
  joinViews(screen, workspace);
  const removal = new AbortController();
  const linkTo = connect(model, screen, removal.signal);

  const built = outline.map((panel) => {
    const attributes = { class: `wb-panel wb-${panel.name}`, "aria-label": `${panel.title} panel` };
    return { ...panel, element: html("section", attributes, builders[panel.name](linkTo(panel.name))) };
  });
  for (const name of ["top", "stage", "side", "bottom"]) {
    const members = built.filter((panel) => panel.region === name);
    screen.classList.toggle(`wb-no-${name}`, !members.length);
    if (!members.length) continue;
    const region = html(
      "div",
      { class: `wb-region wb-${name}` },
      members.map((panel) => panel.element),
    );
    if (!alone && (name === "stage" || name === "side")) region.prepend(tabStrip(screen, region, members));
    screen.append(region);
  }
  screen.addEventListener("wb-shown", () => {
    const showing = (region) => screen.querySelector(`:scope > .wb-${region}`)?.dataset.showing;
    screen.classList.toggle(
      "wb-tall-stage",
      ["data", "vtree"].includes(showing("stage")) && !["learn", "query"].includes(showing("side")),
    );
  });
  const { watch } = linkTo("screen");
  const [words, dismiss] = [html("span"), button("Dismiss", () => sent(model, { dismiss: true }))];
  const notice = html("div", { class: "wb-banner wb-alert", role: "alert" }, words, dismiss);
  screen.append(notice);
  watch(["notice", "unfinished"], (text, unfinished) => {
    words.textContent = text;
    notice.hidden = !text;
    screen.classList.toggle("wb-unfinished", unfinished);
  });
  for (const name of hide) screen.classList.add(`wb-hide-${name}`);
  for (const detail of show) screen.dispatchEvent(new CustomEvent("wb-show", { detail }));
  el.append(screen);
  sent(model, { viewers: 1 });
  const leave = () => (removal.abort(), sent(model, { viewers: -1 }));
  window.addEventListener("pagehide", leave, { signal: removal.signal });
  return leave;
}
