// The tables of the index: profiles below their namespaces and pods, and the sets of replicas.

import { element } from "../common/dom.js";
import { formatCountOf } from "../common/format.js";
import { printable } from "../common/labels.js";
import { linkToPage, measure } from "../common/measure.js";
import { usageOf } from "../common/summary.js";
import {
  line,
  meter,
  nameCell,
  notesCells,
  rankingCell,
  splitCell,
  throttledCell,
  usageCell,
  wholeCell,
} from "./index_cells.js";
import { byNamespace, byPod, matchesFilter, singly, sortGroups } from "./index_order.js";

/** @import { Group, IndexView } from "./index_order.js" */
/** @import { MergedPage, ProfileSummary, Summary } from "../common/summary.js" */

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
    this.hasEndings = !measure.isCpu && summary.profiles.some(({ endings }) => endings.length > 0);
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
        this.#profileRow(profile, [], 0),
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
    if (pod.profiles.length === 1) return [this.#profileRow(first, [first.namespace], 1)];
    const rows = sortGroups(singly(pod.profiles), view).map(({ profiles: [profile] }) =>
      this.#profileRow(profile, [first.namespace, pod.name], 2),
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
    const endings = this.hasEndings ? [element("td", "endings")] : [];
    return [usage, ...(measure.isCpu ? [splitCell(profiles)] : endings), ...throttled, whole];
  }

  /**
   * @param {ProfileSummary} profile
   * @param {(string | null)[]} parents named by the rows above it
   * @param {number} depth
   */
  #profileRow(profile, parents, depth) {
    const label = withoutParents(profile.name, parents);
    const hasNamesake = this.#repeatedNames.has(profile.name);
    const usage = usageCell([profile], this.#summary.total);
    usage.append(meter(usageOf([profile]) / this.#highestUsage, ""));
    return element(
      "tr",
      `profile-row depth-${depth}`,
      nameCell(profile, label, this.#replicasOf.get(profile), hasNamesake),
      usage,
      ...(measure.isCpu ? [splitCell([profile])] : []),
      ...(this.hasEndings ? [rankingCell(profile, "endings")] : []),
      ...(this.hasLimits ? [throttledCell(profile)] : []),
      wholeCell([profile], this.#summary.truncation_is_known),
      rankingCell(profile, "hottest_methods"),
      ...notesCells(profile),
    );
  }
}
