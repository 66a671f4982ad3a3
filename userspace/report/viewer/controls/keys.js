// The keyboard, and the help that lists its keys.

import { byId, element } from "../common/dom.js";

/**
 * @typedef {object} Command
 * @property {string[]} keys as KeyboardEvent names them
 * @property {string} title
 * @property {(key: string) => unknown} run
 */

/** @type {Record<string, string>} */
const KEY_CAPS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

const help = /** @type {HTMLDialogElement} */ (byId("help"));

export function showHelp() {
  help.showModal();
}

/**
 * @param {string} heading
 * @param {Command[]} commands
 */
function helpSection(heading, commands) {
  const rows = commands.map(({ keys, title }) => {
    const caps = keys.map((key) => element("kbd", "", KEY_CAPS[key] ?? key));
    return element("tr", "", element("th", "", ...caps), element("td", "", title));
  });
  return element("section", "", element("h3", "", heading), element("table", "", ...rows));
}

/**
 * Whether the key is for the browser, or for the control that has the focus.
 * @param {KeyboardEvent} event
 */
function isTaken(event) {
  const target = /** @type {Element} */ (event.target);
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return true;
  if (help.open || target.closest("input, select, :popover-open")) return true;
  if (event.key === "Escape") return document.querySelector(":popover-open") !== null;
  if (event.key === "Enter") return target.closest("a, button, summary, #panel") !== null;
  return event.key.startsWith("Arrow") && target.closest("aside") !== null;
}

/** @param {Record<string, Command[]>} sections by heading */
export function mountKeys(sections) {
  const entries = Object.entries(sections);
  byId("keys").append(...entries.map(([heading, commands]) => helpSection(heading, commands)));
  help.addEventListener("click", (event) => event.target === help && help.close());

  const commands = Object.values(sections).flat();
  document.addEventListener("keydown", (event) => {
    const command = commands.find(({ keys }) => keys.includes(event.key));
    if (!command || isTaken(event)) return;
    event.preventDefault();
    command.run(event.key);
  });
}
