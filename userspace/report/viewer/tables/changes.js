// A differential page's table of the largest changes. Each side's samples count as shares of that
// side's total, so that recordings of unequal length or rate compare.

import { element } from "../common/dom.js";
import { formatCount, formatCountOf, formatShare } from "../common/format.js";
import { isJava, kindWithSwatch } from "../common/kinds.js";
import { nameCell, nameColumn } from "./methods_cells.js";
import { detailsList, relativeCell } from "./methods_details.js";
import { mountTable } from "./methods_panel.js";
import { isWithinNoise } from "../model/wording.js";

/** @import { Column } from "./methods_table.js" */
/** @import { MethodTimes } from "./methods_times.js" */
/** @import { Model } from "../model/model.js" */
/** @typedef {number[]} Pair samples before and after */
/** @typedef {"self" | "total"} Measure */

const SIDE_TITLES = ["Before", "After"];
const STATUS_TITLES = { "": "All", new: "New", vanished: "Vanished" };

/** The selected samples of both sides. */
class Comparison {
  /** @type {MethodTimes[]} */
  sides = [];
  /** @type {Pair} */
  totals = [];

  /**
   * @param {Measure} measure
   * @param {number} method
   */
  samples(measure, method) {
    return [this.sides[0][measure][method], this.sides[1][measure][method]];
  }

  /** Filters may leave a side without samples, and so without shares. */
  get isPossible() {
    return this.totals.every((total) => total > 0);
  }

  /** @param {Pair} samples */
  change([before, after]) {
    return this.isPossible ? after / this.totals[1] - before / this.totals[0] : 0;
  }

  /** @param {number} method that has samples */
  status(method) {
    const [before, after] = this.samples("total", method);
    if (!this.isPossible) return "";
    if (before === 0) return "new";
    return after === 0 ? "vanished" : "";
  }

  /**
   * @param {Pair} samples
   * @param {number} side
   */
  sideCell(samples, side) {
    const [part, whole] = [samples[side], this.totals[side]];
    const cell = element("div", "side-share", part > 0 ? formatShare(part, whole) : "–");
    cell.title = `${formatCount(part)} of ${formatCountOf(whole, "sample")}`;
    return cell;
  }

  /** @param {Pair} samples */
  changeCell(samples) {
    if (!this.isPossible || !samples.some(Boolean)) return element("div", "change none", "–");
    const points = 100 * this.change(samples);
    const size = Math.abs(points).toFixed(1);
    if (size === "0.0") return element("div", "change none", size);
    const text = `${points > 0 ? "+" : "−"}${size}`;
    const mayBeChance = isWithinNoise(samples, this.totals);
    const direction = points > 0 ? "grew" : "shrank";
    const cell = element("div", `change ${mayBeChance ? "none" : direction}`, text);
    cell.title = `${text} percentage points${mayBeChance ? ", which may be chance" : ""}`;
    return cell;
  }

  /** @param {Pair} samples */
  cells(samples) {
    return [this.sideCell(samples, 0), this.sideCell(samples, 1), this.changeCell(samples)];
  }
}

/**
 * @param {Comparison} comparison
 * @param {Measure} measure
 * @returns {Column[]}
 */
function columnsOf(comparison, measure) {
  const other = measure === "self" ? "total" : "self";
  const size = (/** @type {Measure} */ of, /** @type {number} */ method) =>
    Math.abs(comparison.change(comparison.samples(of, method)));
  /** @type {Column[]} */
  const sides = SIDE_TITLES.map((title, side) => ({
    key: `${measure}-${title.toLowerCase()}`,
    title,
    hint: `Its ${measure} time, as a share of the samples ${title.toLowerCase()}`,
    cell: (method) => comparison.sideCell(comparison.samples(measure, method), side),
    compare: (a, b) => comparison.sides[side][measure][b] - comparison.sides[side][measure][a],
  }));
  return sides.concat({
    key: measure,
    title: "Change",
    hint: `The change of its ${measure} time in percentage points, sorted by size`,
    cell: (method) => comparison.changeCell(comparison.samples(measure, method)),
    compare: (a, b) => size(measure, b) - size(measure, a) || size(other, b) - size(other, a),
  });
}

/**
 * @param {Model} model
 * @param {Comparison} comparison
 * @param {number} method
 */
function describeChange(model, comparison, method) {
  const breakdowns = comparison.sides.map((times) => times.breakDown(method));
  const titles = (/** @type {string} */ first) => [first, ...SIDE_TITLES, "Change"];

  /**
   * @param {"callers" | "callees" | "kinds"} part
   * @param {string} title
   * @param {(key: number) => HTMLElement} label
   */
  function list(part, title, label) {
    const keys = new Set(breakdowns.flatMap((each) => [...each[part].keys()]));
    const rows = [...keys].map((key) => {
      const samples = breakdowns.map((each) => each[part].get(key) ?? 0);
      return { key, samples, size: Math.abs(comparison.change(samples)) };
    });
    rows.sort((a, b) => b.size - a.size);
    return detailsList(part, titles(title), rows, ({ key, samples }) => [
      label(key),
      ...comparison.cells(samples),
    ]);
  }

  /** @type {[string, Measure][]} */
  const measures = [
    ["Self", "self"],
    ["Total", "total"],
  ];
  return [
    ...detailsList("measures", titles("Time"), measures, ([title, measure]) => [
      element("div", "", title),
      ...comparison.cells(comparison.samples(measure, method)),
    ]),
    ...list("callers", "Callers", (caller) => relativeCell(model, caller)),
    ...list("callees", "Callees", (callee) => relativeCell(model, callee)),
    ...(isJava(model.data.methods.kind[method]) ? list("kinds", "Ran as", kindWithSwatch) : []),
  ];
}

/**
 * @param {HTMLElement} panel
 * @param {Model} model
 */
export function mountChanges(panel, model) {
  const { methods } = model.data;
  const comparison = new Comparison();
  const choices = Object.entries(STATUS_TITLES).map(([status, title]) => {
    const button = element("button", "");
    // Code that came or went is often a caller, with no time of its own.
    button.onclick = () => model.change({ status, sort: status ? "total" : "" });
    return { status, title, button };
  });
  const caption = element(
    "div",
    "table-caption",
    element("div", "statuses", ...choices.map(({ button }) => button)),
    element("b", "of-self", "Self"),
    element("b", "of-total", "Total"),
  );

  /** @param {number} method */
  function markedName(method) {
    const cell = nameCell(methods, method);
    const status = comparison.status(method);
    if (status) cell.append(element("span", `status ${status}`, status));
    return cell;
  }

  panel.classList.add("changes");
  mountTable(panel, model, {
    caption,
    firstSort: "self",
    columns: [
      nameColumn(methods, markedName),
      ...columnsOf(comparison, "self"),
      ...columnsOf(comparison, "total"),
    ],
    update(sides) {
      comparison.sides = sides;
      comparison.totals = model.selection.totals;
    },
    list(found) {
      const having = (/** @type {string} */ status) =>
        status ? found.filter((method) => comparison.status(method) === status) : found;
      const chosen = choices.find(({ status }) => status === model.view.status) ?? choices[0];
      for (const { status, title, button } of choices) {
        const count = status && element("span", "muted", ` ${formatCount(having(status).length)}`);
        button.replaceChildren(title, count);
        button.ariaPressed = String(status === chosen.status);
      }
      return having(chosen.status);
    },
    describe: (method) => describeChange(model, comparison, method),
  });
}
