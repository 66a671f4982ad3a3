// Names the times of a timeline: as the time of day if its start is known, else as offsets.

/** @import { Range } from "../model/view.js" */

/**
 * @typedef {object} Axis
 * @property {Range[]} runs the stretches of time that it shows
 * @property {number} step between labels, from labelStep()
 * @property {number} width
 * @property {(ms: number) => number} xOf
 */

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
/** The steps between labels. Each up to a day divides the day, so that labels are round times. */
const STEPS = [
  ...[100, 200, 500, 1000, 2000, 5000, 10_000, 15_000, 30_000],
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12, 24].map((hours) => hours * HOUR),
];
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const LAST_DATE = Date.UTC(9999, 0);

/**
 * The least of 1, 2, 5, 10... times `unit` that is at least `least`.
 * @param {number} unit
 * @param {number} least
 */
export function roundMultiple(unit, least) {
  for (; ; unit *= 10) {
    const factor = [1, 2, 5].find((each) => each * unit >= least);
    if (factor) return factor * unit;
  }
}

/** @param {number} leastMs between two labels */
export function labelStep(leastMs) {
  return STEPS.find((step) => step >= leastMs) ?? roundMultiple(DAY, leastMs);
}

/**
 * A time since the start: `12.5 s`, then `2:05`, then `1:02:05`.
 * @param {number} ms
 * @param {number} latestMs of the times that are shown with it
 */
function formatOffset(ms, latestMs) {
  if (latestMs <= 2 * MINUTE) return `${ms / 1000} s`;
  const seconds = `${ms % MINUTE < 10_000 ? "0" : ""}${(ms % MINUTE) / 1000}`;
  const minutes = Math.floor(ms / MINUTE);
  if (latestMs < HOUR) return `${minutes}:${seconds}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${seconds}`;
}

/** All its times are milliseconds since the timeline's start. */
export class Clock {
  #start;
  #length;
  #isUtc;

  /**
   * @param {{timeline_start_unix_ms: number | null, duration_seconds: number | null}} summary
   * @param {boolean} isUtc or else in the browser's zone
   * @param {number} [lastMs] of the samples, if it may be after the duration
   */
  constructor(summary, isUtc, lastMs = 0) {
    this.#start = summary.timeline_start_unix_ms ?? NaN;
    this.#length = Math.max(1000 * (summary.duration_seconds ?? 0), lastMs);
    this.#isUtc = isUtc;
    this.tellsTimeOfDay = this.#hasDate(this.#length);
  }

  /**
   * The first time from `ms` on at which the clock shows a multiple of `step`.
   * @param {number} ms
   * @param {number} step
   */
  #nextRoundTime(ms, step) {
    if (!this.tellsTimeOfDay) return Math.ceil(ms / step) * step;
    /** @type {(lead: number) => number} */
    const nextWith = (lead) =>
      Math.ceil((this.#start + ms + lead) / step) * step - this.#start - lead;
    const usual = nextWith(this.#lead(ms));
    const lead = this.#lead(usual);
    if (lead === this.#lead(ms)) return usual;
    // The clocks were changed in between.
    const changed = nextWith(lead);
    return this.#lead(changed) === lead ? changed : changed + step;
  }

  /**
   * Labels on round times, as many as fit.
   * @param {Axis} axis
   * @param {(text: string) => number} widthOf a label, with the room that it needs after it
   */
  labels({ runs, step, width, xOf }, widthOf) {
    /** @type {{time: number, x: number, text: string}[]} */
    const labels = [];
    let free = 0;
    for (const { from, to } of runs) {
      let time = this.#nextRoundTime(from, step);
      for (; time < to; time = this.#nextRoundTime(time + 1, step)) {
        const [x, text] = [xOf(time), this.#label(time, step, labels.at(-1)?.time)];
        if (x < free || x + widthOf(text) > width) continue;
        labels.push({ time, x, text });
        free = x + widthOf(text);
      }
    }
    return labels;
  }

  /**
   * It has the date or the zone if that differs from the label before it.
   * @param {number} ms
   * @param {number} step between labels
   * @param {number} [previousMs]
   */
  #label(ms, step, previousMs) {
    if (!this.tellsTimeOfDay) return formatOffset(ms, this.#length);
    if (step >= DAY) return this.#date(ms);
    const time = this.#time(
      ms,
      step >= MINUTE ? "14:03" : step >= 1000 ? "14:03:05" : "14:03:05.1",
    );
    const isNewDay =
      previousMs === undefined ? this.#spansDays() : this.#date(ms) !== this.#date(previousMs);
    const dated = time === "00:00" ? this.#date(ms) : `${this.#date(ms)} ${time}`;
    const isNewZone = this.#lead(ms) !== this.#lead(previousMs ?? 0);
    return (isNewDay ? dated : time) + (isNewZone ? ` ${this.zone(ms)}` : "");
  }

  /**
   * To the second, with the date if the timeline has several.
   * @param {number} ms
   */
  moment(ms, pattern = "14:03:05") {
    if (!this.tellsTimeOfDay) return formatOffset(ms, this.#length);
    return (this.#spansDays() ? `${this.#date(ms)} ` : "") + this.#time(ms, pattern);
  }

  /**
   * `14:03:05 – 14:03:10 UTC+02:00`. A short one has fractions of seconds.
   * @param {Range} range
   */
  range({ from, to }) {
    if (!this.tellsTimeOfDay || !this.#hasDate(to)) {
      return `${formatOffset(from, to)} – ${formatOffset(to, to)}`;
    }
    const pattern =
      to - from >= 5000 ? "14:03:05" : to - from >= 100 ? "14:03:05.1" : "14:03:05.12";
    const firstZone = this.zone(from) === this.zone(to) ? "" : ` ${this.zone(from)}`;
    const lastDate = this.#date(from) === this.#date(to) ? "" : `${this.#date(to)} `;
    const last = `${lastDate}${this.#time(to, pattern)} ${this.zone(to)}`;
    return `${this.moment(from, pattern)}${firstZone} – ${last}`;
  }

  /**
   * `UTC` or `UTC+05:45`.
   * @param {number} ms
   */
  zone(ms) {
    const lead = this.#lead(ms);
    if (lead === 0) return "UTC";
    return `UTC${lead > 0 ? "+" : "−"}${new Date(Math.abs(lead)).toISOString().slice(11, 16)}`;
  }

  /** @param {number} ms */
  #hasDate(ms) {
    return this.#start > 0 && this.#start + ms < LAST_DATE;
  }

  /**
   * By how much the zone's clocks were ahead of UTC then.
   * @param {number} ms
   */
  #lead(ms) {
    return this.#isUtc ? 0 : -new Date(this.#start + ms).getTimezoneOffset() * MINUTE;
  }

  /**
   * Its fields in UTC are what the zone's clocks showed.
   * @param {number} ms
   */
  #shown(ms) {
    return new Date(this.#start + ms + this.#lead(ms));
  }

  /**
   * @param {number} ms
   * @param {string} pattern an example of how many digits it has
   */
  #time(ms, pattern) {
    return this.#shown(ms)
      .toISOString()
      .slice(11, 11 + pattern.length);
  }

  /** @param {number} ms */
  #date(ms) {
    return `${MONTHS[this.#shown(ms).getUTCMonth()]} ${this.#shown(ms).getUTCDate()}`;
  }

  #spansDays() {
    return this.#length >= DAY || this.#date(0) !== this.#date(this.#length);
  }
}
