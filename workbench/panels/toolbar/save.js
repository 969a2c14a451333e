// The Save and Export dialogs, which write in the kernel's folders or through the browser.
/** @import { Ask, Reply } from "../frontend/link.js" */
import { busyWith, button, fillMenu, html, menu, row } from "../frontend/base.js";
import { folderDialog } from "./folders.js";

/** What can be written. @typedef {Record<string, [title: string, extensions: string[]]>} Subjects */

/** @param {{ name: string, base64: string }} file */
function download({ name, base64 }) {
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} title @param {Ask} ask @param {(reply: Reply) => void} saved @param {Subjects} subjects */
export function saveDialog(title, ask, saved, subjects) {
  const /** @type {[string, string][]} */ titles = Object.entries(subjects).map(([key, [title]]) => [key, title]);
  const [what, format] = [menu("What to write", offerFormats, titles), menu("Format", rename)];
  const replace = button("Replace it", () => write(true), { hidden: true });
  const toBrowser = button("Download", async () => finish(await ask("download", request())));
  toBrowser.title = "Save through the browser instead";
  /** @type {(name: string) => void} */
  const pick = (value) => Object.assign(dialog.path, { value }).focus();
  const extras = [row(what, format, toBrowser, replace)];
  const dialog = folderDialog(title, ask, {
    verb: "Write",
    field: "File name",
    extras,
    pick,
    submit: () => write(false),
  });
  const request = () => ({ what: what.value, path: dialog.path.value });
  const stem = () => dialog.path.value.replace(/\.[^./]*$/, "");

  function rename() {
    dialog.path.value = (stem() || what.value) + format.value;
    replace.hidden = true;
  }
  function offerFormats() {
    fillMenu(format, subjects[what.value][1]);
    if (Object.hasOwn(subjects, stem())) dialog.path.value = "";
    rename();
  }
  /** @param {Reply} reply */
  function finish(reply) {
    replace.hidden = !reply.value?.exists;
    if (!dialog.error.report(reply.value?.exists ? { error: reply.value.exists } : reply)) return;
    if (reply.value.listing) {
      dialog.path.value = "";
      rename();
      return dialog.show(reply.value.listing);
    }
    reply.value.files?.forEach(download);
    saved(reply);
    dialog.close();
  }
  /** @param {boolean} overwrite */
  async function write(overwrite) {
    finish(await busyWith(dialog.element, ask("save", { ...request(), folder: dialog.folder, overwrite })));
  }
  dialog.path.addEventListener("input", () => (replace.hidden = true));
  offerFormats();
  return dialog;
}
