// Numbers and times as the pages show them.

const IN_FULL = new Intl.NumberFormat("en-US");
const IN_SHORT = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});
const LONGEST_SHORT_COUNT = 99_999;

/** @param {number} count */
export function formatCount(count) {
  return IN_FULL.format(count);
}

/**
 * In at most six characters.
 * @param {number} count
 */
export function formatShortCount(count) {
  return (count > LONGEST_SHORT_COUNT ? IN_SHORT : IN_FULL).format(count);
}

/**
 * @param {number} count
 * @param {string} noun in the singular
 */
export function formatCountOf(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Never rounds to none or to all.
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = (100 * part) / whole;
  if (part > 0 && percent < 0.05) return "<0.1%";
  if (part < whole && percent >= 99.95) return ">99.9%";
  return `${percent.toFixed(1)}%`;
}

/**
 * Rounds down, as the terminal does, so that 100% means every stack.
 * @param {number} truncated
 * @param {number} samples
 */
export function formatWholeShare(truncated, samples) {
  const permille = Number((1000n * BigInt(samples - truncated)) / BigInt(samples));
  return permille === 0 && truncated < samples ? "<0.1%" : `${(permille / 10).toFixed(1)}%`;
}

/** @param {number | null} cores */
export function formatCores(cores) {
  if (cores === null) return "–";
  return cores < 0.005 ? "<0.01" : cores.toFixed(2);
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds > 0 && seconds < 0.05) return "<0.1 s";
  if (seconds < 120) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/**
 * In UTC, so that everyone who is sent the page reads the same time.
 * @param {number} unixSeconds
 */
export function formatTime(unixSeconds) {
  const date = new Date(unixSeconds * 1000);
  if (!(date.getUTCFullYear() >= 0 && date.getUTCFullYear() <= 9999)) return "–";
  const iso = date.toISOString();
  return `${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC`;
}
