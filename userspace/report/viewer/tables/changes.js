// A differential page's table of the largest changes. Its figures are in percent of the total
// before, so those after add up to more than 100 if the whole grew.

import { element } from "../common/dom.js";
import { formatCount, formatShare } from "../common/format.js";
import { isJava, ORIGIN } from "../common/kinds.js";
import { kindWithSwatch } from "../common/legend.js";
import { amount, amountInWords, capitalize, measure } from "../common/measure.js";
import { formatChangeIn, formatIn } from "../model/amounts.js";
import { detailsList, nameCell, nameColumn, relativeCell } from "./methods_cells.js";
import { mountTable } from "./methods_panel.js";

/** @import { Column } from "./methods_table.js" */
/** @import { MethodTimes } from "./methods_times.js" */
/** @import { Model } from "../model/model.js" */

/** @typedef {number[]} Pair weights before and after */
/** @typedef {"self" | "total"} Scope */

const SIDE_TITLES = ["Before", "After"];
const STATUS_TITLES = { "": "All", new: "New", vanished: "Vanished" };
const LEAST_OWN_CHANGE = 0.1;

/** The selected samples of both sides. */
class Changes {
  #model;
  /** @type {MethodTimes[]} */
  sides = [];

  /** @param {Model} model */
  constructor(model) {
    this.#model = model;
  }

  /**
   * @param {Scope} scope
   * @param {number} method
   */
  weight(scope, method) {
    return [this.sides[0][scope][method], this.sides[1][scope][method]];
  }

  /** @param {Pair} weight */
  size(weight) {
    return Math.abs(this.#model.comparison.change(weight));
  }

  /** @param {number} method that has samples */
  status(method) {
    const [before, after] = this.weight("total", method);
    if (!this.#model.comparison.isPossible) return "";
    if (before === 0) return "new";
    return after === 0 ? "vanished" : "";
  }

  /**
   * @param {Pair} weight
   * @param {number} side
   */
  sideCell(weight, side) {
    const { wholes, worths, terms } = this.#model.comparison;
    const part = weight[side];
    const cell = element("div", "side-share", part > 0 ? formatShare(part, wholes[side]) : "–");
    cell.title = `${amount(part)} of ${amountInWords(this.#model.selection.totals[side])}`;
    if (terms.compare === "rates") cell.title += `: ${formatIn(part * worths[side], terms.unit)}`;
    return cell;
  }

  /** @param {Pair} weight */
  changeCell(weight) {
    const { comparison } = this.#model;
    if (!comparison.isPossible || !weight.some(Boolean)) return element("div", "change none", "–");
    const points = 100 * comparison.relativeChange(weight);
    const size = Math.abs(points).toFixed(1);
    if (size === "0.0") return element("div", "change none", size);
    const text = `${points > 0 ? "+" : "−"}${size}`;
    const mayBeChance = comparison.mayBeChance(weight);
    const direction = points > 0 ? "grew" : "shrank";
    const cell = element("div", `change ${mayBeChance ? "none" : direction}`, text);
    cell.title = formatChangeIn(comparison.change(weight), comparison.terms.unit);
    if (mayBeChance) cell.title += ", which may be chance";
    return cell;
  }

  /** @param {Pair} weight */
  cells(weight) {
    return [this.sideCell(weight, 0), this.sideCell(weight, 1), this.changeCell(weight)];
  }
}

/**
 * @param {Changes} changes
 * @param {Scope} scope
 * @returns {Column[]}
 */
function columnsOf(changes, scope) {
  const other = scope === "self" ? "total" : "self";
  const word = scope === "self" ? measure.self : scope;
  const size = (/** @type {Scope} */ of, /** @type {number} */ method) =>
    changes.size(changes.weight(of, method));
  /** @type {Column[]} */
  const sides = SIDE_TITLES.map((title, side) => ({
    key: `${scope}-${title.toLowerCase()}`,
    title,
    hint: `Its ${word} ${measure.cost} ${title.toLowerCase()}`,
    cell: (method) => changes.sideCell(changes.weight(scope, method), side),
    compare: (a, b) => changes.sides[side][scope][b] - changes.sides[side][scope][a],
  }));
  return sides.concat({
    key: scope,
    title: "Change",
    hint: `The change of its ${word} ${measure.cost} in percentage points, sorted by size`,
    cell: (method) => changes.changeCell(changes.weight(scope, method)),
    compare: (a, b) => size(scope, b) - size(scope, a) || size(other, b) - size(other, a),
  });
}

/**
 * @param {Model} model
 * @param {Changes} changes
 * @param {number} method
 */
function describeChange(model, changes, method) {
  const breakdowns = changes.sides.map((times) => times.breakDown(method));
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
      return { key, weight, size: changes.size(weight) };
    });
    rows.sort((a, b) => b.size - a.size);
    return detailsList(part, titles(title), rows, ({ key, weight }) => [
      label(key),
      ...changes.cells(weight),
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
      ...changes.cells(changes.weight(scope, method)),
    ]),
    ...list("callers", "Callers", (caller) => relativeCell(model, caller)),
    ...list("callees", "Callees", (callee) => relativeCell(model, callee)),
    ...list("endings", capitalize(measure.endings), (ending) => relativeCell(model, ending)),
    ...(isJava(model.data.methods.kind[method]) ? list("kinds", "Ran as", kindWithSwatch) : []),
  ];
}

/** @param {Model} model */
function describeScale({ comparison: { terms, totals, base }, selection }) {
  const selected = selection.filtered ? "selected " : "";
  if (terms.compare === "shares") return `100% is each side's ${selected}${measure.quantity}`;
  const side = SIDE_TITLES[base].toLowerCase();
  return `100% is the ${selected}total ${side}, ${formatIn(totals[base], terms.unit)}`;
}

/**
 * Each caller in a framework changes as much as the method that it leads to, and would bury it.
 * @param {Model} model
 * @param {Changes} changes
 * @param {number[]} found
 */
function withoutMereCallers({ data: { frames, methods }, comparison }, changes, found) {
  const named = new Set(comparison.terms.changes.map(({ name }) => name));
  const own = new Set(frames.method.filter((_, frame) => frames.origin[frame] === ORIGIN.application));
  return found.filter((method) => {
    const self = changes.size(changes.weight("self", method));
    const total = changes.size(changes.weight("total", method));
    return own.has(method) || named.has(methods.key[method]) || self >= LEAST_OWN_CHANGE * total;
  });
}

/**
 * @param {HTMLElement} panel
 * @param {Model} model
 */
export function mountChanges(panel, model) {
  const { methods } = model.data;
  const changes = new Changes(model);
  const choices = Object.entries(STATUS_TITLES).map(([status, title]) => {
    const button = element("button", "");
    button.onclick = () => model.change({ status, sort: "" });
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
    const status = changes.status(method);
    if (status) cell.append(element("span", `status ${status}`, status));
    return cell;
  }

  const scale = element("p", "scale muted");
  panel.classList.add("changes");
  mountTable(panel, model, {
    caption: element("div", "", scale, caption),
    firstSort: "total",
    columns: [
      nameColumn(methods, markedName),
      ...columnsOf(changes, "self"),
      ...columnsOf(changes, "total"),
    ],
    update: (sides) => (changes.sides = sides),
    list(all) {
      const found = model.view.fold && !model.matches ? withoutMereCallers(model, changes, all) : all;
      const folded = found.length < all.length ? ". Callers in libraries are folded" : "";
      scale.textContent = describeScale(model) + folded;
      const having = (/** @type {string} */ status) =>
        status ? found.filter((method) => changes.status(method) === status) : found;
      const chosen = choices.find(({ status }) => status === model.view.status) ?? choices[0];
      for (const { status, title, button } of choices) {
        const count = status && element("span", "muted", ` ${formatCount(having(status).length)}`);
        button.replaceChildren(title, count);
        button.ariaPressed = String(status === chosen.status);
      }
      return having(chosen.status);
    },
    describe: (method) => describeChange(model, changes, method),
  });
}
