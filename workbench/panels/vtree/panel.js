// The vtree's drawing, with the tools that rearrange it and make PSDDs on it.
/** @import { Run } from "../frontend/base.js" @import { CanvasView } from "../frontend/canvas.js" */
/** @import { Link } from "../frontend/link.js" @import { Drop } from "../frontend/viewport.js" */
import { actionMenu, busyWith, button, closest, div, form, html, input, p, reporting } from "../frontend/base.js";
import { graphCanvas, keyOf, lightNodes } from "../frontend/canvas.js";
import { hear, tell } from "../frontend/link.js";

/** @typedef {{ text: string, verdict?: string, holds?: boolean | null, leaves?: number[] }} Facts */

const LEARNERS = { matching: "learn bottom-up", "top-down": "learn top-down" };
const PRESETS = ["balanced", "right-linear", "left-linear", ...Object.entries(LEARNERS)];
const HINT = "Drag a node to the left or right half of another to put it there. With Shift, they change places.";

/** @param {Link<CanvasView & { facts: Facts | null }>} link */
export default function vtreePanel(link) {
  const { watch, ask, screen } = link;
  const [error, send] = reporting(ask);
  let [selected, text] = [/** @type {number | null} */ (null), ""];
  const /** @type {Run} */ run = (action, parameters) => busyWith(bar, send(action, parameters));
  /** @param {string} how @param {(number | null)[]} nodes */
  const reshape = (how, nodes, options = {}) => run("reshape", { how, nodes, text, ...options });

  /** @param {number | null} key */
  function select(key) {
    selected = key;
    lightNodes(view.sheet, "wb-selected", [`v${key}`]);
    for (const tool of turns) tool.disabled = key == null || key % 2 === 0;
  }
  /** @type {(target: Element) => Drop | void} */
  function drag(target) {
    const from = bar.offsetWidth && closest(target, ".node");
    if (!from) return;
    return (to, { clientX, shiftKey }) => {
      if (to === from) return;
      const [nodes, box] = [[keyOf(from), keyOf(to)], to.getBoundingClientRect()];
      if (shiftKey) reshape("exchange", nodes);
      else reshape("move", nodes, { on_left: clientX < box.left + box.width / 2 });
    };
  }
  /** @param {Element} target */
  function pick(target) {
    const node = closest(target, ".node");
    tell(screen, "wb-vtree-pick", node && keyOf(node));
  }
  hear(screen, "wb-vtree-pick", select);
  const { view, tools, error: layoutError } = graphCanvas("vtree", link, { pick, drag });

  const typed = input("text", "Vtree as text", { placeholder: "(C, ((F1, F3), (F2, F4)))", spellcheck: "false" });
  typed.addEventListener("change", () => run("set_text", { text: typed.value }));
  const presets = actionMenu("Vtree presets", (name) => run("preset", { name }), [["", "Presets…"], ...PRESETS]);
  /** @param {string} sign @param {string} title @param {boolean} to_left */
  const rotation = (sign, title, to_left) =>
    button(sign, () => reshape("rotate", [selected], { to_left }), { "aria-label": title, title });
  const swap = button("Swap", () => reshape("swap", [selected]), { title: "Swap the selected node's children" });
  const turns = [swap, rotation("↶", "Rotate left", true), rotation("↷", "Rotate right", false)];
  const bar = div("wb-bar wb-vtree-tools", typed, presets, turns);

  const formula = input("text", "Formula", { placeholder: "or a formula: A -> (B or C)", spellcheck: "false" });
  const make = (/** @type {string} */ kind) => async () => {
    if (await run("make", { kind, formula: formula.value })) tell(screen, "wb-show", "circuit");
  };
  const kinds = [button("Factorised", make("factorised")), button("Naive Bayes", make("naive Bayes")), formula];
  const makers = form("wb-bar wb-vtree-tools", make("formula"), "Make a PSDD", kinds, html("button", {}, "Compile"));
  const verdict = html("p", { class: "wb-vtree-tools wb-vtree-verdict", role: "status" });

  watch(["facts", "svg"], (facts) => {
    if (facts?.text !== text) select(null);
    text = typed.value = facts?.text ?? "";
    verdict.textContent = facts?.verdict ? (facts.holds == null ? "" : facts.holds ? "✓ " : "✗ ") + facts.verdict : "";
    lightNodes(view.sheet, "wb-culprit", facts?.leaves?.map((leaf) => `v${leaf}`) ?? []);
    select(selected);
  });
  return [tools, bar, error, layoutError, view.element, verdict, p("wb-vtree-tools wb-muted", HINT), makers];
}
