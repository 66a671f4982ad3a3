// A page's data, its view, and what follows from the two. The parts of a page change the view and
// hear of changes here, and know nothing of each other.

import { KIND, languagesOf } from "../common/kinds.js";
import { STATES } from "../common/states.js";
import { foldingOf } from "./application.js";
import { BoxTree } from "./boxes.js";
import { Comparison } from "./comparison.js";
import { derived } from "./derived.js";
import { methodsNamed } from "./overloads.js";
import { addressOf, followPath } from "./paths.js";
import { poolsOf } from "./pools.js";
import { findFrames, findMatches, matchingBoxes } from "./search.js";
import { Selector, weightWithFrame } from "./selection.js";
import { formatView, parseView, PLAIN_VIEW } from "./view.js";

/** @import { Box } from "./boxes.js" */
/** @import { Terms } from "./comparison.js" */
/** @import { PageData } from "./data.js" */
/** @import { Sought } from "./search.js" */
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
  #terms;
  /** @type {(() => void)[]} */
  #listeners = [];
  /** @type {WeakMap<Sought, Box[]>} */
  #boxesOfSought = new WeakMap();

  /**
   * @param {PageData} data
   * @param {Partial<View>} opening how the view differs from a plain one if the URL is silent
   * @param {Terms} [terms] of a differential page
   */
  constructor(data, opening, terms) {
    this.data = data;
    this.#terms = terms;
    this.isDiff = data.sides.length > 1;
    this.languages = languagesOf(data.frames.kind);
    this.states = statesOf(data);
    const folding = foldingOf(data);
    /** What the data has. Controls for the rest are left out, and their settings ignored. */
    this.has = {
      threads: data.threads.length > 1,
      lines: data.frames.line.some((line) => line > 0),
      java: this.languages !== "",
      fold: folding.isPossible,
      endings: data.frames.kind.includes(KIND.ending),
    };
    this.#opening = { ...PLAIN_VIEW, fold: folding.opens, ...opening };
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
    const fragment = this.#fragmentOf(view);
    if (fragment === this.#fragmentOf(this.view)) return;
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

  /** The samples that the filters leave. */
  get selection() {
    return this.#selection();
  }

  /** Those that all filters leave but the choice of states, ending and site. */
  get allWaits() {
    return this.#allWaits();
  }

  /** Only on a differential page. */
  get comparison() {
    return this.#comparison();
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

  /**
   * The boxes of the matches or of the chosen method, widest first.
   * @param {Sought} sought
   */
  boxesOf(sought) {
    const boxes = this.#boxesOfSought.get(sought) ?? matchingBoxes(this.tree, sought);
    this.#boxesOfSought.set(sought, boxes);
    return boxes;
  }

  /** The index of the method that is chosen in the table, or -1. */
  get chosenMethod() {
    return this.#chosenMethod();
  }

  /** Null unless the table is open, and has a chosen method. */
  get chosenFrames() {
    return this.view.table && this.chosenMethod >= 0 ? this.#chosenFrames() : null;
  }

  /** What the graph points out: the matches, else the table's chosen method, else null. */
  get sought() {
    return this.matches ?? this.chosenFrames;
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

  #comparison = derived(
    () => [this.selection],
    () => {
      const terms = /** @type {Terms} */ (this.#terms);
      return new Comparison(terms, this.data.sides, this.view, this.selection.totals);
    },
  );

  #tree = derived(
    () => {
      const { reversed, threads, lines, fold, width } = this.view;
      return [this.selection, reversed, threads, lines, fold, width];
    },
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
    () => (this.view.search ? findMatches(this.data, this.tree, this.selection, this.view) : null),
  );

  #chosenMethod = derived(
    () => [this.view.method],
    () => {
      const named = methodsNamed(this.data.methods, this.view.method);
      if (named.length < 2) return named[0] ?? -1;
      const weights = named.map((method) => weightWithFrame(this.data, this.#framesOf(method)));
      return named[weights.indexOf(Math.max(...weights))];
    },
  );

  #chosenFrames = derived(
    () => [this.tree, this.chosenMethod],
    () => findFrames(this.data, this.tree, this.selection, this.#framesOf(this.chosenMethod)),
  );

  /** @param {number} method */
  #framesOf(method) {
    return Uint8Array.from(this.data.frames.method, (each) => Number(each === method));
  }

  /** By side, the width of a unit of weight. Each side's part is as wide as its amount. */
  #scales() {
    const unused = this.isDiff ? ["after", "before"].indexOf(this.view.width) : -1;
    const all = this.isDiff ? this.comparison.worths : [1];
    const worths = all.map((worth, side) => (side === unused ? 0 : worth));
    const whole = worths.reduce((sum, worth, side) => sum + worth * this.selection.totals[side], 0);
    return worths.map((worth) => (whole > 0 ? worth / whole : 0));
  }

  /**
   * A zoom's path fits only the folded graph or only the whole one. So beside a zoom, `fold` is off
   * unless the URL says otherwise, whichever way the page would open.
   * @param {View} view
   */
  #defaultsBeside({ zoom }) {
    return zoom ? { ...this.#opening, fold: false } : this.#opening;
  }

  /** @param {View} view */
  #fragmentOf(view) {
    return formatView(view, this.#defaultsBeside(view));
  }

  #viewInUrl() {
    const fragment = location.hash.slice(1);
    const view = parseView(fragment, this.#defaultsBeside(parseView(fragment, this.#opening)));
    const { threads } = this.data;
    const pools = view.pool.length > 0 ? poolsOf(threads) : [];
    view.pool = view.pool.filter((pool) => pools.includes(pool));
    view.thread = view.thread.filter((thread) => threads.includes(thread));
    if (!this.has.threads) Object.assign(view, { threads: false, thread: [], pool: [] });
    if (this.states.length === 0) Object.assign(view, ALL_WAITS);
    view.state = view.state.filter((key) => this.states.some((each) => STATES[each].key === key));
    view.lines &&= this.has.lines;
    view.java &&= this.has.java;
    view.fold &&= this.has.fold;
    view.endings &&= this.has.endings;
    return view;
  }

  /** @param {View} view */
  #show(view) {
    this.view = view;
    this.announce();
  }
}
