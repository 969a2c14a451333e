// The Open dialog, with uploads and the options for reading a table.
/** @import { Ask, Reply } from "../frontend/link.js" */
import { busyWith, button, div, fillMenu, html, input, labelled, row } from "../frontend/base.js";
import { folderDialog } from "./folders.js";

const PIECE_BYTES = 2 ** 20;

/** @param {string} text */
const words = (text) => text.split(",").flatMap((word) => word.trim() || []);

export function tableOptions() {
  /** @param {Record<string, string>} options */
  const choice = (options) => fillMenu(html("select"), Object.entries({ "": "find out", ...options }));
  /** @type {[name: string, title: string, HTMLInputElement | HTMLSelectElement, read?: (text: string) => unknown][]} */
  const fields = [
    ["header", "First row", choice({ true: "names", false: "data" }), JSON.parse],
    ["delimiter", "Delimiter", choice({ ",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces", "|": "bar" })],
    ["decimal", "Decimal", choice({ ".": "point", ",": "comma" })],
    ["skip", "Skip lines", input("number", null, { min: 0 }), Number],
    ["sheet", "Sheet", input("text")],
    ["encoding", "Encoding", input("text", null, { placeholder: "such as cp1250" })],
    ["missing", "Marks of a gap", input("text", null, { placeholder: "such as ?, -999" }), words],
    ["text", "Keep as spelt", input("text", null, { placeholder: "columns, such as zip, phone" }), words],
  ];
  const controls = fields.map(([, title, field]) => labelled(title, field));
  const element = html("details", {}, html("summary", {}, "How to read a table"), div("wb-form", controls));
  const given = () => fields.filter(([, , field]) => field.value);
  return {
    element,
    read: () => Object.fromEntries(given().map(([name, , { value }, read = String]) => [name, read(value)])),
    /** @param {Record<string, unknown>} values */
    write(values) {
      for (const [name, , field] of fields) field.value = String(values[name] ?? "");
    },
    /** @param {Reply} reply */
    offer: ({ remedy }) => (element.open ||= remedy === "table options"),
    reset() {
      for (const [, , field] of fields) field.value = "";
      element.open = false;
    },
  };
}

/** @param {Ask} ask @param {(reply: Reply) => void} opened */
export function openDialog(ask, opened) {
  const [heldOut, options] = [input("checkbox"), tableOptions()];
  const chooser = input("file", null, { multiple: true, hidden: true });
  chooser.addEventListener("change", () => upload([...(chooser.files ?? [])]));
  const progress = html("span", { class: "wb-muted", role: "status" });
  const holding = html("label", { class: "wb-field" }, heldOut, "Use the table as held-out data");
  const browse = button("Upload…", () => chooser.click());
  const extras = [row(browse, chooser, holding, progress), options.element];
  const parts = { label: "Open a file", verb: "Load", field: "Path", extras };
  const dialog = folderDialog("Open", ask, { ...parts, pick: (name) => visit([name]), submit, shown: forget });
  dialog.path.placeholder = "Path to a circuit, vtree, table or folder";

  // What last failed to open. Load tries it again, with other options.
  let /** @type {{ paths: string[], text: string, folder: string, options: string } | null} */ failed = null;
  /** @type {{ paths: string[], text: string, folder: string, held: boolean, given: Record<string, unknown>,
   *   notice: string } | null} */
  let doubted = null;

  function submit() {
    const text = dialog.path.value;
    visit(failed?.text === text ? failed.paths : [text], text);
  }

  /** What was filled in for the file that failed is not meant for another. */
  function forget() {
    if (failed?.text === dialog.path.value) dialog.path.value = "";
    if (failed?.options === JSON.stringify(options.read())) options.reset();
    failed = null;
  }

  /** `text` stands for the paths in the field. @param {string[]} paths */
  async function visit(paths, text = paths[0]) {
    if (failed?.text !== text) forget();
    const [typed, given, folder] = [dialog.path.value, options.read(), failed?.folder ?? dialog.folder];
    const request = { path: paths, folder, held_out: heldOut.checked, options: given };
    const reply = await busyWith(dialog.element, ask("open", request));
    if (!dialog.error.report(reply)) {
      failed = { paths, text, folder, options: JSON.stringify(given) };
      [dialog.path.value, dialog.element.hidden] = [text, false];
      options.offer(reply);
      return;
    }
    failed = null;
    if (dialog.path.value === typed) dialog.path.value = "";
    if (reply.value.listing) return dialog.show(reply.value.listing);
    doubted = { paths, text, folder, held: heldOut.checked, given, notice: reply.value.notice };
    heldOut.checked = false;
    options.reset();
    opened(reply);
    dialog.close();
  }

  /** The last piece's reply has the file's path in the kernel. @param {File} file */
  async function send(file) {
    for (let offset = 0; ; offset += PIECE_BYTES) {
      progress.textContent = `Uploading, ${Math.round((100 * offset) / Math.max(file.size, 1))}%`;
      const piece = await file.slice(offset, offset + PIECE_BYTES).arrayBuffer();
      const reply = await ask("upload", { name: file.name, offset }, piece);
      if (reply.error || offset + PIECE_BYTES >= file.size) return reply;
    }
  }

  /** @param {File[]} files */
  async function upload(files) {
    const paths = [];
    chooser.value = "";
    for (const file of files) {
      const reply = await send(file);
      progress.textContent = "";
      if (!dialog.error.report(reply)) return;
      paths.push(reply.value);
    }
    if (paths.length) await visit(paths, files.map(({ name }) => name).join(", "));
  }

  /** Comes back to the files that last opened with a warning, so that Load reads them with other options. */
  function reconsider() {
    if (!doubted) return;
    if (dialog.element.hidden) dialog.toggle();
    const { paths, text, folder, held, given, notice } = doubted;
    dialog.error.report({ error: notice });
    options.write(given);
    failed = { paths, text, folder, options: JSON.stringify(given) };
    [dialog.path.value, heldOut.checked, options.element.open] = [text, held, true];
  }
  return Object.assign(dialog, { reconsider });
}
