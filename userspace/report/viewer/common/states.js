// What a thread was doing, as profile/state.h names it. style.css has a colour for each state.

/**
 * In the order of bars and legends. A thread runs or is stopped `anywhere`, so those states are not
 * the doing of the method that they are seen in.
 * @type {{key: string, title: string, hint: string, anywhere?: boolean}[]}
 */
export const STATES = [
  { key: "running", title: "Running", hint: "executing code", anywhere: true },
  { key: "runnable", title: "Runnable", hint: "waiting for a free CPU", anywhere: true },
  { key: "throttled", title: "Throttled", hint: "held back by the CPU limit", anywhere: true },
  { key: "safepoint", title: "Safepoint", hint: "stopped by the JVM, as for GC", anywhere: true },
  { key: "lock", title: "Lock", hint: "waiting for a lock" },
  { key: "wait", title: "Wait", hint: "waiting for a condition, a future or a pool" },
  { key: "sleep", title: "Sleep", hint: "sleeping for a set time" },
  { key: "network", title: "Network", hint: "waiting for a socket" },
  { key: "disk", title: "Disk", hint: "waiting for a disk" },
  { key: "other", title: "Other", hint: "waiting for something else" },
  { key: "idle", title: "Idle", hint: "waiting for work" },
];

export const NO_STATE = STATES.length;

/**
 * @param {string} ending such as `[sleep]` or `[lock shop.Ledger]`
 * @returns {number} an index into STATES, or NO_STATE
 */
export function stateOf(ending) {
  const word = /^\[(\w+)[ \]]/.exec(ending)?.[1];
  const state = STATES.findIndex(({ key }) => key === word);
  return state < 0 ? NO_STATE : state;
}

/**
 * The class in `[lock shop.Ledger]`, or "".
 * @param {string} ending
 */
export function lockClassOf(ending) {
  return ending.startsWith("[lock ") ? ending.slice("[lock ".length, -1) : "";
}

/** @param {number} state */
export function colourOfState(state) {
  return state === NO_STATE ? "ending" : `state-${STATES[state].key}`;
}
