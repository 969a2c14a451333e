// What is typed while editing: a weight, and the circuit as text.
/** @import { Ask } from "../frontend/link.js" */
import { div, hasFocus, html, input, quietButton, reporting, row } from "../frontend/base.js";
import { pointIn } from "../frontend/viewport.js";

const TYPING_PAUSE_MS = 600;
const DECIMAL = /^\s*-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;

/** Reads 0.25, 0,25 or 1/4. Anything else gives no finite number. @param {string} text */
export function parseWeight(text) {
  const parts = text.replaceAll(",", ".").split("/");
  const [top, bottom = 1] = parts.map((part) => (DECIMAL.test(part) ? Number(part) : NaN));
  return parts.length > 2 ? NaN : top / bottom;
}

/** @param {string} label @param {string} value */
export const weightField = (label, value) => input("text", label, { inputmode: "decimal", value });

/** A field over a weight's label. @param {HTMLElement} frame @param {Element} label @param {(text: string) => void} commit */
export function typeInPlace(frame, label, commit) {
  const box = label.getBoundingClientRect();
  const { left, top } = pointIn(frame, { x: box.left + box.width / 2, y: box.top + box.height / 2 });
  const field = weightField("Weight", label.textContent.trim());
  field.className = "wb-in-place";
  [field.style.left, field.style.top] = [`${left - 32}px`, `${top - 12}px`];
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.stopPropagation();
    event.preventDefault();
    frame.focus({ preventScroll: true });
  });
  field.addEventListener("change", () => commit(field.value));
  field.addEventListener("blur", () => queueMicrotask(() => field.remove()));
  frame.append(field);
  field.select();
  field.focus({ preventScroll: true });
}

/** @param {Ask} ask */
export function textView(ask) {
  const [error, run] = reporting(ask);
  const area = html("textarea", { "aria-label": "Circuit as text", spellcheck: "false", wrap: "off" });
  let [timer, latest, typing] = [0, /** @type {string | null} */ (""), false];
  async function send() {
    clearTimeout(timer);
    const text = area.value;
    // Text with a mistake in it stays, so that it can be put right.
    if ((await run("set_text", { text })) && text === area.value) typing = false;
    show(latest);
  }
  /** @param {string | null} text */
  function show(text) {
    [latest, area.readOnly] = [text, text == null];
    if (!typing && !hasFocus(area)) area.value = text ?? "This circuit is too large to edit as text.";
  }
  area.addEventListener("input", () => {
    clearTimeout(timer);
    [typing, timer] = [true, setTimeout(send, TYPING_PAUSE_MS)];
  });
  area.addEventListener("blur", () => (typing ? send() : show(latest)));
  function discard() {
    clearTimeout(timer);
    typing = false;
    error.report();
    show(latest);
  }
  return { element: div("wb-text wb-under", area, row(error, quietButton("Discard my text", discard))), show, discard };
}
