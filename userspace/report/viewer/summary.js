// The copy of summary.json that a page carries, and the header's facts that are made from it.

import { byId, element } from "./dom.js";
import { formatCount, formatDuration, formatShare, formatTime } from "./format.js";

/**
 * @typedef {object} ProfileSummary
 * @property {string} name
 * @property {string | null} cgroup
 * @property {number} samples
 * @property {number | null} cores_used
 * @property {number} truncated_samples
 * @property {Record<string, number>} truncated_by_cause
 * @property {number} java_frames
 * @property {number} unnamed_java_frames
 * @property {{name: string, samples: number} | null} hottest_method
 * @property {{html: string, folded: string}} files
 * @property {{version: string | null}[]} jvms
 */

/**
 * @typedef {object} Summary
 * @property {number | null} start_unix_seconds
 * @property {number} frequency_hz
 * @property {number} duration_seconds
 * @property {number} samples
 * @property {number} lost_samples
 * @property {ProfileSummary[]} profiles
 */

/**
 * @typedef {object} Fact
 * @property {string} title
 * @property {string} value
 * @property {string} [detail] shown on hover
 * @property {boolean} [warning]
 */

const WHOLE_SHARE_TO_WARN_BELOW = 0.9;

/** @returns {Summary} */
export function readSummary() {
  return JSON.parse(byId("summary").textContent ?? "");
}

/** @param {ProfileSummary} profile */
export function jdkVersions(profile) {
  return [...new Set(profile.jvms.map((jvm) => jvm.version ?? "unknown"))].join(", ");
}

/**
 * The share is rounded down, as on the terminal, so that 100% means every stack.
 * @param {ProfileSummary} profile
 * @returns {Fact}
 */
export function wholeStacksFact(profile) {
  const whole = profile.samples - profile.truncated_samples;
  const causes = Object.entries(profile.truncated_by_cause).map(
    ([cause, samples]) => `${formatCount(samples)} truncated: ${cause}`,
  );
  return {
    title: "Whole stacks",
    value: `${(Math.floor((1000 * whole) / profile.samples) / 10).toFixed(1)}%`,
    detail: causes.join("\n"),
    warning: whole < WHOLE_SHARE_TO_WARN_BELOW * profile.samples,
  };
}

/**
 * @param {Summary} summary
 * @returns {Fact[]}
 */
export function recordingFacts(summary) {
  /** @type {Fact[]} */
  const facts = [
    { title: "Rate", value: `${summary.frequency_hz} Hz` },
    { title: "Duration", value: formatDuration(summary.duration_seconds) },
  ];
  if (summary.start_unix_seconds !== null) {
    facts.push({ title: "Started", value: formatTime(summary.start_unix_seconds) });
  }
  if (summary.lost_samples > 0) {
    facts.push({
      title: "Lost samples",
      value: formatShare(summary.lost_samples, summary.samples + summary.lost_samples),
      detail: `${formatCount(summary.lost_samples)} in the whole recording`,
      warning: true,
    });
  }
  return facts;
}

/** @param {Fact} fact */
export function factValue(fact) {
  const value = element("span", fact.warning ? "warning" : "", fact.value);
  if (fact.detail) value.title = fact.detail;
  return value;
}

/** @param {Fact[]} facts */
export function showFacts(facts) {
  for (const fact of facts) {
    const title = element("dt", "", fact.title);
    byId("facts").append(element("div", "", title, element("dd", "", factValue(fact))));
  }
}
