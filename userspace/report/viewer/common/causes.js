// Which causes a page names, and the words for those that are no methods.

/** @import { Cause } from "./summary.js" */

const CAUSES_SHOWN = 3;

/** @type {Record<string, string>} by kind */
export const WORK_OF_JVM = { gc: "Garbage collection (GC)", jit: "JIT compiler" };

/**
 * As on the terminal, the application's heaviest method is among them.
 * @template {Pick<Cause, "kind">} Each
 * @param {Each[]} causes
 */
export function pickCauses(causes) {
  const picked = causes.slice(0, CAUSES_SHOWN);
  const own = causes.find(({ kind }) => kind === "application");
  return own && !picked.includes(own) ? [...picked.slice(0, -1), own] : picked;
}
