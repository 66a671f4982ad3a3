// Finds the methods that a URL names. Overloads have their parameters in their names, and a link
// without those still leads to them.

import { isListed } from "../common/kinds.js";

/** @import { Methods } from "./data.js" */

/**
 * @param {Methods} methods
 * @param {string} key
 * @returns {number[]} the method with that key, else all overloads of that name
 */
export function methodsNamed(methods, key) {
  const listed = key ? [...methods.key.keys()].filter((each) => isListed(methods.kind[each])) : [];
  const exact = listed.find((each) => methods.key[each] === key);
  if (exact !== undefined) return [exact];
  return listed.filter((each) => methods.key[each].startsWith(`${key}(`));
}
