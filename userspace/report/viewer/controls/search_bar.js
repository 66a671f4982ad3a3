// The search field, the matched share, and the steps from match to match.

import { byId } from "../common/dom.js";
import { formatShare } from "../common/format.js";
import { MOST_MATCHES_VISITED } from "../model/search.js";
import { stepTo } from "../model/steps.js";
import { describePart } from "../model/wording.js";

/** @import { Command } from "./keys.js" */
/** @import { Model } from "../model/model.js" */

const field = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {Model} model */
function describeSearch(model) {
  const { view, matches, tree, focus } = model;
  if (!view.search) return "";
  if (!matches) return "Not a complete regular expression";
  if (!matches.weight.some((weight) => weight > 0)) return "No match";
  const matched = `Matched ${describePart(model, matches.weight)}`;
  if (model.isDiff || !focus.parent || matches.labels[focus.label]) return matched;
  return `${matched}, ${formatShare(tree.sumIn(focus, matches.sums), focus.weight)} of zoom`;
}

/**
 * Which match is zoomed to. Matches are only listed once one is, as that can take a while.
 * @param {Model} model
 */
function describePosition(model) {
  if (!model.matches?.labels[model.focus.label]) return "";
  const boxes = model.boxesOf(model.matches);
  const index = boxes.indexOf(model.focus);
  const more = boxes.length === MOST_MATCHES_VISITED ? "+" : "";
  return index < 0 ? "" : `${index + 1} of ${boxes.length}${more}`;
}

/** @param {Model} model */
function showSearch(model) {
  const { view, matches } = model;
  if (field.value !== view.search) field.value = view.search;
  field.ariaInvalid = String(view.search !== "" && !matches);
  byId("regex").ariaPressed = String(view.regex);
  byId("matched").textContent = describeSearch(model);
  byId("position").textContent = describePosition(model);
  byId("folded").hidden = !matches?.folded;
  byId("steps").hidden = !matches?.weight.some((weight) => weight > 0);
}

/**
 * @param {Model} model
 * @param {1 | -1} direction
 */
function stepToMatch(model, direction) {
  stepTo(model, () => model.matches, direction);
}

/**
 * @param {Model} model
 * @returns {Command[]}
 */
export function mountSearchBar(model) {
  /** The view that the last keystroke made. Typing on amends it, so Back undoes a whole search. */
  let typedView = /** @type {object | null} */ (null);
  const search = (/** @type {string} */ text) => {
    model.change({ search: text }, { amend: text !== "" && typedView === model.view });
    typedView = text === "" ? null : model.view;
  };
  field.addEventListener("input", () => search(field.value));
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter") stepToMatch(model, event.shiftKey ? -1 : 1);
    if (event.key === "Escape") {
      search("");
      field.blur();
    }
  });
  // The browser's own search cannot see into a canvas. Pressed again, the keys still open it.
  document.addEventListener("keydown", (event) => {
    if (event.key !== "f" || !(event.ctrlKey || event.metaKey) || event.target === field) return;
    event.preventDefault();
    field.select();
  });
  byId("regex").addEventListener("click", () => model.change({ regex: !model.view.regex }));
  byId("unfold").addEventListener("click", () => model.toggleShape("fold"));
  byId("previous").addEventListener("click", () => stepToMatch(model, -1));
  byId("next").addEventListener("click", () => stepToMatch(model, 1));
  model.subscribe(() => showSearch(model));

  return [
    { keys: ["/"], title: "Search", run: () => field.select() },
    {
      keys: ["n", "N"],
      title: "Next and previous match",
      run: (key) => stepToMatch(model, key === "n" ? 1 : -1),
    },
  ];
}
