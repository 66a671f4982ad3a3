// The line above the timeline of wall: the legend of the states, whose entries filter by state.

import { button, byId, element } from "../common/dom.js";
import { idleSwitch, toggleIdle } from "../common/idle.js";
import { swatch } from "../common/legend.js";
import { idle } from "../common/measure.js";
import { colourOfState, STATES } from "../common/states.js";
import { derived } from "../model/derived.js";
import { sumBy } from "../model/waits.js";
import { shareOrDash } from "../model/wording.js";

/** @import { Command } from "./keys.js" */
/** @import { Model } from "../model/model.js" */
/** @import { Waits } from "../model/waits.js" */

/**
 * @param {Model} model
 * @param {number} state
 * @param {() => Map<number, number>[]} weights by side, then by state
 */
function stateButton(model, state, weights) {
  const { key, title, hint } = STATES[state];
  const made = button("", `The thread is ${hint}. Click to filter`, () => {
    const others = model.view.state.filter((other) => other !== key);
    const chosen = others.length < model.view.state.length ? others : [...others, key];
    model.change({ state: chosen, ending: "", site: "" });
  });
  const share = element("b", "");
  made.append(swatch(colourOfState(state)), `${title} `, share);
  model.subscribe(() => {
    made.ariaPressed = String(model.view.state.includes(key));
    share.textContent = weights()
      .map((side, i) => shareOrDash(side.get(state) ?? 0, model.allWaits.totals[i]))
      .join(" → ");
  });
  return made;
}

/**
 * @param {Model} model
 * @returns {Command[]}
 */
export function mountStateBar(model) {
  const { state } = /** @type {Waits} */ (model.data.waits);
  const weights = derived(
    () => [model.allWaits],
    () => model.allWaits.weights.map((side) => new Map(sumBy(side, (stack) => state[stack]))),
  );
  const group = element("div", "", ...model.states.map((each) => stateButton(model, each, weights)));
  group.id = "states";
  group.role = "group";
  group.ariaLabel = "States";
  byId("wait-bar").append(group, ...idleSwitch());
  return idle.canHide ? [{ keys: ["e"], title: "Show or hide idle time", run: toggleIdle }] : [];
}
