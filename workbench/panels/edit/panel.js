// The tools for drawing a circuit, the selected node's details, and the circuit as text.
import { button, errorBox, fillMenu, html, keepingFocus, labelled } from "../frontend/base.js";
import { keyOf } from "../frontend/canvas.js";
import { beginWhileShown } from "../frontend/views.js";

const TYPING_PAUSE_MS = 600;
const linkOf = (element) => element?.dataset.link?.split(":").map(Number);
const shortWeight = (weight) => String(Number(weight.toPrecision(10)));

function textView(ask) {
  const error = errorBox();
  const area = html("textarea", { "aria-label": "Circuit as text", spellcheck: "false", wrap: "off" });
  let [timer, latest, typing] = [null, "", false];
  async function send() {
    clearTimeout(timer);
    const text = area.value;
    // Text with a mistake in it stays, so that it can be put right.
    if (error.report(await ask("set_text", { text })) && text === area.value) typing = false;
    if (document.activeElement !== area) show(latest);
  }
  function show(text) {
    latest = text;
    area.readOnly = text == null;
    if (!typing && document.activeElement !== area) area.value = text ?? "This circuit is too large to edit as text.";
  }
  area.addEventListener(
    "input",
    () => ((typing = true), clearTimeout(timer), (timer = setTimeout(send, TYPING_PAUSE_MS))),
  );
  area.addEventListener("blur", () => (typing ? send() : show(latest)));
  const revert = button("Discard my text", () => ((typing = false), error.report(), show(latest)), {
    class: "wb-quiet",
  });
  return {
    element: html("div", { class: "wb-text wb-under" }, area, html("div", { class: "wb-row" }, error, revert)),
    show,
  };
}

/** A field over a weight's label. */
function typeInPlace(frame, label, commit) {
  const [box, outer] = [label.getBoundingClientRect(), frame.getBoundingClientRect()];
  const field = html("input", {
    class: "wb-in-place",
    type: "text",
    inputmode: "decimal",
    "aria-label": "Weight",
    value: label.textContent.trim(),
  });
  Object.assign(field.style, {
    left: `${box.left + box.width / 2 - outer.left - 32}px`,
    top: `${box.top + box.height / 2 - outer.top - 12}px`,
  });
  const start = field.value;
  field.addEventListener("keydown", (event) => {
    if (event.key === "Escape") field.value = start;
    if (["Escape", "Enter"].includes(event.key))
      event.stopPropagation(), event.preventDefault(), frame.focus({ preventScroll: true });
  });
  field.addEventListener(
    "blur",
    () => (field.value !== start && commit(field.value), queueMicrotask(() => field.remove())),
  );
  frame.append(field);
  field.select();
  field.focus({ preventScroll: true });
}

function nodeDetails(node, run, setWeight) {
  const on = (action, more) => run(action, { node: node.key, ...more });
  const name = html("input", {
    type: "text",
    value: node.name,
    placeholder: node.label,
    onchange: () => on("rename", { name: name.value }),
  });
  const rows = node.children.map((label, position) => {
    const onchange = ({ target }) => setWeight(node.key, position, target.value);
    const weight =
      node.kind === "sum" &&
      html("input", {
        type: "text",
        inputmode: "decimal",
        value: shortWeight(node.weights[position]),
        onchange,
        "aria-label": `Weight ${position + 1}`,
      });
    const cut = button("×", () => run("disconnect", { parent: node.key, position }), {
      class: "wb-quiet",
      "aria-label": `Disconnect ${label}`,
      title: "Disconnect",
    });
    return html("li", { class: "wb-row" }, weight, html("span", {}, label), cut);
  });
  const tools = [
    button("Duplicate", () => on("duplicate"), { title: "Copy it with all below it (D)" }),
    button("Delete", () => on("delete"), { title: "Delete key" }),
  ];
  const more = node.more > 0 && html("li", { class: "wb-muted" }, `${node.more} more`);
  return [
    html("div", { class: "wb-row" }, labelled("Name", name), tools),
    html("ul", { class: "wb-children" }, rows, more),
  ];
}

export default function editPanel({ watch, ask, screen }) {
  const error = errorBox();
  let [sheet, copy] = [null, null];
  const send = async (action, parameters) => error.report(await ask(action, parameters));
  const run = (action, parameters) => send(action, { numbering: sheet.numbering, ...parameters });
  const add = (kind, value) => send("add", { kind, variable: variable.value || null, value });
  const balance = html("input", { type: "checkbox", checked: true });
  function setWeight(parent, position, text, numbering = sheet.numbering) {
    const [top, bottom = 1] = text
      .replace(",", ".")
      .split("/")
      .map((part) => (part.trim() ? Number(part) : NaN));
    if (!Number.isFinite(top / bottom))
      return error.report({ error: `${text} is not a number. Type one such as 0.25 or 1/3.` });
    return send("set_weight", { parent, position, weight: top / bottom, balance: balance.checked, numbering });
  }

  const declared = html("input", {
    type: "text",
    "aria-label": "New variables",
    placeholder: "X1, X2 or hue: red, blue",
  });
  const onsubmit = async (event) => (
    event.preventDefault(), (await send("declare", { text: declared.value })) && (declared.value = "")
  );
  const declaring = html("form", { class: "wb-row", onsubmit }, declared, html("button", {}, "Declare"));
  const variable = html("select", { "aria-label": "Variable", onchange: showValues });
  const values = html("span", { class: "wb-row wb-wrap" });
  const leaf = button("Leaf", () => add("leaf"), { title: "A distribution over this variable (L)" });
  const remove = button("×", () => send("undeclare", { name: variable.value }), {
    class: "wb-quiet",
    "aria-label": "Remove this variable",
    title: "Remove this variable",
  });
  const leaves = html("div", { class: "wb-row wb-wrap" }, variable, leaf, values, remove);
  const fresh = button("New", () => send("new"), { title: "Start an empty drawing" });
  const kinds = html(
    "div",
    { class: "wb-row" },
    button("+ Sum", () => add("sum"), { title: "S" }),
    button("× Product", () => add("product"), { title: "P" }),
    fresh,
  );
  const [details, offers, problems] = ["wb-node", "wb-offers", "wb-problems"].map((name) =>
    html("div", { class: name }),
  );
  const text = textView(ask);
  queueMicrotask(() => screen.append(text.element));

  function showValues() {
    const [name, listed] = sheet.variables.find(([name]) => name === variable.value) ?? ["", []];
    const isBoolean = [...listed].sort().join() === "0,1";
    const choices = isBoolean
      ? [
          ["1", name],
          ["0", `¬${name}`],
        ]
      : listed.slice(0, 24).map((value) => [value, `=${value}`]);
    values.replaceChildren(
      ...choices.map(([value, label]) =>
        button(label, () => add("indicator", value), { title: `The indicator of ${name}=${value}` }),
      ),
    );
  }
  function problemLine({ text, keys, unnormalised }) {
    const blame = (detail) => () => screen.dispatchEvent(new CustomEvent("wb-blame", { detail }));
    const fix = unnormalised && button("Normalise", () => run("normalise", { node: keys[0] }), { class: "wb-quiet" });
    return html("p", { onpointerenter: blame(keys), onpointerleave: blame([]) }, text, fix);
  }
  watch(["sheet"], (now) => {
    if (!(sheet = now)) return;
    const names = sheet.variables.map(([name]) => name);
    fillMenu(
      variable,
      names.map((name) => [name, name]),
      names.includes(variable.value) ? variable.value : names[0],
    );
    leaves.hidden = !names.length;
    showValues();
    const hint = html(
      "p",
      { class: "wb-muted" },
      "Click a node or a weight to change it. Drag from a parent to a child to connect them. New nodes go under the selected one.",
    );
    keepingFocus(details, () =>
      details.replaceChildren(...(sheet.node ? nodeDetails(sheet.node, run, setWeight) : [hint])),
    );
    problems.replaceChildren(...sheet.problems.map(problemLine));
    text.show(sheet.text);
  });
  watch(["offers"], (texts) =>
    offers.replaceChildren(
      ...(texts
        ? texts.map((text) => button(text, () => send("accept", { text })))
        : [html("p", { class: "wb-muted wb-late" }, "Scoring splits and clones…")]),
    ),
  );

  const whileEditing = (name, act) =>
    screen.addEventListener(name, ({ detail }) => screen.classList.contains("wb-editing") && act(detail));
  whileEditing("wb-connect", (request) => send("connect", request));
  whileEditing("wb-pick", ({ target, frame, numbering }) => {
    const [node, edge] = [target.closest(".node"), target.closest(".edge[data-parameter]")];
    if (edge)
      return typeInPlace(frame, edge.querySelector("text"), (typed) => setWeight(...linkOf(edge), typed, numbering));
    // Each parent has its own copy of an indicator, and Delete takes only the one that was clicked.
    copy = node?.matches(".indicator") ? linkOf(node) : null;
    send("select", { node: node && keyOf(node), numbering });
  });
  whileEditing("wb-key", ({ event }) => {
    const key = sheet?.node?.key;
    const erase = () =>
      key != null &&
      (copy && sheet.node.kind === "indicator"
        ? run("disconnect", { parent: copy[0], position: copy[1] })
        : run("delete", { node: key }));
    const acts = {
      s: () => add("sum"),
      p: () => add("product"),
      l: () => add("leaf"),
      delete: erase,
      backspace: erase,
    };
    Object.assign(acts, {
      d: () => key != null && run("duplicate", { node: key }),
      escape: () => send("select", { node: null }),
    });
    Object.assign(acts, {
      r: () => details.querySelector("input")?.focus(),
      c: () => connectFocused(event.target, key),
    });
    if (event.ctrlKey || event.metaKey || event.altKey || !acts[event.key.toLowerCase()]) return;
    event.preventDefault();
    acts[event.key.toLowerCase()]();
  });
  const connectFocused = (node, parent) =>
    parent != null && node.matches(".node") && run("connect", { parent, child: keyOf(node) });
  screen.addEventListener("wb-smooth", () => send("smooth"));

  const keep = html("label", { class: "wb-field" }, balance, "Keep each sum's weights adding up to 1");
  const body = html("div", { class: "wb-scroll" }, declaring, kinds, leaves, error, details, offers, problems, keep);
  beginWhileShown({ screen, ask }, body, "wb-editing");
  return [body];
}
