// The tables of the index: profiles below their namespaces and pods, and the sets of replicas.
// Cells that take several profiles also serve for a group's row.

import { Clock } from "../common/clock.js";
import { element, linkTo } from "../common/dom.js";
import {
  formatCores,
  formatCountOf,
  formatDuration,
  formatShare,
  formatShortCount,
  formatThreads,
  formatWholeShare,
} from "../common/format.js";
import { printable } from "../common/labels.js";
import { amount, capitalize, linkToPage, measure } from "../common/measure.js";
import { STATES } from "../common/states.js";
import {
  ACTIVITIES,
  activityOf,
  coresOf,
  hasManyCoarse,
  helperNotices,
  jdkVersions,
  sumOf,
  threadsOf,
  timeInState,
  usageOf,
  weightOf,
  WORRYING_SHARE,
} from "../common/summary.js";
import { causeLines, endingLines } from "./index_methods.js";
import { byNamespace, byPod, matchesFilter, singly, sortGroups } from "./index_order.js";
import { IndexTimelines } from "./index_timeline.js";
import { holderLines, waitLines } from "./index_waits.js";

/** @import { MergedPage, ProfileSummary, Summary } from "../common/summary.js" */
/** @import { Group, IndexView } from "./index_order.js" */

const SHORT_ID_LENGTH = 12;
/** Smaller parts of a bar, but for GC, are left to its tooltip and to screen readers. */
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
function line(className, ...children) {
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
function nameCell(profile, label, replicas, hasNamesake) {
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
  if (threadsOf(profiles) !== null) return "Threads";
  return coresOf(profiles) === null ? capitalize(measure.quantity) : "Cores used";
}

/**
 * @param {ProfileSummary[]} profiles
 * @param {number} allWeight of the report
 */
function usageCell(profiles, allWeight) {
  const weight = weightOf(profiles);
  const cores = coresOf(profiles);
  const threads = threadsOf(profiles);
  const inUnit = measure.isCounted ? formatShortCount(weight) : amount(weight);
  const total = threads === null ? inUnit : formatThreads(threads);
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
function meter(fraction, className) {
  const filled = element("i", "");
  filled.style.width = `${Math.min(100 * fraction, 100)}%`;
  return element("div", `meter ${className}`, filled);
}

/**
 * What a bar is split into: the CPU's activities, or the states of wall.
 * @param {ProfileSummary[]} profiles
 * @returns {{sort: string, colour: string, title: string, short: string, weight: number}[]}
 */
export function partsOfBar(profiles) {
  const activities = ACTIVITIES.map(({ key, title, short }) => {
    return {
      sort: key,
      colour: `activity-${key}`,
      title,
      short,
      weight: activityOf(profiles, key),
    };
  });
  const states = STATES.map(({ key, title }) => {
    const name = `state-${key}`;
    return { sort: name, colour: name, title, short: key, weight: timeInState(profiles, key) };
  });
  return [...activities, ...states].filter(({ weight }) => weight > 0);
}

/** @param {ProfileSummary[]} profiles */
function splitCell(profiles) {
  const whole = weightOf(profiles);
  const parts = partsOfBar(profiles).map((part) => {
    return { ...part, fraction: part.weight / whole, share: formatShare(part.weight, whole) };
  });
  if (parts.length === 0) return element("td", "split");

  const bar = element("div", "split-bar");
  for (const { colour, fraction } of parts) {
    const segment = element("i", colour);
    segment.style.background = `var(--${colour})`;
    segment.style.width = `${100 * fraction}%`;
    bar.append(segment);
  }
  bar.role = "img";
  bar.title = parts.map(({ title, share }) => `${title} ${share}`).join(", ");

  const words = parts
    .filter(({ sort, fraction }) => fraction >= SMALLEST_SHARE_IN_TEXT || sort === "gc")
    .map(({ short, share }) => element("span", "", `${short} `, element("b", "", share)));
  return element("td", "split", bar, element("div", "parts muted", ...words));
}

/** @param {ProfileSummary} profile */
function throttledCell({ cores_used: cores, cpu_limit_cores: limit, throttled_seconds }) {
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
function wholeCell(profiles, isKnown) {
  const weight = weightOf(profiles);
  const truncated = sumOf(profiles, (profile) => profile.truncated);
  if (weight === 0 || (truncated === 0 && !isKnown)) {
    return labelledCell("whole muted", "Whole stacks", "–");
  }
  const className = truncated > WORRYING_SHARE * weight ? "whole warning" : "whole";
  return labelledCell(className, "Whole stacks", formatWholeShare(truncated, weight));
}

/**
 * A column that lists a profile's largest parts.
 * @typedef {{name: string, heading: string, lines: (profile: ProfileSummary) => Node[]}} Ranking
 */

/**
 * @param {Summary} summary
 * @returns {{first?: Ranking, last: Ranking}} `first` takes the place of a bar
 */
function rankingsOf({ profiles, events }) {
  const hasWaits = profiles.some(({ waits }) => waits?.length);
  const waits = { heading: "Largest waits", lines: waitLines };
  if (hasWaits && measure.event === "lock" && events.holder) {
    const last = { name: "hottest", heading: "Held meanwhile", lines: holderLines };
    return { first: { name: "endings", ...waits }, last };
  }
  if (hasWaits) return { last: { name: "hottest", ...waits } };
  const last = { name: "hottest", heading: "Top causes", lines: causeLines };
  if (!profiles.some(({ endings }) => endings?.length) || measure.isCpu) return { last };
  return {
    first: { name: "endings", heading: capitalize(measure.endings), lines: endingLines },
    last,
  };
}

/**
 * @param {ProfileSummary} profile
 * @param {Ranking} ranking
 */
function rankingCell(profile, { name, heading, lines }) {
  return labelledCell(name, heading, ...lines(profile));
}

/**
 * @param {ProfileSummary} profile
 * @returns {HTMLElement[]} a cell as wide as the row, if there is anything to say
 */
function notesCells(profile) {
  const notes = helperNotices([profile]).map(({ outcome, reason }) =>
    element("div", "", `Helper ${outcome}: `, element("bdi", "", printable(reason))),
  );
  if (notes.length === 0) return [];
  const share = formatShare(profile.coarse, profile.total);
  const advice = `In ${share}, inlined methods may count for their callers: try --fine-inlining`;
  return [element("td", "notes muted small", ...notes, hasManyCoarse(profile) ? advice : "")];
}

/**
 * @param {string} name
 * @param {(string | null)[]} parents
 */
function withoutParents(name, parents) {
  const prefix = parents.map((parent) => (parent === null ? "" : `${parent}/`)).join("");
  return name.startsWith(prefix) && name !== prefix ? name.slice(prefix.length) : name;
}

export class IndexTables {
  #summary;
  #highestUsage;
  #repeatedNames;
  /** @type {(Group & {page: MergedPage})[]} */
  #replicaSets;
  /** @type {Map<ProfileSummary, MergedPage>} */
  #replicasOf = new Map();

  /** @param {Summary} summary */
  constructor(summary) {
    this.#summary = summary;
    this.hasLimits = summary.profiles.some((profile) => profile.cpu_limit_cores !== null);
    this.hasBars = partsOfBar(summary.profiles).length > 0;
    this.rankings = rankingsOf(summary);
    this.timelines = new IndexTimelines(summary);
    this.#highestUsage = summary.profiles.reduce((most, one) => Math.max(most, usageOf([one])), 0);
    const names = summary.profiles.map((profile) => profile.name).sort();
    this.#repeatedNames = new Set(names.filter((name, i) => name === names[i - 1]));
    const byFile = new Map(summary.profiles.map((profile) => [profile.files.html, profile]));
    this.#replicaSets = (summary.merged ?? [])
      .filter((page) => page.kind === "replicas")
      .map((page) => {
        const profiles = page.members.flatMap((file) => byFile.get(file) ?? []);
        for (const profile of profiles) this.#replicasOf.set(profile, page);
        return { name: page.name, profiles, page };
      });
  }

  /**
   * @param {ProfileSummary[]} profiles
   * @param {IndexView} view
   * @returns {HTMLElement[]} a tbody for each namespace, or one for all
   */
  profileSections(profiles, view) {
    if (view.flat) {
      const rows = sortGroups(singly(profiles), view).map(({ profiles: [profile] }) =>
        this.#profileRow(profile, [], 0, view),
      );
      return [element("tbody", "", ...rows)];
    }
    return sortGroups(byNamespace(profiles), view).map((namespace) => {
      const pods = sortGroups(byPod(namespace.profiles), view);
      const rows = pods.flatMap((pod) => this.#podRows(pod, view));
      return element("tbody", "", this.#groupRow("namespace", namespace), ...rows);
    });
  }

  /**
   * A set shows if any of its members does, and always with the figures of all.
   * @param {IndexView} view
   */
  replicaRows(view) {
    const sets = this.#replicaSets.filter(({ profiles }) =>
      profiles.some((profile) => matchesFilter(profile, view.filter)),
    );
    return sortGroups(sets, view).map(({ name, profiles }) => {
      const { files } = /** @type {MergedPage} */ (this.#replicasOf.get(profiles[0]));
      const members = profiles.map((profile) => line("", printable(profile.pod ?? profile.name)));
      const title = line("title", linkToPage(files.html, printable(name)));
      const about = line("about muted", formatCountOf(profiles.length, "replica"));
      const list = element("td", "members muted small", ...members);
      const heading = element("td", "name", title, about);
      return element("tr", "set", heading, ...this.#sums(profiles), list);
    });
  }

  /**
   * A pod with one container takes one row.
   * @param {Group} pod
   * @param {IndexView} view
   */
  #podRows(pod, view) {
    const [first] = pod.profiles;
    if (pod.profiles.length === 1) return [this.#profileRow(first, [first.namespace], 1, view)];
    const rows = sortGroups(singly(pod.profiles), view).map(({ profiles: [profile] }) =>
      this.#profileRow(profile, [first.namespace, pod.name], 2, view),
    );
    return [this.#groupRow("pod", pod), ...rows];
  }

  /**
   * @param {string} className
   * @param {Group} group
   */
  #groupRow(className, { name, profiles }) {
    const heading = element("th", "name", line("title", printable(name)));
    heading.scope = className === "namespace" ? "rowgroup" : "row";
    const count = element("span", "muted count", formatCountOf(profiles.length, "profile"));
    if (className === "namespace") heading.append(count);
    return element("tr", `group ${className}`, heading, ...this.#sums(profiles));
  }

  /** @param {ProfileSummary[]} profiles */
  #sums(profiles) {
    const throttled = this.hasLimits ? [element("td", "throttled")] : [];
    const usage = usageCell(profiles, this.#summary.total);
    const whole = wholeCell(profiles, this.#summary.truncation_is_known);
    const endings = this.rankings.first ? [element("td", "endings")] : [];
    const timeline = this.timelines.exist ? [element("td", "timeline")] : [];
    const parts = this.hasBars ? [splitCell(profiles)] : endings;
    return [usage, ...timeline, ...parts, ...throttled, whole];
  }

  /**
   * @param {ProfileSummary} profile
   * @param {(string | null)[]} parents named by the rows above it
   * @param {number} depth
   * @param {IndexView} view
   */
  #profileRow(profile, parents, depth, view) {
    const clock = new Clock(this.#summary, view.utc);
    const label = withoutParents(profile.name, parents);
    const hasNamesake = this.#repeatedNames.has(profile.name);
    const usage = usageCell([profile], this.#summary.total);
    usage.append(meter(usageOf([profile]) / this.#highestUsage, ""));
    return element(
      "tr",
      `profile-row depth-${depth}`,
      nameCell(profile, label, this.#replicasOf.get(profile), hasNamesake),
      usage,
      ...(this.timelines.exist ? [this.timelines.cell(profile, clock)] : []),
      ...(this.hasBars ? [splitCell([profile])] : []),
      ...(this.rankings.first ? [rankingCell(profile, this.rankings.first)] : []),
      ...(this.hasLimits ? [throttledCell(profile)] : []),
      wholeCell([profile], this.#summary.truncation_is_known),
      rankingCell(profile, this.rankings.last),
      ...notesCells(profile),
    );
  }
}
