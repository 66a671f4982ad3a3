// The parts of the panels of waits and of locks. A row is a button that filters the graph.

import { button, element } from "../common/dom.js";
import { formatCount, formatShare } from "../common/format.js";
import { partsOf, printable } from "../common/labels.js";
import { amountInWords } from "../common/measure.js";
import { lockClassOf } from "../common/states.js";

/** @import { Model } from "../model/model.js" */
/** @import { View } from "../model/view.js" */

const MORE_ROWS = 50;

/** @type {WeakMap<Element, (view: View) => boolean>} */
const testsOfRows = new WeakMap();

/**
 * `Ledger`, and after it `shop`.
 * @param {string} ending
 */
export function lockName(ending) {
  const name = lockClassOf(ending);
  if (!name) return element("div", "method-name", "Unknown class");
  const [scope, , own] = partsOf(name, true);
  const cell = element("div", "method-name", element("span", "own", own));
  cell.append(element("span", "scope", scope));
  cell.title = printable(name);
  return cell;
}

/**
 * @param {{weight: number, whole: number, colour: string}} size
 * @param {...HTMLElement} label
 */
export function plainRow({ weight, whole, colour }, ...label) {
  const row = element(
    "div",
    "wait-row",
    element("b", "percent", formatShare(weight, whole)),
    element("div", "label", ...label),
    element("span", "muted amount", amountInWords(weight)),
  );
  row.style.setProperty("--share", `${(100 * weight) / whole}%`);
  row.style.setProperty("--colour", `var(--${colour})`);
  return row;
}

/**
 * @param {HTMLElement} row
 * @param {(view: View) => boolean} isChosen
 * @param {() => void} toggle
 */
export function choiceOf(row, isChosen, toggle) {
  const made = button("", "", toggle);
  made.className = "wait-choice";
  made.append(row);
  testsOfRows.set(made, isChosen);
  return made;
}

/**
 * @param {HTMLElement} panel
 * @param {Model} model
 */
export function markChoices(panel, { view }) {
  for (const row of Array.from(panel.querySelectorAll(".wait-choice"))) {
    row.ariaPressed = String(testsOfRows.get(row)?.(view));
  }
}

/**
 * A list that shows its first rows, and more on request.
 * @template Item
 * @param {string} name its class
 * @param {Item[]} items
 * @param {number} firstCount
 * @param {(item: Item) => HTMLElement} rowOf
 */
export function rowList(name, items, firstCount, rowOf) {
  const rows = element("div", "");
  const more = button("", "", () => showMore(MORE_ROWS));
  more.className = "more";
  function showMore(/** @type {number} */ count) {
    const shown = rows.childElementCount;
    rows.append(...items.slice(shown, shown + count).map(rowOf));
    more.textContent = `${formatCount(items.length - rows.childElementCount)} more`;
    more.hidden = rows.childElementCount === items.length;
  }
  showMore(items.length === firstCount + 1 ? items.length : firstCount);
  return element("div", name, rows, more);
}
