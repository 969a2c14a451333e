// Why the open verdict is what it is: its cause, lit in the drawing, the change on offer, and the proof in steps.
/** @import { Link } from "../frontend/link.js" @import { Findings } from "./inspection.js" */
import * as ui from "../frontend/base.js";
import { typeset } from "../frontend/format.js";
import { tell } from "../frontend/link.js";

/**
 * @typedef {{ cause: string | null, nodes: number[], steps: string[], change?: string | null, searching?: boolean }}
 *   Explanation
 */

/** @param {string} step */
function stepItem(step) {
  const [words, ...formula] = step.split("\n");
  return ui.html("li", {}, ui.withCode(typeset(words)), " ", ui.span("wb-formula", formula.join(" ")));
}

/** @param {Link<Findings>} link */
export function explanationParts({ watch, ask, screen }) {
  let [subject, steps, shown] = /** @type {[string | null, string[], number]} */ ([null, [], 0]);
  const [cause, change, [error, run]] = [ui.p("wb-why"), ui.p(), ui.reporting(ask)];
  const adopt = ui.button("Make this change", () => run("make_change", { text: subject }));
  adopt.classList.add("wb-adopt");
  adopt.title = "Undo brings your circuit back";
  const toggle = ui.button("Show the proof", () => unfold(shown ? 0 : 1));
  const list = ui.html("ol", { class: "wb-steps", tabindex: 0, "aria-label": "The proof", "aria-live": "polite" });
  const [next, rest] = [
    ui.button("Next step", () => unfold(shown + 1)),
    ui.button("All steps", () => unfold(Infinity)),
  ];
  const count = ui.span("wb-muted");
  const proof = ui.div("wb-proof", ui.div("wb-forms", next, rest, count), list);

  /** @param {number} wanted */
  function unfold(wanted) {
    const hadFocus = ui.hasFocus(proof);
    shown = Math.min(wanted, steps.length);
    while (list.children.length > shown) list.lastChild?.remove();
    list.append(...steps.slice(list.children.length, shown).map(stepItem));
    [toggle.textContent, toggle.hidden] = [shown ? "Hide the proof" : "Show the proof", !steps.length];
    [count.textContent, proof.hidden] = [`Step ${shown} of ${steps.length}`, !shown];
    next.disabled = rest.disabled = shown === steps.length;
    if (hadFocus && next.disabled) list.focus({ preventScroll: true });
    list.scrollTop = wanted === Infinity ? 0 : list.scrollHeight;
  }
  watch(["opened", "explanation"], ({ text }, found) => {
    const isSame = text === subject && `${found?.steps}` === `${steps}`;
    [subject, steps] = [text, found?.steps ?? []];
    if (!isSame) unfold(0);
    ui.fill(cause, ui.bold("Why: "), found?.cause);
    const offer = found?.change && [ui.bold("Smallest change found: "), found.change];
    ui.fill(change, offer || "Looking for a change of structure that would help…");
    [cause.hidden, change.hidden, adopt.hidden] = [!found?.cause, !(offer || found?.searching), !offer];
    tell(screen, "wb-cause", found?.nodes ?? []);
  });
  return { buttons: [adopt, toggle], remarks: [error, cause, change], proof };
}
