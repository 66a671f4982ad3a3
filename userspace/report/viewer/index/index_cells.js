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
import { partsOf, printable } from "../common/labels.js";
import { amount, capitalize, linkToPage, measure } from "../common/measure.js";
import {
  ACTIVITIES,
  activityOf,
  coresOf,
  helperNotes,
  jdkVersions,
  sumOf,
  weightOf,
} from "../common/summary.js";

/** @import { MergedPage, ProfileSummary } from "../common/summary.js" */

const RANKS_SHOWN = 3;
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
  const link = linkToPage(profile.files.html, printable(label));
  const cell = element("td", "name", line("title", link));
  const id = hasNamesake ? profile.container_id?.slice(0, SHORT_ID_LENGTH) : null;
  const jdks = jdkVersions([profile]).map((version) => `JDK ${version}`);
  const known = [id, ...jdks, profile.image].filter(Boolean);
  if (known.length > 0) cell.append(line("about muted", printable(known.join(" · "))));

  const links = [linkTo(profile.files.folded, "folded"), linkTo(profile.files.pprof, "pprof")];
  if (replicas) {
    links.push(linkToPage(replicas.files.html, `${replicas.members.length} replicas merged`));
  }
  cell.append(element("div", "links", ...links));
  return cell;
}

/** @param {ProfileSummary[]} profiles */
export function usageHeading(profiles) {
  return coresOf(profiles) === null ? capitalize(measure.quantity) : "Cores used";
}

/**
 * @param {ProfileSummary[]} profiles
 * @param {number} allWeight of the report
 */
export function usageCell(profiles, allWeight) {
  const weight = weightOf(profiles);
  const cores = coresOf(profiles);
  const total = measure.isCounted ? formatShortCount(weight) : amount(weight);
  return labelledCell(
    "usage",
    usageHeading(profiles),
    element("b", "", cores === null ? total : formatCores(cores)),
    " ",
    element("span", "muted share", formatShare(weight, allWeight)),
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
  const weight = weightOf(profiles);
  const parts = ACTIVITIES.map((activity) => {
    const count = activityOf(profiles, activity.key);
    return { ...activity, fraction: count / weight, share: formatShare(count, weight) };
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
  const weight = weightOf(profiles);
  const truncated = sumOf(profiles, (profile) => profile.truncated);
  if (truncated === 0 && !isKnown) return labelledCell("whole muted", "Whole stacks", "–");
  const className = truncated > WORRYING_SHARE * weight ? "whole warning" : "whole";
  return labelledCell(className, "Whole stacks", formatWholeShare(truncated, weight));
}

/**
 * Names are without their package, and in two parts, of which the class is the first to be cut.
 * @param {ProfileSummary} profile
 * @param {"hottest_methods" | "endings"} ranking
 */
export function rankingCell(profile, ranking) {
  const isEndings = ranking === "endings";
  const lines = profile[ranking].slice(0, RANKS_SHOWN).map(({ name, total }) => {
    const settings = { table: "1", method: name, ...(isEndings && { endings: "1" }) };
    const link = linkToPage(profile.files.html, "", settings);
    const [, owner, own] = partsOf(name, isEndings);
    link.append(owner && element("span", "owner", owner), element("span", "", own));
    link.title = printable(name);
    const share = element("span", "muted share", formatShare(total, profile.total));
    return element("div", "method", share, " ", link);
  });
  const heading = isEndings ? capitalize(measure.endings) : "Hottest methods";
  return labelledCell(isEndings ? "endings" : "hottest", heading, ...lines);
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
