// The circuit's drawing, with its weights, its properties and the values of a query.
import { button, fillMenu, html, svg } from "../frontend/base.js";
import { graphCanvas, keyOf, lightNodes, lightSymbols } from "../frontend/canvas.js";
import { EDITING, viewThat } from "../frontend/views.js";

/** The four properties. A failure that stops queries keeps its node lit and its reason showing. */
function propertyBadges({ watch, ask, screen }, sheet, point) {
  const [footer, reason] = [
    html("div", { class: "wb-canvas-footer" }),
    html("div", { class: "wb-banner wb-reason", role: "status" }),
  ];
  let opened = null;

  function paint(badges, size) {
    const failing = badges.filter(
      ({ label, holds }) => holds === false && (label === opened || ["smooth", "decomposable"].includes(label)),
    );
    const marks = badges.map(({ label, holds, node, why }) => {
      const [sign, kind] = holds ? ["✓", "holds"] : holds === null ? ["?", "unknown"] : ["✗", "fails"];
      if (holds !== false) return html("span", { class: `wb-badge wb-${kind}`, title: why.trim() }, `${sign} ${label}`);
      const toggle = () => ((opened = opened === label ? null : label), ask("reveal", { node }), paint(badges, size));
      const pointing = { onpointerenter: () => point(`n${node}`), onpointerleave: () => point(null) };
      return button(`${sign} ${label}`, toggle, { class: "wb-badge wb-fails", title: why, ...pointing });
    });
    footer.replaceChildren(...marks, html("span", { class: "wb-muted" }, size));
    lightNodes(
      sheet,
      "wb-culprit",
      failing.map(({ node }) => `n${node}`),
    );
    const worst = failing.find(({ label }) => label === opened) ?? failing.at(-1);
    const fix = worst?.label === "smooth" && viewThat(screen, ":has(.wb-edit)");
    reason.hidden = !worst;
    reason.replaceChildren(
      html("span", {}, worst?.why),
      fix ? button("Make it smooth", () => screen.dispatchEvent(new Event("wb-smooth"))) : "",
    );
  }
  watch(["badges", "size", "svg"], paint);
  return [reason, footer];
}

/** Each node's value and the most probable state's path, which show while the Query tab does. */
function paintOverlay(sheet, overlay) {
  for (const tag of sheet.querySelectorAll(".wb-value")) tag.remove();
  for (const edge of sheet.querySelectorAll(".edge"))
    edge.classList.toggle("wb-path", Boolean(overlay?.path.includes(edge.dataset.id)));
  for (const node of sheet.querySelectorAll(".node:not(.rest)")) {
    const value = overlay?.values[node.dataset.id];
    node.classList.toggle("wb-zero", value === "0");
    if (value === undefined || node.matches(".indicator")) continue;
    const box = node.getBBox();
    // Last in the drawing, so that no shape covers it.
    node.parentNode.append(svg("text", { class: "wb-value", x: box.x + box.width - 6, y: box.y }, value));
  }
}

export default function circuitPanel(link) {
  const { watch, ask, screen } = link;
  let [numbering, shownNumbering, moved, selected] = [-1, -1, {}, null];
  watch(["numbering", "moved", "selected"], (...now) => ([numbering, moved, selected] = now));
  const tell = (name, detail) => screen.dispatchEvent(new CustomEvent(name, { detail: { ...detail, numbering } }));
  const { view, point, tools, error } = graphCanvas("circuit", link, {
    pick(target) {
      const node = target.closest(".node");
      if (viewThat(screen, EDITING)) tell("wb-pick", { target, frame: view.element });
      else ask("select", { node: node && keyOf(node), numbering });
    },
    drag(target) {
      const from = viewThat(screen, EDITING) && target.closest(".node");
      return from && ((to) => to !== from && tell("wb-connect", { parent: keyOf(from), child: keyOf(to) }));
    },
    anchor: () => `n${selected}`,
    before: (id) => (numbering === shownNumbering ? id : `n${moved[id?.slice(1)]}`),
  });
  const { sheet } = view;
  sheet.addEventListener("pointerover", () =>
    sheet.classList.toggle("wb-drawable", Boolean(viewThat(screen, EDITING))),
  );
  view.element.addEventListener("keydown", (event) => event.target.matches("input") || tell("wb-key", { event }));
  const style = html("select", {
    "aria-label": "Drawing style",
    "data-control": "style",
    onchange: () => ask("set_style", { style: style.value }),
  });
  watch(["style"], (now) =>
    fillMenu(
      style,
      [
        ["sums", "+ and ×"],
        ["gates", "gates"],
        ["boxes", "SDD boxes"],
      ],
      now,
    ),
  );
  tools.prepend(style);

  let [weights, symbols, symbolic] = [{}, {}, false];
  function labelEdges() {
    for (const part of sheet.querySelectorAll("[data-parameter]")) {
      const [label, width] = weights[part.dataset.parameter] ?? [];
      if (label === undefined) continue;
      part.dataset.symbol = symbols[part.dataset.parameter];
      (part.querySelector("text") ?? part).textContent =
        (part.dataset.prefix ?? "") + (symbolic ? part.dataset.symbol : label);
      part.querySelector("path")?.setAttribute("stroke-width", width);
    }
  }
  watch(["weights", "symbols", "svg"], (...now) => {
    [weights, symbols, shownNumbering] = [now[0], now[1], numbering];
    labelEdges();
  });
  // While equations show, the edges carry their symbols.
  screen.addEventListener("wb-symbols", ({ detail }) => {
    symbolic = detail;
    labelEdges();
  });
  lightSymbols(sheet, screen);
  watch(["selected", "svg", "numbering"], () => lightNodes(sheet, "wb-selected", [`n${selected}`]));
  watch(["overlay", "svg"], (overlay) => paintOverlay(sheet, overlay));
  screen.addEventListener("wb-blame", ({ detail }) =>
    lightNodes(
      sheet,
      "wb-lit",
      detail.map((key) => `n${key}`),
    ),
  );
  const empty = html(
    "p",
    { class: "wb-empty" },
    "Declare variables on the Edit tab, add nodes, and drag from a parent to its child.",
  );
  watch(["svg", "size"], (markup, size) => (empty.hidden = Boolean(markup) || size !== "unfinished"));
  view.element.append(empty);
  return [tools, error, view.element, ...propertyBadges(link, sheet, point)];
}
