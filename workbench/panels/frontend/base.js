// What every panel uses.

/**
 * The default export of `NAME/panel.js` builds the panel of that name. It returns elements, and gets:
 *   watch(keys, show)       calls show(...values) now, and whenever one of those keys of the view changes
 *   ask(action, arguments)  calls the Python method; resolves to { value } or { error }
 *   screen                  the root element, on which panels send each other events
 */

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

/** An element. Strings among the children stay text. */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

export function labelled(text, control, name) {
  if (!control.hasAttribute("aria-label")) control.setAttribute("aria-label", text);
  return html("label", { class: "wb-field", "data-control": name }, text, control);
}

/** A place for an error beside its cause. `report(reply)` shows or clears it, and says if all went well. */
export function errorBox() {
  const box = html("pre", { class: "wb-error", role: "alert", hidden: true });
  box.report = ({ error } = {}) => {
    if (box.textContent !== (error || "")) box.textContent = error || "";
    box.hidden = !error;
    return !error;
  };
  return box;
}

/** Marks an element as busy until the reply comes. */
export async function busyWith(element, reply) {
  element.setAttribute("aria-busy", "true");
  try {
    return await reply;
  } finally {
    element.removeAttribute("aria-busy");
  }
}

/** Three figures of a quantity that may be tiny. */
export function brief(value) {
  if (value == null) return "–";
  if (value === 0) return "0";
  return Math.abs(value) < 1e-3 ? value.toExponential(1) : value.toPrecision(3);
}

export const nats = (value) => (value == null ? "–" : value.toFixed(5).replace("-", "−"));

/** Gives a select these [value, text] options. One that has them already is left alone, so that it stays open. */
export function fillMenu(select, options, value) {
  const key = JSON.stringify(options);
  if (select.dataset.options !== key)
    select.replaceChildren(...options.map(([value, text]) => html("option", { value }, text)));
  select.dataset.options = key;
  select.value = value;
}

/** A price, without the sign of one that rounds to zero. */
export function cost(value, digits) {
  return value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");
}

export function typeset(constraint) {
  return constraint.replaceAll("_|_", "⊥");
}

// Dashes repeat at another period than colours, so that colour is never the only difference.
const DASHES = ["", "7 3", "2 3", "8 3 2 3"];

/** The line of the constraint at this place in the list, the same in every panel. */
export function constraintLine(position) {
  return { colour: `var(--wb-series-${position % 5})`, dash: DASHES[position % DASHES.length] };
}

export function swatch({ colour, dash }) {
  const line = svg("path", { d: "M0 4H18", style: `stroke: ${colour}`, "stroke-dasharray": dash });
  return svg("svg", { class: "wb-swatch", viewBox: "0 0 18 8", "aria-hidden": "true" }, line);
}

/** Calls `act(true)` when the element comes to take up room, and `act(false)` when it stops. */
export function whileShown(element, act) {
  let showing = false;
  new ResizeObserver(() => showing !== Boolean(element.offsetWidth) && act((showing = !showing))).observe(element);
}

/** Rebuilds a container's controls. The one with the focus keeps it, going by its label. */
export function keepingFocus(container, rebuild) {
  const labelOf = (control) => control.getAttribute("aria-label");
  const focused = container.contains(document.activeElement) && labelOf(document.activeElement);
  rebuild();
  const again =
    focused && [...container.querySelectorAll("[aria-label]")].find((control) => labelOf(control) === focused);
  if (again) again.focus({ preventScroll: true }), again.select?.();
}
