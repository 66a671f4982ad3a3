// Both sides of the locks: who waited for each class, and who held it meanwhile.
//
// The graph shows one side, the event lock or the event holder. This panel reads both.

import { button, byId, element } from "../common/dom.js";
import { formatCount } from "../common/format.js";
import { printable } from "../common/labels.js";
import { measure, reloadWith } from "../common/measure.js";
import { derived } from "../model/derived.js";
import { poolsOf } from "../model/pools.js";
import { weigh } from "../model/selection.js";
import { sumBy } from "../model/waits.js";
import { nameCell } from "./methods_cells.js";
import { choiceOf, lockName, markChoices, plainRow, rowList } from "./wait_rows.js";

/** @import { Command } from "../controls/keys.js" */
/** @import { PageData } from "../model/data.js" */
/** @import { Model } from "../model/model.js" */
/** @import { View } from "../model/view.js" */
/** @import { Waits } from "../model/waits.js" */

/** @typedef {"lock" | "holder"} LockEvent */

const FIRST_LOCKS = 4;
const FIRST_METHODS = 3;
const FIRST_POOLS = 2;

const SIDES = {
  lock: { title: "Waiters", colour: "state-lock", about: "Stacks that waited for a lock" },
  holder: {
    title: "Holders",
    colour: "holder",
    about: "Stacks that held a lock, as wide as the time that others waited for it",
  },
};

/** One side's stacks in a range of time. The other filters would not mean the same on both. */
class LockSide {
  /**
   * @param {LockEvent} event
   * @param {PageData} data
   * @param {string} time
   */
  constructor(event, data, time) {
    this.event = event;
    this.data = data;
    this.waits = /** @type {Waits} */ (data.waits);
    const all = new Uint8Array(data.stacks.node.length).fill(1);
    this.weights = weigh(data.sides[0], all, time).weights;
    this.byEnding = new Map(sumBy(this.weights, (stack) => this.#endingOf(stack)));
  }

  /** @param {number} stack */
  #endingOf(stack) {
    const method = this.waits.ending[stack];
    return method ? this.data.methods.name[method] : "[lock]";
  }

  /** @param {string} ending "" for all */
  weightsOf(ending) {
    return this.weights.map((each, stack) => (!ending || this.#endingOf(stack) === ending ? each : 0));
  }

  /** @param {string} ending "" for all */
  totalOf(ending) {
    return this.weightsOf(ending).reduce((sum, each) => sum + each, 0);
  }
}

/**
 * Filters the graph by a part of one side, and turns it to that side.
 * @param {Model} model
 * @param {LockEvent} event
 * @param {HTMLElement} row
 * @param {{site: string} | {pool: string}} part
 */
function partChoice(model, event, row, part) {
  const isShown = event === measure.event;
  const isChosen = (/** @type {View} */ view) =>
    isShown && ("site" in part ? view.site === part.site : view.pool.includes(part.pool));
  return choiceOf(row, isChosen, () => {
    const undoes = isChosen(model.view);
    if (!isShown) turnTo(model, event, part);
    else if ("site" in part) model.change({ site: undoes ? "" : part.site, zoom: "" });
    else model.change({ thread: [], pool: undoes ? [] : [part.pool] });
  });
}

/**
 * The lock and the time stay chosen. Threads and frames are others on the other side.
 * @param {Model} model
 * @param {LockEvent} event
 * @param {Record<string, string>} part
 */
function turnTo({ view }, event, part = {}) {
  const cleared = { thread: "", pool: "", zoom: "", hide: "", only: "" };
  reloadWith({ ...cleared, event, ending: view.ending, ...part });
}

/**
 * @param {Model} model
 * @param {LockSide} side
 * @param {number} whole
 */
function listsOf(model, side, whole) {
  const { event, data, waits } = side;
  const weights = side.weightsOf(model.view.ending);
  const sized = (/** @type {number} */ weight) => ({ weight, whole, colour: SIDES[event].colour });
  const sites = sumBy(weights, (stack) => waits.site[stack] || undefined);
  const poolNames = poolsOf(data.threads);
  const pools = sumBy(weights, (stack) => poolNames[data.stacks.thread[stack]] || undefined);
  const threads = sumBy(weights, (stack) => data.stacks.thread[stack]).map(([thread]) => thread);

  const methodList = rowList("sites", sites, FIRST_METHODS, ([site, weight]) => {
    const row = plainRow(sized(weight), nameCell(data.methods, site));
    return partChoice(model, event, row, { site: data.methods.key[site] });
  });
  const poolList = rowList("pools", pools, FIRST_POOLS, ([pool, weight]) => {
    const members = threads.filter((thread) => poolNames[thread] === pool);
    const name = members.length > 1 ? pool : data.threads[members[0]];
    const count = members.length > 1 ? `${formatCount(members.length)} threads` : "";
    const label = element("div", "method-name", element("span", "own", printable(name)));
    label.append(element("span", "scope", count));
    label.title = printable(name);
    return partChoice(model, event, plainRow(sized(weight), label), { pool });
  });
  return [methodList, ...(pools.length > 0 ? [element("h3", "", "Threads"), poolList] : [])];
}

/**
 * @param {Model} model
 * @param {LockSide} waiters
 * @param {LockSide} [holders]
 */
function sectionsOfLock(model, waiters, holders) {
  const { ending } = model.view;
  const waited = waiters.totalOf(ending);
  const held = holders?.totalOf(ending) ?? 0;
  const whole = Math.max(waited, held); // the two are sampled apart
  const which = ending ? "it" : "them";
  const unknown = plainRow(
    { weight: whole - held, whole, colour: "muted" },
    element("div", "", "No known holder"),
  );
  unknown.classList.add("unknown");
  unknown.title = "A holder that could not be confirmed is left out, and never guessed";
  const ofWaiters = [element("h2", "", `Who waited for ${which}`), ...listsOf(model, waiters, whole)];
  const ofHolders = [
    element("h2", "", `Who held ${which} meanwhile`),
    ...(holders ? listsOf(model, holders, whole) : []),
  ];
  if (held < whole) ofHolders.splice(2, 0, unknown);
  return [element("section", "waiters", ...ofWaiters), element("section", "holders", ...ofHolders)];
}

/**
 * @param {Model} model
 * @param {LockSide} waiters
 */
function classSection(model, waiters) {
  const whole = waiters.totalOf("");
  const list = rowList("classes", [...waiters.byEnding], FIRST_LOCKS, ([ending, weight]) => {
    const isChosen = (/** @type {View} */ view) => view.ending === ending;
    return choiceOf(plainRow({ weight, whole, colour: "state-lock" }, lockName(ending)), isChosen, () =>
      model.change({ ending: isChosen(model.view) ? "" : ending, site: "", zoom: "" }),
    );
  });
  const about = element("p", "muted", "By the time that threads waited. Click one to see only it.");
  return element("section", "", element("h2", "", "Locks"), about, list);
}

/**
 * @param {HTMLElement} panel
 * @param {Model} model
 * @param {{lock: PageData, holder?: PageData}} events
 */
export function mountLocks(panel, model, { lock, holder }) {
  const sides = derived(
    () => [model.view.time],
    () => ({
      waiters: new LockSide("lock", lock, model.view.time),
      holders: holder && new LockSide("holder", holder, model.view.time),
    }),
  );
  const details = element("section", "");
  const steps = [
    derived(
      () => [sides()],
      () => panel.replaceChildren(classSection(model, sides().waiters), details),
    ),
    derived(
      () => [sides(), model.view.ending],
      () => details.replaceChildren(...sectionsOfLock(model, sides().waiters, sides().holders)),
    ),
    () => markChoices(panel, model),
  ];
  model.subscribe(() => {
    if (!panel.hidden) for (const step of steps) step();
  });
}

/**
 * The line above the timeline, which says which side the graph shows.
 * @param {Model} model
 * @returns {Command[]}
 */
export function mountSideSwitch(model) {
  const shown = /** @type {LockEvent} */ (measure.event);
  const choices = /** @type {LockEvent[]} */ (Object.keys(SIDES)).map((event) => {
    const { title, about } = SIDES[event];
    const choice = button(title, `${about} (x)`, () => event !== shown && turnTo(model, event));
    choice.ariaPressed = String(event === shown);
    return choice;
  });
  const group = element("div", "group", ...choices);
  group.role = "group";
  group.ariaLabel = "Side of the locks";
  byId("wait-bar").append(group, element("span", "muted", SIDES[shown].about));
  const run = () => turnTo(model, shown === "lock" ? "holder" : "lock");
  return [{ keys: ["x"], title: "Waiters or holders", run }];
}
