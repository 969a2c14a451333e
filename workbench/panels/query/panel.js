// A bar for each value of each variable. Clicking one observes it, or sets it by intervention.
/** @import { Link, Variable } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";
import { beginWhileShown } from "../frontend/views.js";

/**
 * @typedef {{ observed: Record<string, string>, done: Record<string, string>, parents: Record<string, string[]> }} Question
 * @typedef {{ marginals: Record<string, number[]>, evidence: string | null, caution: string, samples: string[][],
 *   best: { state: string[], probability: string, exact: boolean } }} Answer
 */

const MOST_VARIABLES_SHOWN = 120;
const MOST_SAMPLE_COLUMNS = 40;

/** @param {string} name @param {string[] | undefined} known @param {Variable[]} variables @param {(names: string[]) => void} choose */
function parentPicker(name, known, variables, choose) {
  const parents = known ?? [];
  const others = variables.map(([other]) => other).filter((other) => other !== name && !parents.includes(other));
  const menu = ui.menu(`Add a parent of ${name}`, (parent) => choose([...parents, parent]), [["", "add…"], ...others]);
  const chips = parents.map((parent, at) =>
    ui.span(
      "wb-chip",
      parent,
      ui.cross(`Drop the parent ${parent}`, () => choose(parents.toSpliced(at, 1))),
    ),
  );
  const none = !known && ui.button("None", () => choose([]));
  return ui.div(
    "wb-row wb-wrap wb-parents",
    known?.length === 0 ? `${name} has no parents` : `parents of ${name}`,
    chips,
    menu,
    none,
  );
}

/** @param {Answer} answer @param {string[]} names @param {boolean} intervening */
function answerInWords({ best: { state, probability, exact }, evidence }, names, intervening) {
  const heading = exact ? "Most probable state" : "Most probable state found (approximate)";
  const best = names.map((name, at) => `${name}=${state[at]}`).join(", ") + (state.length > names.length ? ", …" : "");
  const values = intervening ? "Nodes have no values under an intervention." : "Each node shows its value.";
  return [
    ui.p(null, ui.bold(heading), `, with probability ${probability}`),
    ui.p("wb-best", best),
    ui.html("p", { hidden: !evidence }, "Probability of what was observed: ", ui.bold(evidence)),
    ui.p("wb-muted", `On the drawing, green edges are that state's path. ${values}`),
  ];
}

/** @param {Link<{ variables: Variable[], question: Question, answer: Answer | null, error: string }>} link */
export default function queryPanel({ watch, ask, screen }) {
  const [error, caution] = [ui.errorBox(), ui.html("p", { class: "wb-caution", role: "status" })];
  let repaint = () => {};
  const mode = () => modes.find((each) => each.getAttribute("aria-pressed") === "true")?.value;
  const titles = Object.entries({ observed: "Observe", done: "Intervene" });
  /** @type {HTMLButtonElement[]} */
  const modes = titles.map(([value, title]) => ui.button(title, () => ui.press(modes, value), { value }));
  ui.press(modes, "observed");
  const clear = ui.button("Clear", () => ask("clear"));
  const filter = ui.input("text", "Find a variable", { placeholder: "Find a variable", oninput: () => repaint() });
  const [list, summary] = [ui.div("wb-posteriors"), ui.html("div", { role: "status", tabindex: 0 })];
  const samples = ui.html("div", { class: "wb-preview", tabindex: 0, role: "group", "aria-label": "Samples" });
  const causes = ui.div("wb-causes");
  const resample = ui.quietButton("Draw again", () => ask("resample"));
  const results = ui.div("wb-results", summary, ui.div(null, ui.row(ui.bold("Samples"), resample), samples));
  queueMicrotask(() => screen.append(ui.div("wb-answers wb-under", results)));

  watch(["variables", "question", "answer", "error"], (variables, question, answer, problem) => {
    /** @param {Variable} variable */
    function bars([name, values]) {
      const how = Object.hasOwn(question.observed, name) ? "observed" : Object.hasOwn(question.done, name) && "done";
      const rows = values.slice(0, 200).map((value, at) => {
        const share = answer?.marginals[name]?.[at];
        const meter = ui.span("wb-meter", ui.html("i", { style: `width: ${100 * (share ?? 0)}%` }));
        const parts = [ui.html("span", { title: value }, value), meter, ui.bold(share?.toFixed(3) ?? "–")];
        const aria = { "aria-label": `${name}=${value}`, "aria-pressed": `${how && question[how][name] === value}` };
        return ui.button(parts, () => ask("put", { mode: mode(), variable: name, value }), aria);
      });
      const tag = how && ui.span("wb-badge", how === "done" ? "set by do" : "observed");
      return ui.html("div", { "data-how": how }, ui.row(ui.bold(name), tag), rows);
    }
    repaint = () => {
      const found = variables.filter(([name]) => name.toLowerCase().includes(filter.value.toLowerCase()));
      const more = found.length - MOST_VARIABLES_SHOWN;
      const remark = more > 0 && ui.p("wb-muted", `${more} more: type a name above.`);
      ui.fillKeepingFocus(list, found.slice(0, MOST_VARIABLES_SHOWN).map(bars), remark);
    };
    // Above the list, since a variable that is filtered or scrolled away can hold up every answer.
    const pickers = Object.keys(question.done).map((name) =>
      parentPicker(name, question.parents[name], variables, (parents) =>
        ask("set_parents", { variable: name, parents }),
      ),
    );
    ui.fillKeepingFocus(causes, pickers);
    filter.hidden = variables.length <= 12;
    if (filter.hidden) filter.value = "";
    repaint();
    error.report({ error: problem });
    [caution.textContent, caution.hidden] = [answer?.caution ?? "", !answer?.caution];
    clear.disabled = !Object.keys({ ...question.observed, ...question.done }).length;
    results.hidden = !answer;
    if (!answer) return;
    const names = variables.slice(0, MOST_SAMPLE_COLUMNS).map(([name]) => name);
    ui.fill(summary, answerInWords(answer, names, Object.keys(question.done).length > 0));
    ui.fill(samples, ui.dataTable(names, answer.samples));
  });

  const toggles = { class: "wb-row wb-toggles", role: "group", "aria-label": "What a click on a value does" };
  const body = ui.div("wb-scroll", ui.html("div", toggles, modes, clear), filter, error, causes, caution, list);
  beginWhileShown({ screen, ask }, body, "wb-querying");
  return [body];
}
