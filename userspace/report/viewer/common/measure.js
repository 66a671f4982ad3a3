// The event that the page shows, the words for it and for its unit, and the switch to other events.
//
// The URL names the event, and says whether idle time counts. Changing either loads the page anew,
// so all other modules see only one event, with or without its idle stacks.

import { button, element, linkTo, readJson } from "./dom.js";
import { formatAmount, formatCountOf } from "./format.js";

/** @import { PageSummary } from "./summary.js" */

/**
 * An event without a row goes by its name. `ending` says what its stacks end in.
 * @type {Record<string, {title: string, ending?: string, endings?: string}>}
 */
const EVENT_WORDS = {
  cpu: { title: "CPU time" },
  wall: { title: "Wall-clock time", ending: "state", endings: "states" },
  lock: { title: "Lock waits", ending: "lock", endings: "locks" },
  holder: { title: "Waits by holder", ending: "lock", endings: "locks" },
  alloc: { title: "Allocation", ending: "class", endings: "classes" },
  rss: { title: "Native memory" },
};

/** Links from the index carry these, since in Firefox files share no storage. */
const INDEX_SETTINGS = ["filter", "sort", "reversed", "flat"];

const QUANTITIES = { samples: "samples", microseconds: "time", bytes: "bytes" };

/** @type {PageSummary} */
const summary = readJson("summary");
const events = Object.keys(summary.events).filter((name) =>
  summary.profiles.some((profile) => name in profile.events),
);

function settingsInUrl() {
  return new URLSearchParams(location.hash.slice(1));
}

function eventInUrl() {
  return events.find((name) => name === settingsInUrl().get("event")) ?? events[0] ?? "cpu";
}

function idleInUrl() {
  return settingsInUrl().get("idle") === "1";
}

/** @param {string} name */
export function hasEvent(name) {
  return events.includes(name);
}

/**
 * Holders are the other side of the locks, and so have no place of their own in the switch.
 * @param {string} name
 */
function tabOf(name) {
  return name === "holder" && hasEvent("lock") ? "lock" : name;
}

/** @param {string} name */
function wordsFor(name) {
  const { title = name, ending = "ending", endings = "endings" } = EVENT_WORDS[name] ?? {};
  return { title, ending, endings };
}

const event = eventInUrl();
const unit = summary.events[event]?.unit ?? "samples";
const tab = tabOf(event);
const asksForIdle = idleInUrl();
const hasSites = ["wall", "lock", "holder"].includes(event);

export const measure = {
  ...wordsFor(event),
  event,
  unit,
  isCpu: event === "cpu",
  isCounted: unit === "samples",
  /** Whether a stack counts for its site: see profile/waits.h. */
  hasSites,
  /** The part of a method's total that counts for no other method. */
  self: hasSites ? "own" : "self",
  /** What shares are of. */
  quantity: QUANTITIES[unit],
  /** What a method has itself, and in total. */
  cost: event === "cpu" ? "time" : QUANTITIES[unit],
  /** What a filter passes. */
  item: unit === "samples" ? "sample" : "stack",
};

/** @param {PageSummary} side */
function idleTimeOf({ profiles }) {
  const sums = { idle: 0, total: 0, withState: 0 };
  for (const figures of profiles.flatMap((profile) => profile.events[event] ?? [])) {
    sums.idle += figures.idle ?? 0;
    sums.total += figures.total;
    sums.withState += Object.values(figures.by_state ?? {}).reduce((sum, each) => sum + each, 0);
  }
  return sums;
}

const before = document.getElementById("summary-before") ? [readJson("summary-before")] : [];
const idleSides = [...before, summary].map(idleTimeOf);
const canHide =
  idleSides.some((side) => side.idle > 0) &&
  idleSides.every((side) => side.withState > 0 && side.idle < side.total);

/** Idle time stays if nothing else would be left of a side, or if the other has no states. */
export const idle = { sides: idleSides, canHide, isHidden: canHide && !asksForIdle };

/** @param {string} word */
export function capitalize(word) {
  return word[0].toUpperCase() + word.slice(1);
}

/**
 * `1,000` or `5.00 MiB`.
 * @param {number} weight
 */
export function amount(weight) {
  return formatAmount(weight, unit);
}

/**
 * `1,000 samples` or `5.00 MiB`.
 * @param {number} weight
 */
export function amountInWords(weight, isSelected = false) {
  if (measure.isCounted) return formatCountOf(weight, isSelected ? "selected sample" : "sample");
  return amount(weight) + (isSelected ? " selected" : "");
}

/**
 * @param {URLSearchParams} settings
 * @param {string[]} names
 */
function pick(settings, names) {
  const given = names.filter((name) => settings.has(name));
  return Object.fromEntries(given.map((name) => [name, settings.get(name) ?? ""]));
}

/**
 * A link to another page of the report, which opens with this event and in this zone.
 * @param {string} file
 * @param {string} text
 * @param {Record<string, string>} settings
 */
export function linkToPage(file, text, settings = {}) {
  const link = linkTo(file, text);
  const own = settingsInUrl();
  const index = String(new URLSearchParams(summary.merged ? pick(own, INDEX_SETTINGS) : {}));
  const kept = { ...(!measure.isCpu && { event: tab }), ...(asksForIdle && { idle: "1" }) };
  const all = { ...kept, ...pick(own, ["utc"]), ...settings, ...(index && { index }) };
  link.hash = String(new URLSearchParams(all));
  return link;
}

/**
 * Leads back to the index as it was left.
 * @param {string} text
 */
export function linkToIndex(text) {
  const make = () => {
    const left = new URLSearchParams(settingsInUrl().get("index") ?? "");
    return linkToPage("index.html", text, pick(left, INDEX_SETTINGS));
  };
  const link = make();
  link.addEventListener("click", () => (link.href = make().href)); // the zone may have changed
  return link;
}

/**
 * Changes the event, or whether idle time counts. A choice among the waits would not fit then.
 * @param {Record<string, string>} changes "" takes a setting away
 */
export function reloadWith(changes) {
  const settings = settingsInUrl();
  for (const [name, value] of Object.entries({ state: "", ending: "", site: "", ...changes })) {
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
  location.hash = String(settings);
}

addEventListener("hashchange", () => {
  if (eventInUrl() !== event || idleInUrl() !== asksForIdle) location.reload();
});

/** @returns {HTMLElement[]} none for a page with one event */
export function eventSwitch() {
  const tabs = [...new Set(events.map(tabOf))];
  if (tabs.length < 2) return [];
  const choices = tabs.map((name) => {
    const choose = () => name !== event && reloadWith({ event: name });
    const choice = button(wordsFor(name).title, `The event ${name}`, choose);
    choice.ariaPressed = String(name === tab);
    return choice;
  });
  const group = element("nav", "events", ...choices);
  group.ariaLabel = "Event";
  return [group];
}
