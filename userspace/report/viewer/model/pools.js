// Groups threads into pools by their names.

/** @import { View } from "./view.js" */

/** The kernel keeps this many bytes of a thread's name. A Java thread's can be whole. */
const CUT_LENGTH = 15;
/** A UUID, an object's hash code, or a number that is no part of a name such as `C2`. */
const SERIAL = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?<=@)[\da-f]{5,8}\b|(?<!\b[A-Z])\d+/g;

/**
 * `pool-2-thread-7` gives `pool-*-thread-*`. A longer number moves the place where a name is cut,
 * and `pool-10-thread-` is of that pool too. So a cut name joins the pool whose pattern it begins.
 * @param {string[]} threads
 * @returns {string[]} by thread
 */
export function poolsOf(threads) {
  const patterns = threads.map((name) => name.replace(SERIAL, "*"));
  const encoder = new TextEncoder();
  const lengths = threads.map((name) => encoder.encode(name).length);
  const ofKernel = new Set(patterns.filter((_, thread) => lengths[thread] <= CUT_LENGTH));
  /** @type {Map<string, string>} */
  const longest = new Map();
  for (const pattern of [...ofKernel].sort((a, b) => a.length - b.length)) {
    for (let length = 1; length <= pattern.length; length++) {
      longest.set(pattern.slice(0, length), pattern);
    }
  }
  return patterns.map((pattern, thread) =>
    lengths[thread] === CUT_LENGTH ? (longest.get(pattern) ?? pattern) : pattern,
  );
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
