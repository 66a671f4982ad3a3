// Everything that a user can set, and its spelling in the URL's fragment.

/**
 * What decides which boxes there are.
 * @typedef {object} Shape
 * @property {boolean} reversed
 * @property {boolean} threads
 * @property {boolean} lines
 * @property {boolean} java whether only managed code is shown: Java, JavaScript and Python
 * @property {boolean} fold whether each run of library frames is one box: see folding.js
 */

/**
 * @typedef {object} Settings
 * @property {string} event see measure.js
 * @property {boolean} idle whether idle time counts: see measure.js
 * @property {string[]} state keys of the states shown. If there is none, all are
 * @property {string} ending what the stacks shown end in, such as `[lock shop.Ledger]`
 * @property {string} site the key of the method that is their site
 * @property {boolean} waits whether the panel of waits or locks is open, unless the table is
 * @property {boolean} icicle
 * @property {boolean} heavy whether the widest boxes come first
 * @property {string} zoom a box's path: see paths.js
 * @property {string[]} hide addresses of boxes whose samples are left out
 * @property {string[]} only addresses of boxes outside which samples are left out
 * @property {string[]} thread names of the threads shown
 * @property {string[]} pool names of the pools shown. If there is neither, all threads are
 * @property {string} time `FROM-TO` in seconds; of the side "after" on a differential page
 * @property {string} timeBefore
 * @property {boolean} utc whether times of day are in UTC, and not in the browser's zone
 * @property {string} search
 * @property {boolean} regex
 * @property {string} width which side sizes a differential graph: "before", "after", else both
 * @property {boolean} table whether the table is open
 * @property {boolean} endings whether it lists what stacks end in, and not methods
 * @property {string} method the key of the method that is chosen in the table
 * @property {string} sort the table's order, in its own words
 * @property {string} status which rows the table of changes lists
 * @property {string} index the index's filter and order, for the way back: see measure.js
 */

/** @typedef {Shape & Settings} View Text in it comes from the URL, and may be anything. */

/** @type {View} */
export const PLAIN_VIEW = {
  event: "",
  idle: false,
  reversed: false,
  threads: false,
  lines: false,
  java: false,
  fold: false,
  icicle: false,
  heavy: false,
  table: false,
  waits: true,
  endings: false,
  method: "",
  sort: "",
  status: "",
  search: "",
  regex: false,
  state: [],
  ending: "",
  site: "",
  thread: [],
  pool: [],
  time: "",
  timeBefore: "",
  utc: false,
  width: "",
  zoom: "",
  hide: [],
  only: [],
  index: "",
};

/**
 * @template {Record<string, boolean | string | string[]>} AnyView
 * @param {string} fragment without its `#`
 * @param {AnyView} opening gives what the fragment leaves out
 * @returns {AnyView}
 */
export function parseView(fragment, opening) {
  const given = new URLSearchParams(fragment);
  const entries = Object.entries(opening).map(([name, preset]) => {
    if (!given.has(name)) return [name, preset];
    if (Array.isArray(preset)) return [name, [...new Set(given.getAll(name))]];
    const text = given.get(name);
    return [name, typeof preset === "boolean" ? text === "1" || (preset && text !== "0") : text];
  });
  return Object.fromEntries(entries);
}

/**
 * @param {Record<string, boolean | string | string[]>} view
 * @param {Record<string, boolean | string | string[]>} opening what equals it is left out
 */
export function formatView(view, opening) {
  const fragment = new URLSearchParams();
  for (const [name, value] of Object.entries(view)) {
    if (Array.isArray(value)) {
      for (const item of value) fragment.append(name, item);
    } else if (value !== opening[name]) {
      fragment.append(name, typeof value === "boolean" ? String(Number(value)) : value);
    }
  }
  return fragment.toString();
}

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
