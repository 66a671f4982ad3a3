// The kinds of frame, by the names that packed_tree.c gives them. style.css has their colours.

import { element } from "./dom.js";

/**
 * In the legend's order. Frames of one name and one family share a box.
 * @type {Record<string, {title: string, family: string}>}
 */
export const KINDS = {
  compiled: { title: "Java compiled", family: "java" },
  inlined: { title: "Java inlined", family: "java" },
  interpreted: { title: "Java interpreted", family: "java" },
  stub: { title: "JVM stub", family: "stub" },
  native: { title: "Native", family: "native" },
  kernel: { title: "Kernel", family: "kernel" },
  task: { title: "Process or thread", family: "task" },
  truncated: { title: "Truncated", family: "truncated" },
};

/** @param {string} kind */
export function kindWithSwatch(kind) {
  const swatch = element("i", "swatch");
  swatch.style.background = `var(--${kind})`;
  return element("span", "kind", swatch, KINDS[kind].title);
}
