// Builds a constraint from choices. Python lists the fields and writes the text.
import { busyWith, button, errorBox, html, labelled } from "../frontend/base.js";

/** A menu of texts. With `empty`, there is one more entry of that name, which stands for null. */
function pickMenu(options, chosen, onchoose, { empty, label } = {}) {
  const all = empty ? [null, ...options] : options;
  const onchange = () => onchoose(all[menu.selectedIndex]);
  const menu = html(
    "select",
    { onchange, "aria-label": label },
    all.map((text) => html("option", {}, text ?? empty)),
  );
  menu.selectedIndex = all.indexOf(chosen);
  return menu;
}

/**
 * The controls for each kind of field. A field may have:
 *   of, last   the field whose variable's values it offers, and whether to start on the last of them
 *   values     for terms, whether each variable's value is "optional" or "required"
 *   empty      what choosing nothing means, if that is allowed
 *   needs      a field that must be filled for this one to show
 */
const PICK_CONTROLS = {
  variable: (field, now, set, { domains }) => pickMenu([...domains.keys()], now, set),
  value: (field, now, set, { domains, chosen }) =>
    pickMenu(domains.get(chosen[field.of]), now, set, { empty: field.empty }),
  choice: (field, now, set) => pickMenu(field.options, now, set),
  number(field, now, set) {
    const oninput = ({ target }) => set(target.value === "" ? null : target.valueAsNumber);
    return html("input", {
      type: "number",
      min: 0,
      max: 1,
      step: "any",
      value: now,
      placeholder: field.empty,
      oninput,
    });
  },
  terms(field, now, set, { domains }) {
    const chips = now.map(([name, value], position) => {
      const options = { empty: field.values === "optional" && "each value", label: `Value of ${name}` };
      const values =
        field.values && pickMenu(domains.get(name), value, (to) => set(now.with(position, [name, to])), options);
      const remove = button("×", () => set(now.toSpliced(position, 1)), {
        class: "wb-quiet",
        "aria-label": `Drop ${name}`,
      });
      return html("span", { class: "wb-chip" }, name, values, remove);
    });
    const unused = [...domains.keys()].filter((name) => !now.some(([used]) => used === name));
    const add = (name) => set([...now, pickedTerm(field, name, domains)]);
    const empty = now.length ? "+" : (field.empty ?? "choose…");
    const menu = pickMenu(unused, null, add, { empty, label: field.label });
    menu.classList.toggle("wb-more", now.length > 0);
    return html("span", { class: "wb-terms" }, chips, menu);
  },
};

const pickedTerm = (field, name, domains) => [name, field.values === "required" ? domains.get(name).at(-1) : null];
const firstValue = (field, values) => values.at(field.last ? -1 : 0);

/** A filled form to start from, with another variable in each gap. */
function firstChoices(fields, domains) {
  const [names, chosen] = [[...domains.keys()], {}];
  let taken = 0;
  const next = () => names.at(-1 - (taken++ % names.length));
  for (const field of fields) {
    chosen[field.name] = {
      variable: next,
      value: () => firstValue(field, domains.get(chosen[field.of])),
      choice: () => field.options[0],
      number: () => field.start ?? null,
      terms: () => (field.empty ? [] : [pickedTerm(field, next(), domains)]),
    }[field.kind]();
  }
  return chosen;
}

export function constraintPicker({ watch, ask }, onadded) {
  let [pickers, domains, kind, chosen, blanket, requests] = [null, null, null, {}, null, 0];
  const [kinds, sentence, advice, error] = [html("span"), html("div", { class: "wb-sentence" }), html("p"), errorBox()];
  const text = html("input", { type: "text", "aria-label": "Constraint text", spellcheck: "false" });
  text.addEventListener("input", () => error.report());
  const fields = () => pickers.get(kind);

  async function write() {
    const request = ++requests;
    const reply = await ask("compose", { picker: kind, fields: chosen });
    if (request !== requests) return;
    text.value = reply.value ?? "";
    error.report(reply);
  }

  function set(field, value) {
    chosen[field.name] = value;
    for (const other of fields()) {
      if (other.of === field.name) chosen[other.name] = firstValue(other, domains.get(value));
      if (other.blanket === field.name) chosen[other.name] = [];
    }
    // A number is still being typed, so its control must stay.
    if (field.kind === "number") showNeeded();
    else draw(field);
    write();
  }

  function showNeeded() {
    fields().forEach(({ needs }, place) => (sentence.children[place].hidden = Boolean(needs) && chosen[needs] == null));
  }

  function draw(changed) {
    const gaps = fields().map((field) => {
      const control = PICK_CONTROLS[field.kind](field, chosen[field.name], (value) => set(field, value), {
        domains,
        chosen,
      });
      return field.kind === "terms"
        ? html("span", { class: "wb-field" }, field.label, control)
        : labelled(field.label, control);
    });
    sentence.replaceChildren(...gaps);
    showNeeded();
    [...(gaps[fields().indexOf(changed)]?.querySelectorAll("select") ?? [])].at(-1)?.focus({ preventScroll: true });
    suggestParents(fields().find((field) => field.blanket));
  }

  async function suggestParents(field) {
    const variable = field && chosen[field.blanket];
    advice.replaceChildren(field ? "Looking in the data for candidate parents…" : "");
    if (!field) return void (blanket = null);
    if (blanket?.variable !== variable) blanket = { variable, reply: ask("blanket", { variable }) };
    const asked = blanket;
    const { value: names = [], error: failure } = await asked.reply;
    if (asked !== blanket) return;
    const offers = names.map((name) => {
      const disabled = chosen[field.name].some(([parent]) => parent === name);
      return button(`+ ${name}`, () => set(field, [...chosen[field.name], [name, null]]), { disabled });
    });
    const found = [`Candidates, from its Markov blanket in the data:`, ...(names.length ? offers : [" none. "])];
    const caution = `Parents are your assumption. Take only those that come before ${variable}: the blanket holds its effects too.`;
    advice.replaceChildren(...(failure ? [failure] : found), html("br"), caution);
  }

  function start(name) {
    [kind, blanket] = [name, null];
    chosen = firstChoices(fields(), domains);
    draw();
    write();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (text.value.trim() && error.report(await busyWith(form, ask("add", { text: text.value })))) onadded();
  }
  const form = html(
    "form",
    { class: "wb-row", onsubmit },
    text,
    html("button", { class: "wb-primary" }, "Add to the list"),
  );

  watch(["pickers", "variables"], (listed, variables) => {
    [pickers, domains] = [new Map(listed), new Map(variables)];
    const names = [...pickers.keys()];
    kinds.replaceChildren(labelled("Kind of constraint", pickMenu(names, kind ?? names[0], start)));
    if (kind) start(kind);
  });

  const element = html(
    "div",
    { class: "wb-picker" },
    html("div", { class: "wb-choices" }, sentence, advice),
    error,
    form,
  );
  return { heading: kinds, element, open: () => kind || start([...pickers.keys()][0]) };
}
