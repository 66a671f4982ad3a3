// The parts of the tables of methods, and of the pane that describes the chosen one.

import { button, element } from "../common/dom.js";
import { formatCount, formatShare } from "../common/format.js";
import { isJava, isListed, KIND, KIND_NAMES } from "../common/kinds.js";
import { partsOf, printable, spellingsOf, withoutParameters } from "../common/labels.js";
import { swatch } from "../common/legend.js";
import { amount, amountInWords } from "../common/measure.js";
import { colourOfState, stateOf } from "../common/states.js";
import { stepTo } from "../model/steps.js";
import { NO_CALLER } from "./methods_times.js";

/** @import { Methods } from "../model/data.js" */
/** @import { Model } from "../model/model.js" */
/** @import { Column } from "./methods_table.js" */

const FIRST_ROWS = 6;
const MORE_ROWS = 100;

/**
 * `HashMap.get`, and after it `java.util`. Without room, the package gives way, then the class and
 * an overload's parameters.
 * @param {Methods} methods
 * @param {number} method
 */
export function nameCell(methods, method) {
  const kind = isJava(methods.kind[method]) ? KIND.java : methods.kind[method];
  const [scope, owner, own] = partsOf(methods.name[method], kind === KIND.ending);
  const plain = withoutParameters(own);
  const cell = element(
    "div",
    "method-name",
    swatch(kind === KIND.ending ? colourOfState(stateOf(methods.name[method])) : KIND_NAMES[kind]),
    element("span", "owner", owner),
    element("span", "own", plain),
    element("span", "parameters", own.slice(plain.length)),
    element("span", "scope", scope),
  );
  cell.title = printable(methods.key[method]);
  return cell;
}

/**
 * @param {Methods} methods
 * @param {(method: number) => HTMLElement} cell
 * @returns {Column} sorted by what `nameCell` shows first
 */
export function nameColumn(methods, cell) {
  /** @type {string[] | undefined} */
  let shown;
  return {
    key: "name",
    title: methods.kind.includes(KIND.ending) ? "Name" : "Method",
    hint: "Sort by name",
    ascends: true,
    cell,
    compare(a, b) {
      shown ??= methods.name.map((name, method) =>
        spellingsOf(name, methods.kind[method] === KIND.ending)[1].toLowerCase(),
      );
      return shown[a] < shown[b] ? -1 : Number(shown[a] > shown[b]);
    },
  };
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function shareCell(part, whole) {
  if (part === 0) return element("div", "share-cell none", element("span", "percent", "–"));
  const cell = element(
    "div",
    "share-cell",
    element("span", "amount", amount(part)),
    element("span", "percent", formatShare(part, whole)),
  );
  cell.title = `${amount(part)} of ${amountInWords(whole)}`;
  cell.style.setProperty("--share", `${(100 * part) / whole}%`);
  return cell;
}

/**
 * @param {Model} model
 * @param {number} method
 */
export function detailsHeading(model, method) {
  const name = element("h2", "", printable(model.data.methods.name[method]));
  const zoom = button("Zoom in graph", "Zoom to its widest box; again for the next", () =>
    stepTo(model, () => model.chosenFrames, 1),
  );
  const close = button("×", "Close", () => model.change({ method: "" }));
  close.ariaLabel = "Close";
  return element("div", "details-heading", name, zoom, close);
}

/**
 * A caller or callee, which a click chooses.
 * @param {Model} model
 * @param {number} method
 */
export function relativeCell(model, method) {
  const { methods } = model.data;
  if (method === NO_CALLER) return element("div", "muted", "None: first in its stack");
  if (!isListed(methods.kind[method])) return element("div", "muted", "Unknown: truncated stack");
  if (method === model.chosenMethod) return element("div", "muted", "Itself (recursion)");
  const cell = element("button", "relative", nameCell(methods, method));
  cell.onclick = () => model.choose(method);
  return cell;
}

/**
 * A titled list that shows its first rows, and more on request. An empty one has no element.
 * @template Item
 * @param {string} name its class
 * @param {string[]} titles of the list, then of each further column
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement[]} cellsOf
 * @returns {HTMLElement[]}
 */
export function detailsList(name, titles, items, cellsOf) {
  if (items.length === 0) return [];
  const headers = titles.map((title, i) => element("th", i > 0 ? "figure" : "", title));
  const body = element("tbody", "");
  const more = element("button", "more");
  const showMore = (/** @type {number} */ count) => {
    for (const item of items.slice(body.rows.length, body.rows.length + count)) {
      body.append(element("tr", "", ...cellsOf(item).map((cell) => element("td", "", cell))));
    }
    more.textContent = `${formatCount(items.length - body.rows.length)} more`;
    more.hidden = body.rows.length === items.length;
  };
  more.onclick = () => showMore(MORE_ROWS);
  // The button would take as much room as the one row that it stands for.
  showMore(items.length === FIRST_ROWS + 1 ? items.length : FIRST_ROWS);
  const table = element("table", "", element("thead", "", element("tr", "", ...headers)), body);
  return [element("section", name, table, more)];
}
