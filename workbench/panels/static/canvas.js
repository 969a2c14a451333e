// The circuit and the vtree.
import { button, errorBox, html, panels } from "./base.js";
import { lightSymbols } from "./inspection.js";
import { viewport } from "./viewport.js";

function graphCanvas(name, { watch, ask, screen }) {
  let anchor = null;
  const view = viewport(`${name} drawing`, (target) => {
    const node = target.closest(".node.collapsed");
    if (!node) return;
    anchor = node.dataset.id;
    ask("expand", { node: Number(anchor.slice(1)) });
  });
  const error = errorBox();
  const waiting = html("span", { class: "wb-muted" }, "Drawing…");
  const collapse = button("Collapse", () => ask("collapse"));
  const tools = html(
    "div",
    { class: "wb-canvas-tools" },
    waiting,
    collapse,
    button("−", view.zoomOut, { "aria-label": "Zoom out" }),
    button("+", view.zoomIn, { "aria-label": "Zoom in" }),
    button("Fit", view.fit),
  );

  watch(["svg"], (markup) => {
    const hadFocus = view.sheet.contains(document.activeElement);
    view.show(markup, anchor);
    anchor = null;
    view.sheet.querySelector("svg")?.setAttribute("role", "group");
    for (const node of view.sheet.querySelectorAll(".node.collapsed")) {
      node.setAttribute("tabindex", 0);
      node.setAttribute("role", "button");
    }
    if (hadFocus) view.element.focus();
  });
  watch(["layout"], (layout) => {
    waiting.hidden = !layout.busy;
    collapse.hidden = !layout.expanded;
    view.element.setAttribute("aria-busy", layout.busy);
    error.report(layout.busy ? {} : layout);
  });

  // Pointing at a node lights everything that belongs to the same vtree node, in both drawings.
  const point = (place) => screen.dispatchEvent(new CustomEvent("wb-light", { detail: place }));
  view.element.addEventListener("pointerover", ({ target }) => {
    const node = target.closest(".node");
    point(name === "vtree" ? node?.dataset.id : node?.dataset.vtree);
  });
  view.element.addEventListener("pointerleave", () => point(null));
  screen.addEventListener("wb-light", ({ detail }) => {
    for (const node of view.sheet.querySelectorAll(".node")) {
      node.classList.toggle("wb-lit", Boolean(detail) && [node.dataset.id, node.dataset.vtree].includes(detail));
    }
  });

  return { sheet: view.sheet, point, elements: [tools, error, view.element] };
}

function propertyBadge({ label, holds, node, why }, point) {
  const [sign, kind] = holds ? ["✓", "holds"] : holds === null ? ["?", "unknown"] : ["✗", "fails"];
  const blame = { title: why, onpointerenter: () => point(`n${node}`), onpointerleave: () => point(null) };
  return html("span", { class: `wb-badge wb-${kind}`, ...(holds ? {} : blame) }, `${sign} ${label}`);
}

panels.circuit = (link) => {
  const { sheet, point, elements } = graphCanvas("circuit", link);
  const footer = html("div", { class: "wb-canvas-footer" });

  let [weights, symbols, symbolic] = [{}, {}, false];

  function labelEdges() {
    for (const edge of sheet.querySelectorAll(".edge[data-parameter]")) {
      const [label, width] = weights[edge.dataset.parameter] ?? [];
      if (label === undefined) continue;
      edge.dataset.symbol = symbols[edge.dataset.parameter];
      edge.querySelector("text").textContent = symbolic ? edge.dataset.symbol : label;
      edge.querySelector("path").setAttribute("stroke-width", width);
    }
  }
  link.watch(["weights", "symbols", "svg"], (...now) => {
    [weights, symbols] = now;
    labelEdges();
  });
  // While equations show, the edges carry their symbols.
  link.screen.addEventListener("wb-symbols", ({ detail }) => {
    symbolic = detail;
    labelEdges();
  });
  lightSymbols(sheet, link.screen);
  link.watch(["badges", "size"], (badges, size) => {
    const count = html("span", { class: "wb-muted" }, size);
    footer.replaceChildren(...badges.map((badge) => propertyBadge(badge, point)), count);
  });
  return [...elements, footer];
};

panels.vtree = (link) => graphCanvas("vtree", link).elements;
