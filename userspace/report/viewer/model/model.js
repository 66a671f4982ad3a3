// A page's data, its view, and what follows from the two. The parts of a page change the view and
// hear of changes here, and know nothing of each other.

import { isListed, KIND, languagesOf } from "../common/kinds.js";
import { STATES } from "../common/states.js";
import { BoxTree } from "./boxes.js";
import { derived } from "./derived.js";
import { addressOf, followPath, pathOf } from "./paths.js";
import { boxAfter, findMatches, matcherFor, matchingBoxes, sumsOfStacks } from "./search.js";
import { Selector, stacksWithFrame } from "./selection.js";
import { formatView, parseView, PLAIN_VIEW } from "./view.js";

/** @import { PageData } from "./data.js" */
/** @import { Shape, View } from "./view.js" */

const ALL_WAITS = { state: [], ending: "", site: "" };

/**
 * @param {PageData} data
 * @returns {number[]} those that have any weight, in the order of STATES
 */
function statesOf({ waits, sides }) {
  if (!waits) return [];
  const found = new Set();
  for (const { stack, weight } of sides) {
    stack.forEach((each, row) => weight[row] > 0 && found.add(waits.state[each]));
  }
  return [...STATES.keys()].filter((state) => found.has(state));
}

export class Model {
  #opening;
  #selector;
  /** @type {(() => void)[]} */
  #listeners = [];

  /**
   * @param {PageData} data
   * @param {Partial<View>} opening how the view differs from a plain one if the URL is silent
   */
  constructor(data, opening) {
    this.data = data;
    this.isDiff = data.sides.length > 1;
    this.languages = languagesOf(data.frames.kind);
    this.states = statesOf(data);
    /** What the data has. Controls for the rest are left out, and their settings ignored. */
    this.has = {
      threads: data.threads.length > 1,
      lines: data.frames.line.some((line) => line > 0),
      java: this.languages !== "",
      endings: data.frames.kind.includes(KIND.ending),
    };
    this.#opening = { ...PLAIN_VIEW, ...opening };
    this.#selector = new Selector(data);
    this.view = this.#viewInUrl();
    addEventListener("popstate", () => this.#show(this.#viewInUrl()));
  }

  /** @param {() => void} listener called after each change */
  subscribe(listener) {
    this.#listeners.push(listener);
  }

  announce() {
    for (const listener of this.#listeners) listener();
  }

  /**
   * @param {Partial<View>} changes
   * @param {{amend?: boolean}} how to amend is to make no new entry in the history
   */
  change(changes, { amend = false } = {}) {
    const view = { ...this.view, ...changes };
    const fragment = formatView(view, this.#opening);
    if (fragment === formatView(this.view, this.#opening)) return;
    this.#show(view);
    const url = new URL(location.href);
    url.hash = fragment;
    history[amend ? "replaceState" : "pushState"](null, "", url);
  }

  /**
   * The box that is zoomed to has no equal in another shape, so its samples become a filter.
   * @param {keyof Shape} name
   */
  toggleShape(name) {
    const { view, focus } = this;
    const only = focus.parent ? [...new Set([...view.only, addressOf(focus, view)])] : view.only;
    this.change({ [name]: !view[name], zoom: "", only });
  }

  /** @param {number} method to show in the table */
  choose(method) {
    const { key, kind } = this.data.methods;
    this.change({ table: true, method: key[method], endings: kind[method] === KIND.ending });
  }

  /** Zooms to the chosen method's widest box, or from one of its boxes to the next. */
  revealChosen() {
    const box = boxAfter(matchingBoxes(this.tree, this.#chosenFrames()), this.focus, 1);
    if (box) this.change({ zoom: pathOf(box) });
  }

  /** The samples that the filters leave. */
  get selection() {
    return this.#selection();
  }

  /** Those that all filters leave but the choice of states, ending and site. */
  get allWaits() {
    return this.#allWaits();
  }

  get tree() {
    return this.#tree();
  }

  /** The box that is zoomed to. */
  get focus() {
    return this.#focus();
  }

  /** Null without a search, or with a malformed one. */
  get matches() {
    return this.#matches();
  }

  get matchingBoxes() {
    return this.#matchingBoxes();
  }

  /** The index of the method that is chosen in the table, or -1. */
  get chosenMethod() {
    return this.#chosenMethod();
  }

  /** What the graph points out: the matches, else the table's chosen method, else null. */
  get sought() {
    const isChosen = this.view.table && this.chosenMethod >= 0;
    return this.matches ?? (isChosen ? this.#chosenFrames() : null);
  }

  /** The filters as one string, made once for each view: every box that is drawn compares it. */
  #filters = derived(
    () => [this.view],
    () => {
      const { java, time, timeBefore, thread, pool, hide, only } = this.view;
      return JSON.stringify([java, time, timeBefore, thread, pool, hide, only]);
    },
  );

  #waitFilters = derived(
    () => [this.view],
    () => {
      const { state, ending, site } = this.view;
      return state.length > 0 || ending || site ? JSON.stringify([state, ending, site]) : "";
    },
  );

  #allWaits = derived(
    () => [this.#filters()],
    () => this.#selector.select({ ...this.view, ...ALL_WAITS }),
  );

  #selection = derived(
    () => [this.#filters(), this.#waitFilters()],
    () => (this.#waitFilters() ? this.#selector.select(this.view) : this.allWaits),
  );

  #tree = derived(
    () => [this.selection, this.view.reversed, this.view.threads, this.view.lines, this.view.width],
    () => new BoxTree(this.data, this.view, this.selection.weights, this.#scales()),
  );

  #focus = derived(
    () => [this.tree, this.view.zoom],
    () => {
      let { box } = followPath(this.tree.root, this.view.zoom);
      while (box.parent && box.width === 0) box = box.parent;
      return box;
    },
  );

  #matches = derived(
    () => [this.tree, this.view.search, this.view.regex],
    () => {
      const isMatch = this.view.search ? matcherFor(this.view.search, this.view.regex) : null;
      return isMatch && findMatches(this.data, this.tree, this.selection, isMatch);
    },
  );

  #matchingBoxes = derived(
    () => [this.matches],
    () => (this.matches ? matchingBoxes(this.tree, this.matches) : []),
  );

  #chosenMethod = derived(
    () => [this.view.method],
    () => {
      const { key, kind } = this.data.methods;
      return key.findIndex((each, method) => each === this.view.method && isListed(kind[method]));
    },
  );

  #chosenFrames = derived(
    () => [this.tree, this.chosenMethod],
    () => {
      const { data, chosenMethod } = this;
      const labels = Uint8Array.from(data.frames.method, (each) => Number(each === chosenMethod));
      const stacks = stacksWithFrame(data, labels);
      return { labels, sums: sumsOfStacks(this.tree, this.selection, stacks) };
    },
  );

  /** By side, the width of a unit of weight. Sides get equal parts, whatever their totals. */
  #scales() {
    const unused = this.isDiff ? ["after", "before"].indexOf(this.view.width) : -1;
    const totals = this.selection.totals.map((total, side) => (side === unused ? 0 : total));
    const parts = totals.filter((total) => total > 0).length;
    return totals.map((total) => (total > 0 ? 1 / (parts * total) : 0));
  }

  #viewInUrl() {
    const view = parseView(location.hash.slice(1), this.#opening);
    if (!this.has.threads) Object.assign(view, { threads: false, thread: [], pool: [] });
    if (this.states.length === 0) Object.assign(view, ALL_WAITS);
    view.state = view.state.filter((key) => this.states.some((each) => STATES[each].key === key));
    view.lines &&= this.has.lines;
    view.java &&= this.has.java;
    view.endings &&= this.has.endings;
    return view;
  }

  /** @param {View} view */
  #show(view) {
    this.view = view;
    this.announce();
  }
}
