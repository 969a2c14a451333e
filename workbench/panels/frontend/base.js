// The elements and controls that every panel is made of.
/** @import { Ask } from "./link.js" */
import { guardTyping, replaceAroundFocus } from "./focus.js";

export { hasFocus } from "./focus.js";

/** @typedef {Node | string | number | false | null | undefined} Child Anything false or absent is left out. */
/** @typedef {Child | Child[]} Content Strings stay text. */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */
/** @typedef {string | [value: string, text: string]} Option */

/** Replaces the children. @template {Element} E @param {E} element @param {Content[]} content */
export function fill(element, ...content) {
  const children = content.flat().filter((child) => child || child === 0);
  element.replaceChildren(...children.map((child) => (child instanceof Node ? child : `${child}`)));
  return element;
}

/** Names that start with `on` are listeners. @template {Element} E @param {E} element @param {Attributes} attributes */
export function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : `${value}`);
  }
  return element;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Content[]} content */
export const html = (tag, attributes = {}, ...content) =>
  fill(withAttributes(document.createElement(tag), attributes), ...content);

/** @param {string} tag @param {Attributes} attributes @param {Content[]} content */
export const svg = (tag, attributes = {}, ...content) =>
  fill(withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...content);

/** @type {(tag: "div" | "span" | "p", classes?: string | null, ...content: Content[]) => HTMLElement} */
const classed = (tag, classes, ...content) => html(tag, { class: classes }, ...content);
export const [div, span, p] = [classed.bind(null, "div"), classed.bind(null, "span"), classed.bind(null, "p")];
export const row = (/** @type {Content[]} */ ...content) => div("wb-row", ...content);
export const bold = (/** @type {Content} */ content = null) => html("b", {}, content);
/** What stands between backticks is set as code. @param {string} text */
export const withCode = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));

/** @param {Content} label @param {() => unknown} onclick @param {Attributes} more */
export const button = (label, onclick, more = {}) => html("button", { type: "button", onclick, ...more }, label);

/** @type {typeof button} */
export const quietButton = (label, onclick, more) => button(label, onclick, { class: "wb-quiet", ...more });

/**
 * A × that screen readers call `label`. A double click counts once, as the next row's × has moved under the pointer.
 * @param {string} label @param {() => unknown} onclick @param {string} [title]
 */
export const cross = (label, onclick, title) =>
  quietButton("×", onclick, { "aria-label": label, title, onclick: (event) => event.detail > 1 || onclick() });

/** @param {string} type @param {string | null} label @param {Attributes} more */
export function input(type, label = null, more = {}) {
  const field = html("input", { type, "aria-label": label });
  return withAttributes(["text", "number"].includes(type) ? guardTyping(field) : field, more);
}

/** @param {string | null} label @param {(value: string) => unknown} onchoose @param {Option[]} [options] */
export function menu(label, onchoose, options) {
  const select = html("select", { "aria-label": label });
  select.addEventListener("change", () => onchoose(select.value));
  return options ? fillMenu(select, options) : select;
}

/** A menu that goes back to its first entry, whose value is blank, after each choice. @type {typeof menu} */
export function actionMenu(label, onchoose, options) {
  return withAttributes(menu(label, onchoose, options), { onchange: ({ target }) => (target.value = "") });
}

/**
 * Chooses `value`, by default the first. A menu that has these options already keeps them, so that it stays open.
 * @param {HTMLSelectElement} select @param {Option[]} options @param {string} [value]
 */
export function fillMenu(select, options, value) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  const entries = () => pairs.map(([value, text]) => html("option", { value }, text));
  const key = JSON.stringify(pairs);
  if (select.dataset.options !== key) fill(select, entries());
  select.dataset.options = key;
  select.value = value ?? pairs[0]?.[0];
  return select;
}

/** @param {string} classes @param {() => unknown} submit @param {Content[]} content */
export function form(classes, submit, ...content) {
  const element = html("form", { class: classes, onsubmit: (event) => event.preventDefault() }, ...content);
  return withAttributes(element, { onsubmit: submit });
}

/** A lesson can hide it by its `name`. @param {string} text @param {HTMLElement} control @param {string} [name] */
export function labelled(text, control, name) {
  if (!control.hasAttribute("aria-label")) control.setAttribute("aria-label", text);
  return html("label", { class: "wb-field", "data-control": name }, text, control);
}

/** @param {string[]} names @param {(string | null)[][]} rows */
export function dataTable(names, rows) {
  /** @param {(string | null)[]} texts @param {"th" | "td"} tag */
  const cells = (texts, tag) => texts.map((text) => html(tag, { class: text == null && "wb-muted" }, text ?? "–"));
  const lines = [cells(names, "th"), ...rows.map((texts) => cells(texts.slice(0, names.length), "td"))];
  return html("table", {}, ...lines.map((line) => html("tr", {}, line)));
}

/** Shows the button with this value as pressed. @param {HTMLButtonElement[]} buttons @param {string} value */
export function press(buttons, value) {
  for (const each of buttons) each.setAttribute("aria-pressed", `${each.value === value}`);
}

/** A place for an error beside its cause. `report(reply)` shows or clears it, and says if all went well. */
export function errorBox() {
  const box = html("pre", { class: "wb-error", role: "alert", hidden: true });
  /** @param {{ error?: string | null } | null} [reply] */
  function report(reply) {
    const error = reply?.error || "";
    if (box.textContent !== error) box.textContent = error;
    box.hidden = !error;
    return !error;
  }
  return Object.assign(box, { report });
}

/** @typedef {(action: string, parameters?: object) => Promise<boolean>} Run Asks, and says if all went well. */
/** An error box, and a way to ask that reports there. @type {(ask: Ask) => [ReturnType<typeof errorBox>, Run]} */
export function reporting(ask) {
  const error = errorBox();
  error.classList.add("wb-refusal");
  return [error, async (action, parameters) => error.report(await ask(action, parameters))];
}

/** Marks an element as busy until the reply comes. @type {<T>(element: Element, reply: Promise<T>) => Promise<T>} */
export function busyWith(element, reply) {
  element.setAttribute("aria-busy", "true");
  return reply.finally(() => element.removeAttribute("aria-busy"));
}

/** Tells when the element comes to take up room, or stops. @param {HTMLElement} element @param {(on: boolean) => void} act */
export function whileShown(element, act) {
  let showing = false;
  new ResizeObserver(() => {
    if (showing === Boolean(element.offsetWidth)) return;
    showing = !showing;
    act(showing);
  }).observe(element);
}

/** Fills a container anew. The control with the focus keeps it, and what is typed in it. @type {typeof fill} */
export function fillKeepingFocus(container, ...content) {
  replaceAroundFocus(container, div(null, ...content));
  return container;
}

export const targetOf = (/** @type {Event} */ event) => /** @type {Element} */ (event.target);

/** @typedef {Element & HTMLOrSVGElement} Part An element of the page or of a drawing. */
/** @type {(root: Element, selector: string) => Part[]} */
export const all = (root, selector) => /** @type {Part[]} */ ([...root.querySelectorAll(selector)]);
/** @type {(element: Element | null, selector: string) => Part | null} */
export const closest = (element, selector) => /** @type {Part | null} */ (element?.closest(selector) ?? null);

/** Says if the text was copied; if not, shows it selected. @param {string} text @param {HTMLTextAreaElement} area */
export async function copyOrShow(text, area) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Browsers keep the clipboard from pages that are not served securely.
    Object.assign(area, { hidden: false, value: text }).select();
    return false;
  }
}
