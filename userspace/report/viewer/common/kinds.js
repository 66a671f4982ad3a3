// The kinds of frame, numbered as in packed_tree.h. The numbers are part of links to boxes.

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
  javascript: 13,
  python: 14,
  /** No code, but what a stack ends in: an allocated class, a lock or a state. */
  ending: 15,
};

/** Whose code a frame is, as profile/origin.h numbers it. */
export const ORIGIN = { none: 0, hidden: 1, library: 5, application: 6 };

/** style.css has a colour for each. */
export const KIND_NAMES = Object.keys(KIND);

const JVM_LIBRARY = /(?:^|\/)libjvm\.so\b/;

/**
 * Folded text names no binaries. Beside Java, a qualified name is C++, though not always the JVM's.
 * @param {number} kind as packed, where all native code is one
 * @param {{name: string, file: string, besideJava: boolean}} frame
 */
export function refineKind(kind, { name, file, besideJava }) {
  if (kind !== KIND.native) return kind;
  if (JVM_LIBRARY.test(file || name)) return KIND.jvm;
  return besideJava && !file && name.includes("::") ? KIND.cpp : kind;
}

/** @param {number} kind */
export function isJava(kind) {
  return kind <= KIND.java;
}

/**
 * Whether it is a function of a language that a runtime executes.
 * @param {number} kind
 */
export function isManaged(kind) {
  return isJava(kind) || kind === KIND.javascript || kind === KIND.python;
}

/**
 * The managed languages among these kinds, in words: `Java and Python`.
 * @param {Uint8Array} kinds
 */
export function languagesOf(kinds) {
  const names = [
    kinds.some(isJava) && "Java",
    kinds.includes(KIND.javascript) && "JavaScript",
    kinds.includes(KIND.python) && "Python",
  ];
  return names.filter(Boolean).join(" and ").replace(/ and(?=.* and)/, ",");
}

/**
 * Whether it is a function, and not a process, a thread, `[truncated]` or an ending.
 * @param {number} kind
 */
export function isCode(kind) {
  return kind < KIND.task || isManaged(kind);
}

/**
 * Whether the tables have a row for it.
 * @param {number} kind
 */
export function isListed(kind) {
  return isCode(kind) || kind === KIND.ending;
}
