// The Open dialog: a browser of the kernel's folders, and a field for a path.
import { busyWith, button, errorBox, html } from "./base.js";

export function fileBrowser(ask, opener, opened) {
  let folder = ".";
  // Replies can overtake each other, and only the newest request's listing should show.
  let newest = 0;
  const error = errorBox();
  const where = html("bdi");
  const list = html("div", { class: "wb-listing", role: "group", "aria-label": "Folder contents" });
  const path = html("input", {
    type: "text",
    "aria-label": "Path",
    placeholder: "Path to a circuit, vtree, table or folder",
    spellcheck: "false",
  });
  const heldOut = html("input", { type: "checkbox" });

  function onsubmit(event) {
    event.preventDefault();
    visit(path.value);
  }

  const element = html(
    "form",
    { class: "wb-files", role: "dialog", "aria-label": "Open a file", hidden: true, onsubmit },
    html("div", { class: "wb-row" }, path, html("button", { class: "wb-primary" }, "Load"), button("Cancel", close)),
    error,
    html("div", { class: "wb-row" }, button("↑ Up", () => visit("..")), html("span", { class: "wb-where" }, where)),
    list,
    html("label", { class: "wb-field" }, heldOut, "Use the table as held-out data"),
  );
  element.addEventListener("keydown", (event) => event.key === "Escape" && close());

  function close() {
    element.hidden = true;
    opener.focus();
  }

  function show(listing) {
    const hadFocus = list.contains(document.activeElement);
    folder = where.textContent = listing.folder;
    const rows = listing.entries.map(({ name, kind }) =>
      button([html("span", {}, kind === "folder" ? `${name}/` : name), html("i", {}, kind)], () => visit(name)),
    );
    const remark = listing.more ? `${listing.more} more: type a name above.` : rows.length ? "" : "Nothing to open here.";
    list.replaceChildren(...rows, html("p", { class: "wb-muted", hidden: !remark }, remark));
    list.scrollTop = 0;
    if (hadFocus) (rows[0] ?? path).focus();
  }

  async function visit(target) {
    const request = ++newest;
    const reply = await busyWith(element, ask("open", { path: target, folder, held_out: heldOut.checked }));
    if (!error.report(reply)) return;
    if (path.value === target) path.value = "";
    if (reply.value.listing) return request === newest && show(reply.value.listing);
    heldOut.checked = false;
    opened(reply);
    close();
  }

  async function toggle() {
    if (!element.hidden) return close();
    element.hidden = false;
    error.report();
    path.select();
    path.focus();
    const request = ++newest;
    const reply = await ask("open", { path: ".", folder });
    if (request !== newest) return;
    if (reply.value?.listing) show(reply.value.listing);
    else folder = ".";
  }

  return { element, toggle };
}
