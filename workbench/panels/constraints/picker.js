// Builds a constraint from choices. Python lists the fields and writes the text.
/** @import { Link, Reply, Variable } from "../frontend/link.js" */
/** @import { Choice, Domains, Field, Scales, Term } from "./fields.js" */
import * as ui from "../frontend/base.js";
import { canFill, fieldControl, firstChoices, firstValue, pickMenu } from "./fields.js";

/** @typedef {{ pickers: [kind: string, fields: Field[]][], variables: Variable[], parents: [string, string[]][],
 *   scales: [string, number | null][] }} Picking */

/** @param {Link<Picking>} link @param {() => void} onadded */
export function constraintPicker({ watch, ask }, onadded) {
  let [pickers, domains] = /** @type {[Map<string, Field[]>, Domains]} */ ([new Map(), new Map()]);
  let /** @type {Scales} */ scales = new Map();
  let [kind, requests, chosen] = ["", 0, /** @type {Record<string, Choice>} */ ({})];
  let /** @type {{ variable: Choice, reply: Promise<Reply> } | null} */ blanket = null;
  let /** @type {HTMLElement[]} */ gaps = [];
  let /** @type {Map<Choice, string[]>} */ knownParents = new Map();
  const [kinds, sentence, advice, [error, run]] = [ui.span(), ui.div("wb-sentence"), ui.p(), ui.reporting(ask)];
  const text = ui.input("text", "Constraint text", { spellcheck: "false", oninput: () => error.report() });
  const fields = () => pickers.get(kind) ?? [];

  async function write() {
    for (const [at, { needs, blanket: cause }] of fields().entries()) {
      gaps[at].hidden = Boolean((needs && chosen[needs] == null) || (cause && knownParents.has(chosen[cause])));
    }
    const request = ++requests;
    const reply = await ask("compose", { picker: kind, fields: chosen });
    if (request !== requests) return;
    text.value = reply.value ?? "";
    error.report(reply);
  }

  /** @param {Field} field @param {Choice} value */
  function set(field, value, typing = false) {
    chosen[field.name] = value;
    for (const other of fields()) {
      if (other.of === field.name) chosen[other.name] = firstValue(other, value, domains, scales);
      if (other.blanket === field.name) chosen[other.name] = [];
    }
    if (!typing) {
      draw();
      ui.all(gaps[fields().indexOf(field)], "select").at(-1)?.focus({ preventScroll: true });
    }
    write();
  }

  function draw() {
    gaps = fields().map((field) => {
      const control = fieldControl(field, chosen, domains, scales, (value, typing) => set(field, value, typing));
      return field.kind === "terms" ? ui.span("wb-field", field.label, control) : ui.labelled(field.label, control);
    });
    ui.fill(sentence, gaps);
    const parents = fields().find((field) => field.blanket);
    const cause = chosen[parents?.blanket ?? ""];
    const known = knownParents.get(cause);
    if (known) {
      blanket = null;
      ui.fill(
        advice,
        `In the network, ${cause} has ${known.length ? `the parents ${known.join(", ")}` : "no parents"}.`,
      );
      return;
    }
    ui.fill(advice, parents && "Looking in the data for candidate parents…");
    if (parents) suggestParents(parents, cause);
  }

  /** @param {Field} field @param {Choice} variable */
  async function suggestParents(field, variable) {
    if (!blanket || blanket.variable !== variable) blanket = { variable, reply: ask("blanket", { variable }) };
    const asked = blanket;
    const { value: names = [], error: failure } = await asked.reply;
    if (asked !== blanket) return;
    const parents = /** @type {Term[]} */ (chosen[field.name]);
    const offers = names.map((/** @type {string} */ name) => {
      const disabled = parents.some(([parent]) => parent === name);
      return ui.button(`+ ${name}`, () => set(field, [...parents, [name, null]]), { disabled });
    });
    const found = ["Candidates, from its Markov blanket in the data:", ...(names.length ? offers : [" none. "])];
    const caution = `Parents are your assumption. Take only those that come before ${variable}: the blanket holds its effects too.`;
    ui.fill(advice, failure || found, ui.html("br"), caution);
  }

  /** @param {string | null} name */
  function start(name) {
    [kind, blanket] = [name ?? "", null];
    chosen = firstChoices(fields(), domains, scales);
    draw();
    write();
  }

  async function add() {
    if (text.value.trim() && (await ui.busyWith(form, run("add", { text: text.value })))) onadded();
  }
  const form = ui.form("wb-row", add, text, ui.html("button", { class: "wb-primary" }, "Add to the list"));

  watch(["pickers", "variables", "parents", "scales"], (listed, variables, parents, ordered) => {
    [domains, knownParents, scales] = [new Map(variables), new Map(parents), new Map(ordered)];
    pickers = new Map(listed.filter(([, needed]) => canFill(needed, domains, scales)));
    if (kind && !pickers.has(kind)) [kind] = pickers.keys();
    const names = [...pickers.keys()];
    ui.fill(kinds, ui.labelled("Kind of constraint", pickMenu(names, kind || names[0], start)));
    if (kind) start(kind);
  });
  const element = ui.div("wb-picker", ui.div("wb-choices", sentence, advice), error, form);
  return { heading: kinds, element, open: () => kind || start([...pickers.keys()][0]) };
}
