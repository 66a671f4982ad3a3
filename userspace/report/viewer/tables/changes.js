// A differential page's table of the largest changes. Each side's weights count as shares of that
// side's total, so that recordings of unequal length or rate compare.

import { element } from "../common/dom.js";
import { formatCount, formatShare } from "../common/format.js";
import { isJava } from "../common/kinds.js";
import { kindWithSwatch } from "../common/legend.js";
import { amount, amountInWords, capitalize, measure } from "../common/measure.js";
import { isWithinNoise } from "../model/wording.js";
import { detailsList, nameCell, nameColumn, relativeCell } from "./methods_cells.js";
import { mountTable } from "./methods_panel.js";

/** @import { Column } from "./methods_table.js" */
/** @import { MethodTimes } from "./methods_times.js" */
/** @import { Model } from "../model/model.js" */

/** @typedef {number[]} Pair weights before and after */
/** @typedef {"self" | "total"} Scope */

const SIDE_TITLES = ["Before", "After"];
const STATUS_TITLES = { "": "All", new: "New", vanished: "Vanished" };

/** The selected samples of both sides. */
class Comparison {
  /** @type {MethodTimes[]} */
  sides = [];
  /** @type {Pair} */
  totals = [];

  /**
   * @param {Scope} scope
   * @param {number} method
   */
  weight(scope, method) {
    return [this.sides[0][scope][method], this.sides[1][scope][method]];
  }

  /** Filters may leave a side without samples, and so without shares. */
  get isPossible() {
    return this.totals.every((total) => total > 0);
  }

  /** @param {Pair} weight */
  change([before, after]) {
    return this.isPossible ? after / this.totals[1] - before / this.totals[0] : 0;
  }

  /** @param {number} method that has samples */
  status(method) {
    const [before, after] = this.weight("total", method);
    if (!this.isPossible) return "";
    if (before === 0) return "new";
    return after === 0 ? "vanished" : "";
  }

  /**
   * @param {Pair} weight
   * @param {number} side
   */
  sideCell(weight, side) {
    const [part, whole] = [weight[side], this.totals[side]];
    const cell = element("div", "side-share", part > 0 ? formatShare(part, whole) : "–");
    cell.title = `${amount(part)} of ${amountInWords(whole)}`;
    return cell;
  }

  /** @param {Pair} weight */
  changeCell(weight) {
    if (!this.isPossible || !weight.some(Boolean)) return element("div", "change none", "–");
    const points = 100 * this.change(weight);
    const size = Math.abs(points).toFixed(1);
    if (size === "0.0") return element("div", "change none", size);
    const text = `${points > 0 ? "+" : "−"}${size}`;
    const mayBeChance = isWithinNoise(weight, this.totals);
    const direction = points > 0 ? "grew" : "shrank";
    const cell = element("div", `change ${mayBeChance ? "none" : direction}`, text);
    cell.title = `${text} percentage points${mayBeChance ? ", which may be chance" : ""}`;
    return cell;
  }

  /** @param {Pair} weight */
  cells(weight) {
    return [this.sideCell(weight, 0), this.sideCell(weight, 1), this.changeCell(weight)];
  }
}

/**
 * @param {Comparison} comparison
 * @param {Scope} scope
 * @returns {Column[]}
 */
function columnsOf(comparison, scope) {
  const other = scope === "self" ? "total" : "self";
  const word = scope === "self" ? measure.self : scope;
  const size = (/** @type {Scope} */ of, /** @type {number} */ method) =>
    Math.abs(comparison.change(comparison.weight(of, method)));
  /** @type {Column[]} */
  const sides = SIDE_TITLES.map((title, side) => ({
    key: `${scope}-${title.toLowerCase()}`,
    title,
    hint: `Its ${word} ${measure.cost}, as a share of all ${title.toLowerCase()}`,
    cell: (method) => comparison.sideCell(comparison.weight(scope, method), side),
    compare: (a, b) => comparison.sides[side][scope][b] - comparison.sides[side][scope][a],
  }));
  return sides.concat({
    key: scope,
    title: "Change",
    hint: `The change of its ${word} ${measure.cost} in percentage points, sorted by size`,
    cell: (method) => comparison.changeCell(comparison.weight(scope, method)),
    compare: (a, b) => size(scope, b) - size(scope, a) || size(other, b) - size(other, a),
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
   * @param {"callers" | "callees" | "endings" | "kinds"} part
   * @param {string} title
   * @param {(key: number) => HTMLElement} label
   */
  function list(part, title, label) {
    const keys = new Set(breakdowns.flatMap((each) => [...each[part].keys()]));
    const rows = [...keys].map((key) => {
      const weight = breakdowns.map((each) => each[part].get(key) ?? 0);
      return { key, weight, size: Math.abs(comparison.change(weight)) };
    });
    rows.sort((a, b) => b.size - a.size);
    return detailsList(part, titles(title), rows, ({ key, weight }) => [
      label(key),
      ...comparison.cells(weight),
    ]);
  }

  /** @type {[string, Scope][]} */
  const scopes = [
    [capitalize(measure.self), "self"],
    ["Total", "total"],
  ];
  return [
    ...detailsList("measures", titles(capitalize(measure.cost)), scopes, ([title, scope]) => [
      element("div", "", title),
      ...comparison.cells(comparison.weight(scope, method)),
    ]),
    ...list("callers", "Callers", (caller) => relativeCell(model, caller)),
    ...list("callees", "Callees", (callee) => relativeCell(model, callee)),
    ...list("endings", capitalize(measure.endings), (ending) => relativeCell(model, ending)),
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
    element("b", "of-self", capitalize(measure.self)),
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
