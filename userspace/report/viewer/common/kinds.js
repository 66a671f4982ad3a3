// The kinds of frame. style.css has a colour for each name.

import { element } from "./dom.js";

export const KIND = {
  interpreted: 0,
  c1: 1,
  c2: 2,
  compiled: 3,
  inlined: 4,
  java: 5,
  stub: 6,
  jvm: 7,
  cpp: 8,
  native: 9,
  kernel: 10,
  task: 11,
  truncated: 12,
};

export const KIND_NAMES = Object.keys(KIND);

const KIND_TITLES = [
  "Java interpreted",
  "Java C1",
  "Java C2",
  "Java compiled",
  "Java inlined",
  "Java",
  "JVM stub",
  "JVM C++",
  "C++",
  "Native",
  "Kernel",
  "Process or thread",
  "Truncated",
];

/** By the numbers of FrameKind and of the rows in packed_frames.h, where all native code is one. */
const PACKED_KINDS = Object.values(KIND).filter((kind) => kind !== KIND.jvm && kind !== KIND.cpp);
const JVM_LIBRARY = /(?:^|\/)libjvm\.so\b/;

/**
 * Folded text names no binaries. Beside Java, a qualified name is C++, though not always the JVM's.
 * @param {number} packed
 * @param {{name: string, file: string, besideJava: boolean}} frame
 */
export function unpackKind(packed, { name, file, besideJava }) {
  const kind = PACKED_KINDS[packed];
  if (kind !== KIND.native) return kind;
  if (JVM_LIBRARY.test(file || name)) return KIND.jvm;
  return besideJava && !file && name.includes("::") ? KIND.cpp : kind;
}

/** @param {number} kind */
export function isJava(kind) {
  return kind <= KIND.java;
}

/**
 * Whether it is a function, and not a row that says whose stack this is or that it is truncated.
 * @param {number} kind
 */
export function isCode(kind) {
  return kind < KIND.task;
}

/** @param {string} colour the name of one in a style sheet */
export function swatch(colour) {
  const made = element("i", "swatch");
  made.style.background = `var(--${colour})`;
  return made;
}

/** @param {number} kind */
export function kindWithSwatch(kind) {
  return element("span", "kind", swatch(KIND_NAMES[kind]), KIND_TITLES[kind]);
}
