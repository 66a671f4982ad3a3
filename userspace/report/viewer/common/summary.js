// What the summary that a page carries says of the event that is shown, and sums over its profiles.

import { readJson } from "./dom.js";
import { idle, measure } from "./measure.js";

/** @import { Unit } from "./format.js" */

/** @typedef {"java" | "gc" | "jit" | "javascript" | "python" | "native" | "kernel"} Activity */

/**
 * @typedef {object} Jvm
 * @property {number} pid
 * @property {string | null} version
 * @property {"loaded" | "skipped" | "failed"} helper
 * @property {string | null} reason
 * @property {boolean} [virtual_threads] whether it has started any
 */

/**
 * @typedef {object} Container
 * @property {string} name
 * @property {string | null} cgroup
 * @property {string | null} container_id
 * @property {string | null} container
 * @property {string | null} image
 * @property {string | null} pod
 * @property {string | null} namespace
 * @property {string | null} pod_uid
 * @property {number | null} cores_used
 * @property {number | null} cpu_limit_cores
 * @property {number | null} throttled_seconds
 * @property {{html: string}} files
 * @property {Jvm[]} jvms
 * @property {Record<string, EventFigures>} events
 */

/**
 * A container's weights of one event.
 * @typedef {object} EventFigures
 * @property {number} total
 * @property {number | null} sampled_seconds
 * @property {Record<Activity, number>} [by_activity] only of the CPU
 * @property {number} truncated
 * @property {Record<string, number>} truncated_by_cause
 * @property {number} java_frames
 * @property {number} unnamed_java_frames
 * @property {Record<string, number>} unnamed_by_cause
 * @property {number} coarse
 * @property {Cause[]} causes
 * @property {number} causes_total
 * @property {Peak | null} peak
 * @property {string} [bars] with a peak: the load over time, as digits of base 36
 * @property {{name: string, total: number}[]} hottest_methods
 * @property {{name: string, total: number}[]} endings
 * @property {{folded: string, pprof: string}} files
 * @property {Wait[]} [waits] only of wall, lock and holder
 * @property {Record<string, number>} [by_state] only of wall
 * @property {number} [idle] only of wall
 * @property {EventFigures} [without_idle] only if some time is idle
 */

/** @typedef {{state: string, ending: string, method: string | null, total: number}} Wait */

/**
 * @typedef {object} Cause
 * @property {string} name
 * @property {"application" | "library" | "native" | "gc" | "jit"} kind
 * @property {number} weight
 * @property {number} total
 * @property {string | null} mostly
 */

/** @typedef {{amount: number, unit: string, at_seconds: number, seconds: number}} Peak */

/** @typedef {Container & EventFigures} ProfileSummary */

/**
 * @typedef {object} MergedPage
 * @property {"all" | "replicas"} kind
 * @property {string} name
 * @property {{html: string}} files
 * @property {string[]} members their `files.html`
 */

/**
 * @typedef {object} PageSummary
 * @property {number | null} start_unix_seconds
 * @property {number | null} timeline_start_unix_ms null if only offsets are known
 * @property {number | null} frequency_hz
 * @property {number | null} duration_seconds
 * @property {Record<string, EventTotals>} events
 * @property {boolean} truncation_is_known
 * @property {Container[]} profiles
 * @property {MergedPage[]} [merged] only in the index
 * @property {string[]} [left_out] files that did not fit in memory; only in the index
 */

/**
 * @typedef {object} EventTotals
 * @property {Unit} unit
 * @property {number} total
 * @property {number} lost_samples
 * @property {Record<string, number>} lost_by_cause
 * @property {number} lost_share
 */

/** @typedef {Omit<PageSummary, "profiles"> & EventTotals & {profiles: ProfileSummary[]}} Summary */

/**
 * In the order of a bar's parts.
 * @type {{key: Activity, title: string, short: string}[]}
 */
export const ACTIVITIES = [
  { key: "java", title: "Java", short: "Java" },
  { key: "gc", title: "GC", short: "GC" },
  { key: "jit", title: "JIT compiler", short: "JIT" },
  { key: "javascript", title: "JavaScript", short: "JavaScript" },
  { key: "python", title: "Python", short: "Python" },
  { key: "native", title: "Other native", short: "native" },
  { key: "kernel", title: "Kernel", short: "kernel" },
];

/** Of stacks, frames or samples. A gap beyond it can change what the graph suggests. */
export const WORRYING_SHARE = 0.05;
/** As the helper's gate words it. Whoever chose that needs no notice. */
const HELPER_IS_OFF = "--helper never is in effect";

const WITHOUT_CORES = { cores_used: null, cpu_limit_cores: null, throttled_seconds: null };

/**
 * Has only the profiles with the event that is shown. Cores and the rate belong to the CPU's.
 * @returns {Summary}
 */
export function readSummary(id = "summary") {
  /** @type {PageSummary} */
  const all = readJson(id);
  const profiles = all.profiles.flatMap((container) => {
    const whole = container.events[measure.event];
    if (!whole) return [];
    const figures = (idle.isHidden && whole.without_idle) || whole;
    const files = { ...container.files, ...figures.files };
    return [{ ...container, ...(measure.isCpu ? {} : WITHOUT_CORES), ...figures, files }];
  });
  profiles.sort((a, b) => b.total - a.total);
  const rate = measure.isCpu ? all.frequency_hz : null;
  return { ...all, ...all.events[measure.event], total: weightOf(profiles), frequency_hz: rate, profiles };
}

/**
 * @param {ProfileSummary[]} profiles
 * @param {(profile: ProfileSummary) => number} figure
 */
export function sumOf(profiles, figure) {
  return profiles.reduce((sum, profile) => sum + figure(profile), 0);
}

/** @param {ProfileSummary[]} profiles */
export function weightOf(profiles) {
  return sumOf(profiles, (profile) => profile.total);
}

/**
 * @param {ProfileSummary[]} profiles
 * @param {Activity} activity
 */
export function activityOf(profiles, activity) {
  return sumOf(profiles, (profile) => profile.by_activity?.[activity] ?? 0);
}

/**
 * @param {ProfileSummary[]} profiles
 * @returns {number | null} null if the recording has no rate or no duration
 */
export function coresOf(profiles) {
  const cores = sumOf(profiles, (profile) => profile.cores_used ?? NaN);
  return Number.isNaN(cores) ? null : cores;
}

/**
 * @param {ProfileSummary[]} profiles
 * @param {string} state
 */
export function timeInState(profiles, state) {
  return sumOf(profiles, (profile) => profile.by_state?.[state] ?? 0);
}

/**
 * How many threads, on average, their time stands for.
 * @param {ProfileSummary[]} profiles
 * @returns {number | null} null if the event is not time, or there is no duration
 */
export function threadsOf(profiles) {
  const threads = sumOf(profiles, (each) => each.total / 1e6 / (each.sampled_seconds ?? NaN));
  return measure.unit !== "microseconds" || Number.isNaN(threads) ? null : threads;
}

/**
 * What ranks them. After a merge of recordings, cores can be in another order than samples.
 * @param {ProfileSummary[]} profiles
 */
export function usageOf(profiles) {
  return coresOf(profiles) ?? threadsOf(profiles) ?? weightOf(profiles);
}

/**
 * @param {Record<string, number>[]} tables
 * @returns {[string, number][]} the sum for each cause, the highest first
 */
export function mergeCauses(tables) {
  const counts = new Map();
  for (const [cause, count] of tables.flatMap((table) => Object.entries(table))) {
    counts.set(cause, (counts.get(cause) ?? 0) + count);
  }
  return [...counts].sort((a, b) => b[1] - a[1]);
}

/**
 * @param {(string | null)[]} values
 * @returns {string[]} those that are known, once each
 */
export function distinct(values) {
  return [...new Set(values.filter((value) => value !== null))];
}

/** @param {ProfileSummary[]} profiles */
export function jdkVersions(profiles) {
  return distinct(profiles.flatMap(({ jvms }) => jvms.map((jvm) => jvm.version ?? "unknown")));
}

/**
 * One for each reason why JVMs went without the helper.
 * @param {ProfileSummary[]} profiles
 * @returns {{outcome: string, reason: string, jvms: number}[]}
 */
export function helperNotes(profiles) {
  const notes = new Map();
  for (const { helper, reason } of profiles.flatMap(({ jvms }) => jvms)) {
    if (helper === "loaded") continue;
    const key = `${helper} ${reason}`;
    const jvms = (notes.get(key)?.jvms ?? 0) + 1;
    notes.set(key, { outcome: helper, reason: reason ?? "no reason given", jvms });
  }
  return [...notes.values()];
}

/** @param {ProfileSummary} profile */
export function hasManyCoarse({ coarse, total }) {
  return coarse > 0 && coarse >= WORRYING_SHARE * total;
}

/**
 * Those of helperNotes() that matter. A skipped helper does only where many samples are coarse.
 * @param {ProfileSummary[]} profiles
 */
export function helperNotices(profiles) {
  const narrowed = profiles.map((profile) => {
    const isCoarse = hasManyCoarse(profile);
    const jvms = profile.jvms.filter(
      ({ helper, reason }) => helper === "failed" || (isCoarse && reason !== HELPER_IS_OFF),
    );
    return { ...profile, jvms };
  });
  return helperNotes(narrowed);
}
