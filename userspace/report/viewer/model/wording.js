// Shares in words, each with what it is a share of.

import { formatShare } from "../common/format.js";
import { KIND } from "../common/kinds.js";
import { amount, amountInWords, measure } from "../common/measure.js";

/** @import { Box } from "./boxes.js" */
/** @import { Model } from "./model.js" */

/**
 * @param {number} part
 * @param {number} whole may be 0
 */
export function shareOrDash(part, whole) {
  return whole > 0 ? formatShare(part, whole) : "–";
}

/**
 * @param {Model} model
 * @param {Box} box
 * @returns {number[]} by side
 */
export function weightOf(model, box) {
  return model.isDiff ? [box.weightBefore, box.weight] : [box.weight];
}

/**
 * The weight of the stacks that end in a box. An ending is no callee, so it is part of this.
 * @param {Model} model
 * @param {Box} box
 * @returns {number[]} by side
 */
export function selfWeightOf(model, box) {
  let { weightBefore, weight } = box;
  for (const child of box.children) {
    if (child.kind === KIND.ending) continue;
    weightBefore -= child.weightBefore;
    weight -= child.weight;
  }
  return model.isDiff ? [weightBefore, weight] : [weight];
}

/**
 * @param {Model} model
 * @param {number[]} weight by side, among the selected ones
 */
export function describePart(model, weight) {
  const { totals, filtered } = model.selection;
  const [first, second] = weight.map((part, side) => shareOrDash(part, totals[side]));
  const quantity = `${filtered ? "selected " : ""}${measure.quantity}`;
  if (model.isDiff) return `${first} of ${quantity} before, ${second} after`;
  return `${first} (${amount(weight[0])} of ${amountInWords(totals[0], filtered)})`;
}
