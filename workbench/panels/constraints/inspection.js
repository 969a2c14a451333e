// One constraint in full: its verdict with the evidence, its price and its equations.
/** @import { Link } from "../frontend/link.js" @import { Explanation } from "./explanation.js" */
import * as ui from "../frontend/base.js";
import { lightSymbols } from "../frontend/canvas.js";
import { cost, countOfRows, typeset } from "../frontend/format.js";
import { VERDICTS } from "../frontend/glossary.js";
import { explained } from "../frontend/hints.js";
import { tell } from "../frontend/link.js";
import { explanationParts } from "./explanation.js";

/**
 * @typedef {{ verdict?: string, reason?: string, error?: string, witness?: boolean, conflict?: string[] }} Verdict
 * @typedef {{ circuit: number, table?: number | null, rows?: number, error?: string }} Price
 * @typedef {{ verdicts: Record<string, Verdict | undefined>, prices: Record<string, Price | undefined>,
 *   opened: { text: string | null, form: string, forms: string[] }, explanation: Explanation | null,
 *   equations: { html?: string, summary?: string, about?: string, error?: string } | null }} Findings
 */

/** Stands for the ticked set where a constraint's text is expected. */
export const TOGETHER = "";

/** @type {Record<string, [sign: string, look: string]>} */
const VERDICT_LOOKS = {
  always: ["✓", "holds"],
  attainable: ["✓", "holds"],
  boundary: ["△", "edge"],
  impossible: ["✗", "fails"],
  unknown: ["?", "unknown"],
};

/** @param {Verdict | undefined} found */
const reasonFor = (found) => typeset(found?.reason ?? found?.error ?? "Worked out while training is not running.");

/** Fills `badge` with the verdict's word. @param {HTMLElement} badge @param {Verdict | undefined} found */
export function showVerdict(badge, found) {
  const word = found ? (found.verdict ?? "no verdict") : "verdict…";
  const [sign, look] = VERDICT_LOOKS[word] ?? ["", "unknown"];
  badge.className = `wb-badge wb-verdict wb-${look}`;
  badge.textContent = `${sign} ${word}`.trim();
  explained(badge, [VERDICTS[word], reasonFor(found)].filter(Boolean).join("\n"));
}

/** @param {Price | undefined} price */
function priceInWords(price) {
  if (!price) return "The price is worked out while training is not running…";
  if (price.error) return price.error;
  if (price.rows != null) return ["Its price is in rows: it rules out ", ui.bold(countOfRows(price.rows)), "."];
  const inCircuit = ["Price, alone and hard, in nats per row: ", ui.bold(cost(price.circuit, 6)), " in this circuit"];
  if (price.table === undefined) return [...inCircuit, ". The price in a full table is being worked out…"];
  if (price.table === null) return [...inCircuit, ". No price was found for a full table."];
  return [...inCircuit, ", ", ui.bold(cost(price.table, 6)), " in a full table."];
}

/** @param {Link<Findings>} link */
function equationsPane({ watch, ask, screen }) {
  const [forms, about, error] = [ui.span("wb-forms"), ui.p("wb-muted"), ui.errorBox()];
  const lines = ui.html("div", { class: "wb-equations", tabindex: 0, role: "group", "aria-label": "Equations" });
  const source = ui.html("textarea", { readonly: true, hidden: true, "aria-label": "LaTeX to copy" });
  const copy = ui.button("Copy LaTeX", async () => {
    const reply = await ui.busyWith(copy, ask("latex"));
    if (error.report(reply) && (await ui.copyOrShow(reply.value, source))) copy.textContent = "Copied";
  });
  let [text, choices] = /** @type {[string | null, HTMLButtonElement[]]} */ ([null, []]);

  watch(["opened"], (opened) => {
    text = opened.text;
    if (!choices.length) {
      choices = opened.forms.map((form) => ui.button(form, () => ask("inspect", { text, form }), { value: form }));
      ui.fill(forms, choices);
    }
    ui.press(choices, opened.form);
  });
  watch(["equations"], (equations) => {
    lines.innerHTML = equations?.html ?? "";
    lines.scrollTop = 0;
    const summary = equations?.summary && ui.bold(equations.summary.replace(/\.?$/, ". "));
    ui.fill(about, summary, equations ? equations.about : "Working out the equations…");
    error.report(equations);
    [copy.textContent, copy.disabled, source.hidden] = ["Copy LaTeX", !equations?.html, true];
  });
  lightSymbols(lines, screen);
  return ui.div("wb-algebra", ui.row(forms, copy), about, error, source, lines);
}

/** @param {Link<Findings>} link */
export function constraintInspector(link) {
  let /** @type {string | null} */ subject = null;
  const [name, badge, reason, price, [error, run]] = [ui.bold(), ui.span(), ui.p(), ui.p(), ui.reporting(link.ask)];
  const witness = ui.button("Load the witness", async () => {
    // The drawing shows the weights' names while equations are open, which would hide the new values.
    if (await run("load_witness", { text: subject })) tell(link.screen, "wb-symbols", false);
  });
  witness.title = "Give the circuit weights that satisfy it. Undo brings yours back";
  const algebra = equationsPane(link);
  const explanation = explanationParts(link);
  link.watch(["opened", "verdicts", "prices"], ({ text }, verdicts, prices) => {
    subject = text;
    if (text === null) return;
    const found = verdicts[text];
    name.textContent = name.title = text === TOGETHER ? "The ticked constraints together" : typeset(text);
    showVerdict(badge, found);
    ui.fill(reason, ui.withCode(reasonFor(found)));
    witness.hidden = !found?.witness;
    algebra.hidden = price.hidden = text === TOGETHER;
    ui.fill(price, priceInWords(prices[text]));
  });
  const top = ui.div("wb-forms", badge, witness, ...explanation.buttons);
  const evidence = ui.html(
    "div",
    { class: "wb-evidence", tabindex: 0 },
    top,
    error,
    explanation.remarks,
    reason,
    price,
  );
  return { heading: name, element: ui.div("wb-inspector", evidence, explanation.proof, algebra) };
}
