// The controls of the Reach picture: its two quantities, a ring at the present weights, and ways to move it.
/** @import { Ask } from "../frontend/link.js" */
import { div, form, html, input, labelled, span } from "../frontend/base.js";

/** @typedef {{ x: number[], y: number[], place: number[] | null }} Chart The values at the picture's edges. */

/** @param {Ask} ask @param {HTMLImageElement} image @param {string} viewer */
export function reachControls(ask, image, viewer) {
  const said = html("span", { class: "wb-pictures-said", role: "status" });
  const ring = Object.assign(span("wb-pictures-ring"), { hidden: true, title: "The present weights" });
  /** @type {Chart | null} */
  let chart = null;
  let turn = 0;
  const names = ["Across", "Up"];
  const axes = names.map((name) => input("text", name, { spellcheck: "false", onchange: setAxes }));
  const values = names.map((name) => input("number", `${name}: value to reach`, { step: "any", required: true }));
  const fields = names.map((name, k) => div("wb-row", labelled(name, axes[k]), "=", values[k]));
  const load = html("button", { type: "submit" }, "Load weights");
  const submit = () => go(values.map((field) => field.valueAsNumber));
  const controls = form("wb-row wb-pictures-settings wb-pictures-axes", submit, ...fields, load, said);
  for (const field of axes) {
    // Enter here redraws, and must not also load weights.
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      setAxes();
    });
  }

  async function setAxes() {
    said.textContent = (await ask("set_axes", { across: axes[0].value, up: axes[1].value })).error || "";
  }

  /** @param {number[]} point */
  async function go([x, y]) {
    said.textContent = "Searching…";
    const { value, error } = await ask("go", { x, y });
    said.textContent = error || value;
  }

  /** @param {boolean} isDrawn */
  async function locate(isDrawn) {
    turn += 1;
    const mine = turn;
    const found = isDrawn ? (await ask("locate", { viewer })).value : null;
    if (mine !== turn) return;
    chart = found;
    ring.hidden = !chart?.place;
    image.classList.toggle("wb-pictures-live", Boolean(chart));
    if (!chart?.place) return;
    const { x, y, place } = chart;
    ring.style.left = `${(100 * (place[0] - x[0])) / (x[1] - x[0])}%`;
    ring.style.top = `${(100 * (y[1] - place[1])) / (y[1] - y[0])}%`;
    for (const [k, field] of values.entries()) field.value = `${Number(place[k].toFixed(4))}`;
  }

  image.addEventListener("click", (event) => {
    if (!chart) return;
    const [box, { x, y }] = [image.getBoundingClientRect(), chart];
    const [right, down] = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    // The key is beside the axes.
    if (right < 0.62) go([x[0] + right * (x[1] - x[0]), y[1] - down * (y[1] - y[0])]);
  });

  /** @param {string[]} texts */
  function showAxes(texts) {
    for (const [k, field] of axes.entries()) field.value = texts[k];
  }
  return { controls, ring, locate, showAxes };
}
