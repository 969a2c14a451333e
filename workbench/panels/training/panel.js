// The training controls, and the curves of the fit and of the violations.
/** @import { Mark } from "../frontend/chart.js" @import { Format } from "../frontend/format.js" */
/** @import { Link } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";
import { constraintLine, curveOf, HELD_OUT_LINE, lineChart, TRAIN_LINE } from "../frontend/chart.js";
import { brief, cost, countOfRows, nats, typeset } from "../frontend/format.js";
import { NATS, PRICE, RULED_OUT } from "../frontend/glossary.js";
import { explained } from "../frontend/hints.js";
import { tell } from "../frontend/link.js";

/**
 * @typedef {{ run: number, step: number, train: number, valid: number, penalty: number, violations: Record<string, number> }} Point
 * @typedef {{
 *   methods: string[], settings: { method: string, smoothing: number },
 *   pins: { name: string, rows: string, facts: string[], points: Point[] }[],
 *   status: { phase: string, text: string, error: string, notes: string[], offers_rebuild: boolean, price?: number,
 *     ruled_out?: number },
 *   curves: { points: Point[], marks: Mark[], best: number | null, rows: string[], rows_left: number | null,
 *     listed: string[] },
 * }} View
 */

const PIN_DASHES = ["9 3", "3 3", "9 3 2 3", "1 3"];
const PIN_COLOUR = "color-mix(in srgb, var(--wb-series-1) 60%, var(--wb-soft))";

/** @param {View["curves"]} curves */
function likelihoodSeries({ points, best, rows, rows_left: left }) {
  const all = left === null ? "" : ", all rows";
  // Likelihoods over different rows are different curves. The latest has the usual line.
  const fits = [...new Set([...rows].reverse())].flatMap((some, age) => {
    const read = (/** @type {Point} */ point) => (rows[point.run] === some ? point.train : null);
    const own = points.slice(0, points.map((point) => rows[point.run]).lastIndexOf(some) + 1);
    return curveOf(own, `train${some}`, read, nats, { ...TRAIN_LINE, dash: age ? `${2 * age} 2` : "" });
  });
  // A circuit that was fitted with less smoothing can lie above the line, which is then no best.
  const isPassed = points.some((point) => !rows[point.run] && (point.train ?? -Infinity) > (best ?? 0) + 1e-3);
  const name = `unconstrained ${isPassed ? "fit" : "best"}${all}`;
  const level = { name, reading: nats(best), colour: "var(--wb-soft)", dash: "4 3" };
  return [
    ...fits,
    ...curveOf(points, "held-out", (point) => point.valid, nats, HELD_OUT_LINE),
    ...(best != null && points.length ? [{ ...level, level: best }] : []),
  ];
}

/** @param {View["curves"]} curves */
function violationSeries({ points, listed }) {
  const texts = [...new Set([...listed, ...points.flatMap((point) => Object.keys(point.violations))])];
  const violations = texts.flatMap((text, position) =>
    curveOf(points, typeset(text), (point) => point.violations[text], brief, constraintLine(position)),
  );
  const look = { colour: "var(--wb-soft)", dash: "1 3" };
  return violations.length ? [...violations, ...curveOf(points, "penalty", (point) => point.penalty, brief, look)] : [];
}

/** @param {Point} point */
const worst = ({ violations }) => (Object.keys(violations).length ? Math.max(...Object.values(violations)) : null);

/**
 * @param {View["pins"]} pins @param {(pin: View["pins"][0]) => string} about
 * @param {(point: Point) => number | null} read @param {Format} format
 */
function pinnedSeries(pins, about, read, format) {
  return pins.flatMap((pin, at) => {
    const look = { colour: PIN_COLOUR, dash: PIN_DASHES[at], title: typeset(pin.facts.join("\n")) };
    return curveOf(pin.points, typeset(pin.name) + about(pin), read, format, look);
  });
}

/** @param {Link<View>} link */
export default function trainingPanel({ watch, ask, screen }) {
  const [[error, send], runError] = [ui.reporting(ask), ui.errorBox()];
  let showSettings = () => {};

  /** @param {string} action */
  async function run(action, parameters = {}) {
    if (["train", "step", "use_rebuild"].includes(action)) tell(screen, "wb-train");
    if (!(await send(action, parameters))) showSettings();
  }
  const train = ui.button("Train", () => run("train"), { class: "wb-primary" });
  const pause = ui.button("Pause", () => run("pause"));
  const step = ui.button("Step", () => run("step"), { title: "Take one step" });
  const reset = ui.button("Reset", () => run("reset"), { title: "Go back to the weights as opened" });
  const pin = ui.button("Pin run", () => run("pin"), { "data-control": "pin" });
  pin.title = "Keep this model and its curves, to compare with the next";
  const method = ui.menu(null, (value) => run("set_method", { value }));
  const smoothing = ui.input("number", null, { min: 0, step: "any", title: "Pseudo-count on each sum edge" });
  smoothing.addEventListener("change", () => run("set_smoothing", { value: smoothing.valueAsNumber }));
  const [status, notes] = [ui.span("wb-status"), ui.html("ul", { class: "wb-notes", role: "status" })];
  const price = ui.span("wb-price");
  const rebuild = ui.button("Use rebuild", () => run("use_rebuild"), { title: "Train again, changing the structure" });
  const [likelihood, violations] = [lineChart("Log-likelihood"), lineChart("Violation", { logarithmic: true })];

  watch(["methods", "settings"], (methods, settings) => {
    showSettings = () => {
      ui.fillMenu(method, methods, settings.method);
      smoothing.value = `${settings.smoothing}`;
    };
    showSettings();
  });

  watch(["status"], (now) => {
    const [running, focused] = [now.phase === "running", document.activeElement];
    train.disabled = step.disabled = running;
    pause.disabled = !running;
    // A disabled button would drop the keyboard's focus.
    if (focused === (running ? train : pause)) (running ? pause : train).focus({ preventScroll: true });
    status.dataset.phase = now.phase;
    status.textContent = now.text;
    price.hidden = now.price == null && now.ruled_out == null;
    explained(price, now.ruled_out == null ? `${PRICE} ${NATS}` : RULED_OUT);
    ui.fill(
      price,
      now.price != null && ["price ", ui.bold(cost(now.price, 6)), " nats", now.ruled_out != null && ", "],
      now.ruled_out != null && ["rules out ", ui.bold(countOfRows(now.ruled_out))],
    );
    notes.replaceChildren(...now.notes.map((note) => ui.html("li", {}, typeset(note))));
    rebuild.hidden = !now.offers_rebuild;
    runError.report(now);
  });

  watch(["curves", "pins"], (curves, pins) => {
    const marks = curves.marks.map((mark) => ({ ...mark, label: typeset(mark.label) }));
    const steps = Math.max(...[curves, ...pins].map(({ points }) => points.at(-1)?.step ?? 0));
    const fits = [
      ...likelihoodSeries(curves),
      ...pinnedSeries(
        pins,
        (pin) => pin.rows,
        (point) => point.train,
        nats,
      ),
    ];
    const breaks = [...violationSeries(curves), ...pinnedSeries(pins, () => ", largest", worst, brief)];
    likelihood.draw({ marks, steps, series: fits, empty: "How well the circuit fits the data" });
    violations.draw({ marks, steps, series: breaks, empty: "How far each ticked constraint is from holding" });
  });

  const settings = [ui.labelled("Method", method, "method"), ui.labelled("Smoothing", smoothing, "smoothing")];
  const bar = ui.div("wb-bar", train, pause, step, reset, settings, pin, status, price);
  const charts = ui.div("wb-charts", likelihood.element, violations.element);
  return [bar, error, ui.div("wb-advice", runError, notes, rebuild), charts];
}
