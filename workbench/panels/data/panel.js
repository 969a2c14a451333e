// The table's columns, with their corrections, beside a preview of the rows.
import { busyWith, button, errorBox, fillMenu, html, keepingFocus, labelled, whileShown } from "../frontend/base.js";

const BIN_CHOICES = [2, 3, 4, 5, 8, 10, 16].map((count) => [`${count}`, `${count} equal bins`]);

function valueEditor(column, run) {
  const fields = column.values.map(([value, count, now]) => {
    const onchange = ({ target }) => run("relabel", { column: column.name, value, to: target.value });
    const field = html("input", {
      type: "text",
      value: now,
      placeholder: "missing",
      onchange,
      "aria-label": `${column.name}: ${value}`,
    });
    return html(
      "label",
      { class: "wb-field" },
      html("span", { title: value }, `${value} (${count.toLocaleString("en")})`),
      field,
    );
  });
  const onchange = ({ target }) => run("set_bins", { column: column.name, bins: `at ${target.value}` });
  const cuts = html("input", {
    type: "text",
    value: column.cuts?.join(", "),
    placeholder: "such as 18, 40, 65",
    onchange,
  });
  const hint = fields.length ? "Type a label to rename or merge a value. A blank makes it missing." : "";
  return html(
    "div",
    { class: "wb-form wb-values" },
    column.numeric && labelled("Cut at", cuts),
    fields,
    html("p", { class: "wb-muted" }, hint),
  );
}

function columnRow(column, target, run, opened) {
  const { name } = column;
  const setKind = (kind) => run("set_kind", { column: name, kind });
  const used = column.kind !== "unused";
  const use = html("input", {
    type: "checkbox",
    checked: used,
    "aria-label": `Use ${name}`,
    onchange: () => setKind(used ? "unused" : "auto"),
  });
  const kind = html("select", {
    "aria-label": `Type of ${name}`,
    disabled: !used,
    onchange: () => setKind(kind.value),
  });
  const kinds = [
    ["auto", `${column.found} (as read)`],
    ["labels", "labels"],
    ["numbers", "numbers"],
    ["counts", "row counts"],
  ];
  fillMenu(kind, kinds, used ? column.kind : "auto");
  const bins = html("select", {
    "aria-label": `Bins of ${name}`,
    onchange: () => run("set_bins", { column: name, bins: bins.value }),
  });
  const present = column.cuts ? [["at", `${column.cuts.length + 1} bins`]] : [];
  fillMenu(
    bins,
    [...present, ["", "no bins"], ...BIN_CHOICES, ...(target ? [["class", "by the class"]] : [])],
    column.cuts ? "at" : "",
  );
  bins.style.visibility = column.numeric ? "" : "hidden";
  const caution =
    column.wide && html("b", { class: "wb-caution" }, column.numeric ? "needs bins: " : "too many labels: ");
  const summary = html("summary", { title: column.summary }, caution, column.summary || "not used");
  const details = html("details", { open: opened.has(name) }, summary, valueEditor(column, run));
  details.addEventListener("toggle", () => opened[details.open ? "add" : "delete"](name));
  return html("li", {}, use, html("b", { title: name }, name), kind, bins, details);
}

export default function dataPanel({ watch, ask, screen }) {
  const [error, mismatch, opened] = [errorBox(), errorBox(), new Set()];
  const [list, preview] = [
    html("ul", { class: "wb-columns" }),
    html("div", { class: "wb-preview", tabindex: 0, "aria-label": "First rows" }),
  ];
  const title = html("span", { class: "wb-status" });
  let repaint = () => {};
  async function run(action, parameters) {
    if (!error.report(await busyWith(list, ask(action, parameters)))) repaint();
  }
  const shipped = html("select", {
    "aria-label": "Shipped data",
    onchange: () => (run("dataset", { name: shipped.value }), (shipped.value = "")),
  });
  const share = html("input", {
    type: "number",
    min: 0,
    max: 90,
    step: 5,
    onchange: () => run("hold_out", { percent: share.valueAsNumber || 0 }),
  });
  const binAll = button("Bin what needs it", () => run("bin_all"));
  const pages = html("select", {
    "aria-label": "Columns shown",
    onchange: () => ask("turn_to", { page: Number(pages.value) }),
  });
  const open = button("Open or upload…", () => screen.dispatchEvent(new Event("wb-open")));
  const bar = html("div", { class: "wb-bar" }, open, shipped, labelled("Hold out %", share), binAll, pages, title);

  watch(["datasets"], (names) => fillMenu(shipped, [["", "Shipped data…"], ...names.map((name) => [name, name])], ""));
  watch(["sheet", "status"], (sheet, status) => {
    repaint = () => {
      keepingFocus(list, () =>
        list.replaceChildren(...(sheet?.columns ?? []).map((column) => columnRow(column, status.target, run, opened))),
      );
      share.value = status.held_out ?? "";
    };
    if (status.busy) return;
    repaint();
    share.disabled = !sheet || status.held_out == null;
    mismatch.report(status);
    title.textContent = title.title = sheet?.title ?? "No table is open";
    binAll.hidden = !sheet?.columns.some((column) => column.wide);
    pages.hidden = !(sheet?.pages > 1);
    fillMenu(
      pages,
      Array.from({ length: sheet?.pages ?? 0 }, (_, page) => [`${page}`, `columns, page ${page + 1}`]),
      `${sheet?.page}`,
    );
    const row = (cells, tag) =>
      html(
        "tr",
        {},
        cells.map((cell) => html(tag, { class: cell == null && "wb-muted" }, cell ?? "–")),
      );
    preview.replaceChildren(
      sheet
        ? html(
            "table",
            {},
            row(sheet.names, "th"),
            sheet.rows.map((cells) => row(cells, "td")),
          )
        : "",
    );
  });
  whileShown(bar, (showing) => showing && ask("turn_to", { page: Number(pages.value) }));
  return [bar, error, mismatch, list, preview];
}
