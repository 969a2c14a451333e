// The Open and Save dialogs: a browser of the kernel's folders, with uploads and downloads.
import { busyWith, button, errorBox, fillMenu, html, labelled } from "../frontend/base.js";

const PIECE_BYTES = 2 ** 20;

/** `pick(path)` gets a file's name, and `submit()` the typed one. Both stay in `folder`. */
function folderDialog(ask, opener, { label, verb, placeholder, extras, pick, submit }) {
  // Replies can overtake each other, and only the newest request's listing should show.
  let newest = 0;
  const error = errorBox();
  const where = html("bdi");
  const list = html("div", { class: "wb-listing", role: "group", "aria-label": "Folder contents" });
  const path = html("input", {
    type: "text",
    "aria-label": verb === "Load" ? "Path" : "File name",
    placeholder,
    spellcheck: "false",
  });
  const element = html(
    "form",
    {
      class: "wb-files",
      role: "dialog",
      "aria-label": label,
      hidden: true,
      onsubmit: (event) => (event.preventDefault(), submit()),
    },
    html("div", { class: "wb-row" }, path, html("button", { class: "wb-primary" }, verb), button("Cancel", close)),
    error,
    extras,
    html(
      "div",
      { class: "wb-row" },
      button("↑ Up", () => enter("..")),
      html("span", { class: "wb-where" }, where),
    ),
    list,
  );
  element.addEventListener("keydown", (event) => event.key === "Escape" && close());
  const dialog = { element, error, path, folder: ".", close, toggle, show };

  function close() {
    element.hidden = true;
    opener.focus();
  }

  function show(listing) {
    const hadFocus = list.contains(document.activeElement);
    newest += 1;
    dialog.folder = where.textContent = listing.folder;
    const rows = listing.entries.map(({ name, kind }) =>
      button([html("span", {}, kind === "folder" ? `${name}/` : name), html("i", {}, kind)], () =>
        (kind === "folder" ? enter : pick)(name),
      ),
    );
    const remark = listing.more
      ? `${listing.more} more: type a name above.`
      : rows.length
        ? ""
        : "Nothing to open here.";
    list.replaceChildren(...rows, html("p", { class: "wb-muted", hidden: !remark }, remark));
    list.scrollTop = 0;
    if (hadFocus) (rows[0] ?? path).focus();
  }

  async function enter(name) {
    const request = ++newest;
    const reply = await ask("open", { path: name, folder: dialog.folder });
    if (request !== newest) return;
    if (reply.value?.listing) return show(reply.value.listing);
    error.report(reply);
    dialog.folder = ".";
  }

  function toggle() {
    if (!element.hidden) return close();
    for (const other of element.parentElement.querySelectorAll(".wb-files")) other.hidden = other !== element;
    error.report();
    path.select();
    path.focus();
    enter(".");
  }
  return dialog;
}

function tableOptions() {
  const menu = (options) =>
    html(
      "select",
      {},
      Object.entries({ "": "find out", ...options }).map(([value, text]) => html("option", { value }, text)),
    );
  const fields = {
    header: menu({ true: "names", false: "data" }),
    delimiter: menu({ ",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces", "|": "bar" }),
    decimal: menu({ ".": "point", ",": "comma" }),
    skip: html("input", { type: "number", min: 0 }),
    sheet: html("input", { type: "text" }),
    encoding: html("input", { type: "text", placeholder: "such as cp1250" }),
    missing: html("input", { type: "text", placeholder: "such as ?, -999" }),
    text: html("input", { type: "text", placeholder: "columns, such as zip, phone" }),
  };
  const titles = [
    "First row",
    "Delimiter",
    "Decimal",
    "Skip lines",
    "Sheet",
    "Encoding",
    "Marks of a gap",
    "Keep as spelt",
  ];
  const words = (value) =>
    value
      .split(",")
      .map((word) => word.trim())
      .filter(Boolean);
  const readers = { header: JSON.parse, skip: Number, missing: words, text: words };
  const form = html(
    "div",
    { class: "wb-form" },
    Object.values(fields).map((field, at) => labelled(titles[at], field)),
  );
  const element = html("details", {}, html("summary", {}, "How to read a table"), form);
  const given = () => Object.entries(fields).filter(([, field]) => field.value);
  return {
    element,
    read: () => Object.fromEntries(given().map(([name, { value }]) => [name, (readers[name] ?? String)(value)])),
    offer: (message) => (element.open ||= Object.keys(fields).some((name) => message.includes(`${name}=`))),
    reset: () => (given().forEach(([, field]) => (field.value = "")), (element.open = false)),
  };
}

export function openDialog(ask, opener, opened) {
  const [heldOut, options] = [html("input", { type: "checkbox" }), tableOptions()];
  const chooser = html("input", {
    type: "file",
    multiple: true,
    hidden: true,
    onchange: () => upload([...chooser.files]),
  });
  const progress = html("span", { class: "wb-muted", role: "status" });
  const tools = html(
    "div",
    { class: "wb-row" },
    button("Upload…", () => chooser.click()),
    chooser,
  );
  tools.append(html("label", { class: "wb-field" }, heldOut, "Use the table as held-out data"), progress);
  const placeholder = "Path to a circuit, vtree, table or folder";
  const submit = () => visit(dialog.path.value);
  const dialog = folderDialog(ask, opener, {
    label: "Open a file",
    verb: "Load",
    placeholder,
    extras: [tools, options.element],
    pick: visit,
    submit,
  });

  async function visit(path) {
    const request = { path, folder: dialog.folder, held_out: heldOut.checked, options: options.read() };
    const reply = await busyWith(dialog.element, ask("open", request));
    if (!dialog.error.report(reply)) {
      // Load then tries the same file again, with other options.
      dialog.path.value = path;
      dialog.element.hidden = false;
      return options.offer(reply.error) && false;
    }
    if (dialog.path.value === path) dialog.path.value = "";
    if (reply.value.listing) return dialog.show(reply.value.listing);
    heldOut.checked = false;
    options.reset();
    opened(reply);
    dialog.close();
    return true;
  }

  async function upload(files) {
    const paths = [];
    for (const file of files) {
      let reply;
      for (let offset = 0; offset < Math.max(file.size, 1); offset += PIECE_BYTES) {
        progress.textContent = `Uploading, ${Math.round((100 * offset) / Math.max(file.size, 1))}%`;
        reply = await ask(
          "upload",
          { name: file.name, offset },
          await file.slice(offset, offset + PIECE_BYTES).arrayBuffer(),
        );
        if (!dialog.error.report(reply)) return void (progress.textContent = "");
      }
      paths.push(reply.value);
    }
    [chooser.value, progress.textContent] = ["", ""];
    // A circuit finds the vtree that came with it.
    const others = paths.filter((path) => !/\.vtree(\.gz)?$/i.test(path));
    for (const path of others.length ? others : paths) if (!(await visit(path))) return;
  }
  return dialog;
}

function download({ name, base64 }) {
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** `subjects` maps each thing that can be written to its title and extensions. */
export function saveDialog(ask, opener, saved, subjects) {
  const what = html("select", { "aria-label": "What to write", onchange: offerFormats });
  const format = html("select", { "aria-label": "Format", onchange: rename });
  const replace = button("Replace it", () => write(true), { hidden: true });
  const toBrowser = button("Download", async () => finish(await ask("download", request())), {
    title: "Save through the browser instead",
  });
  const extras = html("div", { class: "wb-row" }, what, format, toBrowser, replace);
  const pick = (name) => ((dialog.path.value = name), dialog.path.focus());
  const dialog = folderDialog(ask, opener, {
    label: opener.textContent,
    verb: "Write",
    extras,
    pick,
    submit: () => write(false),
  });
  const request = () => ({ what: what.value, path: dialog.path.value });

  function rename() {
    dialog.path.value = (dialog.path.value.replace(/\.[^./]*$/, "") || what.value) + format.value;
    replace.hidden = true;
  }
  function offerFormats() {
    const extensions = subjects[what.value][1];
    fillMenu(
      format,
      extensions.map((extension) => [extension, extension]),
      extensions[0],
    );
    if (dialog.path.value.replace(/\.[^./]*$/, "") in subjects) dialog.path.value = "";
    rename();
  }
  function finish(reply) {
    replace.hidden = !reply.value?.exists;
    if (!dialog.error.report(reply.value?.exists ? { error: reply.value.exists } : reply)) return;
    if (reply.value.listing) return ((dialog.path.value = ""), rename(), dialog.show(reply.value.listing));
    reply.value.files?.forEach(download);
    saved(reply);
    dialog.close();
  }
  const write = async (overwrite) =>
    finish(await busyWith(dialog.element, ask("save", { ...request(), folder: dialog.folder, overwrite })));

  dialog.path.addEventListener("input", () => (replace.hidden = true));
  fillMenu(
    what,
    Object.entries(subjects).map(([key, [title]]) => [key, title]),
    Object.keys(subjects)[0],
  );
  offerFormats();
  return dialog;
}
