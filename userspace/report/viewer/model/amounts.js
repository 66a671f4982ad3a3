// The amounts of a differential page in words.

import { formatAmount, formatShare } from "../common/format.js";

/** @import { Terms } from "./comparison.js" */

/**
 * With three digits, since a method's part of a core is small.
 * @param {number} count
 */
function formatMean(count) {
  if (count < 0.0005) return count > 0 ? "<0.001" : "0";
  return count.toFixed([0.9995, 9.995, 99.95].filter((limit) => count < limit).length);
}

/**
 * @param {number} amount
 * @param {Terms["unit"]} unit
 */
export function formatIn(amount, unit) {
  if (unit === "percent") return formatShare(Number(amount.toPrecision(12)), 100);
  if (unit === "seconds") return formatAmount(amount * 1e6, "microseconds");
  if (unit === "bytes") return formatAmount(amount, "bytes");
  if (unit === "bytes per second") return `${formatAmount(amount, "bytes")}/s`;
  return `${formatMean(amount)} ${unit}`;
}

/**
 * @param {number} change
 * @param {Terms["unit"]} unit
 */
export function formatChangeIn(change, unit) {
  const size = Math.abs(change);
  const text = unit === "percent" ? `${size.toFixed(size < 0.1 ? 2 : 1)} points` : formatIn(size, unit);
  return `${change < 0 ? "−" : "+"}${text}`;
}
