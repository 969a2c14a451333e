// What is being typed, and where the keyboard's focus is, outlast updates from the kernel.

const STILL = { preventScroll: true };

export const hasFocus = (/** @type {Element} */ container) => container.contains(document.activeElement);

/**
 * From the first keystroke until the field is left or submitted, assigning its `value` only sets what Escape goes
 * back to. So a panel may show the kernel's values whenever they come.
 * @param {HTMLInputElement} field
 */
export function guardTyping(field) {
  const native = HTMLInputElement.prototype;
  const read = () => /** @type {string} */ (Reflect.get(native, "value", field));
  let [typing, settled] = [false, ""];
  Object.defineProperty(field, "value", {
    get: read,
    set(value) {
      settled = `${value}`;
      if (typing || settled === read()) return;
      // After Tab all is selected, and the first keystroke must still replace it.
      const selected = hasFocus(field) && (field.selectionStart ?? 0) === 0 && field.selectionEnd !== 0;
      Reflect.set(native, "value", value, field);
      if (selected) field.select();
    },
  });
  function settle() {
    [typing, settled] = [false, read()];
  }
  field.addEventListener("focus", settle);
  field.addEventListener("input", () => (typing = true));
  field.addEventListener("change", settle);
  // Browsers report no change if the text ends as it began, though the kernel's value may have moved meanwhile.
  field.addEventListener("blur", () => typing && field.dispatchEvent(new Event("change", { bubbles: true })));
  field.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (field.form && event.key === "Enter") settle();
    if (field.form || event.key !== "Escape") return;
    event.stopPropagation();
    if (typing) {
      Reflect.set(native, "value", settled, field);
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    // Leaving may still make the browser report a change.
    const hush = (/** @type {Event} */ change) => change.stopImmediatePropagation();
    settle();
    field.addEventListener("change", hush, true);
    /** @type {HTMLElement | null | undefined} */ (field.parentElement?.closest("[tabindex]"))?.focus(STILL);
    field.removeEventListener("change", hush, true);
  });
  return field;
}

const nameOf = (/** @type {Element} */ control) => control.getAttribute("aria-label") ?? control.textContent;

/** The control in `fresh` that stands for this one, going by its label. @type {(control: Element, container: Element, fresh: Element) => HTMLElement | undefined} */
function twinOf(control, container, fresh) {
  const namesakes = (/** @type {Element} */ root) =>
    [...root.querySelectorAll(control.localName)].filter((other) => nameOf(other) === nameOf(control));
  return /** @type {HTMLElement | undefined} */ (namesakes(fresh)[namesakes(container).indexOf(control)]);
}

/** The element and its ancestors inside `root`. @type {(element: Element, root: Element) => Element[]} */
const lineage = (element, root) =>
  element === root || !element.parentElement ? [] : [element, ...lineage(element.parentElement, root)];

/**
 * Gives `container` the children of `fresh`. A field with the focus stays in the page, with its listeners, and all
 * around it is replaced. Any other control hands the focus to its twin.
 * @param {Element} container @param {Element} fresh
 */
export function replaceAroundFocus(container, fresh) {
  const focused = hasFocus(container) ? document.activeElement : null;
  const twin = focused && twinOf(focused, container, fresh);
  const [kept, twins] = focused && twin ? [lineage(focused, container), lineage(twin, fresh)] : [[], []];
  const isField = twin instanceof HTMLInputElement && Object.hasOwn(twin, "value");
  if (!isField || kept.length !== twins.length) {
    container.replaceChildren(...fresh.childNodes);
    return twin?.focus(STILL);
  }
  for (const [depth, part] of kept.entries()) {
    const siblings = [...(twins[depth].parentNode?.childNodes ?? [])];
    for (const old of [...(part.parentNode?.childNodes ?? [])]) if (old !== part) old.remove();
    part.before(...siblings.slice(0, siblings.indexOf(twins[depth])));
    part.after(...siblings.slice(siblings.indexOf(twins[depth]) + 1));
  }
  Object.assign(kept[0], { value: twin.value, placeholder: twin.placeholder });
}

/** When the control with the focus is removed or disabled, the screen takes it, so that keys such as Ctrl+Z still arrive. @param {HTMLElement} screen */
export function catchFocus(screen) {
  let /** @type {Element | null} */ last = null;
  const isGone = () => Boolean(last && (!last.isConnected || last.matches(":disabled, [hidden], [hidden] *")));
  screen.tabIndex = -1;
  screen.addEventListener("focusin", () => (last = document.activeElement));
  screen.addEventListener("focusout", () => setTimeout(() => (last = hasFocus(screen) ? last : null)));
  new MutationObserver(() => {
    if (isGone() && [last, document.body].includes(document.activeElement)) screen.focus(STILL);
  }).observe(screen, { subtree: true, childList: true, attributeFilter: ["disabled", "hidden"] });
}
