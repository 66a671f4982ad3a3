// The header of every page: a line of facts, and a panel with what is too long for that line.

import { element } from "./dom.js";
import {
  formatCores,
  formatCount,
  formatCountOf,
  formatDuration,
  formatShare,
  formatThreads,
  formatTime,
} from "./format.js";
import { printable } from "./labels.js";
import { amount, amountInWords, capitalize, eventSwitch, linkToIndex, measure } from "./measure.js";
import {
  coresOf,
  distinct,
  helperNotes,
  helperNotices,
  jdkVersions,
  mergeCauses,
  sumOf,
  threadsOf,
  weightOf,
  WORRYING_SHARE,
} from "./summary.js";

/** @import { ProfileSummary, Summary } from "./summary.js" */

/**
 * @typedef {object} Fact
 * @property {string} title
 * @property {string} value
 * @property {string} [note]
 * @property {boolean} [warning]
 */

/**
 * A part of the samples or frames that the graph cannot show in full.
 * @typedef {object} Gap
 * @property {string} title
 * @property {string} meaning
 * @property {number} count
 * @property {number} whole
 * @property {(count: number) => string} format
 * @property {[string, number][]} causes the commonest first
 */

const MOST_VALUES_IN_LINE = 2;
const SHORTEST_GAP_SECONDS = 0.5;
const COARSE_CAUSE =
  "compiled without -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints; " +
  "--fine-inlining sets that flag for code that is compiled from then on";

/**
 * @param {Summary} summary
 * @returns {Gap[]}
 */
function gapsOf({ profiles, lost_samples: lost, lost_share: lostShare, lost_by_cause: byCause }) {
  return [
    {
      title: "Truncated",
      meaning: "Stacks that do not reach their thread's first frame",
      count: sumOf(profiles, (profile) => profile.truncated),
      whole: weightOf(profiles),
      format: amount,
      causes: mergeCauses(profiles.map((profile) => profile.truncated_by_cause)),
    },
    {
      title: "Unnamed",
      meaning: "Java frames whose name could not be confirmed",
      count: sumOf(profiles, (profile) => profile.unnamed_java_frames),
      whole: sumOf(profiles, (profile) => profile.java_frames),
      format: measure.isCounted ? formatCount : () => "",
      causes: mergeCauses(profiles.map((profile) => profile.unnamed_by_cause)),
    },
    {
      title: "Lost",
      meaning: "Samples of the whole recording that reached no profile",
      count: lost,
      whole: lost > 0 ? Math.round(lost / lostShare) : 1,
      format: formatCount,
      causes: mergeCauses([byCause]),
    },
  ];
}

/**
 * Most JVMs have this gap, so it is left to the details.
 * @param {ProfileSummary[]} profiles
 * @returns {Gap}
 */
function coarseGap(profiles) {
  const count = sumOf(profiles, (profile) => profile.coarse);
  return {
    title: "Coarse",
    meaning: `${capitalize(measure.item)}s in which an inlined method may count for its caller`,
    count,
    whole: weightOf(profiles),
    format: amount,
    causes: [[COARSE_CAUSE, count]],
  };
}

/**
 * Another profiler's file does not tell what it lacks, so there a count of 0 says nothing.
 * @param {Summary} summary
 * @returns {Fact[]}
 */
function gapFacts(summary) {
  return gapsOf(summary)
    .filter(({ count, whole }) => count > 0 || (summary.truncation_is_known && whole > 0))
    .map(({ title, count, whole, causes }) => ({
      title,
      value: count > 0 ? formatShare(count, whole) : "none",
      note: causes.length > 1 ? `${causes[0][0]}, and ${causes.length - 1} more` : causes[0]?.[0],
      warning: count > WORRYING_SHARE * whole,
    }));
}

/**
 * Limits are not added up, since containers can share one.
 * @param {ProfileSummary[]} profiles
 * @returns {Fact[]}
 */
function limitFacts(profiles) {
  const limited = profiles.filter((profile) => profile.cpu_limit_cores !== null);
  const throttled = limited.filter((profile) => profile.throttled_seconds);
  const warning = throttled.length > 0;
  if (limited.length === 0) return [];
  if (profiles.length > 1) {
    return [{ title: "Throttled", value: `${throttled.length} of ${profiles.length}`, warning }];
  }
  const [{ cpu_limit_cores: limit, throttled_seconds: seconds }] = profiles;
  return [
    { title: "Limit", value: formatCores(limit) },
    { title: "Throttled", value: seconds ? formatDuration(seconds) : "no", warning },
  ];
}

/**
 * @param {ProfileSummary[]} profiles
 * @returns {Fact[]}
 */
function usageFacts(profiles) {
  const cores = coresOf(profiles);
  const threads = threadsOf(profiles);
  return [
    ...(profiles.length > 1 ? [{ title: "Profiles", value: formatCount(profiles.length) }] : []),
    ...(cores === null ? [] : [{ title: "Cores used", value: formatCores(cores) }]),
    ...limitFacts(profiles),
    measure.isCpu
      ? { title: "Samples", value: amount(weightOf(profiles)) }
      : { title: measure.title, value: amountInWords(weightOf(profiles)) },
    ...(threads === null
      ? []
      : [{ title: "Threads", value: formatThreads(threads), note: "on average" }]),
  ];
}

/**
 * Many values are left to the details.
 * @param {string} title
 * @param {string[]} values
 * @returns {Fact[]}
 */
function listFact(title, values) {
  const fits = values.length > 0 && values.length <= MOST_VALUES_IN_LINE;
  return fits ? [{ title, value: values.join(", ") }] : [];
}

/**
 * @param {ProfileSummary[]} profiles
 * @returns {Fact[]}
 */
function identityFacts(profiles) {
  const containers = new Set(profiles.map((profile) => profile.container));
  return [
    ...listFact("Container", containers.size === 1 ? distinct([...containers]) : []),
    ...listFact("Image", distinct(profiles.map((profile) => profile.image))),
    ...listFact("JDK", jdkVersions(profiles)),
  ];
}

/**
 * With gaps, cores used are counted over less than the duration.
 * @param {number} duration
 * @param {ProfileSummary[]} profiles
 * @returns {Fact}
 */
function durationFact(duration, profiles) {
  const fact = { title: "Duration", value: formatDuration(duration) };
  const sampled = profiles.reduce((most, each) => Math.max(most, each.sampled_seconds ?? 0), 0);
  const hasGaps = sampled > 0 && sampled < duration - SHORTEST_GAP_SECONDS;
  return hasGaps ? { ...fact, note: `with gaps of ${formatDuration(duration - sampled)}` } : fact;
}

/**
 * @param {Summary} summary
 * @returns {Fact[]}
 */
function timeFacts(summary) {
  const { start_unix_seconds: start, duration_seconds: duration, frequency_hz: rate } = summary;
  return [
    ...(start === null ? [] : [{ title: "Started", value: formatTime(start) }]),
    ...(duration === null ? [] : [durationFact(duration, summary.profiles)]),
    ...(rate === null ? [] : [{ title: "Rate", value: `${rate} Hz` }]),
  ];
}

/**
 * @param {ProfileSummary[]} profiles
 * @returns {Fact[]}
 */
function helperFacts(profiles) {
  const notes = helperNotices(profiles);
  if (notes.length === 0) return [];
  const all = sumOf(profiles, ({ jvms }) => jvms.length);
  const without = helperNotes(profiles).reduce((sum, note) => sum + note.jvms, 0);
  const outcome = distinct(helperNotes(profiles).map((note) => note.outcome)).join(" or ");
  return [
    {
      title: "Helper",
      value: without < all ? `${outcome} in ${without} of ${all} JVMs` : outcome,
      note: notes.length > 1 ? `for ${notes.length} reasons` : notes[0].reason,
    },
  ];
}

/**
 * An unmounted virtual thread uses no CPU, so only waits lack it.
 * @param {ProfileSummary[]} profiles
 * @returns {Fact[]}
 */
function virtualThreadFacts(profiles) {
  const hasAny = profiles.some(({ jvms }) => jvms.some((jvm) => jvm.virtual_threads));
  if (!hasAny || !["wall", "lock"].includes(measure.event)) return [];
  const note = "unmounted ones are in no stack";
  return [{ title: "Virtual threads", value: "only while mounted", note, warning: true }];
}

/** @param {Fact} fact */
function factElement({ title, value, note, warning }) {
  const shown = element("dd", "", element("bdi", warning ? "warning" : "", printable(value)));
  if (note) shown.append(" ", element("bdi", "muted", `(${printable(note)})`));
  return element("div", "", element("dt", "", title), shown);
}

/**
 * Those of all the summary's profiles together.
 * @param {Summary} summary
 */
export function factsOf(summary) {
  const { profiles } = summary;
  return [
    ...usageFacts(profiles),
    ...identityFacts(profiles),
    ...timeFacts(summary),
    ...gapFacts(summary),
    ...virtualThreadFacts(profiles),
    ...helperFacts(profiles),
  ];
}

/** @param {Fact[]} facts */
export function factList(facts) {
  return element("dl", "", ...facts.map(factElement));
}

/**
 * Facts, and the button that opens the summary's details.
 * @param {Summary} summary
 */
export function factsLine(summary, facts = factsOf(summary)) {
  const gaps = [...gapsOf(summary), coarseGap(summary.profiles)].filter((gap) => gap.count > 0);
  return element("div", "facts", factList(facts), detailsButton(summary.profiles, gaps));
}

/**
 * Fills the header of a page that lies in a report's folder, and names its tab.
 * @param {HTMLElement} header
 * @param {string} title
 * @param {Summary} summary
 */
export function showHeader(header, title, summary) {
  document.title = `${printable(title)} · jprof-bpf`;
  const name = element("h1", "", printable(title));
  const index = linkToIndex("← Index");
  const heading = element("div", "heading", index, name, ...eventSwitch());
  header.replaceChildren(heading, factsLine(summary));
}

/**
 * Of the details, which have every cause and reason in full, and say whose samples these are.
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
function detailsButton(profiles, gaps) {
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
