// The gaps in a constraint's sentence: what each starts as, and the control that changes it.
import { cross, html, input, span } from "../frontend/base.js";

/**
 * @typedef {{ name: string, label: string, kind: "variable" | "value" | "choice" | "number" | "terms" }} Named
 * @typedef {object} Details
 * @property {string} [of] The field whose variable's values this one offers.
 * @property {boolean} [last] Whether to start on the last of those values.
 * @property {boolean} [exact] Whether a numeric variable's value here is one number, and not a threshold.
 * @property {"optional" | "required"} [values] For terms, whether each variable takes a value.
 * @property {boolean} [mean] Whether its variable needs a mean or, for a number, is the mean of the field `of`.
 * @property {string} [empty] What choosing nothing means, if that is allowed.
 * @property {string} [needs] A field that must be filled for this one to show.
 * @property {string} [blanket] The field whose variable's Markov blanket is suggested here.
 * @typedef {Named & Details & { options?: string[], start?: number }} Field
 * @typedef {[variable: string, value: string | null, relation?: string]} Term
 * @typedef {{ relation: string, number: number | null }} Compared What stands for a value of a numeric variable.
 * @typedef {string | number | Term[] | Compared | null | undefined} Choice
 * @typedef {Map<string, string[]>} Domains A numeric variable has no values.
 * @typedef {Map<string, number | null>} Scales The variables that have an order, each with a middling number if any.
 */

const RELATIONS = [">", ">=", "<", "<=", "="];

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
/** @type {(domains: Domains, name: string) => boolean} */
const isNumeric = (domains, name) => !valuesOf(domains, name).length;

/** What a field starts as, given the variable of its `of`. @type {(field: Field, variable: Choice, domains: Domains, scales: Scales) => Choice} */
export const firstValue = ({ mean, of, exact, last }, variable, domains, scales) => {
  const number = scales.get(`${variable}`) ?? null;
  if (mean) return number;
  if (!of || !isNumeric(domains, `${variable}`)) return valuesOf(domains, variable).at(last ? -1 : 0) ?? null;
  return exact ? { relation: "=", number: last ? null : number } : { relation: last ? ">" : "<=", number };
};

/** The variables that may fill a field. @type {(field: Field, domains: Domains, scales: Scales) => string[]} */
const candidates = ({ kind, mean, options }, domains, scales) =>
  [...((kind === "variable" && options) || domains.keys())].filter((name) => !mean || scales.get(name) != null);

/** @type {(field: Field, name: string, domains: Domains, scales: Scales) => Term} */
function newTerm({ values, blanket }, name, domains, scales) {
  if (isNumeric(domains, name) && !blanket) return [name, `${scales.get(name)}`, ">"];
  return [name, values === "required" ? `${domains.get(name)?.at(-1)}` : null];
}

/** @typedef {(to: Choice, typing?: boolean) => void} Setter While `typing`, the control must not be redrawn. */

/** @param {Field} field @param {Term[]} terms @param {Domains} domains @param {Scales} scales @param {Setter} set */
function termChips(field, terms, domains, scales, set) {
  const chips = terms.map(([name, value, relation], at) => {
    const [numeric, label] = [isNumeric(domains, name), `Value of ${name}`];
    const change = (/** @type {Term} */ term, typing = false) => {
      terms = terms.with(at, term);
      set(terms, typing);
    };
    const each = field.values !== "required" && (numeric ? "each piece" : "each value");
    const fallback = numeric ? `${scales.get(name)}` : `${valuesOf(domains, name)[0]}`;
    const compare = (/** @type {string | null} */ to) =>
      change(to ? [name, terms[at][1] ?? fallback, to] : [name, null]);
    const ordered = scales.has(name) && !field.blanket;
    const sign = value === null ? null : (relation ?? "=");
    /** @type {(HTMLElement | false)[]} */
    const parts = [ordered && pickMenu(RELATIONS, sign, compare, { empty: each, label: `Comparison of ${name}` })];
    if (ordered ? value !== null : field.values) {
      const control = numeric
        ? numberField(label, { step: "any", value }, (to) => change([name, `${to ?? ""}`, relation], true))
        : pickMenu(valuesOf(domains, name), value, (to) => change([name, to, relation ?? "="]), {
            empty: !ordered && each,
            label,
          });
      parts.push(control);
    }
    const drop = cross(`Drop ${name}`, () => set(terms.toSpliced(at, 1)));
    return span("wb-chip", name, parts, drop);
  });
  // A variable with an order may come twice, to make a range.
  const times = (/** @type {string} */ name) => terms.filter(([used]) => used === name).length;
  const unused = [...domains.keys()].filter((name) => times(name) < (field.values && scales.has(name) ? 2 : 1));
  const more = { empty: terms.length ? "+" : (field.empty ?? "choose…"), label: field.label };
  const menu = pickMenu(unused, null, (name) => set([...terms, newTerm(field, `${name}`, domains, scales)]), more);
  menu.classList.toggle("wb-more", terms.length > 0);
  return span("wb-terms", chips, menu);
}

/**
 * The step and the bounds are only for the arrows. No form checks this field, so any number can be typed.
 * @param {string | null} label @param {Parameters<typeof input>[2]} attributes @param {(to: number | null) => void} set
 */
function numberField(label, attributes, set) {
  const number = input("number", label, attributes);
  number.addEventListener("input", () => set(number.value === "" ? null : number.valueAsNumber));
  return number;
}

/** @param {Field} field @param {Compared} now @param {Setter} set */
function comparedControl({ label, exact, empty }, now, set) {
  const change = (/** @type {Partial<Compared>} */ part) => {
    now = { ...now, ...part };
    set(now, true);
  };
  const signs = pickMenu(RELATIONS, now.relation, (to) => change({ relation: `${to}` }), { label: `${label}, sign` });
  const attributes = { step: "any", value: now.number, placeholder: empty };
  return span(
    exact ? "wb-terms" : "wb-chip",
    !exact && signs,
    numberField(`${label}, number`, attributes, (number) => change({ number })),
  );
}

/** @param {Field} field @param {Record<string, Choice>} chosen @param {Domains} domains @param {Scales} scales @param {Setter} set */
export function fieldControl(field, chosen, domains, scales, set) {
  const [now, { kind, empty, of = "", options = [] }] = [chosen[field.name], field];
  if (Array.isArray(now)) return termChips(field, now, domains, scales, set);
  if (now && typeof now === "object") return comparedControl(field, now, set);
  if (kind === "value") return pickMenu(valuesOf(domains, chosen[of]), now, set, { empty });
  if (kind !== "number") return pickMenu(kind === "variable" ? candidates(field, domains, scales) : options, now, set);
  const range = field.mean ? { step: "any" } : { min: 0, max: 1, step: 0.05 };
  return numberField(null, { ...range, value: now, placeholder: empty }, (to) => set(to, true));
}

/** @param {Field[]} fields @param {Domains} domains @param {Scales} scales */
export function canFill(fields, domains, scales) {
  const choosy = fields.filter(({ kind, mean, options }) => kind === "variable" && (mean || options));
  const offered = choosy.map((field) => candidates(field, domains, scales));
  return domains.size > 0 && offered.every((names) => names.length) && new Set(offered.flat()).size >= choosy.length;
}

/** A filled form to start from, with another variable in each gap. @param {Field[]} fields @param {Domains} domains */
export function firstChoices(fields, domains, /** @type {Scales} */ scales = new Map()) {
  const [chosen, taken] = [/** @type {Record<string, Choice>} */ ({}), new Set()];
  const next = (/** @type {Field} */ field) => {
    const names = candidates(field, domains, scales).reverse();
    // Numbers go to terms and means, since a group or a cause more often has labels.
    const wantsNumber = (field.kind === "terms" && !fields[0].options) || Boolean(field.mean ?? field.options);
    const free = names.filter((other) => !taken.has(other) && valuesOf(domains, other).length !== 1);
    const name = free.find((other) => isNumeric(domains, other) === wantsNumber) ?? free[0] ?? names[0];
    taken.add(name);
    return name;
  };
  // Few variables have a mean, so it chooses first.
  const rank = (/** @type {Field} */ { kind, mean }) => Number(!(kind === "variable" && mean));
  for (const field of [...fields].sort((one, other) => rank(one) - rank(other))) {
    const first = () => firstValue(field, chosen[field.of ?? ""], domains, scales);
    chosen[field.name] = {
      variable: () => next(field),
      value: first,
      choice: () => field.options?.[0],
      number: () => field.start ?? first(),
      terms: () => (field.empty ? [] : [newTerm(field, next(field), domains, scales)]),
    }[field.kind]();
  }
  return chosen;
}
