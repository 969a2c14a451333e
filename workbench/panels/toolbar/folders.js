// What the Open and Save dialogs share: a browser of the kernel's folders.
/** @import { Ask } from "../frontend/link.js" */
import * as ui from "../frontend/base.js";

/** @typedef {{ folder: string, entries: { name: string, kind: string }[], more: number }} Listing */

/**
 * `pick` gets a listed file's name, and `submit` is for the typed one. Both stay in `folder`.
 * `shown` is called when the dialog opens or goes to another folder, so that it can drop what it said before.
 * @param {string} title @param {Ask} ask
 * @param {{ label?: string, verb: string, field: string, extras: Element[], pick(name: string): void, submit(): void,
 *   shown(): void }} parts
 */
export function folderDialog(title, ask, { label = title, verb, field, extras, pick, submit, shown }) {
  // Replies can overtake each other, and only the newest request's listing should show.
  let newest = 0;
  const [error, where, path] = [ui.errorBox(), ui.html("bdi"), ui.input("text", field, { spellcheck: "false" })];
  const opener = ui.button(title, toggle, { "aria-haspopup": "dialog", "data-control": "files" });
  const list = ui.html("div", { class: "wb-listing", role: "group", "aria-label": "Folder contents" });
  const naming = ui.row(path, ui.html("button", { class: "wb-primary" }, verb), ui.button("Cancel", close));
  const up = ui.button("↑ Up", () => enter(".."));
  const place = ui.div("wb-row wb-place", up, ui.span("wb-where", where));
  const element = ui.form("wb-files", submit, naming, error, extras, place, list);
  ui.withAttributes(element, { role: "dialog", "aria-label": label, hidden: true });
  element.addEventListener("keydown", (event) => event.key === "Escape" && close());
  const dialog = { opener, element, error, path, folder: ".", close, toggle, show };

  function close() {
    element.hidden = true;
    opener.focus();
  }

  /** @param {Listing} listing */
  function show({ folder, entries, more }) {
    const hadFocus = ui.hasFocus(list);
    newest += 1;
    dialog.folder = where.textContent = folder;
    const rows = entries.map(({ name, kind }) => {
      const [text, act] = kind === "folder" ? [`${name}/`, enter] : [name, pick];
      return ui.button([ui.span(null, text), ui.html("i", {}, kind)], () => act(name));
    });
    const remark = more ? `${more} more: type a name above.` : !rows.length && "Nothing to open here.";
    ui.fill(list, rows, ui.html("p", { class: "wb-muted", hidden: !remark }, remark)).scrollTop = 0;
    if (hadFocus) (rows[0] ?? path).focus();
  }

  /** @param {string} name */
  async function enter(name) {
    const request = ++newest;
    error.report();
    shown();
    const reply = await ask("open", { path: name, folder: dialog.folder });
    if (request !== newest) return;
    if (reply.value?.listing) return show(reply.value.listing);
    error.report(reply);
    dialog.folder = ".";
  }

  function toggle() {
    if (!element.hidden) return close();
    for (const other of element.parentElement?.querySelectorAll("form") ?? []) other.hidden = other !== element;
    enter(".");
    path.select();
    path.focus();
  }
  return dialog;
}
