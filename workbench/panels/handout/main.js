// Turns each recording on a page into a screen.
import circuit from "../circuit/panel.js";
import constraints from "../constraints/panel.js";
import { all, bold, p } from "../frontend/base.js";
import { render } from "../frontend/screen.js";
import network from "../network/panel.js";
import query from "../query/panel.js";
import training from "../training/panel.js";
import vtree from "../vtree/panel.js";
import { player } from "./player.js";

const /** @type {Record<string, any>} */ BUILDERS = { circuit, constraints, network, query, training, vtree };
// They show what the runs were recorded with.
const SETTINGS = ".wb-details, .wb-training .wb-bar, [data-control=arrows]";
const REPLAY =
  " Train shows the run that was recorded for the ticked constraints, always from the same first weights. ";
const SOME_SETS = "There are runs for each constraint alone, for none, for all, and for those ticked at first. ";
const LIVE = "Queries are worked out here, from the weights on the screen. ";
const ABSENT = "Intervene, Pictures, Learn, Data and changes to a constraint need the workbench itself, in JupyterLab.";

for (const [at, place] of all(document.body, ".wb-handout").entries()) {
  const /** @type {import("./player.js").Recording} */ recording = JSON.parse(`${place.firstChild?.textContent}`);
  const has = (/** @type {string} */ panel) => recording.panels.some(({ name }) => name === panel);
  const partial = has("constraints") && Object.keys(recording.sets).length < 2 ** recording.ticked.length;
  const replay = has("training") && [bold("Training is a replay."), REPLAY, partial && SOME_SETS];
  place.append(p("wb-replay", replay, has("query") && LIVE, ABSENT));
  render(BUILDERS, { model: player(recording, `handout-${at}`), el: /** @type {HTMLElement} */ (place) });
  for (const control of all(place, `:is(${SETTINGS}) :is(select, input)`)) control.setAttribute("disabled", "");
}
