// Names and shares as the tables of methods show them.

import { element } from "../common/dom.js";
import { formatCount, formatCountOf, formatShare } from "../common/format.js";
import { isJava, KIND, KIND_NAMES, swatch } from "../common/kinds.js";
import { printable, spellingsOf } from "../common/labels.js";

/** @import { Methods } from "../model/data.js" */
/** @import { Column } from "./methods_table.js" */

const SEPARATOR = /(\.|::)$/;

/**
 * `HashMap.get`, and after it `java.util`. Without room, the package gives way, then the class.
 * @param {Methods} methods
 * @param {number} method
 */
export function nameCell(methods, method) {
  const [full, short, own] = spellingsOf(methods.name[method]);
  const scope = full.endsWith(short) ? full.slice(0, -short.length).replace(SEPARATOR, "") : full;
  const owner = short.slice(0, -own.length).replace(SEPARATOR, "");
  const kind = isJava(methods.kind[method]) ? KIND.java : methods.kind[method];
  const cell = element(
    "div",
    "method-name",
    swatch(KIND_NAMES[kind]),
    element("span", "owner", printable(owner)),
    element("span", "own", printable(short.slice(owner.length))),
    element("span", "scope", printable(scope)),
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
    title: "Method",
    hint: "Sort by name",
    ascends: true,
    cell,
    compare(a, b) {
      shown ??= methods.name.map((name) => spellingsOf(name)[1].toLowerCase());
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
    element("span", "samples", formatCount(part)),
    element("span", "percent", formatShare(part, whole)),
  );
  cell.title = `${formatCount(part)} of ${formatCountOf(whole, "sample")}`;
  cell.style.setProperty("--share", `${(100 * part) / whole}%`);
  return cell;
}
