// Names the zone that times of day are in, and switches between the browser's and UTC.

import { Clock } from "./clock.js";
import { button, element } from "./dom.js";

/** @import { Summary } from "./summary.js" */

/**
 * @param {Summary} summary
 * @param {(isUtc: boolean) => void} choose
 * @returns {{root: HTMLElement, show: (isUtc: boolean) => void}} `show` says what is chosen
 */
export function zoneSwitch(summary, choose) {
  const local = new Clock(summary, false);
  const root = element("span", "zone muted");
  root.hidden = !local.tellsTimeOfDay;
  const name = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "Local time";
  if (root.hidden || name === "UTC") {
    root.append("Times in UTC");
    return { root, show() {} };
  }
  const zones = new Set(
    [0, summary.duration_seconds ?? 0].map((seconds) => local.zone(1000 * seconds)),
  );
  const choices = [
    button([...zones].join(", then "), `Times in this browser's zone, ${name}`, () =>
      choose(false),
    ),
    button("UTC", "Times in UTC", () => choose(true)),
  ];
  choices[0].prepend(element("span", "place", `${name}, `));
  root.append(...choices);
  root.role = "group";
  root.ariaLabel = "Time zone";
  return {
    root,
    show: (isUtc) => choices.forEach((each, i) => (each.ariaPressed = String(i === Number(isUtc)))),
  };
}
