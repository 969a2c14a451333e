// The tools for drawing a circuit, the selected node's details, and the circuit as text.
/** @import { Run } from "../frontend/base.js" @import { Link, Variable } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";
import { keyOf, linkOf } from "../frontend/canvas.js";
import { hear, tell } from "../frontend/link.js";
import { beginWhileShown } from "../frontend/views.js";
import { parseWeight, textView, typeInPlace, weightField } from "./typing.js";

/**
 * @typedef {{ key: number, kind: string, name: string, label: string, children: string[], weights: number[],
 *   gaussian: number[] | null, more: number }} Selected
 * @typedef {{ text: string, keys: number[], unnormalised: boolean }} Problem
 * @typedef {{ numbering: number, variables: Variable[], numeric: string[], node: Selected | null, problems: Problem[],
 *   text: string | null }} Sheet
 * @typedef {(position: number, text: string, parent?: number, numbering?: number) => void} SetWeight
 */

const HINT =
  "Click a node or a weight to change it. Drag from a parent to a child to connect them. New nodes go under the selected one.";
/** @type {Record<string, { title: string, example: string }>} */
const KINDS = {
  labels: { title: "Labels", example: "X1, X2 or hue: red, blue" },
  numeric: { title: "Numbers", example: "x or age: 20, 40, 80" },
  whole: { title: "Whole numbers", example: "n or visits: 0, 3, 10" },
};

/**
 * A field can outlast this `node`, so the functions supply its key.
 * @param {Selected} node @param {Run} run @param {SetWeight} setWeight @param {(name: string, text: string) => void} setGaussian
 */
function nodeDetails(node, run, setWeight, setGaussian) {
  const name = ui.input("text", null, { value: node.name, placeholder: node.label });
  name.addEventListener("change", () => run("rename", { name: name.value }));
  const rows = node.children.map((label, position) => {
    const value = node.kind === "sum" && `${Number(node.weights[position].toPrecision(10))}`;
    const weight = value ? weightField(`Weight ${position + 1}`, value) : null;
    weight?.addEventListener("change", () => setWeight(position, weight.value));
    const cut = ui.cross(`Disconnect ${label}`, () => run("disconnect", { position }), "Disconnect");
    return ui.html("li", { class: "wb-row" }, weight, ui.span(null, label), cut);
  });
  node.gaussian?.forEach((number, at) => {
    const [parameter, label] = at ? ["deviation", "Standard deviation"] : ["mean", "Mean"];
    const field = ui.input("text", label, { value: `${Number(number.toPrecision(10))}` });
    field.addEventListener("change", () => setGaussian(parameter, field.value));
    rows.push(ui.html("li", { class: "wb-row" }, field, ui.span(null, label)));
  });
  const copy = ui.button("Duplicate", () => run("duplicate"), { title: "Copy it with all below it (D)" });
  const remove = ui.button("Delete", () => run("delete"), { title: "Delete key" });
  const more = node.more > 0 && ui.html("li", { class: "wb-muted" }, `${node.more} more`);
  return [ui.row(ui.labelled("Name", name), copy, remove), ui.html("ul", { class: "wb-children" }, rows, more)];
}

/** @param {Link<{ sheet: Sheet | null, offers: string[] | null }>} link */
export default function editPanel({ watch, ask, screen }) {
  const [error, send] = ui.reporting(ask);
  let /** @type {Sheet | null} */ sheet = null;
  /** Acts on the selected node, unless another is given. @type {Run} */
  const run = (action, parameters) =>
    send(action, { node: sheet?.node?.key, numbering: sheet?.numbering, ...parameters });
  /** @type {(kind: string, value?: string) => () => unknown} */
  const adding = (kind, value) => () => send("add", { kind, variable: variable.value || null, value });
  const balance = ui.input("checkbox", null, { checked: true });
  /** @param {string} text @param {(number: number) => unknown} use */
  function withNumber(text, use) {
    const number = parseWeight(text);
    if (Number.isFinite(number)) use(number);
    else error.report({ error: `${text} is not a number. Type one such as 0.25 or 1/3.` });
  }
  /** @type {SetWeight} */
  function setWeight(position, text, node = sheet?.node?.key, numbering = sheet?.numbering) {
    withNumber(text, (weight) => send("set_weight", { node, position, weight, balance: balance.checked, numbering }));
  }
  /** @type {(name: string, text: string) => void} */
  const setGaussian = (name, text) => withNumber(text, (number) => run("set_gaussian", { [name]: number }));

  const declared = ui.input("text", "New variables", { placeholder: KINDS.labels.example });
  const kind = ui.menu(
    "Kind of variable",
    (chosen) => (declared.placeholder = KINDS[chosen].example),
    Object.entries(KINDS).map(([value, { title }]) => [value, title]),
  );
  async function declare() {
    declared.select();
    if (await send("declare", { text: declared.value, kind: kind.value })) declared.value = "";
  }
  const declaring = ui.form("wb-row wb-wrap wb-declare", declare, declared, kind, ui.html("button", {}, "Declare"));
  const [variable, values] = [ui.menu("Variable", showValues), ui.span("wb-row wb-wrap")];
  const leaf = ui.button("Leaf", adding("leaf"), { title: "A distribution over this variable (L)" });
  const undeclare = () => send("undeclare", { name: variable.value });
  const remove = ui.cross("Remove this variable", undeclare, "Remove this variable");
  const leaves = ui.div("wb-row wb-wrap", variable, remove, leaf, values);
  const kinds = ui.row(
    ui.button("+ Sum", adding("sum"), { title: "S" }),
    ui.button("× Product", adding("product"), { title: "P" }),
    ui.button("New", () => send("new"), { class: "wb-start", title: "Start an empty drawing" }),
  );
  const [details, offers, problems] = [ui.div("wb-node"), ui.div("wb-offers"), ui.div("wb-problems")];
  const text = textView(ask);
  queueMicrotask(() => screen.append(text.element));
  hear(screen, "wb-opened", text.discard);

  function showValues() {
    const [name, listed] = sheet?.variables.find(([name]) => name === variable.value) ?? ["", []];
    /** @param {string} value */
    const indicator = (value, label = `=${value}`) =>
      ui.button(label, adding("indicator", value), { title: `The indicator of ${name}=${value}` });
    const first = listed.slice(0, 24);
    const gaussian = ui.button("Gaussian", adding("Gaussian"), { title: "A bell curve over this variable" });
    if (sheet?.numeric.includes(name)) ui.fill(values, gaussian, ...first.map((piece) => indicator(piece, piece)));
    else if (listed.toSorted().join() === "0,1") ui.fill(values, indicator("1", name), indicator("0", `¬${name}`));
    else ui.fill(values, ...first.map((value) => indicator(value)));
    const more = listed.length - first.length;
    if (more) values.append(ui.span("wb-muted", `${more} more: type them in the text view.`));
  }
  /** @param {Problem} problem */
  function problemLine({ text, keys, unnormalised }) {
    const blame = (/** @type {number[]} */ culprits) => () => tell(screen, "wb-blame", culprits);
    const fix = unnormalised && ui.quietButton("Normalise", () => run("normalise", { node: keys[0] }));
    return ui.html("p", { onpointerenter: blame(keys), onpointerleave: blame([]) }, text, fix);
  }
  watch(["sheet"], (now) => {
    sheet = now;
    if (!sheet) return;
    const names = sheet.variables.map(([name]) => name);
    ui.fillMenu(variable, names, names.includes(variable.value) ? variable.value : names[0]);
    leaves.hidden = !names.length;
    showValues();
    ui.fillKeepingFocus(
      details,
      sheet.node ? nodeDetails(sheet.node, run, setWeight, setGaussian) : ui.p("wb-muted", HINT),
    );
    ui.fill(problems, sheet.problems.map(problemLine));
    text.show(sheet.text);
  });
  watch(["offers"], (texts) => {
    const buttons = texts?.map((text) => ui.button(text, () => send("accept", { text })));
    ui.fill(offers, buttons ?? ui.p("wb-muted wb-late", "Scoring splits and clones…"));
  });

  const editing = () => screen.classList.contains("wb-editing");
  hear(screen, "wb-smooth", () => send("smooth"));
  hear(screen, "wb-connect", (request) => editing() && send("connect", request));
  hear(screen, "wb-pick", ({ target, frame, numbering }) => {
    if (!editing()) return;
    const [node, edge] = [ui.closest(target, ".node"), ui.closest(target, ".edge[data-parameter]")];
    if (edge) {
      const [[parent, position], label] = [linkOf(edge), edge.querySelector("text") ?? edge];
      return typeInPlace(frame, label, (typed) => setWeight(position, typed, parent, numbering));
    }
    send("select", { node: node && keyOf(node), numbering, link: node && linkOf(node) });
  });
  hear(screen, "wb-key", ({ event }) => {
    const [node, focused] = [sheet?.node, ui.closest(ui.targetOf(event), ".node")];
    const erase = () => node && run("delete");
    const act = {
      ...{ s: adding("sum"), p: adding("product"), l: adding("leaf"), delete: erase, backspace: erase },
      d: () => node && run("duplicate"),
      c: () =>
        node && focused && send("connect", { parent: node.key, child: keyOf(focused), numbering: sheet?.numbering }),
      r: () => details.querySelector("input")?.focus(),
      escape: () => send("select", { node: null }),
    }[event.key.toLowerCase()];
    if (!editing() || event.ctrlKey || event.metaKey || event.altKey || !act) return;
    event.preventDefault();
    act();
  });

  const keep = ui.html("label", { class: "wb-field" }, balance, "Keep each sum's weights adding up to 1");
  const body = ui.div("wb-scroll", declaring, kinds, leaves, error, details, offers, problems, keep);
  beginWhileShown({ screen, ask }, body, "wb-editing");
  return [body];
}
