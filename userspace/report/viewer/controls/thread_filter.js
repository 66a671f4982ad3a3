// The list in which pools and threads are ticked.

import { button, byId, element } from "../common/dom.js";
import { formatCount } from "../common/format.js";
import { printable } from "../common/labels.js";
import { measure } from "../common/measure.js";
import { chosenThreads, poolsOf } from "../model/pools.js";
import { shareOrDash } from "../model/wording.js";

/** @import { Model } from "../model/model.js" */

/** @typedef {{name: string, threads: number[]}} Pool */

export class ThreadFilter {
  #list = byId("thread-list");
  #model;
  /** @type {Pool[]} */
  #pools = [];
  /** @type {Float64Array[]} by side, then by thread */
  #weight = [];
  /** @type {Map<HTMLInputElement, number[]>} the threads that each box ticks */
  #boxes = new Map();

  /** @param {Model} model */
  constructor(model) {
    this.#model = model;
    const opener = byId("thread-filter");
    opener.hidden = false;
    this.#list.addEventListener("beforetoggle", () => {
      if (this.#pools.length === 0) this.#fill();
      const { left, bottom } = opener.getBoundingClientRect();
      this.#list.style.setProperty("--opener-left", `${left}px`);
      this.#list.style.top = `${bottom + 4}px`;
    });
    model.subscribe(() => {
      opener.classList.toggle("active", model.view.thread.length + model.view.pool.length > 0);
      this.#showTicks();
    });
  }

  /**
   * @param {number[]} threads
   * @returns {number[]} by side
   */
  #weightOf(threads) {
    return this.#weight.map((weight) =>
      threads.reduce((sum, thread) => sum + weight[thread], 0),
    );
  }

  #findPools() {
    const { threads, stacks, sides } = this.#model.data;
    this.#weight = sides.map(({ stack, weight }) => {
      const sums = new Float64Array(threads.length);
      for (let row = 0; row < stack.length; row++) sums[stacks.thread[stack[row]]] += weight[row];
      return sums;
    });
    const shareOf = (/** @type {number[]} */ members) =>
      this.#weightOf(members).reduce(
        (sum, weight, side) => sum + weight / (sides[side].total || 1),
        0,
      );

    /** @type {Map<string, number[]>} */
    const pools = new Map();
    poolsOf(threads).forEach((name, thread) => {
      if (shareOf([thread]) === 0) return;
      if (!pools.get(name)?.push(thread)) pools.set(name, [thread]);
    });
    return [...pools]
      .map(([name, members]) => ({
        name,
        threads: members.sort((a, b) => shareOf([b]) - shareOf([a])),
        share: shareOf(members),
      }))
      .sort((a, b) => b.share - a.share);
  }

  #fill() {
    this.#pools = this.#findPools();
    const all = button("Show all", "", () => this.#model.change({ thread: [], pool: [] }));
    const column = `Share of all ${measure.quantity}${this.#model.isDiff ? " before, after" : ""}`;
    this.#list.append(element("div", "heading", all, element("span", "muted", column)));
    for (const pool of this.#pools) this.#list.append(this.#poolItem(pool));
    this.#showTicks();
  }

  /** @param {Pool} pool */
  #poolItem({ name, threads }) {
    const threadLine = (/** @type {number} */ thread) =>
      this.#line(this.#model.data.threads[thread], [thread]);
    if (threads.length === 1) return element("div", "single", threadLine(threads[0]));

    const line = this.#line(`${name} (${formatCount(threads.length)})`, threads);
    const item = element("details", "", element("summary", "", line));
    const listThreads = () => {
      for (const thread of threads) item.append(threadLine(thread));
      this.#showTicks();
    };
    item.addEventListener("toggle", listThreads, { once: true });
    return item;
  }

  /**
   * @param {string} name
   * @param {number[]} threads
   */
  #line(name, threads) {
    const box = element("input", "");
    box.type = "checkbox";
    box.addEventListener("change", () => this.#tick(threads, box.checked));
    this.#boxes.set(box, threads);
    const shares = this.#weightOf(threads).map((weight, side) =>
      element("span", "muted share", shareOrDash(weight, this.#model.data.sides[side].total)),
    );
    return element(
      "label",
      "",
      box,
      element("span", "name", printable(name) || "[unknown]"),
      ...shares,
    );
  }

  /** By thread. With none ticked, all are shown. */
  #ticked() {
    const { data, view } = this.#model;
    const chosen = chosenThreads(data.threads, view);
    return view.thread.length + view.pool.length > 0 ? chosen : chosen.fill(0);
  }

  /**
   * A whole pool goes into the view by its name, which stays short and holds in other profiles.
   * @param {number[]} threads
   * @param {boolean} on
   */
  #tick(threads, on) {
    const ticked = this.#ticked();
    for (const thread of threads) ticked[thread] = Number(on);
    const isWhole = (/** @type {Pool} */ pool) =>
      pool.threads.length > 1 && pool.threads.every((thread) => ticked[thread]);
    const loose = this.#pools.flatMap((pool) => (isWhole(pool) ? [] : pool.threads));
    this.#model.change({
      pool: this.#pools.filter(isWhole).map(({ name }) => name),
      thread: loose
        .filter((thread) => ticked[thread])
        .map((thread) => this.#model.data.threads[thread]),
    });
  }

  #showTicks() {
    if (this.#boxes.size === 0) return;
    const ticked = this.#ticked();
    for (const [box, threads] of this.#boxes) {
      box.checked = threads.every((thread) => ticked[thread]);
      box.indeterminate = !box.checked && threads.some((thread) => ticked[thread]);
    }
  }
}
