// The structure learners: their menus and controls, and curves against size in place of the training curves.
/** @import { Look } from "../frontend/chart.js" @import { Link } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";
import { curveOf, HELD_OUT_LINE, lineChart, TRAIN_LINE } from "../frontend/chart.js";
import { grouped, nats } from "../frontend/format.js";
import { tell } from "../frontend/link.js";

/**
 * @typedef {keyof typeof SCORES} Score
 * @typedef {{ step: number, size: number, edit: string, candidate: boolean }
 *   & Record<Score | `valid_${Score}`, number | null>} Point
 * @typedef {{
 *   menus: { data: string | null, target: string[], learner: Record<string, string>, vtree: Record<string, string>,
 *     chosen: { target: string | null, learner: string, vtree: string, constrained: boolean },
 *     ticked: number, takes_constraints: boolean },
 *   status: { running: boolean, finished: boolean, text: string, error: string, offers_tidying: boolean, notes: string[],
 *     unit: string, last: number, shown: Point | null, best: boolean, criterion: string | null, gaps_filled: boolean,
 *     constrained: boolean },
 *   points: Point[], earlier: { name: string, points: Point[] } | null,
 * }} View
 */

const percent = (/** @type {number | null | undefined} */ value) => (value == null ? "–" : `${value.toFixed(1)}%`);
const SCORES = { log_likelihood: { format: nats, scale: 1 }, accuracy: { format: percent, scale: 100 } };
const HINT = "Learn grows a new circuit for the data, a step at a time. Undo brings the present one back.";
const PENDING = ". Only rules such as “always” hold so far. The last steps enforce the other constraints.";

/** @param {Score} score @param {Point[]} points @param {Point | null} [shown] */
function growthSeries(score, points, shown) {
  const [{ format, scale }, sized] = [SCORES[score], points.map((point) => ({ ...point, step: point.size }))];
  /** @param {string} name @param {Score | `valid_${Score}`} field @param {Look} look */
  function curve(name, field, look) {
    const read = (/** @type {Point} */ point) => (point[field] == null ? null : point[field] * scale);
    if (shown) look = { ...look, reading: format(read(shown)), tip: [shown.size, read(shown)] };
    return curveOf(sized, name, read, format, look);
  }
  return [...curve("train", score, TRAIN_LINE), ...curve("held-out", `valid_${score}`, HELD_OUT_LINE)];
}

/** The last run with another learner or vtree, on held-out rows if any. @param {Score} score @param {View["earlier"]} run */
function earlierSeries(score, run) {
  const line = run && growthSeries(score, run.points).at(-1);
  const look = { title: run?.name, colour: "var(--wb-soft)", dash: "2 3" };
  return line ? [{ ...line, ...look, name: `last run, ${line.name}` }] : [];
}

/** @param {View["status"]} status */
function editInWords({ shown, best, last, unit, constrained }) {
  if (!shown) return HINT;
  const edit = shown.step ? `${unit[0].toUpperCase()}${unit.slice(1)} ${shown.step}: ${shown.edit}` : "The start";
  const which = last && !constrained ? `, ${unit} ${shown.step}` : "";
  const heading = best ? `Best model${which}` : shown.candidate ? `Candidate: ${shown.edit}` : edit;
  const pending = constrained && !best && !shown.candidate ? PENDING : "";
  return [ui.bold(heading), ` · size ${grouped(shown.size)}${pending}`];
}

/** @param {View["menus"]} menus */
function constraintsInWords({ ticked, takes_constraints }) {
  if (!takes_constraints) return "This learner takes no constraints";
  if (!ticked) return "Obey ticked constraints (none now)";
  return ticked === 1 ? "Obey the ticked constraint" : `Obey the ${ticked} ticked constraints`;
}

/** @param {Link<View>} link */
export default function learnPanel({ watch, ask, screen }) {
  const [[error, run], runError] = [ui.reporting(ask), ui.errorBox()];
  const choice = (/** @type {string} */ option) => ui.menu(null, (to) => run("choose", { option, value: to || null }));
  const [target, learner, vtree] = ["target", "learner", "vtree"].map(choice);
  const data = ui.button("", () => tell(screen, "wb-open"), { title: "Open another table" });
  const named = Object.entries({ Data: data, Class: target, Learner: learner, Vtree: vtree });
  const fields = ui.div("wb-form", ...named.map(([name, control]) => ui.labelled(name, control)));
  const [obey, obeyText] = [ui.input("checkbox"), ui.span("")];
  obey.addEventListener("change", () => run("set_constrained", { used: obey.checked }));
  const knowledge = ui.html("label", { class: "wb-field" }, obey, obeyText);
  const tidy = ui.button("Tidy up the table", () => ui.busyWith(tidy, run("tidy")));
  const [notes, status] = [ui.html("ul", { class: "wb-notes" }), ui.span("wb-status")];

  const learn = ui.button("Learn", () => run("learn"), { class: "wb-primary" });
  const pause = ui.button("Pause", () => run("pause"));
  const step = ui.button("Step", () => run("step"));
  const slider = ui.input("range", "Edit shown", { min: 0 });
  slider.addEventListener("input", () => run("show", { index: slider.valueAsNumber }));
  const best = ui.button("Best", () => run("show_best"));
  const edit = ui.html("p", { class: "wb-learn-edit", role: "status" });
  const carryOn = ui.button("Constrain this model", () => {
    // The Data tab would cover Train.
    for (const name of ["circuit", "constraints"]) tell(screen, "wb-show", name);
  });
  const [likelihood, accuracy] = ["Log-likelihood", "Accuracy"].map((title) => lineChart(title, { across: "size" }));
  const bar = ui.div("wb-bar", learn, pause, step, slider, best, status);
  const progress = ui.div("wb-growth wb-under", bar, ui.div("wb-charts", likelihood.element, accuracy.element));
  queueMicrotask(() => screen.append(progress));

  watch(["menus"], (now) => {
    data.textContent = now.data ?? "Open a table…";
    ui.fillMenu(target, [["", "none"], ...now.target], now.chosen.target ?? "");
    ui.fillMenu(learner, Object.entries(now.learner), now.chosen.learner);
    ui.fillMenu(vtree, Object.entries({ auto: "the learner's own", ...now.vtree }), now.chosen.vtree);
    vtree.disabled = !Object.keys(now.vtree).length;
    obey.checked = now.chosen.constrained && now.takes_constraints;
    obey.disabled = !now.takes_constraints;
    obeyText.textContent = constraintsInWords(now);
  });

  watch(["status", "points", "earlier"], (now, points, earlier) => {
    learn.disabled = now.running;
    step.disabled = now.running || now.finished;
    step.title = now.finished ? `This run has made its last ${now.unit}` : `Make one ${now.unit}`;
    best.title = `Show ${now.criterion ?? "the model that the learner would return"}`;
    learn.textContent = now.finished ? "Learn again" : "Learn";
    pause.disabled = !now.running;
    slider.disabled = best.disabled = now.last < 1;
    slider.max = `${Math.max(now.last, 1)}`;
    if (!slider.matches(":active")) slider.valueAsNumber = now.shown?.step ?? 0;
    status.textContent = status.title = now.text;
    runError.report(now);
    tidy.hidden = !now.offers_tidying;
    carryOn.hidden = !now.shown || now.running || (now.constrained && now.best);
    notes.replaceChildren(...now.notes.map((note) => ui.html("li", {}, note)));
    ui.fill(edit, editInWords(now));
    const steps = Math.max(now.shown?.size ?? 0, ...[...points, ...(earlier?.points ?? [])].map((point) => point.size));
    /** @param {Score} score */
    const plot = (score) => ({
      steps,
      series: [...growthSeries(score, points, now.shown), ...earlierSeries(score, earlier)],
    });
    const title = now.gaps_filled ? "Log-likelihood, gaps filled in" : undefined;
    likelihood.draw({ ...plot("log_likelihood"), title, empty: "Press Learn to see the fit grow with the circuit" });
    accuracy.draw({ ...plot("accuracy"), empty: "Shown when there is a class" });
  });

  return [ui.div("wb-scroll", fields, knowledge, error, runError, tidy, edit, notes, carryOn)];
}
