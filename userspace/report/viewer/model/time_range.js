// A range of time, and its spelling in a view.

/** @typedef {{from: number, to: number}} Range in milliseconds, without `to` */

/**
 * @param {string} text
 * @returns {Range | null}
 */
export function parseRange(text) {
  const [, from, to] = (/^([\d.]+)-([\d.]+)$/.exec(text) ?? []).map((seconds) =>
    Math.round(Number(seconds) * 1000),
  );
  return from < to && to <= Number.MAX_SAFE_INTEGER ? { from, to } : null;
}

/** @param {Range} range */
export function spellRange({ from, to }) {
  return `${from / 1000}-${to / 1000}`;
}

/**
 * Which setting of a view holds a side's range.
 * @param {number} side
 * @param {number} sideCount
 */
export function timeSetting(side, sideCount) {
  return side === sideCount - 1 ? "time" : "timeBefore";
}

/**
 * A time since the start: `12.5 s`, then `2:05`, then `1:02:05`.
 * @param {number} ms
 * @param {number} [latestMs] of the times that are shown with it
 */
export function formatOffset(ms, latestMs = ms) {
  if (latestMs <= 120_000) return `${ms / 1000} s`;
  const seconds = `${ms % 60_000 < 10_000 ? "0" : ""}${(ms % 60_000) / 1000}`;
  const minutes = Math.floor(ms / 60_000);
  if (latestMs < 3_600_000) return `${minutes}:${seconds}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${seconds}`;
}

/** @param {Range} range */
export function formatRange({ from, to }) {
  return `${formatOffset(from, to)} – ${formatOffset(to)}`;
}
