// Each stack's ending, state and site, in the events of waiting. profile/waits.h explains sites.

import { KIND, ORIGIN } from "../common/kinds.js";
import { NO_STATE, stateOf, STATES } from "../common/states.js";
import { methodsNamed } from "./overloads.js";

/** @import { PageData } from "./data.js" */
/** @import { View } from "./view.js" */

/**
 * All by stack.
 * @typedef {object} Waits
 * @property {Uint32Array} ending a method; 0 if it has none
 * @property {Uint8Array} state an index into STATES, or NO_STATE
 * @property {Uint32Array} siteNode 0 if it has none
 * @property {Uint32Array} site that node's method
 */

/**
 * @param {PageData} data
 * @returns {Waits}
 */
export function waitsOf({ nodes, frames, methods, stacks }) {
  /** @param {number} node */
  const rankAt = (node) => Math.min(frames.origin[nodes.frame[node]], ORIGIN.library);
  const siteAt = new Uint32Array(nodes.frame.length);
  for (let node = 1; node < siteAt.length; node++) {
    const below = siteAt[nodes.parent[node]];
    siteAt[node] = rankAt(node) > ORIGIN.hidden && rankAt(node) >= rankAt(below) ? node : below;
  }
  const methodAt = (/** @type {number} */ node) => frames.method[nodes.frame[node]];
  const isEnding = (/** @type {number} */ method) => methods.kind[method] === KIND.ending;
  const states = methods.name.map((name, method) => (isEnding(method) ? stateOf(name) : NO_STATE));
  const ending = stacks.node.map((node) => (isEnding(methodAt(node)) ? methodAt(node) : 0));
  const siteNode = stacks.node.map((node) => siteAt[node]);
  const state = Uint8Array.from(ending, (method) => states[method]);
  return { ending, state, siteNode, site: siteNode.map(methodAt) };
}

/**
 * Takes all weight from the idle stacks, so that no part of the page counts them.
 * @param {PageData} data
 * @param {Waits} waits
 */
export function dropIdle({ sides }, { state }) {
  const idle = stateOf("[idle]");
  for (const side of sides) {
    for (let row = 0; row < side.stack.length; row++) {
      if (state[side.stack[row]] !== idle) continue;
      side.total -= side.weight[row];
      side.weight[row] = 0;
    }
  }
}

/**
 * Clears the marks of the stacks that are not of the view's states, ending and site.
 * @param {PageData} data
 * @param {Pick<View, "state" | "ending" | "site">} view
 * @param {Uint8Array} kept by stack
 */
export function keepWaits({ waits, methods }, { state, ending, site }, kept) {
  if (!waits || (state.length === 0 && !ending && !site)) return;
  const isChosen = STATES.map(({ key }) => state.includes(key));
  const sites = new Set(methodsNamed(methods, site));
  for (let stack = 0; stack < kept.length; stack++) {
    const passes =
      (state.length === 0 || isChosen[waits.state[stack]]) &&
      (!ending || methods.name[waits.ending[stack]] === ending) &&
      (!site || sites.has(waits.site[stack]));
    if (!passes) kept[stack] = 0;
  }
}

/**
 * @template Key
 * @param {Float64Array} weights by stack
 * @param {(stack: number) => Key | undefined} keyOf undefined leaves a stack out
 * @returns {[Key, number][]} the heaviest first
 */
export function sumBy(weights, keyOf) {
  /** @type {Map<Key, number>} */
  const sums = new Map();
  weights.forEach((weight, stack) => {
    const key = weight > 0 ? keyOf(stack) : undefined;
    if (key !== undefined) sums.set(key, (sums.get(key) ?? 0) + weight);
  });
  return [...sums].sort((a, b) => b[1] - a[1]);
}

/**
 * The weight of each pair of an ending and a site, the heaviest first, as waits_rank() has them.
 * @param {Waits} waits
 * @param {Float64Array} weights by stack
 */
export function rankWaits({ ending, state, site }, weights) {
  const pairs = sumBy(weights, (stack) => {
    if (state[stack] === NO_STATE) return undefined;
    return `${ending[stack]} ${STATES[state[stack]].anywhere ? 0 : site[stack]}`;
  });
  return pairs.map(([pair, weight]) => {
    const [first, second] = pair.split(" ").map(Number);
    return { ending: first, site: second, weight };
  });
}
