// The task, a field for the answer, and its mark.
/** @import { Link } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";

/**
 * @typedef {{ answer: string, mark: { right: boolean, text: string } | null, checking: boolean }} Work
 * @typedef {{ task: { text: string, kind: string }, work: Work }} View
 */

const /** @type {Record<string, string>} */ PROMPTS = {
    number: "A number, such as 0.25, 1/4 or 25%",
    constraint: "A constraint, or several with ; between them",
  };

/** @param {Link<View>} link */
export default function exercise({ watch, ask }) {
  const [error, run] = ui.reporting(ask);
  const task = ui.html("p", { class: "wb-task", tabindex: 0 });
  const mark = ui.html("p", { class: "wb-feedback", role: "status", tabindex: 0, hidden: true });
  const spare = ui.html("textarea", { class: "wb-script", "aria-label": "The answer as code", hidden: true });
  const field = ui.input("text", "Your answer", { spellcheck: "false", oninput: show, onchange: write });
  const drawn = ui.span("wb-muted", "Your answer is the circuit below.");
  const copy = ui.button("Copy as code", copyCode, { title: "For a cell of the notebook that you hand in" });
  let /** @type {Work} */ work = { answer: "", mark: null, checking: false };

  async function write() {
    return field.hidden || run("write", { text: field.value });
  }

  async function copyCode() {
    await write();
    const reply = await ask("code");
    if (error.report(reply) && (await ui.copyOrShow(reply.value, spare))) copy.textContent = "Copied";
  }

  // The kernel hears of typing only when the field is left, and the mark must go at the first keystroke.
  function show() {
    const current = field.hidden || field.value.trim() === work.answer;
    const text = current ? (work.checking ? "Checking…" : work.mark?.text) : "";
    ui.fill(mark, ui.withCode(text ?? ""));
    mark.hidden = !text;
    mark.dataset.right = `${work.mark?.right}`;
    [copy.textContent, spare.hidden] = ["Copy as code", true];
    error.report();
  }

  watch(["task"], ({ text, kind }) => {
    ui.fill(task, ui.bold("Exercise. "), ui.withCode(text));
    field.placeholder = PROMPTS[kind] ?? "Your answer";
    field.hidden = kind === "circuit";
    drawn.hidden = !field.hidden;
  });
  watch(["work"], (now) => {
    work = now;
    field.value = now.answer;
    show();
  });
  const check = ui.html("button", { type: "submit", class: "wb-primary" }, "Check");
  const form = ui.form("wb-row", async () => (await write()) && run("check"), field, drawn, check, copy);
  return [task, form, mark, error, spare];
}
