// A bar for each value of each variable. Clicking one observes it, or sets it by intervention.
import { button, errorBox, html, keepingFocus } from "../frontend/base.js";
import { beginWhileShown } from "../frontend/views.js";

const MOST_VARIABLES_SHOWN = 120;
const MOST_SAMPLE_COLUMNS = 40;

function parentPicker(name, parents, variables, choose) {
  const others = variables.map(([other]) => other).filter((other) => other !== name && !parents?.includes(other));
  const menu = html("select", {
    "aria-label": `Add a parent of ${name}`,
    onchange: () => choose([...(parents ?? []), menu.value]),
  });
  menu.append(html("option", { value: "" }, "add…"), ...others.map((other) => html("option", { value: other }, other)));
  const chips = (parents ?? []).map((parent) =>
    button(`${parent} ×`, () => choose(parents.filter((other) => other !== parent)), { class: "wb-quiet" }),
  );
  return html(
    "div",
    { class: "wb-row wb-wrap wb-parents" },
    parents?.length === 0 ? "no parents" : "parents",
    chips,
    menu,
    !parents && button("None", () => choose([])),
  );
}

export default function queryPanel({ watch, ask, screen }) {
  const error = errorBox();
  let mode = "observed";
  const titles = { observed: "Observe", done: "Intervene" };
  const modes = Object.entries(titles).map(([value, title]) => button(title, () => setMode(value), { value }));
  function setMode(value) {
    mode = value;
    for (const each of modes) each.setAttribute("aria-pressed", each.value === mode);
  }
  setMode(mode);
  const clear = button("Clear", () => ask("clear"));
  const filter = html("input", {
    type: "text",
    "aria-label": "Find a variable",
    placeholder: "Find a variable",
    oninput: () => repaint(),
  });
  const [list, summary, samples] = [
    html("div", { class: "wb-posteriors" }),
    html("div", { role: "status" }),
    html("div", { class: "wb-preview" }),
  ];
  const drawing = html(
    "div",
    { class: "wb-row" },
    html("b", {}, "Samples"),
    button("Draw again", () => ask("resample"), { class: "wb-quiet" }),
  );
  const results = html("div", { class: "wb-results" }, summary, html("div", {}, drawing, samples));
  queueMicrotask(() => screen.append(html("div", { class: "wb-answers wb-under" }, results)));
  let repaint;

  watch(["variables", "question", "answer", "error"], (variables, question, answer, problem) => {
    function bars([name, values]) {
      const how = Object.keys(titles).find((key) => Object.hasOwn(question[key], name));
      const rows = values.slice(0, 200).map((value, at) => {
        const share = answer?.marginals[name]?.[at];
        const parts = [
          html("span", { title: value }, value),
          html("span", { class: "wb-meter" }, html("i", { style: `width: ${100 * (share ?? 0)}%` })),
          html("b", {}, share?.toFixed(3) ?? "–"),
        ];
        return button(parts, () => ask("put", { mode, variable: name, value }), {
          "aria-label": `${name}=${value}`,
          "aria-pressed": `${question[how]?.[name] === value}`,
        });
      });
      const tag = how && html("span", { class: "wb-badge" }, how === "done" ? "set by do" : "observed");
      const parents =
        how === "done" &&
        parentPicker(name, question.parents[name], variables, (chosen) =>
          ask("set_parents", { variable: name, parents: chosen }),
        );
      return html(
        "div",
        { "data-how": how },
        html("div", { class: "wb-row" }, html("b", {}, name), tag),
        rows,
        parents,
      );
    }
    repaint = () => {
      const found = variables.filter(([name]) => name.toLowerCase().includes(filter.value.toLowerCase()));
      const more =
        found.length > MOST_VARIABLES_SHOWN
          ? html("p", { class: "wb-muted" }, `${found.length - MOST_VARIABLES_SHOWN} more: type a name above.`)
          : "";
      keepingFocus(list, () => list.replaceChildren(...found.slice(0, MOST_VARIABLES_SHOWN).map(bars), more));
    };
    filter.hidden = variables.length <= 12;
    if (filter.hidden) filter.value = "";
    repaint();
    error.report({ error: problem });
    clear.disabled = !Object.keys({ ...question.observed, ...question.done }).length;
    results.hidden = !answer;
    if (!answer) return;
    const names = variables.slice(0, MOST_SAMPLE_COLUMNS).map(([name]) => name);
    const { state, probability, exact } = answer.best;
    const best =
      names.map((name, at) => `${name}=${state[at]}`).join(", ") + (state.length > names.length ? ", …" : "");
    const intervening = Object.keys(question.done).length > 0;
    summary.replaceChildren(
      html(
        "p",
        {},
        html("b", {}, exact ? "Most probable state" : "Most probable state found (approximate)"),
        `, with probability ${probability}`,
      ),
      html("p", { class: "wb-best" }, best),
      html("p", { hidden: !answer.evidence }, "Probability of what was observed: ", html("b", {}, answer.evidence)),
      html(
        "p",
        { class: "wb-muted" },
        `On the drawing, green edges are that state's path. ${intervening ? "Nodes have no values under an intervention." : "Each node shows its value."}`,
      ),
    );
    const row = (cells, tag) =>
      html(
        "tr",
        {},
        cells.slice(0, names.length).map((cell) => html(tag, {}, cell)),
      );
    samples.replaceChildren(
      html(
        "table",
        {},
        row(names, "th"),
        answer.samples.map((cells) => row(cells, "td")),
      ),
    );
  });

  const bar = html(
    "div",
    { class: "wb-row wb-toggles", role: "group", "aria-label": "What a click on a value does" },
    modes,
    clear,
  );
  const body = html("div", { class: "wb-scroll" }, bar, filter, error, list);
  beginWhileShown({ screen, ask }, body, "wb-querying");
  return [body];
}
