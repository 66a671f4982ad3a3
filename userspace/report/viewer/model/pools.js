// Groups threads into pools by their names.

/** @import { View } from "./view.js" */

/** The kernel keeps this many bytes of a thread's name. */
const LONGEST_NAME = 15;

/**
 * `pool-2-thread-7` gives `pool-*-thread-*`. A longer number moves the place where a name is cut,
 * and `pool-10-thread-` is of that pool too. So a cut name joins the pool whose pattern it begins.
 * @param {string[]} threads
 * @returns {string[]} by thread
 */
export function poolsOf(threads) {
  const patterns = threads.map((name) => name.replace(/(?<!\b[A-Z])\d+/g, "*"));
  /** @type {Map<string, string>} */
  const longest = new Map();
  for (const pattern of [...new Set(patterns)].sort((a, b) => a.length - b.length)) {
    for (let length = 1; length <= Math.min(pattern.length, LONGEST_NAME); length++) {
      longest.set(pattern.slice(0, length), pattern);
    }
  }
  const encoder = new TextEncoder();
  return patterns.map((pattern, thread) => {
    const isCut = encoder.encode(threads[thread]).length === LONGEST_NAME;
    return isCut ? (longest.get(pattern) ?? pattern) : pattern;
  });
}

/**
 * @param {string[]} threads
 * @param {View} view
 * @returns {Uint8Array} by thread
 */
export function chosenThreads(threads, view) {
  const chosen = new Uint8Array(threads.length);
  if (view.thread.length + view.pool.length === 0) return chosen.fill(1);
  const [names, pools] = [new Set(view.thread), new Set(view.pool)];
  poolsOf(threads).forEach((pool, i) => {
    chosen[i] = Number(pools.has(pool) || names.has(threads[i]));
  });
  return chosen;
}
