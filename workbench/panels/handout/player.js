// Stands in for the kernel: a widget's model that shows recorded frames, and answers queries itself.
/** @import { Model } from "../frontend/link.js" @import { Outline } from "../frontend/screen.js" */
import { TOGETHER } from "../constraints/inspection.js";
import { grouped } from "../frontend/format.js";
import { queryActions, queryTraits } from "./queries.js";

/**
 * A frame gives each trait the position of its value in `values`. A set's key has a 1 for each ticked constraint.
 * @typedef {Record<string, number>} Frame
 * @typedef {Record<string, any>} Traits
 * @typedef {{ ready: Frame, witnesses: Record<string, Frame>, together: Record<string, Frame>,
 *   run: [step: number, frame: Frame][] }} Take
 * @typedef {{ panels: Outline["panels"], show: string[], hide: string[], ticked: string, opening: Frame,
 *   sets: Record<string, Take | undefined>, inspections: Record<string, Record<string, Frame>>, values: any[] }} Recording
 */

const [LONGEST_FRAME, WHOLE_RUN] = [300, 4000];
const HIDDEN = ["style", "pin", "adding"];
const NEEDS_KERNEL = "This page cannot do that. It needs the workbench itself, in JupyterLab.";
const UNRECORDED =
  "This set of constraints was not recorded. Tick one alone, all of them or none, or reload the page for its first set.";
const OTHER_STRUCTURE = "These are for the circuit that Reset brings back, which has another structure.";

/** @param {Recording} recording @param {string} workspace @returns {Model} */
export function player({ panels, show, hide, ticked, opening, sets, inspections, values }, workspace) {
  /** @type {(frame?: Frame) => Traits} */
  const read = (frame = {}) => Object.fromEntries(Object.entries(frame).map(([name, at]) => [name, values[at]]));
  const start = /** @type {Take} */ (sets[ticked]).ready;
  const question = read(opening).query_question;
  const seen = {
    observed: new Map(Object.entries(question?.observed ?? {})),
    ranges: new Map(Object.entries(question?.ranges ?? {}).filter(([name]) => !Object.hasOwn(question.soft, name))),
  };
  // `played` counts the frames of the run that have been shown, and `own` has the traits that clicks have set.
  let [frame, played, timer, querying, unfolded] = [opening, 0, 0, false, false];
  let [subject, form] = /** @type {[string | null, string]} */ ([null, read(opening).constraints_opened?.form]);
  const /** @type {Traits} */ own = {
      _outline: { panels, workspace, whole: true, show, hide: [...hide, ...HIDDEN] },
      screen_notice: "",
      screen_unfinished: false,
    };

  /** @param {Traits} shown */
  function replayTraits(shown) {
    const { run } = take();
    const [[step], curves] = [run[played - 1], read(run[run.length - 1][1]).training_curves];
    const points = curves.points.filter((/** @type {{ step: number }} */ point) => point.step <= step);
    const status = timer ? { phase: "running", text: `Replaying, step ${grouped(step)}` } : {};
    return { training_curves: { ...curves, points }, training_status: { ...shown.training_status, ...status } };
  }

  /** @param {Traits} shown */
  function unrecordedTraits({ constraints_entries: entries, constraints_verdicts: verdicts, training_status: status }) {
    return {
      constraints_entries: [...ticked].map((on, at) => ({ ...entries[at], on: on === "1" })),
      constraints_verdicts: { ...verdicts, [TOGETHER]: { error: UNRECORDED } },
      training_status: { ...status, text: "No run was recorded for this set" },
    };
  }

  /** @param {Traits} shown @param {string} text */
  function inspectionTraits(shown, text) {
    const found = read((text === TOGETHER ? sets[ticked]?.together : inspections[text])?.[form]);
    const opened = { ...found, constraints_opened: { ...shown.constraints_opened, text, form } };
    // Its nodes are those of the first structure.
    if (frame.graph !== start.graph) Object.assign(opened, { constraints_explanation: null });
    if (frame.graph === start.graph || !found.constraints_equations) return opened;
    // The equations' symbols would name the wrong edges.
    const labels = Object.entries(shown.circuit_weights ?? {}).map(([key, [label]]) => [key, label]);
    const equations = { ...found.constraints_equations, about: OTHER_STRUCTURE };
    return { ...opened, constraints_equations: equations, circuit_symbols: Object.fromEntries(labels) };
  }

  function compose() {
    const shown = read(frame);
    for (const name of unfolded ? Object.keys(shown) : []) shown[name] = shown[`opened:${name}`] ?? shown[name];
    if (played) Object.assign(shown, replayTraits(shown));
    if (!sets[ticked]) Object.assign(shown, unrecordedTraits(shown));
    if (subject !== null) Object.assign(shown, inspectionTraits(shown, subject));
    return { ...shown, ...own, ...(querying && queryTraits(shown.graph, shown.weights, seen)) };
  }

  const /** @type {Map<string, Set<(reply?: any) => void>>} */ handlers = new Map();
  /** @param {string} event @param {object} [detail] */
  function emit(event, detail) {
    for (const handler of handlers.get(event) ?? []) handler(detail);
  }
  let /** @type {Traits} */ traits = compose();
  function publish() {
    const before = traits;
    traits = compose();
    // Watchers tell a change by identity, so a value that is equal stays the same object.
    for (const [name, value] of Object.entries(traits)) {
      if (value !== before[name] && JSON.stringify(value) === JSON.stringify(before[name])) traits[name] = before[name];
    }
    for (const name of Object.keys(traits)) if (traits[name] !== before[name]) emit(`change:${name}`);
  }

  function take() {
    const found = sets[ticked];
    if (!found) throw new Error(UNRECORDED);
    return found;
  }
  function pause() {
    clearInterval(timer);
    timer = 0;
  }
  function reset() {
    pause();
    [frame, played] = [sets[ticked]?.ready ?? start, 0];
  }
  /** After its last frame, a run begins again. */
  function step() {
    const { run } = take();
    played = (played % run.length) + 1;
    frame = run[played - 1][1];
    if (played === run.length) pause();
  }
  function train() {
    pause();
    const tick = () => {
      step();
      publish();
    };
    timer = window.setInterval(tick, Math.min(LONGEST_FRAME, WHOLE_RUN / take().run.length));
    step();
  }
  function expand() {
    if (unfolded) own.screen_notice = "No more of this drawing fits on the page.";
    unfolded = true;
  }

  const isNumber = (/** @type {string} */ name) => Object.fromEntries(traits.query_variables)[name].length === 0;
  /** @type {Record<string, Record<string, ((request: any) => unknown) | undefined>>} */
  const actions = {
    training: { train, pause, step, reset },
    query: { ...queryActions(seen, isNumber), begin: ({ showing }) => (querying = showing) },
    circuit: {
      expand,
      reveal: () => (unfolded = true),
      collapse: () => (unfolded = false),
      select: ({ node, link }) => Object.assign(own, { circuit_selected: node, circuit_link: link }),
    },
    vtree: { expand: () => (own.screen_notice = NEEDS_KERNEL) },
    network: {
      choose({ variable }) {
        const tables = /** @type {{ name: string }[]} */ (traits.network_tables?.shown ?? []);
        if (!tables.some(({ name }) => name === variable)) throw new Error(NEEDS_KERNEL);
        own.network_chosen = variable;
      },
    },
    constraints: {
      appraise() {},
      change({ text, on }) {
        const entries = /** @type {{ text: string, on: boolean }[]} */ (traits.constraints_entries);
        ticked = entries.map((entry) => Number(entry.text === text ? on : entry.on)).join("");
        if (subject === TOGETHER && !/1.*1/.test(ticked)) subject = null;
        reset();
      },
      inspect: (request) => ([subject, form] = [request.text, request.form ?? form]),
      load_witness({ text }) {
        const witness = take().witnesses[text];
        if (!witness) throw new Error("Press Reset first: the witnesses are for the circuit before training.");
        reset();
        frame = witness;
      },
    },
  };

  /** @param {{ id?: string, panel: string, action: string, arguments: object, dismiss?: boolean }} request */
  function answer({ id, panel, action, arguments: parameters, dismiss }) {
    if (dismiss) own.screen_notice = "";
    let error;
    try {
      const act = id && actions[panel]?.[action];
      if (act) act(parameters);
      else error = NEEDS_KERNEL;
    } catch (refusal) {
      error = /** @type {Error} */ (refusal).message;
    }
    publish();
    if (id) emit("msg:custom", { id, error });
  }
  return {
    get: (name) => traits[name],
    on: (event, handler) => handlers.set(event, (handlers.get(event) ?? new Set()).add(handler)),
    off: (event, handler) => handlers.get(event)?.delete(handler),
    // Later, since the panel starts to wait for its reply after sending.
    send: (/** @type {any} */ request) => queueMicrotask(() => answer(request)),
  };
}
