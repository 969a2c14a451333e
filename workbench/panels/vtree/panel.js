// The vtree's drawing, with the tools that rearrange it and make PSDDs on it.
import { busyWith, button, errorBox, fillMenu, html } from "../frontend/base.js";
import { graphCanvas, keyOf, lightNodes } from "../frontend/canvas.js";

const VTREE_PRESETS = [
  ["", "Presets…"],
  ...["balanced", "right-linear", "left-linear"].map((name) => [name, name]),
  ["matching", "learn bottom-up"],
  ["top-down", "learn top-down"],
];

export default function vtreePanel(link) {
  const { watch, ask, screen } = link;
  const error = errorBox();
  let [selected, text] = [null, ""];
  const run = async (action, parameters) => error.report(await busyWith(bar, ask(action, parameters)));
  const reshape = (how, nodes, options) => run("reshape", { how, nodes, text, ...options });

  function select(key) {
    selected = key;
    lightNodes(view.sheet, "wb-selected", [`v${key}`]);
    for (const tool of turns) tool.disabled = key == null || key % 2 === 0;
  }
  function drag(target) {
    const from = bar.offsetWidth && target.closest(".node");
    return (
      from &&
      ((to, { clientX, shiftKey }) => {
        if (to === from) return;
        const [nodes, box] = [[keyOf(from), keyOf(to)], to.getBoundingClientRect()];
        return shiftKey
          ? reshape("exchange", nodes)
          : reshape("move", nodes, { on_left: clientX < box.left + box.width / 2 });
      })
    );
  }
  function pick(target) {
    const node = target.closest(".node");
    screen.dispatchEvent(new CustomEvent("wb-vtree-pick", { detail: node && keyOf(node) }));
  }
  screen.addEventListener("wb-vtree-pick", ({ detail }) => select(detail));
  const { view, tools, error: layoutError } = graphCanvas("vtree", link, { pick, drag, before: () => null });

  const typed = html("input", {
    type: "text",
    "aria-label": "Vtree as text",
    placeholder: "(C, ((F1, F3), (F2, F4)))",
    spellcheck: "false",
  });
  typed.addEventListener("change", () => run("set_text", { text: typed.value }));
  const presets = html("select", {
    "aria-label": "Vtree presets",
    onchange: () => (run("preset", { name: presets.value }), (presets.value = "")),
  });
  fillMenu(presets, VTREE_PRESETS, "");
  const turns = [
    button("Swap", () => reshape("swap", [selected]), { title: "Swap the selected node's children" }),
    button("↶", () => reshape("rotate", [selected], { to_left: true }), {
      "aria-label": "Rotate left",
      title: "Rotate left",
    }),
    button("↷", () => reshape("rotate", [selected], { to_left: false }), {
      "aria-label": "Rotate right",
      title: "Rotate right",
    }),
  ];
  const bar = html("div", { class: "wb-bar wb-vtree-tools" }, typed, presets, turns);

  async function make(kind) {
    if (await run("make", { kind, formula: formula.value }))
      screen.dispatchEvent(new CustomEvent("wb-show", { detail: "circuit" }));
  }
  const formula = html("input", {
    type: "text",
    "aria-label": "Formula",
    placeholder: "or a formula: A -> (B or C)",
    spellcheck: "false",
  });
  const makers = html(
    "form",
    { class: "wb-bar wb-vtree-tools", onsubmit: (event) => (event.preventDefault(), make("formula")) },
    "Make a PSDD",
  );
  makers.append(
    button("Factorised", () => make("factorised")),
    button("Naive Bayes", () => make("naive Bayes")),
    formula,
    html("button", {}, "Compile"),
  );
  const verdict = html("p", { class: "wb-vtree-tools wb-vtree-verdict", role: "status" });
  const hint = html(
    "p",
    { class: "wb-vtree-tools wb-muted" },
    "Drag a node to the left or right half of another to put it there. With Shift, they change places.",
  );

  watch(["facts", "svg"], (facts) => {
    if (facts?.text !== text) select(null);
    text = typed.value = facts?.text ?? "";
    verdict.textContent = facts?.verdict && `${{ true: "✓ ", false: "✗ " }[facts.holds] ?? ""}${facts.verdict}`;
    lightNodes(
      view.sheet,
      "wb-culprit",
      (facts?.leaves ?? []).map((leaf) => `v${leaf}`),
    );
    select(selected);
  });
  return [tools, bar, error, layoutError, view.element, verdict, hint, makers];
}
