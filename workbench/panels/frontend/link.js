// How a panel talks to its Python half, and to the other panels.

/**
 * What the default export of `NAME/panel.js` is given. It returns the panel's elements.
 * @template View What the Python class's `view()` returns.
 * @typedef {object} Link
 * @property {<const K extends (keyof View)[]>(keys: K, show: (...now: Values<View, K>) => unknown) => void} watch
 *   Calls `show` now, and whenever one of those keys of the view changes. Watchers are called in their order.
 * @property {Ask} ask Calls a method of the Python class.
 * @property {HTMLElement} screen The root element, on which panels `tell` and `hear` each other.
 */
/** @template View, K @typedef {{ [I in keyof K]: View[K[I] & keyof View] }} Values */
/** @typedef {(action: string, parameters?: object, piece?: ArrayBuffer) => Promise<Reply>} Ask */
/** @typedef {{ value?: any, error?: string, remedy?: string }} Reply */
/** @typedef {[name: string, values: string[]]} Variable */

/**
 * What panels tell each other.
 * @typedef {{
 *   "wb-show": string, "wb-shown": { region: string }, "wb-open": void, "wb-train": void, "wb-smooth": void,
 *   "wb-opened": void, "wb-cause": number[], "wb-export-filled": void,
 *   "wb-light": string | void, "wb-blame": number[], "wb-symbol": string | void, "wb-symbols": boolean,
 *   "wb-pick": { target: Element, frame: HTMLElement, numbering: number }, "wb-key": { event: KeyboardEvent },
 *   "wb-connect": { parent: number, child: number, numbering: number }, "wb-vtree-pick": number | null,
 * }} Events
 */

/** @type {<N extends keyof Events>(screen: Element, name: N, detail?: Events[N]) => void} */
export const tell = (screen, name, detail) => screen.dispatchEvent(new CustomEvent(name, { detail }));

/** @type {<N extends keyof Events>(screen: Element, name: N, act: (detail: Events[N]) => unknown) => void} */
export const hear = (screen, name, act) =>
  screen.addEventListener(name, (event) => act(/** @type {CustomEvent} */ (event).detail));

/**
 * The part of a widget's model that the screen uses.
 * @typedef {(event: string, handler: (reply: Reply & { id: string }) => void) => void} Subscription
 * @typedef {{ get(trait: string): unknown, on: Subscription, off: Subscription,
 *   send(message: object, callbacks: undefined, buffers: ArrayBuffer[]): void }} Model
 */

/** False if the kernel has gone. @param {Model} model @param {object} message @param {ArrayBuffer[]} buffers */
export function sent(model, message, buffers = []) {
  try {
    model.send(message, undefined, buffers);
    return true;
  } catch {
    return false;
  }
}

/** @type {(model: Model, screen: HTMLElement, removal: AbortSignal) => <View>(panel: string) => Link<View>} */
export function connect(model, screen, removal) {
  const /** @type {Map<string, (reply: Reply) => void>} */ waiting = new Map();
  // Every view of a widget hears every reply.
  const caller = Math.random().toString(36).slice(2);
  let requests = 0;

  /** @type {Subscription} */
  function listen(event, handler) {
    model.on(event, handler);
    removal.addEventListener("abort", () => model.off(event, handler));
  }
  listen("msg:custom", (reply) => {
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
  });
  // Other work is on the screen, so what was refused or half typed in the last no longer applies.
  listen("change:screen_work", () => {
    tell(screen, "wb-opened");
    for (const refusal of screen.querySelectorAll(".wb-refusal")) refusal.toggleAttribute("hidden", true);
  });

  // A message sets all its traits before it announces any, so the first announcement can serve for all.
  const /** @type {(() => void)[]} */ updates = [];
  function updateAll() {
    for (const update of updates) update();
  }

  return (panel) => ({
    screen,
    watch(keys, show) {
      const traits = keys.map((key) => `${panel}_${String(key)}`);
      let /** @type {unknown[] | undefined} */ shown;
      function update() {
        const now = traits.map((trait) => model.get(trait));
        if (shown?.every((value, at) => value === now[at])) return;
        shown = now;
        show(.../** @type {Parameters<typeof show>} */ (now));
      }
      updates.push(update);
      for (const trait of traits) listen(`change:${trait}`, updateAll);
      update();
    },
    async ask(action, parameters = {}, piece) {
      const id = `${caller}-${requests++}`;
      const delivered = sent(model, { id, panel, action, arguments: parameters }, piece ? [piece] : []);
      if (!delivered) return { error: "The kernel has stopped. Run the cell again, and recover your work there." };
      return new Promise((resolve) => waiting.set(id, resolve));
    },
  });
}
