// The index's small timelines, each with its peak, and the axis that they share.

import { labelStep } from "../common/clock.js";
import { element } from "../common/dom.js";
import { formatCores, formatDuration, formatShortCount, formatThreads } from "../common/format.js";
import { amount, linkToPage } from "../common/measure.js";
import { spellRange } from "../model/view.js";

/** @import { Clock } from "../common/clock.js" */
/** @import { Peak, ProfileSummary } from "../common/summary.js" */
/** @import { Range } from "../model/view.js" */

/** As in profile/load.h. */
const FULL_BAR = 35;
const LOWEST_BAR = 2;
/** A peak below this share of the highest is drawn lower, or stray samples would seem bursts. */
const QUIET_SHARE = 0.05;
const LETTER_WIDTH = 6.5;
/** Of a page, as in packed_samples.c. */
const MOST_TICKS = 2000;
const SVG = "http://www.w3.org/2000/svg";

/** @param {Peak} peak */
function formatPeak(peak) {
  if (peak.unit === "cores") return formatCores(peak.amount);
  if (peak.unit === "threads") return formatThreads(peak.amount);
  if (peak.unit === "bytes per second") return `${amount(peak.amount)}/s`;
  return `${formatShortCount(Number(peak.amount.toPrecision(3)))}/s`;
}

/**
 * @param {string} bars
 * @param {number} scale from 0 to 1
 */
function chartOf(bars, scale) {
  const outline = [...bars].map((digit) => {
    const height = digit === "0" ? 0 : Math.max(LOWEST_BAR, scale * parseInt(digit, FULL_BAR + 1));
    return `V${FULL_BAR - height}h1`;
  });
  const chart = document.createElementNS(SVG, "svg");
  chart.setAttribute("viewBox", `0 0 ${bars.length} ${FULL_BAR}`);
  chart.setAttribute("preserveAspectRatio", "none");
  const path = chart.appendChild(document.createElementNS(SVG, "path"));
  path.setAttribute("d", `M0 ${FULL_BAR}${outline.join("")}V${FULL_BAR}z`);
  return chart;
}

/**
 * To whole steps.
 * @param {Range} range
 * @param {number} stepMs
 */
function widen({ from, to }, stepMs) {
  return { from: stepMs * Math.floor(from / stepMs), to: stepMs * Math.ceil(to / stepMs) };
}

export class IndexTimelines {
  #durationMs;
  #highestPeak;

  /** @param {import("../common/summary.js").Summary} summary */
  constructor({ profiles, duration_seconds: seconds }) {
    this.#durationMs = Math.ceil(1000 * (seconds ?? 0));
    this.#highestPeak = profiles.reduce((most, { peak }) => Math.max(most, peak?.amount ?? 0), 0);
    this.exist = this.#highestPeak > 0;
  }

  /**
   * @param {HTMLElement} axis
   * @param {Clock} clock
   */
  showAxis(axis, clock) {
    const [width, to] = [axis.clientWidth, this.#durationMs];
    if (width === 0) return;
    const xOf = (/** @type {number} */ ms) => (width * ms) / to;
    const widthOf = (/** @type {string} */ text) => LETTER_WIDTH * (text.length + 1);
    const stepFor = (/** @type {string} */ text) =>
      labelStep(Math.max(1000, (to * widthOf(text)) / width));
    const step = stepFor("14:03") < 60_000 ? stepFor("14:03:05") : stepFor("14:03");
    const labels = clock.labels({ runs: [{ from: 0, to }], step, width, xOf }, widthOf);
    const spans = labels.map(({ x, text }) => {
      const span = element("span", "", text);
      span.style.left = `${x}px`;
      return span;
    });
    axis.replaceChildren(...spans);
  }

  /**
   * @param {ProfileSummary} profile
   * @param {Clock} clock
   */
  cell({ peak, bars, files }, clock) {
    if (!peak || !bars) return element("td", "timeline muted", "–");
    const from = Math.round(1000 * peak.at_seconds);
    const busiest = { from, to: from + Math.round(1000 * peak.seconds) };
    const link = this.#linkToTime(files.html, clock.moment(from), busiest);
    link.title = `The busiest ${formatDuration(peak.seconds)}: ${clock.range(busiest)}`;
    const text = element(
      "div",
      "peak muted small",
      "peak ",
      element("b", "", formatPeak(peak)),
      " at ",
      link,
    );

    const chart = this.#linkToTime(files.html, "", busiest);
    chart.className = "chart";
    chart.append(chartOf(bars, Math.min(1, peak.amount / (QUIET_SHARE * this.#highestPeak))));
    chart.tabIndex = -1; // the peak's link serves the keyboard
    chart.ariaHidden = "true";
    chart.addEventListener("pointermove", ({ clientX }) => {
      const { left, width } = chart.getBoundingClientRect();
      const bar = Math.max(0, Math.floor((bars.length * (clientX - left)) / width));
      const barMs = this.#durationMs / bars.length;
      const range = widen({ from: bar * barMs, to: (bar + 1) * barMs }, busiest.to - from || 1);
      chart.href = this.#linkToTime(files.html, "", range).href;
      chart.title = `Open ${clock.range(range)}`;
    });
    return element("td", "timeline", chart, text);
  }

  /**
   * A page rounds times down to its ticks, so a range that began within one would miss its samples.
   * @param {string} file
   * @param {string} text
   * @param {Range} range
   */
  #linkToTime(file, text, range) {
    const longestTickMs = 10 ** Math.max(1, Math.ceil(Math.log10(this.#durationMs / MOST_TICKS)));
    return linkToPage(file, text, { time: spellRange(widen(range, longestTickMs)) });
  }
}
