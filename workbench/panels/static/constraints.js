import { brief, busyWith, button, constraintLine, errorBox, html, labelled, panels, swatch, typeset } from "./base.js";

// What training counts as satisfied. The bar is logarithmic from here up to 1.
const SATISFIED = 1e-8;

function constraintRow(text, ask) {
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

  const row = html(
    "li",
    { "data-constraint": text },
    html(
      "div",
      { class: "wb-row" },
      html("label", { class: "wb-statement", title: text }, tick, html("span", {}, typeset(text))),
      value,
      button("×", () => ask("remove", { text }), { class: "wb-quiet", "aria-label": `Remove ${text}` }),
    ),
    html("div", { class: "wb-row wb-details" }, strength, weightField, key, html("span", { class: "wb-meter" }, bar)),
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
    value.textContent = !reading ? "…" : `${amount != null && amount <= SATISFIED ? "✓ " : ""}${brief(amount)}`;
    value.dataset.value = amount ?? "";
    bar.style.width = `${100 * Math.min(Math.max(1 - Math.log(amount || SATISFIED) / Math.log(SATISFIED), 0), 1)}%`;
  };
  return row;
}

panels.constraints = ({ watch, ask }) => {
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
  const form = html("form", { class: "wb-row", onsubmit }, field, html("button", {}, "Add"));

  watch(["entries"], (entries) => {
    // Rows are kept and never moved without need, so that the keyboard's focus stays put.
    rows = new Map(entries.map(({ text }) => [text, rows.get(text) ?? constraintRow(text, ask)]));
    for (const row of [...list.children]) if (!rows.has(row.dataset.constraint)) row.remove();
    entries.forEach((entry, position) => {
      const row = rows.get(entry.text);
      if (list.children[position] !== row) list.insertBefore(row, list.children[position] ?? null);
      row.set(entry, position);
    });
  });
  watch(["readings", "entries"], (readings) => rows.forEach((row, text) => row.measure(readings[text])));
  watch(["hints"], (examples) => {
    field.placeholder = "Type a constraint";
    hints.replaceChildren("Such as", ...examples.map((example) => html("code", {}, example)));
  });

  const heading = html("div", { class: "wb-list-heading wb-muted" }, "violation");
  return [heading, list, html("div", { class: "wb-adding" }, form, error, hints)];
};
