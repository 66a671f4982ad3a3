// What the panels of methods and of changes share: a caption, a table and a pane of details, which
// follow the model and do only the work that a change calls for.

import { button, element } from "../common/dom.js";
import { KIND } from "../common/kinds.js";
import { capitalize, measure } from "../common/measure.js";
import { derived } from "../model/derived.js";
import { DetailsPane } from "./details_pane.js";
import { detailsHeading } from "./methods_cells.js";
import { MethodTable } from "./methods_table.js";
import { MethodTimes } from "./methods_times.js";

/** @import { Column } from "./methods_table.js" */
/** @import { Model } from "../model/model.js" */

/**
 * @typedef {object} Content
 * @property {Column[]} columns
 * @property {string} firstSort
 * @property {(times: MethodTimes[]) => void} update takes each side's times, before all else
 * @property {(found: number[]) => number[]} list gets the methods that have samples and match the
 *   search, and returns those to show
 * @property {HTMLElement} caption
 * @property {(method: number) => HTMLElement[]} describe a method that has samples
 */

/**
 * Chooses between methods and what stacks end in, such as allocated classes.
 * @param {Model} model
 */
function rowSwitch(model) {
  const choices = ["Methods", capitalize(measure.endings)].map((title, i) => {
    const choice = button(title, "", () => model.change({ endings: i > 0 }));
    const show = () => (choice.ariaPressed = String(model.view.endings === i > 0));
    model.subscribe(show);
    show();
    return choice;
  });
  return element("div", "row-switch", ...choices);
}

/**
 * @param {HTMLElement} panel
 * @param {Model} model
 * @param {Content} content
 */
export function mountTable(panel, model, content) {
  const { methods } = model.data;
  const table = new MethodTable(
    content.columns,
    content.firstSort,
    (change) => model.change(change),
    (method) => model.change({ method: method === model.chosenMethod ? "" : methods.key[method] }),
  );
  const details = new DetailsPane();
  panel.classList.add("methods");
  panel.classList.toggle("counted", measure.isCounted);
  if (model.has.endings) panel.append(rowSwitch(model));
  panel.append(content.caption, table.root, details.root);

  /** @type {MethodTimes[]} */
  let times = [];
  const hasWeight = (/** @type {number} */ method) => times.some(({ total }) => total[method] > 0);

  function findMethods() {
    const matching = model.matches?.methods;
    return [...methods.name.keys()]
      .filter((each) => (methods.kind[each] === KIND.ending) === model.view.endings)
      .filter((each) => matching?.[each] !== 0 && hasWeight(each));
  }

  /** @param {number} method */
  function describe(method) {
    const absent = [element("p", "muted", `It is in none of the ${measure.item}s shown.`)];
    return [detailsHeading(model, method), ...(hasWeight(method) ? content.describe(method) : absent)];
  }

  /** @param {number} method */
  function showDetails(method) {
    const hadFocus = details.root.contains(document.activeElement);
    details.show(method, method < 0 ? [] : describe(method));
    if (hadFocus) (method < 0 ? table : details).root.focus();
  }

  function sumTimes() {
    const { weights, counted } = model.selection;
    times = weights.map((each) => new MethodTimes(model.data, each, counted));
    content.update(times);
  }

  const steps = [
    derived(() => [model.selection], sumTimes),
    derived(
      () => [model.selection, model.chosenMethod],
      () => showDetails(model.chosenMethod),
    ),
    derived(
      () => {
        const { sort, status, endings, fold } = model.view;
        return [model.selection, model.matches, sort, status, endings, fold];
      },
      () => table.list(content.list(findMethods()), model.view.sort),
    ),
    () => table.markChosen(model.chosenMethod),
  ];
  function follow() {
    if (model.view.table) for (const step of steps) step();
  }
  model.subscribe(follow);
  follow();
}
