// Which samples the filters leave, as a weight for each stack.

import { isCode, isManaged } from "../common/kinds.js";
import { BoxTree } from "./boxes.js";
import { followPath, parseAddress } from "./paths.js";
import { chosenThreads } from "./pools.js";
import { parseRange, timeSetting } from "./view.js";
import { keepWaits } from "./waits.js";

/** @import { PageData, Side } from "./data.js" */
/** @import { View } from "./view.js" */

/**
 * @typedef {object} Selection
 * @property {Float64Array[]} weights by side, then by stack
 * @property {number[]} totals by side
 * @property {boolean} filtered whether any sample is left out
 * @property {Uint8Array} kept by stack: whether it passes all filters but that of time
 * @property {Uint8Array} counted by frame: whether it is a function, and one that is shown
 * @property {Map<string, string>} boxNames of the addresses in `hide` and `only` that exist
 */

/**
 * @param {Side} side
 * @param {Uint8Array} kept by stack
 * @param {string} time
 */
export function weigh(side, kept, time) {
  const range = parseRange(time);
  const inRange = new Uint8Array(side.ticks.length + 1).fill(1);
  if (range && side.ticks.length > 0) {
    inRange[0] = 0;
    side.ticks.forEach((tick, i) => {
      inRange[i + 1] = Number(range.from <= tick * side.tickMs && tick * side.tickMs < range.to);
    });
  }
  const weights = new Float64Array(kept.length);
  let total = 0;
  for (let row = 0; row < side.stack.length; row++) {
    if (kept[side.stack[row]] && inRange[side.time[row]]) {
      weights[side.stack[row]] += side.weight[row];
      total += side.weight[row];
    }
  }
  return { weights, total };
}

/**
 * @param {PageData} data
 * @param {Uint8Array} marked by frame
 * @returns {Uint8Array} by stack: whether it has a marked frame
 */
export function stacksWithFrame(data, marked) {
  const { frame } = data.nodes;
  return stacksWithNode(data, (node) => marked[frame[node]]);
}

/**
 * Of all sides together, whatever the filters.
 * @param {PageData} data
 * @param {Uint8Array} marked by frame
 */
export function weightWithFrame(data, marked) {
  const stacks = stacksWithFrame(data, marked);
  return data.sides.reduce((sum, side) => sum + weigh(side, stacks, "").total, 0);
}

/**
 * @param {PageData} data
 * @param {(node: number) => number} isMarked
 * @returns {Uint8Array} by stack: whether it has a marked node
 */
export function stacksWithNode({ nodes, stacks }, isMarked) {
  const found = new Uint8Array(stacks.node.length);
  for (let node = 0, stack = 0; node < nodes.frame.length;) {
    if (isMarked(node)) {
      while (stack < found.length && stacks.node[stack] < node) stack++;
      node = nodes.end[node];
      while (stack < found.length && stacks.node[stack] < node) found[stack++] = 1;
    } else {
      node++;
    }
  }
  return found;
}

export class Selector {
  #data;
  /** @type {Map<string, {name: string, stacks: Uint8Array} | null>} by address */
  #boxes = new Map();
  /** @type {Uint8Array | undefined} */
  #managedStacks;

  /** @param {PageData} data */
  constructor(data) {
    this.#data = data;
  }

  /**
   * @param {View} view
   * @returns {Selection}
   */
  select(view) {
    const { frames, sides } = this.#data;
    const counted = frames.kind.map((kind) => Number(view.java ? isManaged(kind) : isCode(kind)));
    if (view.java) this.#managedStacks ??= stacksWithFrame(this.#data, counted);
    const kept = this.#stacksOfThreads(view, view.java ? this.#managedStacks : undefined);
    keepWaits(this.#data, view, kept);
    const boxNames = this.#applyBoxes(view, kept);
    const weighed = sides.map((side, i) => weigh(side, kept, view[timeSetting(i, sides.length)]));
    return {
      weights: weighed.map(({ weights }) => weights),
      totals: weighed.map(({ total }) => total),
      filtered: weighed.some(({ total }, i) => total < sides[i].total),
      kept,
      counted,
      boxNames,
    };
  }

  /**
   * @param {View} view
   * @param {Uint8Array} [among]
   */
  #stacksOfThreads(view, among) {
    const chosen = chosenThreads(this.#data.threads, view);
    const { thread } = this.#data.stacks;
    const kept = among?.slice() ?? new Uint8Array(thread.length).fill(1);
    for (let stack = 0; stack < kept.length; stack++) kept[stack] &= chosen[thread[stack]];
    return kept;
  }

  /**
   * @param {View} view
   * @param {Uint8Array} kept
   */
  #applyBoxes(view, kept) {
    const known = this.#boxes;
    this.#boxes = new Map();
    const names = new Map();
    for (const [i, address] of [...view.hide, ...view.only].entries()) {
      const box = known.get(address) ?? this.#findBox(address);
      this.#boxes.set(address, box);
      if (!box) continue;
      names.set(address, box.name);
      const hides = Number(i < view.hide.length);
      for (let stack = 0; stack < kept.length; stack++) kept[stack] &= box.stacks[stack] ^ hides;
    }
    return names;
  }

  /**
   * Looks among all stacks, so that an address means the same under any other filter.
   * @param {string} address
   */
  #findBox(address) {
    const { shape, path } = parseAddress(address);
    const stacks = new Uint8Array(this.#data.stacks.node.length);
    const tree = new BoxTree(this.#data, shape, [new Float64Array(stacks.length).fill(1)], [1]);
    const { box, whole } = followPath(tree.root, path);
    if (!whole || !box.parent) return null;
    tree.markStacks(box, stacks);
    return { name: box.shortName, stacks };
  }
}
