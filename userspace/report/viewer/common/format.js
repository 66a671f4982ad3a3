// Numbers and times as the pages show them.

const IN_FULL = new Intl.NumberFormat("en-US");
const IN_SHORT = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});
const LONGEST_SHORT_COUNT = 99_999;

/** @typedef {"samples" | "microseconds" | "bytes"} Unit */

const SCALES = {
  microseconds: Object.entries({ µs: 1, ms: 1e3, s: 1e6, min: 60e6, h: 3600e6 }),
  bytes: Object.entries({ B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 }),
};

/** @param {number} count */
export function formatCount(count) {
  return IN_FULL.format(count);
}

/**
 * With three digits, in the smallest scale in which they suffice, as columns.c does it.
 * @param {number} weight
 * @param {Unit} unit
 */
export function formatAmount(weight, unit) {
  if (unit === "samples") return formatCount(weight);
  const scales = SCALES[unit];
  const largest = scales[scales.length - 1];
  const [symbol, size] = scales.find(([, each]) => weight / each < 999.5) ?? largest;
  const value = weight / size;
  const decimals = size === 1 ? 0 : Number(value < 9.995) + Number(value < 99.95);
  return `${value.toFixed(decimals)} ${symbol}`;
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
 * @param {number} weight
 */
export function formatWholeShare(truncated, weight) {
  const permille = Number((1000n * BigInt(weight - truncated)) / BigInt(weight));
  return permille === 0 && truncated < weight ? "<0.1%" : `${(permille / 10).toFixed(1)}%`;
}

/** @param {number | null} cores */
export function formatCores(cores) {
  if (cores === null) return "–";
  return cores < 0.005 ? "<0.01" : cores.toFixed(2);
}

/**
 * A mean number of threads, as wait_table.c has it.
 * @param {number} threads
 */
export function formatThreads(threads) {
  if (threads > 0 && threads < 0.005) return "<0.01";
  return threads.toFixed(Number(threads < 9.995) + Number(threads < 99.95));
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds > 0 && seconds < 0.05) return "<0.1 s";
  if (seconds < 120) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  if (whole < 2 * 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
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
