// One constraint in full: its verdict with the evidence, its price and its equations.
import { busyWith, button, cost, errorBox, html, typeset } from "../frontend/base.js";
import { lightSymbols } from "../frontend/canvas.js";

/** Stands for the ticked set where a constraint's text is expected. */
export const TOGETHER = "";

const VERDICT_LOOKS = {
  always: ["✓", "holds"],
  attainable: ["✓", "holds"],
  boundary: ["△", "edge"],
  impossible: ["✗", "fails"],
  unknown: ["?", "unknown"],
};

/** Fills `badge` with the verdict's word. */
export function showVerdict(badge, found) {
  const word = found ? (found.verdict ?? "no verdict") : "verdict…";
  const [sign, look] = VERDICT_LOOKS[word] ?? ["", "unknown"];
  badge.className = `wb-badge wb-verdict wb-${look}`;
  badge.textContent = `${sign} ${word}`.trim();
  badge.title = found?.reason ?? found?.error ?? "Worked out while training is not running";
  return badge;
}

function priceInWords(price) {
  if (!price) return ["The price is worked out while training is not running…"];
  if (price.error) return [price.error];
  if ("rows" in price) return ["Its price is in rows: ", html("b", {}, price.rows.toLocaleString()), " are ruled out."];
  const table =
    price.table == null
      ? [". No price was found for a full table."]
      : [", ", html("b", {}, cost(price.table, 6)), " in a full table."];
  return [
    "Price, alone and hard, in nats per row: ",
    html("b", {}, cost(price.circuit, 6)),
    " in this circuit",
    ...table,
  ];
}

function equationsPane({ watch, ask, screen }) {
  const [forms, about, error] = [html("span", { class: "wb-forms" }), html("p", { class: "wb-muted" }), errorBox()];
  const lines = html("div", { class: "wb-equations", tabindex: 0, role: "group", "aria-label": "Equations" });
  const source = html("textarea", { readonly: true, hidden: true, "aria-label": "LaTeX to copy" });
  const copy = button("Copy LaTeX", async () => {
    const reply = await busyWith(copy, ask("latex"));
    if (!error.report(reply)) return;
    try {
      await navigator.clipboard.writeText(reply.value);
      copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that are not served securely.
      Object.assign(source, { hidden: false, value: reply.value }).select();
    }
  });

  watch(["opened"], (opened) => {
    if (!forms.children.length) {
      forms.append(...opened.forms.map((form) => button(form, () => ask("inspect", { text: forms.subject, form }))));
    }
    forms.subject = opened.text;
    for (const choice of forms.children) choice.setAttribute("aria-pressed", choice.textContent === opened.form);
  });
  watch(["equations"], (equations) => {
    lines.innerHTML = equations?.html ?? "";
    lines.scrollTop = 0;
    const summary = equations?.summary ? [html("b", {}, equations.summary.replace(/\.?$/, ". "))] : [];
    about.replaceChildren(...summary, equations ? (equations.about ?? "") : "Working out the equations…");
    error.report(equations ?? {});
    [copy.textContent, copy.disabled, source.hidden] = ["Copy LaTeX", !equations?.html, true];
  });

  lightSymbols(lines, screen);
  const controls = html("div", { class: "wb-row" }, forms, copy);
  return html("div", { class: "wb-algebra" }, controls, about, error, source, lines);
}

export function constraintInspector(link) {
  let subject = null;
  const [name, badge, reason, price, error] = [html("b"), html("span"), html("p"), html("p"), errorBox()];
  async function loadWitness() {
    const loaded = error.report(await link.ask("load_witness", { text: subject }));
    // The drawing shows the weights' names while equations are open, which would hide the new values.
    if (loaded) link.screen.dispatchEvent(new CustomEvent("wb-symbols", { detail: false }));
  }
  const witness = button("Load the witness", loadWitness, {
    title: "Give the circuit weights that satisfy it. Undo brings yours back",
  });
  const algebra = equationsPane(link);

  link.watch(["opened", "verdicts", "prices"], ({ text }, verdicts, prices) => {
    subject = text;
    if (text === null) return;
    const found = verdicts[text];
    name.textContent = name.title = text === TOGETHER ? "The ticked constraints together" : typeset(text);
    showVerdict(badge, found);
    reason.textContent = typeset(found?.reason ?? badge.title);
    witness.hidden = !found?.witness;
    algebra.hidden = price.hidden = text === TOGETHER;
    price.replaceChildren(...priceInWords(prices[text]));
  });

  const evidence = html(
    "div",
    { class: "wb-evidence", tabindex: 0 },
    html("div", { class: "wb-row" }, badge, witness),
    error,
    reason,
    price,
  );
  return { heading: name, element: html("div", { class: "wb-inspector" }, evidence, algebra) };
}
