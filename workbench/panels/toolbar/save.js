// The Save and Export dialogs, which write in the kernel's folders or through the browser.
/** @import { Ask, Reply } from "../frontend/link.js" */
import { busyWith, button, fillMenu, html, menu, row } from "../frontend/base.js";
import { folderDialog } from "./folders.js";

/** What can be written. @typedef {Record<string, [title: string, extensions: string[]]>} Subjects */

const /** @type {Record<string, [string, string][]>} */ DIALECTS = {
    ".psdd": [
      ["learnpsdd", "For LearnPSDD and Juice"],
      ["cpp", "For the C++ psdd package"],
    ],
    ".dnf": [
      ["sdd", "For the SDD package"],
      ["juice", "For Juice"],
    ],
  };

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
  const dialect = menu("Dialect", withdraw);
  const replace = button("Replace it", () => write(true), { hidden: true });
  const toBrowser = button("Download", async () => {
    finish(await busyWith(dialog.element, ask("download", request())));
  });
  toBrowser.title = "Save through the browser instead";
  const text = html("textarea", {
    "aria-label": "Text of the page",
    placeholder: "Your text for the top of the page, in Markdown. It is saved with the workbench.",
    onchange: ({ target }) => ask("write_text", { text: target.value }),
  });
  const extras = [row(what, format, toBrowser, replace), dialect, text];
  const dialog = folderDialog(title, ask, {
    verb: "Write",
    field: "File name",
    extras,
    pick,
    submit: () => write(false),
    shown: withdraw,
  });
  const request = () => ({
    what: what.value,
    path: dialog.path.value,
    extension: format.value,
    dialect: dialect.value || null,
  });
  const destination = () => ({ ...request(), folder: dialog.folder });
  const extensions = Object.values(subjects).flatMap(([, own]) => own);
  const stem = () =>
    dialog.path.value.replace(/\.[^./]*$/, (end) => (extensions.includes(end.toLowerCase()) ? "" : end));

  /** An extension that was typed counts before the menu's. */
  function offerDialects() {
    const name = dialog.path.value.trim().toLowerCase().replace(/\.gz$/, "");
    const offered = DIALECTS[extensions.find((end) => name.endsWith(end)) ?? format.value] ?? [];
    const kept = offered.find(([value]) => value === dialect.value)?.[0];
    fillMenu(dialect, offered, kept).hidden = !offered.length;
  }
  /** The question was about one file, so it goes when another is meant. */
  function withdraw() {
    replace.hidden = true;
    offerDialects();
    dialog.error.report();
  }
  /** @param {string} value */
  function pick(value) {
    Object.assign(dialog.path, { value }).focus();
    withdraw();
  }
  function rename() {
    dialog.path.value = (stem() || what.value) + format.value;
    withdraw();
  }
  /** Other work is not offered the last one's name. */
  function forgetName() {
    dialog.path.value = "";
    rename();
  }
  function offerFormats() {
    fillMenu(format, subjects[what.value][1]);
    text.hidden = what.value !== "handout";
    if (Object.hasOwn(subjects, stem())) dialog.path.value = "";
    rename();
  }
  /** @param {Reply} reply */
  function finish(reply) {
    replace.hidden = !reply.value?.exists;
    if (!dialog.error.report(reply.value?.exists ? { error: reply.value.exists } : reply)) return;
    if (reply.value.listing) {
      forgetName();
      return dialog.show(reply.value.listing);
    }
    reply.value.files?.forEach(download);
    saved(reply);
    dialog.close();
  }
  /** @param {boolean} overwrite */
  async function write(overwrite) {
    const asked = destination();
    const reply = await busyWith(dialog.element, ask("save", { ...asked, overwrite }));
    if (!reply.value?.exists || JSON.stringify(asked) === JSON.stringify(destination())) finish(reply);
  }
  /** @param {string} subject */
  function offer(subject) {
    what.value = subject;
    offerFormats();
    if (dialog.element.hidden) dialog.toggle();
  }
  dialog.path.addEventListener("input", withdraw);
  offerFormats();
  return Object.assign(dialog, { forgetName, offer, text });
}
