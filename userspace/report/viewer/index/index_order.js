// Which profiles the index shows, in what groups and order. The URL holds these choices.

import { STATES } from "../common/states.js";
import {
  ACTIVITIES,
  activityOf,
  jdkVersions,
  sumOf,
  timeInState,
  usageOf,
  weightOf,
} from "../common/summary.js";
import { causeTitle } from "./index_methods.js";

/** @import { ProfileSummary } from "../common/summary.js" */

/** What the URL leaves out. `sort` is a key of SORTS, and measure.js reads the first two. */
export const PLAIN_INDEX = {
  event: "",
  idle: false,
  filter: "",
  sort: "cores",
  reversed: false,
  flat: true,
  utc: false,
};

/** @typedef {typeof PLAIN_INDEX} IndexView */

/**
 * @typedef {object} Group
 * @property {string} name
 * @property {ProfileSummary[]} profiles
 */

/** @typedef {{ascending: boolean, of: (group: Group) => number | string}} Sort */

/** @param {(profile: ProfileSummary) => number} part */
const shareOf = (part) => (/** @type {Group} */ group) =>
  sumOf(group.profiles, part) / (weightOf(group.profiles) || 1);

/** @param {(profile: ProfileSummary) => number} figure */
const highestOf = (figure) => (/** @type {Group} */ group) =>
  group.profiles.reduce((highest, profile) => Math.max(highest, figure(profile)), -Infinity);

/** The first direction of each puts what needs attention at the top. */
export const SORTS = new Map(
  /** @type {[string, Sort][]} */ ([
    ["name", { ascending: true, of: (group) => group.name }],
    ["cores", { ascending: false, of: (group) => usageOf(group.profiles) }],
    ["peak", { ascending: false, of: highestOf((each) => each.peak?.amount ?? -1) }],
    ["throttled", { ascending: false, of: highestOf((each) => each.throttled_seconds ?? -1) }],
    ["whole", { ascending: true, of: shareOf((each) => each.total - each.truncated) }],
    ...ACTIVITIES.map(({ key }) => [
      key,
      { ascending: false, of: shareOf((each) => activityOf([each], key)) },
    ]),
    ...STATES.map(({ key }) => [
      `state-${key}`,
      { ascending: false, of: shareOf((each) => timeInState([each], key)) },
    ]),
  ]),
);

const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/** @param {IndexView} view */
export function isAscending(view) {
  return SORTS.get(view.sort)?.ascending !== view.reversed;
}

/**
 * Every word must occur, in any case. An id counts only by its start, as on the command line.
 * @param {ProfileSummary} profile
 * @param {string} filter
 */
export function matchesFilter(profile, filter) {
  const texts = [
    profile.name,
    profile.image ?? "",
    ...jdkVersions([profile]).map((version) => `JDK ${version}`),
    ...[...profile.hottest_methods, ...profile.endings].map(({ name }) => name),
    ...profile.causes.flatMap((cause) => [cause.name, causeTitle(cause), cause.mostly ?? ""]),
    ...(profile.waits ?? []).map(({ method }) => method ?? ""),
  ];
  const text = texts.join("\n").toLowerCase();
  const words = filter.toLowerCase().split(/\s+/);
  return words.every((word) => text.includes(word) || profile.container_id?.startsWith(word));
}

/**
 * Of equal groups, the heavier comes first.
 * @param {Group[]} groups
 * @param {IndexView} view
 */
export function sortGroups(groups, view) {
  const { of } = /** @type {Sort} */ (SORTS.get(view.sort));
  const sign = isAscending(view) ? 1 : -1;
  return groups
    .map((group) => ({ group, key: of(group), weight: weightOf(group.profiles) }))
    .sort((a, b) => {
      const order =
        typeof a.key === "string" ? compareNames(a.key, String(b.key)) : a.key - Number(b.key);
      return sign * order || b.weight - a.weight;
    })
    .map(({ group }) => group);
}

/**
 * @param {ProfileSummary[]} profiles
 * @param {(profile: ProfileSummary) => unknown} keyOf
 * @param {(profile: ProfileSummary) => string} nameOf
 * @returns {Group[]}
 */
function groupBy(profiles, keyOf, nameOf) {
  const groups = new Map();
  for (const profile of profiles) {
    const key = keyOf(profile);
    if (!groups.has(key)) groups.set(key, { name: nameOf(profile), profiles: [] });
    groups.get(key).profiles.push(profile);
  }
  return [...groups.values()];
}

/** @param {ProfileSummary} profile */
export function podOf(profile) {
  return profile.pod ?? profile.pod_uid;
}

/**
 * What is in no namespace gets a heading that no namespace can have, as it holds a space.
 * @param {ProfileSummary[]} profiles
 */
export function byNamespace(profiles) {
  /** @param {ProfileSummary} profile */
  const heading = (profile) =>
    profile.namespace ?? (podOf(profile) === null ? "In no pod" : "Namespace unknown");
  return groupBy(profiles, heading, heading);
}

/**
 * A profile that is in no pod is a group of its own.
 * @param {ProfileSummary[]} profiles of one namespace
 */
export function byPod(profiles) {
  return groupBy(
    profiles,
    (profile) => podOf(profile) ?? profile,
    (profile) => podOf(profile) ?? profile.name,
  );
}

/** @param {ProfileSummary[]} profiles */
export function singly(profiles) {
  return profiles.map((profile) => ({ name: profile.name, profiles: [profile] }));
}
