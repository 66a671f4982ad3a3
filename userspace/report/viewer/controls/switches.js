// The toolbar's switches.

import { button, byId } from "../common/dom.js";
import { themeButton, toggleTheme } from "../common/theme.js";
import { showHelp } from "./keys.js";

/** @import { Command } from "./keys.js" */
/** @import { Model } from "../model/model.js" */
/** @import { Shape } from "../model/view.js" */

/**
 * @typedef {object} Switch
 * @property {keyof Shape | "icicle" | "heavy" | "table"} setting
 * @property {string} text
 * @property {string} title
 * @property {string} key
 */

/**
 * @param {string} only the text of the switch that leaves out native code
 * @returns {Switch[]}
 */
const graphSwitches = (only) => [
  { setting: "icicle", text: "Icicle", title: "Icicle: the root at the top", key: "i" },
  { setting: "reversed", text: "Reversed", title: "Reversed: from callees to callers", key: "r" },
  { setting: "heavy", text: "Widest first", title: "Sort by width, not by name", key: "w" },
  { setting: "fold", text: "Fold libraries", title: "One box for each run of library frames", key: "z" },
  { setting: "java", text: only, title: only, key: "j" },
  { setting: "lines", text: "Lines", title: "A box for each line", key: "l" },
  { setting: "threads", text: "By thread", title: "A row for threads", key: "t" },
];

/**
 * @param {Model} model
 * @param {Switch} which
 * @param {HTMLElement} group
 * @returns {Command}
 */
function mountSwitch(model, { setting, text, title, key }, group) {
  const run = () =>
    setting === "icicle" || setting === "heavy" || setting === "table"
      ? model.change({ [setting]: !model.view[setting] })
      : model.toggleShape(setting);
  const made = group.appendChild(button(text, `${title} (${key})`, run));
  made.id = `switch-${setting}`;
  model.subscribe(() => (made.ariaPressed = String(model.view[setting])));
  return { keys: [key], title, run };
}

/**
 * The keyboard's ways to the table, which comes last in the order of Tab.
 * @param {Model} model
 * @param {Command} toggle
 * @returns {Command}
 */
function mountWaysToTable(model, toggle) {
  const focusOn = (/** @type {string} */ selector) =>
    /** @type {HTMLElement} */ (document.querySelector(selector)).focus();
  byId("skip").addEventListener("click", () => {
    model.change({ table: true });
    focusOn(".method-table");
  });
  const run = (/** @type {string} */ key) => {
    toggle.run(key);
    focusOn(model.view.table ? ".method-table" : "#viewport");
  };
  return { ...toggle, run };
}

/**
 * The panel of waits shares its place with the table, which covers it.
 * @param {Model} model
 * @param {string} name
 * @returns {Command}
 */
function mountWaitsSwitch(model, name) {
  const title = `The list of ${name.toLowerCase()}`;
  const isOpen = () => model.view.waits && !model.view.table;
  const run = () => model.change({ waits: !isOpen(), table: false });
  const made = byId("tools").appendChild(button(name, `${title} (a)`, run));
  made.id = "switch-waits";
  model.subscribe(() => (made.ariaPressed = String(isOpen())));
  return { keys: ["a"], title, run };
}

/**
 * @param {Model} model
 * @param {string} tableName
 * @param {string} [waitsName] if the page has that panel
 * @returns {Command[]}
 */
export function mountSwitches(model, tableName, waitsName) {
  /** @type {Record<string, boolean>} */
  const possible = { icicle: true, reversed: true, heavy: true, ...model.has };
  const commands = graphSwitches(`${model.languages} frames only`)
    .filter(({ setting }) => possible[setting])
    .map((which) => mountSwitch(model, which, byId("switches")));
  const title = `The table of ${tableName.toLowerCase()}`;
  const tools = byId("tools");
  if (waitsName) commands.push(mountWaitsSwitch(model, waitsName));
  const toggle = mountSwitch(model, { setting: "table", text: tableName, title, key: "m" }, tools);
  commands.push(mountWaysToTable(model, toggle));
  tools.append(themeButton(), button("?", "Help (?)", showHelp));
  return [
    ...commands,
    { keys: ["d"], title: "Light or dark", run: toggleTheme },
    { keys: ["?"], title: "This help", run: showHelp },
  ];
}
