// The sizes of the whole screen's panes: what the user drags them to, and what the room allows.
import { all, html } from "./base.js";
import { magnification } from "./viewport.js";

// Below these widths the controls close ranks, and then the panes stand above each other.
const [COMPACT, NARROW] = [960, 680];
const KEY_STEP = 24;

/**
 * A pane's size is the custom property `--wb-NAME`, as a percentage of its container between `least` and `most`.
 * @typedef {{ name: string, label: string, upright: boolean, least: number, most: number }} Pane
 */
export const PANES = {
  side: { name: "side", label: "Width of the side panel", upright: true, least: 20, most: 65 },
  aside: { name: "aside", label: "Width of the pane beside the circuit", upright: true, least: 10, most: 75 },
  lower: { name: "lower", label: "Height of the lower pane", upright: false, least: 15, most: 70 },
};

/** A line to drag, or to move with the arrow keys. Its pane reaches to the container's far edge.
 * @param {HTMLElement} container @param {Pane} pane */
export function divider(container, { name, label, upright, least, most }) {
  const line = html("div", {
    class: `wb-divider wb-divider-${name}`,
    role: "separator",
    tabindex: 0,
    title: "Drag to resize, or use the arrow keys. A double click or Enter puts it back",
    "aria-label": label,
    "aria-orientation": upright ? "vertical" : "horizontal",
    "aria-valuemin": least,
    "aria-valuemax": most,
    "aria-valuenow": least,
  });
  /** @param {number} position */
  function shareBeyond(position) {
    const { right, bottom, width, height } = container.getBoundingClientRect();
    return upright ? (100 * (right - position)) / width : (100 * (bottom - position)) / height;
  }
  function middle() {
    const { x, y, width, height } = line.getBoundingClientRect();
    return upright ? x + width / 2 : y + height / 2;
  }
  const announce = () => line.setAttribute("aria-valuenow", `${Math.round(shareBeyond(middle()))}`);
  /** @param {number} share */
  function resize(share) {
    container.style.setProperty(`--wb-${name}`, `${Math.min(Math.max(share, least), most)}%`);
    announce();
  }
  function reset() {
    container.style.removeProperty(`--wb-${name}`);
    announce();
  }
  const nudge = (/** @type {number} */ by) => resize(shareBeyond(middle() + by * magnification(container)));

  /** @type {Record<string, () => void>} */
  const keys = {
    [upright ? "ArrowLeft" : "ArrowUp"]: () => nudge(-KEY_STEP),
    [upright ? "ArrowRight" : "ArrowDown"]: () => nudge(KEY_STEP),
    Home: () => resize(least),
    End: () => resize(most),
    Enter: reset,
  };
  line.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.shiftKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  line.addEventListener("pointerdown", (event) => event.button === 0 && line.setPointerCapture(event.pointerId));
  line.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (line.hasPointerCapture(pointerId)) resize(shareBeyond(upright ? clientX : clientY));
  });
  line.addEventListener("dblclick", reset);
  line.addEventListener("focus", announce);
  return line;
}

/** Marks a narrow screen, and a stage whose drawing tools do not fit beside its tabs.
 * @param {HTMLElement} screen @param {HTMLElement} stage */
export function adaptToRoom(screen, stage) {
  const [tabs, tools] = [all(stage, "[role=tab]"), all(stage, ".wb-canvas-tools")];
  const widthOf = (/** @type {Element[]} */ parts) => parts.reduce((sum, part) => sum + part.clientWidth, 0);
  function adapt() {
    if (!screen.offsetWidth) return;
    screen.classList.toggle("wb-compact", screen.offsetWidth < COMPACT);
    screen.classList.toggle("wb-narrow", screen.offsetWidth < NARROW);
    stage.classList.toggle("wb-crowded", widthOf(tabs) + widthOf(tools) + 12 > stage.clientWidth);
  }
  // A frame later, since an observer may not change the sizes that it observes.
  const observer = new ResizeObserver(() => requestAnimationFrame(adapt));
  for (const part of [screen, stage, ...tabs, ...tools]) observer.observe(part);
}
