// The header's details: every cause and reason in full, and whose samples these are.

import { element } from "./dom.js";
import { formatCores, formatCountOf, formatDuration, formatShare } from "./format.js";
import { printable } from "./labels.js";
import { amount } from "./measure.js";
import { helperNotes, jdkVersions, weightOf } from "./summary.js";

/** @import { Gap } from "./facts.js" */
/** @import { ProfileSummary } from "./summary.js" */

/**
 * @param {string} title
 * @param {string} className
 * @param {string[][]} rows
 * @returns {HTMLElement[]} none if there is no row
 */
function section(title, className, rows) {
  if (rows.length === 0) return [];
  const lines = rows.map((cells) =>
    element("tr", "", ...cells.map((cell) => element("td", "", printable(cell)))),
  );
  return [element("section", "", element("h2", "", title), element("table", className, ...lines))];
}

/** @param {Gap} gap */
function gapSection({ meaning, whole, format, causes }) {
  const rows = causes.map(([cause, n]) => [formatShare(n, whole), format(n), cause]);
  return section(meaning, "figures", rows);
}

/** @param {ProfileSummary[]} profiles */
function helperSection(profiles) {
  const rows = helperNotes(profiles).map(({ outcome, reason, jvms }) => [
    `${outcome} in ${formatCountOf(jvms, "JVM")}`,
    reason,
  ]);
  return section("Without the helper, small inlined methods may count for their callers", "", rows);
}

/** @param {ProfileSummary} profile */
function identitySection(profile) {
  const jvms = profile.jvms.map(({ pid, version, helper, reason }) => {
    const note = helper === "loaded" && reason ? `: ${reason}` : "";
    return ["JVM", `pid ${pid}, version ${version ?? "unknown"}, helper ${helper}${note}`];
  });
  const rows = [
    ["Name", profile.name],
    ["Namespace", profile.namespace],
    ["Pod", profile.pod],
    ["Pod uid", profile.pod_uid],
    ["Container", profile.container],
    ["Container id", profile.container_id],
    ["Image", profile.image],
    ["Cgroup", profile.cgroup],
    ...jvms,
  ];
  return section("Profile", "", /** @type {string[][]} */ (rows.filter((row) => row[1] !== null)));
}

/** @param {ProfileSummary[]} profiles */
function membersSection(profiles) {
  const all = weightOf(profiles);
  const rows = profiles.map((profile) => {
    const { cores_used: cores, throttled_seconds: throttled } = profile;
    const about = [
      profile.image,
      ...jdkVersions([profile]).map((version) => `JDK ${version}`),
      throttled ? `throttled ${formatDuration(throttled)}` : null,
    ];
    return [
      formatShare(profile.total, all),
      cores === null ? amount(profile.total) : `${formatCores(cores)} cores`,
      profile.name,
      about.filter(Boolean).join(" · "),
    ];
  });
  return section("Profiles", "figures", rows);
}

/**
 * @param {ProfileSummary[]} profiles
 * @param {Gap[]} gaps
 */
export function detailsButton(profiles, gaps) {
  const panel = element(
    "div",
    "facts-panel",
    ...gaps.flatMap(gapSection),
    ...helperSection(profiles),
    ...(profiles.length === 1 ? identitySection(profiles[0]) : membersSection(profiles)),
  );
  panel.popover = "auto";
  panel.tabIndex = 0; // so that keys can scroll it
  const button = element("button", "", "Details");
  button.popoverTargetElement = panel;

  const both = element("div", "", button, panel);
  // While it is open, Esc closes it, and does not also reset the page's view.
  both.addEventListener("keydown", (event) => {
    if (panel.matches(":popover-open")) event.stopPropagation();
  });
  return both;
}
