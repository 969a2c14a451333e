// The circuit's drawing, with its weights, its properties and the values of a query.
/** @import { CanvasView } from "../frontend/canvas.js" @import { Link } from "../frontend/link.js" */
import { all, button, closest, div, fill, fillMenu, html, menu, p, span, svg, targetOf } from "../frontend/base.js";
import { graphCanvas, keyOf, lightNodes, lightSymbols, linkOf } from "../frontend/canvas.js";
import { hear, tell } from "../frontend/link.js";
import { EDITING, viewThat } from "../frontend/views.js";

/**
 * @typedef {{ label: string, holds: boolean | null, node: number | null, why: string }} Badge
 * @typedef {CanvasView & {
 *   style: string, numbering: number, moved: Record<string, number>, selected: number | null, size: string,
 *   link: number[] | null, densities: Record<string, string>,
 *   symbols: Record<string, string>, weights: Record<string, [label: string, width: number]>, badges: Badge[],
 *   overlay: { values: Record<string, string>, path: string[] } | null,
 * }} View
 */

const STYLES = { sums: "+ and ×", gates: "gates", boxes: "SDD boxes" };
// A failure of these stops queries, so its node stays lit and its reason showing.
const ESSENTIAL = ["smooth", "decomposable"];
const MOST_REVEALED = 4;
const idOf = (/** @type {number | null} */ key) => `n${key}`;

/** @param {Link<View>} link @param {Element} sheet */
function propertyBadges({ watch, ask, screen }, sheet) {
  const [footer, reason] = [div("wb-canvas-footer"), html("div", { class: "wb-banner wb-reason", role: "status" })];
  let opened = "";

  /** @param {Badge[]} badges @param {string} size */
  function paint(badges, size) {
    const failing = badges.filter(({ label, holds }) => holds === false && [opened, ...ESSENTIAL].includes(label));
    const marks = badges.map(({ label, holds, node, why }) => {
      const [sign, kind] = holds ? ["✓", "holds"] : ["?", "unknown"];
      if (holds !== false) return html("span", { class: `wb-badge wb-${kind}`, title: why.trim() }, `${sign} ${label}`);
      function toggle() {
        opened = opened === label ? "" : label;
        ask("reveal", { node });
        paint(badges, size);
      }
      const onpointerenter = () => tell(screen, "wb-light", idOf(node));
      const onpointerleave = () => tell(screen, "wb-light");
      return button(`✗ ${label}`, toggle, { class: "wb-badge wb-fails", title: why, onpointerenter, onpointerleave });
    });
    fill(footer, marks, span("wb-muted", size));
    const culprits = failing.map(({ node }) => idOf(node));
    lightNodes(sheet, "wb-culprit", culprits);
    const worst = failing.find(({ label }) => label === opened) ?? failing.at(-1);
    const fixable = worst?.label === "smooth" && viewThat(screen, ":has(.wb-edit)");
    reason.hidden = !worst;
    fill(reason, span(null, worst?.why), fixable && button("Make it smooth", () => tell(screen, "wb-smooth")));
  }
  watch(["badges", "size", "svg"], paint);
  return [reason, footer];
}

/** Each node's value and the most probable state's path. @param {Element} sheet @param {View["overlay"]} overlay */
function paintOverlay(sheet, overlay) {
  for (const tag of all(sheet, ".wb-value")) tag.remove();
  const path = new Set(overlay?.path);
  for (const edge of all(sheet, ".edge")) edge.classList.toggle("wb-path", path.has(`${edge.dataset.id}`));
  for (const node of /** @type {SVGGElement[]} */ (all(sheet, ".node:not(.rest)"))) {
    const value = overlay?.values[`${node.dataset.id}`];
    node.classList.toggle("wb-zero", value === "0");
    if (value === undefined || node.classList.contains("indicator")) continue;
    const box = node.getBBox();
    // Last in the drawing, so that no shape covers it.
    node.parentNode?.append(svg("text", { class: "wb-value", x: box.x + box.width - 6, y: box.y }, value));
  }
}

/** @param {Link<View>} link */
export default function circuitPanel(link) {
  const { watch, ask, screen } = link;
  let [numbering, shownNumbering, moved] = [-1, -1, /** @type {View["moved"]} */ ({})];
  let /** @type {number | null} */ selected = null;
  watch(["numbering", "moved", "selected"], (...now) => ([numbering, moved, selected] = now));
  const editing = () => Boolean(viewThat(screen, EDITING));
  const { view, tools, error } = graphCanvas("circuit", link, {
    pick(target) {
      const node = closest(target, ".node");
      if (editing()) tell(screen, "wb-pick", { target, frame: view.element, numbering });
      else ask("select", { node: node && keyOf(node), numbering, link: node && linkOf(node) });
    },
    drag(target) {
      const from = editing() && closest(target, ".node");
      if (!from) return;
      return (to) => to !== from && tell(screen, "wb-connect", { parent: keyOf(from), child: keyOf(to), numbering });
    },
    anchor: () => idOf(selected),
    before: (id) => (numbering === shownNumbering ? id : `n${moved[`${id}`.slice(1)]}`),
  });
  const { sheet, element } = view;
  sheet.addEventListener("pointerover", () => sheet.classList.toggle("wb-drawable", editing()));
  element.addEventListener("keydown", (event) => targetOf(event).matches("input") || tell(screen, "wb-key", { event }));
  const styles = menu("Drawing style", (style) => ask("set_style", { style }));
  styles.dataset.control = "style";
  watch(["style"], (style) => fillMenu(styles, Object.entries(STYLES), style));
  tools.prepend(styles);

  let [weights, symbols, symbolic] = /** @type {[View["weights"], View["symbols"], boolean]} */ ([{}, {}, false]);
  function labelEdges() {
    for (const part of all(sheet, "[data-parameter]")) {
      const { parameter = "", prefix = "" } = part.dataset;
      const [label, width] = weights[parameter] ?? [];
      if (label === undefined) continue;
      part.dataset.symbol = symbols[parameter];
      const [text, words] = [part.querySelector("text") ?? part, prefix + (symbolic ? symbols[parameter] : label)];
      if (text.textContent !== words) text.textContent = words;
      part.querySelector("path")?.setAttribute("stroke-width", `${width}`);
    }
  }
  watch(["weights", "symbols", "svg"], (...now) => {
    [weights, symbols, shownNumbering] = [now[0], now[1], numbering];
    labelEdges();
  });
  watch(["densities", "svg"], (densities) => {
    for (const leaf of all(sheet, ".node.density")) {
      const curve = densities[`${leaf.dataset.id}`];
      if (curve) leaf.querySelector(".curve path")?.setAttribute("d", curve);
    }
  });
  // While equations show, the edges carry their symbols.
  hear(screen, "wb-symbols", (showing) => {
    symbolic = showing;
    labelEdges();
  });
  lightSymbols(sheet, screen);
  watch(["link", "selected", "svg", "numbering"], (link) => {
    lightNodes(sheet, "wb-selected", [idOf(selected)]);
    // Each parent has its own copy of an indicator.
    for (const copy of link ? all(sheet, ".indicator.wb-selected") : []) {
      copy.classList.toggle("wb-selected", `${linkOf(copy)}` === `${link}`);
    }
  });
  watch(["overlay", "svg"], (overlay) => paintOverlay(sheet, overlay));
  hear(screen, "wb-blame", (keys) => lightNodes(sheet, "wb-lit", keys.map(idOf)));
  let /** @type {number[]} */ causes = [];
  const lightCauses = () => lightNodes(sheet, "wb-cause", causes.map(idOf));
  hear(screen, "wb-cause", (nodes) => {
    const isDrawn = (/** @type {number} */ node) => sheet.querySelector(`.node[data-id="${idOf(node)}"]`);
    for (const node of nodes.slice(0, MOST_REVEALED))
      if (!causes.includes(node) && !isDrawn(node)) ask("reveal", { node });
    causes = nodes;
    lightCauses();
  });
  watch(["svg"], lightCauses);
  const empty = p("wb-empty", "Declare variables on the Edit tab, add nodes, and drag from a parent to its child.");
  watch(["svg", "size"], (markup, size) => (empty.hidden = Boolean(markup) || size !== "unfinished"));
  element.append(empty);
  return [tools, error, element, ...propertyBadges(link, sheet)];
}
