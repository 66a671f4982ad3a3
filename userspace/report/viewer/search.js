/** @import { Tree } from "./tree.js" */

/**
 * @typedef {object} Matches
 * @property {boolean[]} byLabel
 * @property {number} samples those with a match anywhere in their stack, each counted once
 */

/**
 * Finds the frames whose name holds `query`, as plain text in any case.
 * @param {Tree} tree
 * @param {string} query
 * @returns {Matches}
 */
export function searchTree(tree, query) {
  const wanted = query.toLowerCase();
  const byLabel = tree.labels.map((label) => label.name.toLowerCase().includes(wanted));
  byLabel[tree.label[0]] = false; // "all" is on no stack

  let samples = 0;
  for (let node = 0; node < tree.label.length; ) {
    if (byLabel[tree.label[node]]) {
      samples += tree.total[node];
      node = tree.end[node];
    } else {
      node++;
    }
  }
  return { byLabel, samples };
}
