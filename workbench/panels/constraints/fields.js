// The gaps in a constraint's sentence: what each starts as, and the control that changes it.
import { cross, html, input, span } from "../frontend/base.js";

/**
 * @typedef {{ name: string, label: string, kind: "variable" | "value" | "choice" | "number" | "terms" }} Named
 * @typedef {object} Details
 * @property {string} [of] The field whose variable's values this one offers.
 * @property {boolean} [last] Whether to start on the last of those values.
 * @property {"optional" | "required"} [values] For terms, whether each variable takes a value.
 * @property {string} [empty] What choosing nothing means, if that is allowed.
 * @property {string} [needs] A field that must be filled for this one to show.
 * @property {string} [blanket] The field whose variable's Markov blanket is suggested here.
 * @typedef {Named & Details & { options?: string[], start?: number }} Field
 * @typedef {[variable: string, value: string | null]} Term
 * @typedef {string | number | Term[] | null | undefined} Choice
 * @typedef {Map<string, string[]>} Domains
 */

/**
 * A menu of texts. With `empty`, there is one more entry of that name, which stands for null.
 * @param {string[]} texts @param {Choice} chosen @param {(text: string | null) => void} onchoose
 * @param {{ empty?: string | false, label?: string }} more
 */
export function pickMenu(texts, chosen, onchoose, { empty, label } = {}) {
  const options = empty ? [null, ...texts] : texts;
  const menu = html("select", { "aria-label": label }, ...options.map((text) => html("option", {}, text ?? empty)));
  menu.addEventListener("change", () => onchoose(options[menu.selectedIndex]));
  menu.selectedIndex = options.indexOf(/** @type {string} */ (chosen));
  return menu;
}

/** @type {(domains: Domains, variable: Choice) => string[]} */
const valuesOf = (domains, variable) => domains.get(`${variable}`) ?? [];
/** @type {(field: Field, variable: Choice, domains: Domains) => string | null} */
export const firstValue = (field, variable, domains) => valuesOf(domains, variable).at(field.last ? -1 : 0) ?? null;
/** @type {(field: Field, name: string, domains: Domains) => Term} */
const newTerm = ({ values }, name, domains) => [name, values === "required" ? `${domains.get(name)?.at(-1)}` : null];

/** @param {Field} field @param {Term[]} terms @param {Domains} domains @param {(terms: Term[]) => void} set */
function termChips(field, terms, domains, set) {
  const chips = terms.map(([name, value], at) => {
    const more = { empty: field.values === "optional" && "each value", label: `Value of ${name}` };
    const values = pickMenu(valuesOf(domains, name), value, (to) => set(terms.with(at, [name, to])), more);
    const drop = cross(`Drop ${name}`, () => set(terms.toSpliced(at, 1)));
    return span("wb-chip", name, field.values && values, drop);
  });
  const unused = [...domains.keys()].filter((name) => !terms.some(([used]) => used === name));
  const more = { empty: terms.length ? "+" : (field.empty ?? "choose…"), label: field.label };
  const menu = pickMenu(unused, null, (name) => set([...terms, newTerm(field, `${name}`, domains)]), more);
  menu.classList.toggle("wb-more", terms.length > 0);
  return span("wb-terms", chips, menu);
}

/** @param {Field} field @param {Record<string, Choice>} chosen @param {Domains} domains @param {(to: Choice) => void} set */
export function fieldControl(field, chosen, domains, set) {
  const [now, { kind, empty, of = "", options = [] }] = [chosen[field.name], field];
  if (Array.isArray(now)) return termChips(field, now, domains, set);
  if (kind === "value") return pickMenu(valuesOf(domains, chosen[of]), now, set, { empty });
  if (kind !== "number") return pickMenu(kind === "variable" ? [...domains.keys()] : options, now, set);
  // The step is only for the arrows. No form checks this field, so any number can be typed.
  const number = input("number", null, { min: 0, max: 1, step: 0.05, value: now, placeholder: empty });
  number.addEventListener("input", () => set(number.value === "" ? null : number.valueAsNumber));
  return number;
}

/** A filled form to start from, with another variable in each gap. @param {Field[]} fields @param {Domains} domains */
export function firstChoices(fields, domains) {
  const [names, chosen] = [[...domains.keys()].reverse(), /** @type {Record<string, Choice>} */ ({})];
  let taken = 0;
  const next = () => names[taken++ % names.length];
  for (const field of fields) {
    chosen[field.name] = {
      variable: next,
      value: () => firstValue(field, chosen[field.of ?? ""], domains),
      choice: () => field.options?.[0],
      number: () => field.start ?? null,
      terms: () => (field.empty ? [] : [newTerm(field, next(), domains)]),
    }[field.kind]();
  }
  return chosen;
}
