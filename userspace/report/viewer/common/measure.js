// The event that the page shows, the words for it and for its unit, and the switch to other events.
//
// The URL names the event. Switching loads the page anew, so all other modules see only one.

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
  alloc: { title: "Allocation", ending: "class", endings: "classes" },
  rss: { title: "Native memory" },
};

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

/** @param {string} name */
function wordsFor(name) {
  const { title = name, ending = "ending", endings = "endings" } = EVENT_WORDS[name] ?? {};
  return { title, ending, endings };
}

const event = eventInUrl();
const unit = summary.events[event]?.unit ?? "samples";

export const measure = {
  ...wordsFor(event),
  event,
  unit,
  isCpu: event === "cpu",
  isCounted: unit === "samples",
  /** What shares are of. */
  quantity: QUANTITIES[unit],
  /** What a method has itself, and in total. */
  cost: event === "cpu" ? "time" : QUANTITIES[unit],
  /** What a filter passes. */
  item: unit === "samples" ? "sample" : "stack",
};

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
 * A link to another page of the report, which opens with this event.
 * @param {string} file
 * @param {string} text
 * @param {Record<string, string>} settings
 */
export function linkToPage(file, text, settings = {}) {
  const link = linkTo(file, text);
  link.hash = String(new URLSearchParams(measure.isCpu ? settings : { event, ...settings }));
  return link;
}

/** @param {string} name */
function switchTo(name) {
  const settings = settingsInUrl();
  settings.set("event", name);
  if (name !== event) location.hash = String(settings);
}

/** @returns {HTMLElement[]} none for a page with one event */
export function eventSwitch() {
  if (events.length < 2) return [];
  addEventListener("hashchange", () => eventInUrl() !== event && location.reload());
  const choices = events.map((name) => {
    const choice = button(wordsFor(name).title, `The event ${name}`, () => switchTo(name));
    choice.ariaPressed = String(name === event);
    return choice;
  });
  const group = element("nav", "events", ...choices);
  group.ariaLabel = "Event";
  return [group];
}
