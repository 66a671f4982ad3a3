// The titles and swatches of the kinds of frame.

import { element } from "./dom.js";
import { KIND_NAMES } from "./kinds.js";
import { capitalize, measure } from "./measure.js";

/**
 * In the legend's order.
 * @type {Record<string, string>}
 */
const KIND_TITLES = {
  interpreted: "Java interpreted",
  c1: "Java C1",
  c2: "Java C2",
  compiled: "Java compiled",
  inlined: "Java inlined",
  java: "Java",
  javascript: "JavaScript",
  python: "Python",
  stub: "JVM stub",
  jvm: "JVM C++",
  cpp: "C++",
  native: "Native",
  kernel: "Kernel",
  ending: capitalize(measure.ending),
  task: "Process or thread",
  truncated: "Truncated",
};

/** @param {string} colour the name of one in a style sheet */
export function swatch(colour) {
  const made = element("i", "swatch");
  made.style.background = `var(--${colour})`;
  return made;
}

/** @param {number} kind */
export function kindWithSwatch(kind) {
  return element("span", "kind", swatch(KIND_NAMES[kind]), KIND_TITLES[KIND_NAMES[kind]]);
}

/** @param {Set<number>} kinds */
export function legendOf(kinds) {
  const all = Object.keys(KIND_TITLES).map((name) => KIND_NAMES.indexOf(name));
  return all.filter((kind) => kinds.has(kind)).map(kindWithSwatch);
}
