// The wide space for the picker and the equations. It takes the place of the curves while it is open.
import { button, html } from "../frontend/base.js";
import { constraintInspector } from "./inspection.js";
import { constraintPicker } from "./picker.js";

export function constraintDrawer(link, onadded) {
  const { watch, ask, screen } = link;
  const inspector = constraintInspector(link);
  const picker = constraintPicker(link, () => (close(), onadded()));
  const heading = html("div", { class: "wb-row wb-drawer-heading" }, picker.heading, inspector.heading);
  heading.append(button("Close", close));
  const onkeydown = ({ key }) => key === "Escape" && close();
  const drawer = html(
    "section",
    { class: "wb-drawer", tabindex: -1, onkeydown },
    heading,
    picker.element,
    inspector.element,
  );
  let [showing, opener] = [null, null];

  function show(part, { symbols = false } = {}) {
    showing = part;
    drawer.hidden = !part;
    for (const each of [picker, inspector]) each.heading.hidden = each.element.hidden = each !== part;
    screen.dispatchEvent(new CustomEvent("wb-symbols", { detail: symbols }));
  }

  function close() {
    if (drawer.contains(document.activeElement)) opener?.focus({ preventScroll: true });
    if (showing === inspector) ask("inspect", { text: null });
    show(null);
  }

  // The other panels are built after this one, or before it: wait for them all.
  queueMicrotask(() => {
    screen.append(drawer);
    show(null);
    watch(["opened"], ({ text }) => {
      if (text !== null) show(inspector, { symbols: Boolean(text) });
      else if (showing === inspector) show(null);
    });
  });
  screen.addEventListener("wb-train", close);
  screen.addEventListener("wb-shown", ({ detail }) => showing && detail.region === "side" && close());

  async function enter(opening) {
    opener = document.activeElement;
    await opening();
    drawer.focus({ preventScroll: true });
  }
  return {
    inspect: (text) => enter(() => ask("inspect", { text })),
    pick: () => enter(() => (close(), picker.open(), show(picker))),
  };
}
