// The structure learners: their menus and controls, and curves against size in place of the training curves.
import { busyWith, button, errorBox, fillMenu, html, labelled, nats } from "../frontend/base.js";
import { curveOf, lineChart } from "../frontend/chart.js";

const percent = (value) => (value == null ? "–" : `${value.toFixed(1)}%`);

function growthSeries(points, shown, key, format, scale = 1) {
  const looks = { train: { colour: "var(--wb-blue)" }, "held-out": { colour: "var(--wb-green)", dash: "7 3" } };
  return Object.entries({ train: key, "held-out": `valid_${key}` }).flatMap(([name, field]) => {
    const read = (point) => (point[field] == null ? null : point[field] * scale);
    const sized = points.map((point) => ({ ...point, step: point.size }));
    const now = shown && { reading: format(read(shown)), tip: [shown.size, read(shown)] };
    return curveOf(sized, name, read, format, { ...looks[name], ...now });
  });
}

/** The last run with another learner or vtree, on held-out rows if it had any. */
function earlierSeries(earlier, key, format, scale = 1) {
  if (!earlier) return [];
  const line = growthSeries(earlier.points, earlier.points.at(-1), key, format, scale).at(-1);
  return line
    ? [{ ...line, name: `last run, ${line.name}`, title: earlier.name, colour: "var(--wb-soft)", dash: "2 3" }]
    : [];
}

export default function learnPanel({ watch, ask, screen }) {
  const [error, runError] = [errorBox(), errorBox()];
  const run = async (action, parameters) => error.report(await ask(action, parameters));
  const menu = (option) =>
    html("select", { onchange: ({ target }) => run("choose", { option, value: target.value || null }) });
  const menus = { target: menu("target"), learner: menu("learner"), vtree: menu("vtree") };
  const data = button("", () => screen.dispatchEvent(new Event("wb-open")), { title: "Open another table" });
  const fields = html("div", { class: "wb-form" }, labelled("Data", data), labelled("Class", menus.target));
  fields.append(labelled("Learner", menus.learner), labelled("Vtree", menus.vtree));
  const bin = button("Bin the numbers, and leave out identifiers", async () =>
    error.report(await busyWith(bin, ask("bin"))),
  );
  const notes = html("ul", { class: "wb-notes" });

  const learn = button("Learn", () => run("learn"), { class: "wb-primary" });
  const pause = button("Pause", () => run("pause"));
  const step = button("Step", () => run("step"), { title: "Make one edit" });
  const slider = html("input", { type: "range", min: 0, "aria-label": "Edit shown" });
  slider.addEventListener("input", () => run("show", { index: slider.valueAsNumber }));
  const best = button("Best", () => run("show_best"), { title: "Show the model that does best on held-out rows" });
  const status = html("span", { class: "wb-status" });
  const edit = html("p", { class: "wb-learn-edit", role: "status" });
  const carryOn = button("Constrain this model", () =>
    screen.dispatchEvent(new CustomEvent("wb-show", { detail: "constraints" })),
  );
  const likelihood = lineChart("Log-likelihood", { across: "size" });
  const accuracy = lineChart("Accuracy", { across: "size" });
  const bar = html("div", { class: "wb-bar" }, learn, pause, step, slider, best, status);
  const progress = html(
    "div",
    { class: "wb-growth wb-under" },
    bar,
    html("div", { class: "wb-charts" }, likelihood.element, accuracy.element),
  );
  queueMicrotask(() => screen.append(progress));

  watch(["menus"], (now) => {
    data.textContent = now.data ?? "Open a table…";
    fillMenu(menus.target, [["", "none"], ...now.target.map((name) => [name, name])], now.chosen.target ?? "");
    fillMenu(menus.learner, Object.entries(now.learner), now.chosen.learner);
    fillMenu(menus.vtree, Object.entries({ auto: "the learner's own", ...now.vtree }), now.chosen.vtree);
    menus.vtree.disabled = !Object.keys(now.vtree).length;
  });

  watch(["status", "points", "earlier"], (now, points, earlier) => {
    const { shown } = now;
    learn.disabled = step.disabled = now.running;
    learn.textContent = now.finished ? "Learn again" : "Learn";
    pause.disabled = !now.running;
    slider.disabled = best.disabled = now.last < 1;
    slider.max = Math.max(now.last, 1);
    if (!slider.matches(":active")) slider.value = shown?.step ?? 0;
    status.textContent = status.title = now.text;
    runError.report(now);
    bin.hidden = !now.offers_bins;
    carryOn.hidden = !shown || now.running;
    notes.replaceChildren(...now.notes.map((note) => html("li", {}, note)));
    const heading = now.best
      ? `Best model${now.last ? `, edit ${shown.step}` : ""}`
      : shown?.step
        ? `Edit ${shown.step}: ${shown.edit}`
        : "The start";
    edit.replaceChildren(
      ...(shown
        ? [html("b", {}, heading), ` · size ${shown.size.toLocaleString("en")}`]
        : ["Learn grows a new circuit for the data, one edit at a time. Undo brings the present one back."]),
    );
    const steps = Math.max(0, ...[...points, ...(earlier?.points ?? [])].map((point) => point.size));
    const curves = (...measure) => [...growthSeries(points, shown, ...measure), ...earlierSeries(earlier, ...measure)];
    const title = now.gaps_filled ? "Log-likelihood, gaps filled in" : undefined;
    likelihood.draw({
      steps,
      title,
      series: curves("log_likelihood", nats),
      empty: "Press Learn to see the fit grow with the circuit",
    });
    accuracy.draw({
      steps,
      series: curves("accuracy", percent, 100),
      empty: "Shown edit by edit when there is a class",
    });
  });

  return [html("div", { class: "wb-scroll" }, fields, error, runError, bin, edit, notes, carryOn)];
}
