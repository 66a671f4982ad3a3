// The cells of the index that name a container's heaviest methods, and what its stacks end in.

import { pickCauses, WORK_OF_JVM } from "../common/causes.js";
import { element } from "../common/dom.js";
import { formatShare } from "../common/format.js";
import { partsOf, printable } from "../common/labels.js";
import { linkToPage } from "../common/measure.js";

/** @import { Cause, ProfileSummary } from "../common/summary.js" */

const RANKS_SHOWN = 3;

/** @param {Cause} cause */
export function causeTitle({ kind, name }) {
  return WORK_OF_JVM[kind] ?? name;
}

/**
 * Names are without their package, and in two parts, of which the class is the first to be cut.
 * @param {ProfileSummary} profile
 * @param {string} name
 * @param {boolean} isEnding
 */
function linkToTable(profile, name, isEnding) {
  const settings = { table: "1", method: name, ...(isEnding && { endings: "1" }) };
  const link = linkToPage(profile.files.html, "", settings);
  const [, owner, own] = partsOf(name, isEnding);
  link.append(owner && element("span", "owner", owner), element("span", "", own));
  link.title = printable(name);
  return link;
}

/**
 * @param {string} share
 * @param {HTMLElement} what
 */
function rankedLine(share, what) {
  return element("div", "method", element("span", "muted share", share), " ", what);
}

/** @param {ProfileSummary} profile */
export function causeLines(profile) {
  return pickCauses(profile.causes).map((cause) => {
    const what =
      cause.kind in WORK_OF_JVM
        ? element("span", "work", causeTitle(cause))
        : linkToTable(profile, cause.name, false);
    return rankedLine(formatShare(cause.weight, profile.causes_total), what);
  });
}

/** @param {ProfileSummary} profile */
export function endingLines(profile) {
  return profile.endings
    .slice(0, RANKS_SHOWN)
    .map(({ name, total }) =>
      rankedLine(formatShare(total, profile.total), linkToTable(profile, name, true)),
    );
}
