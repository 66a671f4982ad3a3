// Shares in words, each with what it is a share of.

import { formatCount, formatCountOf, formatShare } from "../common/format.js";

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
export function samplesOf(model, box) {
  return model.isDiff ? [box.samplesBefore, box.samples] : [box.samples];
}

/**
 * The samples that end in a box.
 * @param {Model} model
 * @param {Box} box
 * @returns {number[]} by side
 */
export function selfSamplesOf(model, box) {
  let { samplesBefore, samples } = box;
  for (const child of box.children) {
    samplesBefore -= child.samplesBefore;
    samples -= child.samples;
  }
  return model.isDiff ? [samplesBefore, samples] : [samples];
}

/**
 * @param {Model} model
 * @param {number[]} samples by side, among the selected ones
 */
export function describePart(model, samples) {
  const { totals, filtered } = model.selection;
  const [first, second] = samples.map((part, side) => shareOrDash(part, totals[side]));
  const noun = filtered ? "selected sample" : "sample";
  if (model.isDiff) return `${first} of ${noun}s before, ${second} after`;
  return `${first} (${formatCount(samples[0])} of ${formatCountOf(totals[0], noun)})`;
}

/**
 * Whether two sides' shares differ, but by less than twice the standard error of the difference.
 * @param {number[]} samples by side
 * @param {number[]} totals by side
 */
export function isWithinNoise(samples, totals) {
  const change = samples[1] / totals[1] - samples[0] / totals[0];
  const pooled = (samples[0] + samples[1]) / (totals[0] + totals[1]);
  const variance = pooled * (1 - pooled) * (1 / totals[0] + 1 / totals[1]);
  return change !== 0 && change ** 2 < 4 * variance;
}
