// The copy of summary.json that a page carries, and sums over its profiles.

import { byId } from "./dom.js";

/** @typedef {"java" | "gc" | "jit" | "native" | "kernel"} Activity */

/**
 * @typedef {object} Jvm
 * @property {number} pid
 * @property {string | null} version
 * @property {"loaded" | "skipped" | "failed"} helper
 * @property {string | null} reason
 */

/**
 * @typedef {object} ProfileSummary
 * @property {string} name
 * @property {string | null} cgroup
 * @property {string | null} container_id
 * @property {string | null} container
 * @property {string | null} image
 * @property {string | null} pod
 * @property {string | null} namespace
 * @property {string | null} pod_uid
 * @property {number} samples
 * @property {number | null} cores_used
 * @property {number | null} sampled_seconds
 * @property {number | null} cpu_limit_cores
 * @property {number | null} throttled_seconds
 * @property {Record<Activity, number>} samples_by_activity
 * @property {number} truncated_samples
 * @property {Record<string, number>} truncated_by_cause
 * @property {number} java_frames
 * @property {number} unnamed_java_frames
 * @property {Record<string, number>} unnamed_by_cause
 * @property {number} coarse_samples
 * @property {{name: string, samples: number}[]} hottest_methods
 * @property {{html: string, folded: string, pprof: string}} files
 * @property {Jvm[]} jvms
 */

/**
 * @typedef {object} MergedPage
 * @property {"all" | "replicas"} kind
 * @property {string} name
 * @property {{html: string}} files
 * @property {string[]} members their `files.html`
 */

/**
 * @typedef {object} Summary
 * @property {number | null} start_unix_seconds
 * @property {number | null} frequency_hz
 * @property {number | null} duration_seconds
 * @property {number} samples
 * @property {number} lost_samples
 * @property {Record<string, number>} lost_by_cause
 * @property {boolean} truncation_is_known
 * @property {ProfileSummary[]} profiles
 * @property {MergedPage[]} [merged] only in the index
 * @property {string[]} [left_out] files that did not fit in memory; only in the index
 */

/**
 * In the order of a bar's parts.
 * @type {{key: Activity, title: string, short: string}[]}
 */
export const ACTIVITIES = [
  { key: "java", title: "Java", short: "Java" },
  { key: "gc", title: "GC", short: "GC" },
  { key: "jit", title: "JIT compiler", short: "JIT" },
  { key: "native", title: "Other native", short: "native" },
  { key: "kernel", title: "Kernel", short: "kernel" },
];

/** @returns {Summary} */
export function readSummary() {
  return JSON.parse(byId("summary").textContent ?? "");
}

/**
 * @param {ProfileSummary[]} profiles
 * @param {(profile: ProfileSummary) => number} figure
 */
export function sumOf(profiles, figure) {
  return profiles.reduce((sum, profile) => sum + figure(profile), 0);
}

/** @param {ProfileSummary[]} profiles */
export function samplesOf(profiles) {
  return sumOf(profiles, (profile) => profile.samples);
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
 * What ranks them. After a merge of recordings, cores can be in another order than samples.
 * @param {ProfileSummary[]} profiles
 */
export function usageOf(profiles) {
  return coresOf(profiles) ?? samplesOf(profiles);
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
