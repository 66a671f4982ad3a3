// Names and shares as the tables of methods show them.

import { element } from "../common/dom.js";
import { formatShare } from "../common/format.js";
import { isJava, KIND, KIND_NAMES } from "../common/kinds.js";
import { partsOf, printable, spellingsOf } from "../common/labels.js";
import { swatch } from "../common/legend.js";
import { amount, amountInWords } from "../common/measure.js";

/** @import { Methods } from "../model/data.js" */
/** @import { Column } from "./methods_table.js" */

/**
 * `HashMap.get`, and after it `java.util`. Without room, the package gives way, then the class.
 * @param {Methods} methods
 * @param {number} method
 */
export function nameCell(methods, method) {
  const kind = isJava(methods.kind[method]) ? KIND.java : methods.kind[method];
  const [scope, owner, own] = partsOf(methods.name[method], kind === KIND.ending);
  const cell = element(
    "div",
    "method-name",
    swatch(KIND_NAMES[kind]),
    element("span", "owner", owner),
    element("span", "own", own),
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
