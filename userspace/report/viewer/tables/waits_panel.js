// The panel of wall: what threads spend their time on, by state and site.

import { button, element } from "../common/dom.js";
import { swatch } from "../common/legend.js";
import { hasEvent, reloadWith } from "../common/measure.js";
import { colourOfState, lockClassOf, stateOf, STATES } from "../common/states.js";
import { derived } from "../model/derived.js";
import { rankWaits } from "../model/waits.js";
import { nameCell } from "./methods_cells.js";
import { choiceOf, lockName, markChoices, plainRow, rowList } from "./wait_rows.js";

/** @import { Model } from "../model/model.js" */
/** @import { View } from "../model/view.js" */
/** @import { Waits } from "../model/waits.js" */

const FIRST_ROWS = 12;

/** @param {string} ending */
function stateLine(ending) {
  const state = stateOf(ending);
  const { title, hint } = STATES[state];
  const detail = lockClassOf(ending) ? lockName(ending) : element("span", "muted", hint);
  return element("div", "state", swatch(colourOfState(state)), element("b", "", title), detail);
}

/** @param {string} ending */
function holdersButton(ending) {
  const made = button("Who held it?", "", () => reloadWith({ event: "lock", ending }));
  made.className = "to-holders";
  return made;
}

/**
 * @param {Model} model
 * @param {{ending: number, site: number, weight: number}} wait
 */
function waitRow(model, wait) {
  const { methods } = model.data;
  const ending = methods.name[wait.ending];
  const site = wait.site ? methods.key[wait.site] : "";
  const state = stateOf(ending);
  const row = plainRow(
    { weight: wait.weight, whole: model.allWaits.totals[0], colour: colourOfState(state) },
    stateLine(ending),
    ...(site ? [nameCell(methods, wait.site)] : []),
  );
  const isChosen = (/** @type {View} */ view) => view.ending === ending && view.site === site;
  const choice = choiceOf(row, isChosen, () =>
    model.change(isChosen(model.view) ? { ending: "", site: "" } : { ending, site, zoom: "" }),
  );
  const isLock = STATES[state].key === "lock" && hasEvent("lock") && hasEvent("holder");
  return element("div", "", choice, ...(isLock ? [holdersButton(ending)] : []));
}

/**
 * @param {HTMLElement} panel
 * @param {Model} model
 */
export function mountWaits(panel, model) {
  const { methods, waits } = model.data;
  const fill = derived(
    () => [model.allWaits, model.view.state.join()],
    () => {
      const { state } = model.view;
      const ranked = rankWaits(/** @type {Waits} */ (waits), model.allWaits.weights[0]).filter(
        ({ ending }) =>
          state.length === 0 || state.includes(STATES[stateOf(methods.name[ending])].key),
      );
      panel.replaceChildren(
        element("h2", "", "Where the time goes"),
        element("p", "muted", "By state and nearest method outside the JDK. Click for its stacks."),
        rowList("largest", ranked, FIRST_ROWS, (wait) => waitRow(model, wait)),
      );
    },
  );
  model.subscribe(() => {
    if (panel.hidden) return;
    fill();
    markChoices(panel, model);
  });
}
