// A reloaded JupyterLab shows a cell's output as it was last saved, so a screen that is newer would be gone.

/**
 * @typedef {{ model: { dirty: boolean }, contentsModel?: { writable: boolean }, save(): Promise<void> }} Context
 * @typedef {{ context?: Context, kernel?: { serverSettings: { baseUrl: string } } }} Manager
 */

const SETTINGS = "lab/api/settings/@jupyterlab/docmanager-extension:plugin";
const QUIET_MILLISECONDS = 300;
// Each widget loads its own copy of this module, and one save does for all.
const TIMER = Symbol.for("circuit-workbench autosave");

/** Brings the notebook's next autosave forward, unless autosave is off. @param {object} model */
export function autosaveSoon(model) {
  const manager = /** @type {{ widget_manager?: Manager }} */ (model).widget_manager;
  const context = /** @type {(Context & { [TIMER]?: number }) | undefined} */ (manager?.context);
  if (!context?.contentsModel?.writable) return;
  const save = async () => {
    if (!context.model.dirty) return;
    const { settings } = await (await fetch(`${manager?.kernel?.serverSettings.baseUrl}${SETTINGS}`)).json();
    if (settings.autosave !== false) await context.save();
  };
  clearTimeout(context[TIMER]);
  // JupyterLab reports a failed save itself.
  context[TIMER] = window.setTimeout(() => save().catch(() => {}), QUIET_MILLISECONDS);
}
