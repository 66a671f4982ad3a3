// Self and total time by method, and where one method's time comes from and goes.
//
// Everything counts a sample once, however often recursion repeats a method, a call or a line in
// its stack. Nodes are in depth-first order, so a node is a repeat if it comes before the end of
// the last one that was counted. In the events of waiting, self time goes to a stack's site.

import { isManaged, KIND, ORIGIN } from "../common/kinds.js";
import { sumBy } from "../model/waits.js";

/** @import { PageData } from "../model/data.js" */
/** @import { Waits } from "../model/waits.js" */

/**
 * @typedef {object} LineTimes
 * @property {number} file
 * @property {number} line 0 if unknown
 * @property {number} self
 * @property {number} total
 */

/**
 * @typedef {object} Breakdown
 * @property {Map<number, number>} callers weight by method; NO_CALLER and `[truncated]` too
 * @property {Map<number, number>} callees weight by method
 * @property {Map<number, number>} endings weight by what the method itself allocated or waited for
 * @property {Map<number, number>} kinds weight by the kind of the method's innermost frame
 * @property {LineTimes[]} lines
 * @property {number} topmost the weight of the stacks in which it is the topmost managed frame
 *   that is neither unnamed nor hidden, as profile/stats.c ranks methods
 * @property {number} topmostNamed of those in which it is the topmost named code of any kind
 */

/** The root's method. */
export const NO_CALLER = 0;

/** Sums the weights of subtrees by key, and leaves out a subtree that lies in one of its key. */
class SubtreeSums {
  /** @type {Map<number, number>} */
  sums = new Map();
  /** @type {Map<number, number>} */
  #countedUntil = new Map();

  /**
   * @param {Uint32Array} end by node
   * @param {Float64Array} weight by node
   */
  constructor(end, weight) {
    this.end = end;
    this.weight = weight;
  }

  /**
   * @param {number} key
   * @param {number} node above all that were added before
   */
  add(key, node) {
    if (node < (this.#countedUntil.get(key) ?? 0)) return;
    this.#countedUntil.set(key, this.end[node]);
    addTo(this.sums, key, this.weight[node]);
  }
}

/**
 * @param {Map<number, number>} sums
 * @param {number} key
 * @param {number} weight
 */
function addTo(sums, key, weight) {
  sums.set(key, (sums.get(key) ?? 0) + weight);
}

/** The times of one side's selected samples. */
export class MethodTimes {
  #data;
  #counted;
  /** By node: the nearest node, from itself down, that is counted or `[truncated]`; else 0. */
  #nearest;
  #nodeSelf;
  #nodeTotal;
  #weights;

  /**
   * @param {PageData} data
   * @param {Float64Array} weights by stack
   * @param {Uint8Array} counted by frame. The others' self time goes to their callers
   */
  constructor(data, weights, counted) {
    const nodeCount = data.nodes.frame.length;
    this.#data = data;
    this.#counted = counted;
    this.#nearest = new Uint32Array(nodeCount);
    this.#nodeSelf = new Float64Array(nodeCount);
    this.#nodeTotal = new Float64Array(nodeCount);
    this.#weights = weights;
    /** By method. */
    this.self = new Float64Array(data.methods.name.length);
    this.total = new Float64Array(data.methods.name.length);
    this.#findNearest();
    this.#sumNodes(weights);
    this.#sumMethods();
  }

  #findNearest() {
    const { nodes, frames } = this.#data;
    const nearest = this.#nearest;
    for (let node = 1; node < nearest.length; node++) {
      const frame = nodes.frame[node];
      const stays = this.#counted[frame] || frames.kind[frame] === KIND.truncated;
      nearest[node] = stays ? node : nearest[nodes.parent[node]];
    }
  }

  /** @param {Float64Array} weights */
  #sumNodes(weights) {
    const { nodes, stacks, waits } = this.#data;
    const total = this.#nodeTotal;
    for (let stack = 0; stack < weights.length; stack++) {
      total[stacks.node[stack]] += weights[stack];
      this.#nodeSelf[this.#nearest[waits?.siteNode[stack] || stacks.node[stack]]] += weights[stack];
    }
    for (let node = total.length - 1; node > 0; node--) total[nodes.parent[node]] += total[node];
  }

  #sumMethods() {
    const { nodes, frames } = this.#data;
    const countedUntil = new Uint32Array(this.total.length);
    for (let node = 1; node < nodes.frame.length; node++) {
      const isEnding = frames.kind[nodes.frame[node]] === KIND.ending;
      if (!isEnding && !this.#counted[nodes.frame[node]]) continue;
      const method = frames.method[nodes.frame[node]];
      this.self[method] += isEnding ? this.#nodeTotal[node] : this.#nodeSelf[node];
      if (node < countedUntil[method]) continue;
      countedUntil[method] = nodes.end[node];
      this.total[method] += this.#nodeTotal[node];
    }
  }

  /**
   * @param {number} method
   * @returns {Breakdown}
   */
  breakDown(method) {
    const { nodes, frames, methods, waits } = this.#data;
    const callers = new SubtreeSums(nodes.end, this.#nodeTotal);
    const callees = new SubtreeSums(nodes.end, this.#nodeTotal);
    const endings = new SubtreeSums(nodes.end, this.#nodeTotal);
    const ownNodes = [];
    for (let node = 1; node < nodes.frame.length; node++) {
      const isEnding = frames.kind[nodes.frame[node]] === KIND.ending;
      if (this.#nodeTotal[node] === 0 || !(isEnding || this.#counted[nodes.frame[node]])) continue;
      const callee = frames.method[nodes.frame[node]];
      const caller = frames.method[nodes.frame[this.#nearest[nodes.parent[node]]]];
      if (caller === method) (isEnding ? endings : callees).add(callee, node);
      if (callee !== method) continue;
      callers.add(caller, node);
      ownNodes.push(node);
    }
    const isState = waits && methods.kind[method] === KIND.ending;
    const isNamed = (/** @type {number} */ frame) => frames.origin[frame] !== ORIGIN.none;
    const isRanked = (/** @type {number} */ frame) =>
      isManaged(frames.kind[frame]) && frames.origin[frame] > ORIGIN.hidden;
    return {
      callers: isState ? this.#sumSites(waits, method) : callers.sums,
      callees: callees.sums,
      endings: waits ? this.#sumWaits(waits, method) : endings.sums,
      kinds: this.#sumKinds(ownNodes),
      lines: this.#sumLines(ownNodes),
      topmost: waits ? 0 : this.#sumTopmost(ownNodes, isRanked),
      topmostNamed: waits ? 0 : this.#sumTopmost(ownNodes, isNamed),
    };
  }

  /**
   * @param {Waits} waits
   * @param {number} method
   */
  #sumWaits({ site, ending }, method) {
    const keyOf = (/** @type {number} */ at) => (site[at] === method && ending[at]) || undefined;
    return new Map(sumBy(this.#weights, keyOf));
  }

  /**
   * @param {Waits} waits
   * @param {number} method an ending
   */
  #sumSites({ site, ending }, method) {
    return new Map(sumBy(this.#weights, (at) => (ending[at] === method ? site[at] : undefined)));
  }

  /**
   * The weight of the stacks whose topmost wanted frame is one of these nodes.
   * @param {number[]} ownNodes
   * @param {(frame: number) => boolean} isWanted
   */
  #sumTopmost(ownNodes, isWanted) {
    const { nodes } = this.#data;
    let weight = 0;
    for (const own of ownNodes.filter((node) => isWanted(nodes.frame[node]))) {
      weight += this.#nodeTotal[own];
      for (let node = own + 1; node < nodes.end[own];) {
        const takesOver = isWanted(nodes.frame[node]);
        if (takesOver) weight -= this.#nodeTotal[node];
        node = takesOver ? nodes.end[node] : node + 1;
      }
    }
    return weight;
  }

  /** @param {number[]} ownNodes of one method, ascending */
  #sumKinds(ownNodes) {
    const { nodes, frames } = this.#data;
    const kindOf = (/** @type {number} */ node) => frames.kind[nodes.frame[node]];
    /** @type {Map<number, number>} */
    const kinds = new Map();
    /** @type {number[]} */
    const outer = [];
    for (const node of ownNodes) {
      while (outer.length > 0 && nodes.end[outer[outer.length - 1]] <= node) outer.pop();
      if (outer.length > 0) addTo(kinds, kindOf(outer[outer.length - 1]), -this.#nodeTotal[node]);
      addTo(kinds, kindOf(node), this.#nodeTotal[node]);
      outer.push(node);
    }
    return new Map([...kinds].filter(([, weight]) => weight > 0));
  }

  /** @param {number[]} ownNodes of one method, ascending */
  #sumLines(ownNodes) {
    const { nodes, frames, files } = this.#data;
    const totals = new SubtreeSums(nodes.end, this.#nodeTotal);
    /** @type {Map<number, number>} */
    const selves = new Map();
    for (const node of ownNodes) {
      const place = frames.line[nodes.frame[node]] * files.length + frames.file[nodes.frame[node]];
      totals.add(place, node);
      addTo(selves, place, this.#nodeSelf[node]);
    }
    return [...totals.sums].map(([place, total]) => ({
      file: place % files.length,
      line: Math.floor(place / files.length),
      self: selves.get(place) ?? 0,
      total,
    }));
  }
}
