// Finds the frames whose names match the search, and the samples and boxes that have them.

import { isCode } from "../common/kinds.js";
import { stacksWithFrame, stacksWithNode } from "./selection.js";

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
 * @property {Folded | null} folded
 */

/** @typedef {Pick<Matches, "labels" | "sums" | "folded">} Sought matches, or a method's frames */

/**
 * The matches that have no box, since they are inside a folded run.
 * @typedef {object} Folded
 * @property {Uint8Array} nodes by node: whether it is one
 * @property {Uint8Array} runs by node: whether it starts a run that has one
 * @property {Float64Array} sums of the selected samples with one, for `BoxTree.sumIn`
 */

export const MOST_MATCHES_VISITED = 500;
/** The start of a key's suffix such as `_[k]`, in plain text or in a regular expression. */
const KEY_SUFFIX = /_\\?\[/;

/**
 * @param {string} query
 * @param {boolean} regex
 * @returns {((name: string) => boolean) | null} null for a malformed regular expression
 */
function matcherFor(query, regex) {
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
 * @param {{search: string, regex: boolean}} query
 * @returns {Matches | null} null for a malformed regular expression
 */
export function findMatches(data, tree, selection, { search, regex }) {
  const isMatch = matcherFor(search, regex);
  if (!isMatch) return null;
  const { frames, threads } = data;
  const frameCount = frames.method.length;
  const labels = new Uint8Array(frameCount + threads.length);
  // Keys count only when asked for, or `k` would match the whole kernel.
  const byName = data.methods[KEY_SUFFIX.test(search) ? "key" : "name"].map(isMatch);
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
  const folded = findFolded(data, tree, selection, labels);
  return { labels, methods, stacks, sums: sumsOfStacks(tree, selection, stacks), weight, folded };
}

/**
 * @param {PageData} data
 * @param {BoxTree} tree
 * @param {Selection} selection
 * @param {Uint8Array} labels by frame
 * @returns {Sought}
 */
export function findFrames(data, tree, selection, labels) {
  const sums = sumsOfStacks(tree, selection, stacksWithFrame(data, labels));
  return { labels, sums, folded: findFolded(data, tree, selection, labels) };
}

/**
 * @param {PageData} data
 * @param {BoxTree} tree
 * @param {Selection} selection
 * @param {Uint8Array} labels
 * @returns {Folded | null} null if no selected sample has one
 */
function findFolded(data, tree, selection, labels) {
  const mayFold = labels.map((isMatch, label) => Number(isMatch && tree.isFolded(label)));
  if (!mayFold.includes(1)) return null;
  const { frame } = data.nodes;
  const { runStarts } = tree;
  const [nodes, runs] = [new Uint8Array(frame.length), new Uint8Array(frame.length)];
  for (let node = 1; node < frame.length; node++) {
    if (mayFold[frame[node]] && runStarts[node] !== node) nodes[node] = runs[runStarts[node]] = 1;
  }
  const stacks = stacksWithNode(data, (node) => nodes[node]);
  const sums = sumsOfStacks(tree, selection, stacks);
  return sums[sums.length - 1] > 0 ? { nodes, runs, sums } : null;
}

/**
 * Whether a match is folded into this box.
 * @param {BoxTree} tree
 * @param {Pick<Matches, "folded">} matches
 * @param {Box} box
 */
export function foldsMatch(tree, { folded }, box) {
  if (!folded || !box.isFolded) return false;
  return tree.hasNode(box, folded.runs) && tree.sumIn(box, folded.sums) > 0;
}

/**
 * @param {BoxTree} tree
 * @param {Selection} selection
 * @param {Uint8Array} stacks by stack: whether its samples count, on all sides together
 */
function sumsOfStacks(tree, selection, stacks) {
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
