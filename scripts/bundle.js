// Joins the panels' scripts into one module and their styles into one sheet, which is what a widget can load.
// A second pair is for the pages that are handed out.
// With --check, writes nothing and fails if the committed files differ.
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { build } from "esbuild";

const PANELS = join(import.meta.dirname, "..", "workbench", "panels");
const found = (pattern) =>
  globSync(pattern, { cwd: PANELS })
    .map((path) => path.replaceAll(sep, "/"))
    .sort();

const names = found("*/panel.js").map(dirname);
// Of two equal rules the later wins, so a panel's styles follow the shared ones, and the screen's layout comes last.
const shared = found("frontend/*.css");
const sheets = [...shared, ...names.flatMap((name) => found(`${name}/*.css`))];
sheets.push(...sheets.splice(sheets.indexOf("frontend/screen.css"), 1));

const styles = sheets.map((sheet) => `import "./${sheet}";`);
const screen = [
  ...styles,
  ...names.map((name) => `import $${name} from "./${name}/panel.js";`),
  'import { render } from "./frontend/screen.js";',
  `export default { render: (view) => render({ ${names.map((name) => `${name}: $${name}`)} }, view) };`,
];
const handout = [...styles, 'import "./handout/page.css";', 'import "./handout/main.js";'];
const banner = "/* Generated from the panels' sources by `./run bundle`. Do not edit. */";
const checking = process.argv.includes("--check");
const outputFiles = [];
for (const [name, lines] of Object.entries({ screen, handout })) {
  const built = await build({
    stdin: { contents: lines.join("\n"), resolveDir: PANELS },
    outfile: join(PANELS, "bundle", `${name}.min.js`),
    bundle: true,
    format: "esm",
    minify: true,
    lineLimit: 500,
    banner: { js: banner, css: banner },
    write: !checking,
  });
  outputFiles.push(...(built.outputFiles ?? []));
}

for (const { path, text } of outputFiles) {
  if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
  console.error(`${path} is out of date. Run \`./run bundle\` and commit the result.`);
  process.exitCode = 1;
}
