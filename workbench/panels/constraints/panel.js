import {
  brief,
  busyWith,
  button,
  constraintLine,
  cost,
  errorBox,
  html,
  labelled,
  swatch,
  typeset,
} from "../frontend/base.js";
import { constraintDrawer } from "./drawer.js";
import { showVerdict, TOGETHER } from "./inspection.js";

// What training counts as satisfied. The bar is logarithmic from here up to 1.
const SATISFIED = 1e-8;

// Verdicts and prices start after this many milliseconds, once the first drawing is on its way.
const FIRST_PAINT = 400;

function priceInBrief(price) {
  if (!price) return "price…";
  if (price.error) return "no price";
  if ("rows" in price) return `rules out ${price.rows.toLocaleString()} rows`;
  return `price ${cost(price.circuit, 4)}${price.table == null ? "" : `, table ${cost(price.table, 4)}`}`;
}

function constraintRow(text, ask, drawer) {
  let entry;
  const [error, readingError] = [errorBox(), errorBox()];
  const change = async (changes) => error.report(await ask("change", { text, ...changes })) || row.set(entry);
  const tick = html("input", { type: "checkbox", "aria-label": text, onchange: () => change({ on: tick.checked }) });
  const strength = html(
    "select",
    { "aria-label": `Hard or soft: ${text}`, onchange: () => change({ hard: strength.value === "hard" }) },
    html("option", {}, "hard"),
    html("option", {}, "soft"),
  );
  const weight = html("input", { type: "number", min: 0, step: "any", "aria-label": `Weight of ${text}` });
  weight.addEventListener("change", () => change({ weight: weight.valueAsNumber }));
  const weightField = labelled("weight", weight);
  const [key, bar] = [html("span"), html("i")];
  const value = html("span", { class: "wb-violation", title: "Violation, in units of probability" });
  const open = () => drawer.inspect(text);
  const [verdict, price] = [button("", open), html("span", { class: "wb-muted wb-cost" })];
  const equations = button("Equations", open, { class: "wb-quiet", "aria-label": `Equations of ${text}` });
  const [clash, estimate] = [
    html("span", { class: "wb-clash", hidden: true }, "in conflict"),
    html("span", { class: "wb-muted" }),
  ];

  const row = html(
    "li",
    { "data-constraint": text },
    html(
      "div",
      { class: "wb-row" },
      html("label", { class: "wb-statement", title: text }, tick, html("span", {}, typeset(text))),
      clash,
      value,
      button("×", () => ask("remove", { text }), { class: "wb-quiet", "aria-label": `Remove ${text}` }),
    ),
    html(
      "div",
      { class: "wb-row wb-details" },
      strength,
      weightField,
      verdict,
      key,
      html("span", { class: "wb-meter" }, bar),
    ),
    html("div", { class: "wb-findings" }, price, equations, estimate),
    error,
    readingError,
  );

  row.set = (now, position) => {
    entry = now;
    tick.checked = entry.on;
    strength.value = entry.hard ? "hard" : "soft";
    weight.value = entry.weight;
    weightField.hidden = entry.hard;
    row.classList.toggle("wb-on", entry.on);
    if (position === undefined) return;
    key.replaceChildren(swatch(constraintLine(position)));
    bar.style.background = constraintLine(position).colour;
  };
  row.measure = (reading) => {
    const amount = reading?.value;
    readingError.report(reading);
    const sampled = reading?.standard_error !== undefined;
    const sign = sampled ? "≈ " : amount != null && amount <= SATISFIED ? "✓ " : "";
    value.textContent = reading ? sign + brief(amount) : "…";
    estimate.hidden = !sampled;
    estimate.textContent = sampled
      ? `The violation is an estimate, with standard error ${brief(reading.standard_error)}.`
      : "";
    value.dataset.value = amount ?? "";
    bar.style.width = `${100 * Math.min(Math.max(1 - Math.log(amount || SATISFIED) / Math.log(SATISFIED), 0), 1)}%`;
  };
  row.appraise = (found, priced, conflicting) => {
    showVerdict(verdict, found);
    price.textContent = priceInBrief(priced);
    price.title = priced?.error ?? "What it costs alone and hard: nats per row in this circuit, and in a full table";
    clash.hidden = !conflicting;
    row.classList.toggle("wb-conflicting", conflicting);
  };
  return row;
}

export default function constraintsPanel(link) {
  const { watch, ask } = link;
  const drawer = constraintDrawer(link, () => (list.scrollTop = list.scrollHeight));
  let rows = new Map();
  const list = html("ul", { class: "wb-constraint-list" });
  const error = errorBox();
  const field = html("input", { type: "text", "aria-label": "New constraint", spellcheck: "false" });
  field.addEventListener("input", () => error.report());
  const hints = html("p", { class: "wb-hints wb-muted" });

  async function onsubmit(event) {
    event.preventDefault();
    const text = field.value;
    if (!text.trim() || !error.report(await busyWith(form, ask("add", { text })))) return;
    if (field.value === text) field.value = "";
    list.scrollTop = list.scrollHeight;
  }
  const pick = button("Pick…", drawer.pick, { title: "Build a constraint from menus" });
  const form = html("form", { class: "wb-row", onsubmit }, field, html("button", {}, "Add"), pick);
  const jointVerdict = button("", () => drawer.inspect(TOGETHER));
  const together = html("div", { class: "wb-row wb-together" }, "The ticked ones together", jointVerdict);

  watch(["entries"], (entries) => {
    // Rows are kept and never moved without need, so that the keyboard's focus stays put.
    rows = new Map(entries.map(({ text }) => [text, rows.get(text) ?? constraintRow(text, ask, drawer)]));
    for (const row of [...list.children]) if (!rows.has(row.dataset.constraint)) row.remove();
    entries.forEach((entry, position) => {
      const row = rows.get(entry.text);
      if (list.children[position] !== row) list.insertBefore(row, list.children[position] ?? null);
      row.set(entry, position);
    });
  });
  watch(["readings", "entries"], (readings) => rows.forEach((row, text) => row.measure(readings[text])));
  watch(["verdicts", "prices", "entries"], (verdicts, prices) => {
    const conflict = verdicts[TOGETHER]?.conflict ?? [];
    rows.forEach((row, text) =>
      row.appraise(verdicts[text], prices[text], conflict.length > 1 && conflict.includes(text)),
    );
    together.hidden = !(TOGETHER in verdicts);
    showVerdict(jointVerdict, verdicts[TOGETHER]);
  });
  setTimeout(() => ask("appraise"), FIRST_PAINT);
  watch(["hints"], (examples) => {
    field.placeholder = "Type a constraint";
    hints.replaceChildren("Such as", ...examples.map((example) => html("code", {}, example)));
  });

  const heading = html("div", { class: "wb-list-heading wb-muted" }, "violation");
  return [heading, list, together, html("div", { class: "wb-adding" }, form, error, hints)];
}
