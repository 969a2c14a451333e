import { brief, button, constraintLine, cost, errorBox, html, labelled, nats, typeset } from "../frontend/base.js";
import { curveOf, lineChart } from "../frontend/chart.js";

function likelihoodSeries({ points, best }) {
  const level = { name: "unconstrained best", level: best, reading: nats(best), colour: "var(--wb-soft)", dash: "4 3" };
  return [
    ...curveOf(points, "train", (point) => point.train, nats, { colour: "var(--wb-blue)" }),
    ...curveOf(points, "held-out", (point) => point.valid, nats, { colour: "var(--wb-green)", dash: "7 3" }),
    ...(best != null && points.length ? [level] : []),
  ];
}

function violationSeries({ points, listed }) {
  const texts = [...new Set([...listed, ...points.flatMap((point) => Object.keys(point.violations))])];
  const violations = texts.flatMap((text, position) =>
    curveOf(points, typeset(text), (point) => point.violations[text], brief, constraintLine(position)),
  );
  const penalty = curveOf(points, "penalty", (point) => point.penalty, brief, {
    colour: "var(--wb-soft)",
    dash: "1 3",
  });
  return violations.length ? [...violations, ...penalty] : [];
}

const PIN_DASHES = ["9 3", "3 3", "9 3 2 3", "1 3"];
const largestViolation = ({ violations }) =>
  Object.keys(violations).length ? Math.max(...Object.values(violations)) : null;

function pinnedSeries(pins, read, format) {
  const look = (at) => ({ colour: "color-mix(in srgb, var(--wb-series-1) 60%, var(--wb-soft))", dash: PIN_DASHES[at] });
  return pins.flatMap(({ name, points }, at) =>
    curveOf(points, name.replace(/^(\d+):.*/s, "run $1"), read, format, { ...look(at), title: typeset(name) }),
  );
}

export default function trainingPanel({ watch, ask, screen }) {
  const [error, runError] = [errorBox(), errorBox()];
  let settings;

  async function run(action, parameters) {
    if (["train", "step", "use_rebuild"].includes(action)) screen.dispatchEvent(new Event("wb-train"));
    if (!error.report(await ask(action, parameters))) showSettings();
  }
  const train = button("Train", () => run("train"), { class: "wb-primary" });
  const pause = button("Pause", () => run("pause"));
  const step = button("Step", () => run("step"), { title: "Take one step" });
  const reset = button("Reset", () => run("reset"), { title: "Go back to the weights as opened" });
  const pin = button("Pin run", () => run("pin"), {
    title: "Keep this model and its curves, to compare with the next",
    "data-control": "pin",
  });
  const method = html("select", { onchange: () => run("set_method", { value: method.value }) });
  const smoothing = html("input", { type: "number", min: 0, step: "any", title: "Pseudo-count on each sum edge" });
  smoothing.addEventListener("change", () => run("set_smoothing", { value: smoothing.valueAsNumber }));
  const status = html("span", { class: "wb-status" });
  const price = html("span", { class: "wb-price", title: "Log-likelihood given up for the constraints, per row" });
  const notes = html("ul", { class: "wb-notes", role: "status" });
  const rebuild = button("Use rebuild", () => run("use_rebuild"), { title: "Train again, changing the structure" });
  const likelihood = lineChart("Log-likelihood");
  const violations = lineChart("Violation", { logarithmic: true });

  function showSettings() {
    method.value = settings.method;
    smoothing.value = settings.smoothing;
  }
  watch(["methods", "settings"], (methods, now) => {
    settings = now;
    method.replaceChildren(...methods.map((name) => html("option", {}, name)));
    showSettings();
  });

  watch(["status"], (now) => {
    const [running, focused] = [now.phase === "running", document.activeElement];
    train.disabled = step.disabled = running;
    pause.disabled = !running;
    // A disabled button would drop the keyboard's focus.
    if ([train, pause].includes(focused) && focused.disabled) (running ? pause : train).focus({ preventScroll: true });
    status.dataset.phase = now.phase;
    status.textContent = status.title = now.text;
    price.hidden = now.price == null;
    price.replaceChildren(...(price.hidden ? [] : ["price ", html("b", {}, cost(now.price, 6)), " nats"]));
    notes.replaceChildren(...now.notes.map((note) => html("li", {}, typeset(note))));
    rebuild.hidden = !now.offers_rebuild;
    runError.report(now);
  });

  watch(["curves", "pins"], (curves, pins) => {
    const marks = curves.marks.map((mark) => ({ ...mark, label: typeset(mark.label) }));
    const shared = { marks, steps: Math.max(...[curves, ...pins].map(({ points }) => points.at(-1)?.step ?? 0)) };
    const [fits, breaks] = [
      pinnedSeries(pins, (point) => point.train, nats),
      pinnedSeries(pins, largestViolation, brief),
    ];
    likelihood.draw({
      ...shared,
      series: [...likelihoodSeries(curves), ...fits],
      empty: "How well the circuit fits the data",
    });
    violations.draw({
      ...shared,
      series: [...violationSeries(curves), ...breaks],
      empty: "How far each ticked constraint is from holding",
    });
  });

  const controls = [
    train,
    pause,
    step,
    reset,
    labelled("Method", method, "method"),
    labelled("Smoothing", smoothing, "smoothing"),
    pin,
  ];
  const advice = html("div", { class: "wb-advice" }, runError, notes, rebuild);
  const charts = html("div", { class: "wb-charts" }, likelihood.element, violations.element);
  return [html("div", { class: "wb-bar" }, controls, status, price), error, advice, charts];
}
