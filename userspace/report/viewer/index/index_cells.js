// The cells of the index. Those that take several profiles also serve for a group's row.

import { element, linkTo } from "../common/dom.js";
import { WORRYING_SHARE } from "../common/facts.js";
import {
  formatCores,
  formatDuration,
  formatShare,
  formatShortCount,
  formatWholeShare,
} from "../common/format.js";
import { printable, spellingsOf } from "../common/labels.js";
import { ACTIVITIES, coresOf, helperNotes, jdkVersions, samplesOf, sumOf } from "../common/summary.js";

/** @import { MergedPage, ProfileSummary } from "../common/summary.js" */

const METHODS_SHOWN = 3;
const SHORT_ID_LENGTH = 12;
/** Smaller parts of a bar are left to its label for screen readers and its tooltip. */
const SMALLEST_SHARE_IN_TEXT = 0.02;

/**
 * A cell with a heading of its own, which shows where the window is too narrow for columns.
 * @param {string} className
 * @param {string} heading
 * @param {...(Node | string)} children
 */
function labelledCell(className, heading, ...children) {
  const cell = element("td", className, ...children);
  cell.dataset.heading = heading;
  return cell;
}

/**
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function line(className, ...children) {
  const made = element("div", `line ${className}`, ...children);
  made.title = made.textContent ?? ""; // in case it is cut off
  return made;
}

/**
 * @param {ProfileSummary} profile
 * @param {string} label its name, less what the rows above it say
 * @param {MergedPage | undefined} replicas
 * @param {boolean} hasNamesake as a restarted container has
 */
export function nameCell(profile, label, replicas, hasNamesake) {
  const cell = element("td", "name", line("title", linkTo(profile.files.html, printable(label))));
  const id = hasNamesake ? profile.container_id?.slice(0, SHORT_ID_LENGTH) : null;
  const jdks = jdkVersions([profile]).map((version) => `JDK ${version}`);
  const known = [id, ...jdks, profile.image].filter(Boolean);
  if (known.length > 0) cell.append(line("about muted", printable(known.join(" · "))));

  const links = [linkTo(profile.files.folded, "folded"), linkTo(profile.files.pprof, "pprof")];
  if (replicas) {
    links.push(linkTo(replicas.files.html, `${replicas.members.length} replicas merged`));
  }
  cell.append(element("div", "links", ...links));
  return cell;
}

/**
 * @param {ProfileSummary[]} profiles
 * @param {number} allSamples of the report
 */
export function usageCell(profiles, allSamples) {
  const samples = samplesOf(profiles);
  const cores = coresOf(profiles);
  return labelledCell(
    "usage",
    cores === null ? "Samples" : "Cores used",
    element("b", "", cores === null ? formatShortCount(samples) : formatCores(cores)),
    " ",
    element("span", "muted share", formatShare(samples, allSamples)),
  );
}

/**
 * @param {number} fraction
 * @param {string} className
 */
export function meter(fraction, className) {
  const filled = element("i", "");
  filled.style.width = `${Math.min(100 * fraction, 100)}%`;
  return element("div", `meter ${className}`, filled);
}

/** @param {ProfileSummary[]} profiles */
export function splitCell(profiles) {
  const samples = samplesOf(profiles);
  const parts = ACTIVITIES.map((activity) => {
    const count = sumOf(profiles, (profile) => profile.samples_by_activity[activity.key]);
    return { ...activity, fraction: count / samples, share: formatShare(count, samples) };
  }).filter(({ fraction }) => fraction > 0);

  const bar = element("div", "split-bar");
  for (const { key, fraction } of parts) {
    const segment = element("i", `activity-${key}`);
    segment.style.width = `${100 * fraction}%`;
    bar.append(segment);
  }
  bar.role = "img";
  bar.title = parts.map(({ title, share }) => `${title} ${share}`).join(", ");

  const words = parts
    .filter(({ fraction }) => fraction >= SMALLEST_SHARE_IN_TEXT)
    .map(({ short, share }) => element("span", "", `${short} `, element("b", "", share)));
  return element("td", "split", bar, element("div", "parts muted", ...words));
}

/** @param {ProfileSummary} profile */
export function throttledCell({ cores_used: cores, cpu_limit_cores: limit, throttled_seconds }) {
  if (limit === null) return labelledCell("throttled muted", "Throttled", "–");
  const warning = throttled_seconds ? "warning" : "";
  const time = throttled_seconds ? formatDuration(throttled_seconds) : "no";
  const cell = labelledCell("throttled", "Throttled", element("div", warning, time));
  const used = cores === null ? "" : `${Math.round((100 * cores) / limit)}% of `;
  if (cores !== null) cell.append(meter(cores / limit, warning));
  cell.append(element("div", "muted small", `${used}limit ${formatCores(limit)}`));
  return cell;
}

/**
 * @param {ProfileSummary[]} profiles
 * @param {boolean} isKnown whether stacks that are not marked as truncated are whole
 */
export function wholeCell(profiles, isKnown) {
  const samples = samplesOf(profiles);
  const truncated = sumOf(profiles, (profile) => profile.truncated_samples);
  if (truncated === 0 && !isKnown) return labelledCell("whole muted", "Whole stacks", "–");
  const className = truncated > WORRYING_SHARE * samples ? "whole warning" : "whole";
  return labelledCell(className, "Whole stacks", formatWholeShare(truncated, samples));
}

/**
 * Without its package, and in two parts, of which the class is the first to be cut.
 * @param {string} name
 */
function methodLabel(name) {
  const [, short, last] = spellingsOf(name);
  const owner = short.slice(0, short.length - last.length).replace(/(\.|::)$/, "");
  const method = element("span", "", printable(short.slice(owner.length)));
  return owner ? [element("span", "owner", printable(owner)), method] : [method];
}

/** @param {ProfileSummary} profile */
export function hottestCell(profile) {
  const lines = profile.hottest_methods.slice(0, METHODS_SHOWN).map(({ name, samples }) => {
    const link = linkTo(profile.files.html, "");
    link.append(...methodLabel(name));
    link.hash = String(new URLSearchParams({ table: "1", method: name }));
    link.title = printable(name);
    const share = element("span", "muted share", formatShare(samples, profile.samples));
    return element("div", "method", share, " ", link);
  });
  return element("td", "hottest", ...lines);
}

/**
 * @param {ProfileSummary} profile
 * @returns {HTMLElement[]} a cell as wide as the row, if there is anything to say
 */
export function notesCells(profile) {
  const notes = helperNotes([profile]).map(({ outcome, reason }) =>
    element("div", "", `Helper ${outcome}: `, element("bdi", "", printable(reason))),
  );
  return notes.length > 0 ? [element("td", "notes muted small", ...notes)] : [];
}
