// A bar for each value of each variable, and a picture for a number. Clicking observes, or sets by intervention.
/** @import { Density, Range } from "./density.js" */
/** @import { Link, Variable } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";
import { grouped } from "../frontend/format.js";
import { beginWhileShown } from "../frontend/views.js";
import { densityPicture } from "./density.js";

/**
 * @typedef {{ observed: Record<string, string>, done: Record<string, string>, parents: Record<string, string[]>,
 *   ranges: Record<string, Range>, soft: Record<string, number[]> }} Question
 * @typedef {{ marginals: Record<string, number[]>, evidence: string | null, caution: string, samples: string[][],
 *   densities: Record<string, Density>, measure: string,
 *   best: { state: string[], probability: string, measure: string, exact: boolean } | null }} Answer
 */

const MOST_VARIABLES_SHOWN = 120;
const MOST_VALUES_SHOWN = 200;
const MOST_SAMPLE_COLUMNS = 40;
const SIDES = ["inside", "outside"];
const TAGS = { soft: "soft evidence", observed: "observed", ranges: "in a range", done: "set by do" };
const KINDS = /** @type {(keyof typeof TAGS)[]} */ (Object.keys(TAGS));

/** Variables may be called `constructor`. @type {<T>(record: Record<string, T> | undefined, name: string) => T | undefined} */
const own = (record, name) => (record && Object.hasOwn(record, name) ? record[name] : undefined);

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
function answerInWords({ best: found, evidence, measure: ofEvidence }, names, intervening) {
  const observed = ui.html("p", { hidden: !evidence }, `${ofEvidence} of what was observed: `, ui.bold(evidence));
  const values = intervening ? "Nodes have no values under an intervention." : "Each node shows its value.";
  if (!found) return [observed, ui.p("wb-muted", values)];
  const { state, probability, measure, exact } = found;
  const heading = exact ? "Most probable state" : "Most probable state found (approximate)";
  const best = names.map((name, at) => `${name}=${state[at]}`).join(", ") + (state.length > names.length ? ", …" : "");
  return [
    ui.p(null, ui.bold(heading), `, with ${measure} ${probability}`),
    ui.p("wb-best", best),
    observed,
    ui.p("wb-muted", `On the drawing, green edges are that state's path. ${values}`),
  ];
}

/** @param {Link<{ variables: Variable[], question: Question, answer: Answer | null, error: string }>} link */
export default function queryPanel({ watch, ask, screen }) {
  const [error, caution] = [ui.errorBox(), ui.html("p", { class: "wb-caution", role: "status" })];
  const [refusal, run] = ui.reporting(ask);
  let repaint = () => {};
  const mode = () => modes.find((each) => each.getAttribute("aria-pressed") === "true")?.value;
  const titles = Object.entries({ observed: "Observe", soft: "Soft", done: "Intervene" });
  /** @type {HTMLButtonElement[]} */
  const modes = titles.map(([value, title]) => ui.button(title, () => choose(value), { value }));
  const hint = ui.p("wb-muted", "For each value, type how likely what you saw would be if that value were the truth.");
  /** @param {string} value */
  function choose(value) {
    ui.press(modes, value);
    hint.hidden = value !== "soft";
    repaint();
  }
  choose("observed");
  const clear = ui.button("Clear", () => run("clear"));
  const filter = ui.input("text", "Find a variable", { placeholder: "Find a variable", oninput: () => repaint() });
  const [list, summary] = [ui.div("wb-posteriors"), ui.html("div", { role: "status", tabindex: 0 })];
  const samples = ui.html("div", { class: "wb-preview", tabindex: 0, role: "group", "aria-label": "Samples" });
  const causes = ui.div("wb-causes");
  const resample = ui.quietButton("Draw again", () => ask("resample"));
  const drawn = ui.div(null, ui.row(ui.bold("Samples"), resample), samples);
  const results = ui.div("wb-results", summary, drawn);
  const waiting = ui.p("wb-muted wb-late", "Working out the answer…");
  queueMicrotask(() => screen.append(ui.div("wb-answers wb-under", waiting, results)));

  watch(["variables", "question", "answer", "error"], (variables, question, answer, problem) => {
    /** @type {(variable: string, value: string, weight: number) => HTMLElement} */
    function likelihood(variable, value, weight) {
      const field = ui.input("number", `Likelihood of ${variable}=${value}`, { min: 0, step: "any", value: weight });
      field.onchange = () => run("weigh", { variable, value, weight: field.value ? Number(field.value) : 1 });
      return field;
    }
    /** @param {Variable} variable */
    function bars([name, values]) {
      const seen = own(question.observed, name);
      return values.slice(0, MOST_VALUES_SHOWN).map((value, at) => {
        const [share, soft] = [own(answer?.marginals, name)?.[at], own(question.soft, name)?.[at]];
        const meter = ui.span("wb-meter", ui.html("i", { style: `width: ${100 * (share ?? 0)}%` }));
        const label = soft === undefined || mode() === "soft" ? value : `${value} × ${soft}`;
        const parts = [ui.html("span", { title: value }, label), meter, ui.bold(share?.toFixed(3) ?? "–")];
        const weight = soft ?? Number(seen === undefined || seen === value);
        if (mode() === "soft") return ui.div("wb-weighed", parts, likelihood(name, value, weight));
        const aria = {
          "aria-label": `${name}=${value}`,
          "aria-pressed": `${(seen ?? own(question.done, name)) === value}`,
        };
        return ui.button(parts, () => run("put", { mode: mode(), variable: name, value }), aria);
      });
    }
    /** @param {string} variable */
    function number(variable) {
      const [range, density, soft] = [
        own(question.ranges, variable),
        own(answer?.densities, variable),
        own(question.soft, variable),
      ];
      const put = (/** @type {string} */ value) =>
        value.trim()
          ? run("put", { mode: mode() === "done" ? "done" : "observed", variable, value })
          : run("forget", { variable });
      /** @type {(low: string, high?: string) => unknown} */
      const pick = (low, high) => (high === undefined ? put(low) : run("put_range", { variable, low, high }));
      const texts = {
        value: own(question.observed, variable) ?? own(question.done, variable),
        from: range?.[0],
        to: range?.[1],
      };
      const [exact, ...ends] = Object.entries(texts).map(([part, value]) =>
        ui.input("text", `${variable}: ${part}`, { placeholder: part, value, inputmode: "decimal" }),
      );
      exact.onchange = () => put(exact.value);
      // A field that has the focus outlives its neighbours, so they are looked up afresh.
      const typed = (/** @type {Element} */ end) =>
        [...(end.parentElement?.querySelectorAll("input") ?? [])].map((each) => each.value);
      for (const end of ends) end.onchange = () => pick(typed(end)[1], typed(end)[2]);
      const sides = SIDES.map((side, at) => ui.labelled(side, likelihood(variable, side, soft?.[at] ?? 1 - at)));
      return [
        ...(density ? densityPicture(variable, density, range, pick) : [ui.div("wb-density")]),
        ui.div("wb-row wb-bounds", exact, "or", ends[0], "–", ends[1]),
        range && (soft || mode() === "soft") && ui.div("wb-row wb-bounds", sides),
        !range && mode() === "soft" && ui.p("wb-muted", "Give a range, then weigh its inside and outside."),
      ];
    }
    /** @param {Variable} variable */
    function card([name, values]) {
      const unshown = values.length - MOST_VALUES_SHOWN;
      const how = KINDS.find((kind) => Object.hasOwn(question[kind], name));
      const tag = how && [
        ui.span("wb-badge", TAGS[how]),
        ui.cross(`Forget ${name}`, () => run("forget", { variable: name })),
      ];
      return ui.html(
        "div",
        { "data-how": how },
        ui.row(ui.bold(name), tag),
        values.length ? bars([name, values]) : number(name),
        unshown > 0 && ui.p("wb-muted", `Values not shown: ${grouped(unshown)}`),
      );
    }
    repaint = () => {
      const found = variables.filter(([name]) => name.toLowerCase().includes(filter.value.toLowerCase()));
      const more = found.length - MOST_VARIABLES_SHOWN;
      const remark = more > 0 && ui.p("wb-muted", `${more} more: type a name above.`);
      ui.fillKeepingFocus(list, found.slice(0, MOST_VARIABLES_SHOWN).map(card), remark);
    };
    // Above the list, since a variable that is filtered or scrolled away can hold up every answer.
    const pickers = Object.keys(question.done).map((name) =>
      parentPicker(name, own(question.parents, name), variables, (parents) =>
        ask("set_parents", { variable: name, parents }),
      ),
    );
    ui.fillKeepingFocus(causes, pickers);
    filter.hidden = variables.length <= 12;
    if (filter.hidden) filter.value = "";
    repaint();
    error.report({ error: problem });
    [caution.textContent, caution.hidden] = [answer?.caution ?? "", !answer?.caution];
    clear.disabled = KINDS.every((kind) => !Object.keys(question[kind]).length);
    [results.hidden, waiting.hidden] = [!answer, Boolean(answer || problem)];
    if (!answer) return;
    const names = variables.slice(0, MOST_SAMPLE_COLUMNS).map(([name]) => name);
    ui.fill(summary, answerInWords(answer, names, Object.keys(question.done).length > 0));
    drawn.hidden = !answer.samples.length;
    const cut =
      variables.length > names.length && ui.p("wb-muted", `Only the first ${names.length} variables are shown.`);
    ui.fill(samples, cut, ui.dataTable(names, answer.samples));
  });

  const toggles = { class: "wb-row wb-toggles", role: "group", "aria-label": "What a click on a value does" };
  const body = ui.div(
    "wb-scroll",
    ui.html("div", toggles, modes, clear),
    hint,
    filter,
    refusal,
    error,
    causes,
    caution,
    list,
  );
  beginWhileShown({ screen, ask }, body, "wb-querying");
  return [body];
}
