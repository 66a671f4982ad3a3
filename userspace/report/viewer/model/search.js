// Finds the frames whose names match the search, and the samples and boxes that have them.

import { isCode } from "../common/kinds.js";
import { stacksWithFrame } from "./selection.js";

/** @import { Box, BoxTree } from "./boxes.js" */
/** @import { PageData } from "./data.js" */
/** @import { Selection } from "./selection.js" */

/**
 * @typedef {object} Matches
 * @property {Uint8Array} labels by label
 * @property {Uint8Array} methods by method
 * @property {Uint8Array} stacks by stack: whether it has a match anywhere
 * @property {Float64Array} sums of the selected samples with a match, for `BoxTree.sumIn`
 * @property {number[]} weight by side: the selected ones with a match, each counted once
 */

export const MOST_MATCHES_VISITED = 500;

/**
 * @param {string} query
 * @param {boolean} regex
 * @returns {((name: string) => boolean) | null} null for a malformed regular expression
 */
export function matcherFor(query, regex) {
  if (!regex) {
    const wanted = query.toLowerCase();
    return (name) => name.toLowerCase().includes(wanted);
  }
  try {
    const pattern = new RegExp(query, "i");
    pattern.test(""); // one that is too large fails only when first used
    return (name) => pattern.test(name);
  } catch {
    return null;
  }
}

/**
 * @param {PageData} data
 * @param {BoxTree} tree
 * @param {Selection} selection
 * @param {(name: string) => boolean} isMatch
 * @returns {Matches}
 */
export function findMatches(data, tree, selection, isMatch) {
  const { frames, threads } = data;
  const frameCount = frames.method.length;
  const labels = new Uint8Array(frameCount + threads.length);
  const byName = data.methods.name.map(isMatch);
  const methods = new Uint8Array(byName.length);
  for (let frame = 1; frame < frameCount; frame++) {
    if (isCode(frames.kind[frame]) && !selection.counted[frame]) continue;
    const method = frames.method[frame];
    labels[frame] = Number(byName[method] || (tree.shape.lines && isMatch(tree.nameOf(frame))));
    methods[method] |= labels[frame];
  }

  const stacks = stacksWithFrame(data, labels);
  if (tree.shape.threads) {
    for (let label = frameCount + 1; label < labels.length; label++) {
      labels[label] = Number(isMatch(tree.nameOf(label)));
    }
    for (let i = 0; i < stacks.length; i++) stacks[i] |= labels[frameCount + data.stacks.thread[i]];
  }
  const weight = selection.weights.map((weights) => {
    let sum = 0;
    for (let i = 0; i < stacks.length; i++) sum += stacks[i] * weights[i];
    return sum;
  });
  return { labels, methods, stacks, sums: sumsOfStacks(tree, selection, stacks), weight };
}

/**
 * @param {BoxTree} tree
 * @param {Selection} selection
 * @param {Uint8Array} stacks by stack: whether its samples count, on all sides together
 */
export function sumsOfStacks(tree, selection, stacks) {
  const weight = new Float64Array(stacks.length);
  for (const weights of selection.weights) {
    for (let i = 0; i < weight.length; i++) weight[i] += stacks[i] * weights[i];
  }
  return tree.sumsOf(weight);
}

/**
 * The matching boxes that have no match between them and the root, widest first. There may be far
 * too many, so once the hunt has enough, it skips what cannot beat the narrowest of them.
 * @param {BoxTree} tree
 * @param {Pick<Matches, "labels" | "sums">} matches
 */
export function matchingBoxes(tree, { labels, sums }) {
  /** @typedef {{box: Box, weight: number}} Lead */
  /** @type {Lead[]} the most samples first */
  const found = [];
  /** @type {Lead[]} the most samples last */
  const pending = [{ box: tree.root, weight: Infinity }];
  for (let next; (next = pending.pop());) {
    const { box, weight } = next;
    const toBeat = found[MOST_MATCHES_VISITED - 1]?.weight ?? 0;
    if (weight <= toBeat) continue;
    if (labels[box.label]) {
      found.splice(found.filter((lead) => lead.weight >= weight).length, 0, next);
      found.splice(MOST_MATCHES_VISITED);
      continue;
    }
    const leads = box.children
      .map((child) => ({ box: child, weight: child.width > 0 ? tree.sumIn(child, sums) : 0 }))
      .sort((a, b) => b.weight - a.weight);
    for (const lead of leads.reverse()) pending.push(lead);
  }
  return found.map(({ box }) => box).sort((a, b) => b.width - a.width);
}

/**
 * @param {Box[]} boxes
 * @param {Box} present need not be one of them
 * @param {1 | -1} direction
 */
export function boxAfter(boxes, present, direction) {
  const index = boxes.indexOf(present);
  return boxes.at((index < 0 && direction < 0 ? -1 : index + direction) % boxes.length);
}
