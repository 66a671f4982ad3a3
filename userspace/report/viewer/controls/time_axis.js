// Divides a recording's time into bars. Long gaps, as between merged recordings, become breaks.

import { labelStep, roundMultiple } from "../common/clock.js";

/** @import { Side } from "../model/data.js" */
/** @import { Range } from "../model/view.js" */

/** @typedef {Range & {left: number, width: number, isBreak: boolean}} Bar */

const NARROWEST_BAR = 4;
const BREAK_WIDTH = 16;
const MOST_BREAKS = 24;
const SHORTEST_BREAK_MS = 60_000;
/** Shorter runs are stray samples of an idle process, not recordings, so their gaps stay. */
const SHORTEST_MEAN_RUN_MS = 1000;
/** With fewer ticks than this, a common divisor is chance. */
const FEWEST_REGULAR_TICKS = 4;
const LABEL_SPACING = 80;

/**
 * The stretches of time that are drawn.
 * @param {Side} side
 * @param {number} durationMs
 * @returns {Range[]}
 */
function runsOf({ ticks, tickMs }, durationMs) {
  /** @type {Range[]} */
  const runs = [];
  for (const tick of ticks) {
    const last = runs.at(-1);
    const from = tick * tickMs;
    if (last && from - last.to < SHORTEST_BREAK_MS) last.to = from + tickMs;
    else runs.push({ from, to: from + tickMs });
  }
  const whole = { from: 0, to: Math.max(runs[runs.length - 1].to, durationMs) };
  const length = runs.reduce((sum, run) => sum + run.to - run.from, 0);
  const areRecordings = runs.length <= MOST_BREAKS && length >= SHORTEST_MEAN_RUN_MS * runs.length;
  return runs.length > 1 && areRecordings && length < whole.to / 2 ? runs : [whole];
}

/**
 * A file may give its times in steps that are longer than a tick.
 * @param {Side} side
 */
function resolutionOf({ ticks, tickMs }) {
  /** @type {(a: number, b: number) => number} */
  const divisor = (a, b) => (b === 0 ? a : divisor(b, a % b));
  return ticks.length < FEWEST_REGULAR_TICKS ? tickMs : tickMs * ticks.reduce(divisor);
}

export class TimeAxis {
  /** @type {Bar[]} */
  bars = [];
  #end;

  /**
   * @param {Side} side with at least one tick
   * @param {{width: number, durationMs: number, shortestBarMs: number}} options
   */
  constructor(side, { width, durationMs, shortestBarMs }) {
    const runs = runsOf(side, durationMs);
    const breakWidth = Math.min(BREAK_WIDTH, width / (4 * runs.length));
    const room = Math.max(1, width - breakWidth * (runs.length - 1));
    const length = runs.reduce((sum, run) => sum + run.to - run.from, 0);
    const least = Math.max(shortestBarMs, (length * NARROWEST_BAR) / room);
    const barMs = roundMultiple(resolutionOf(side), least);

    let end = -1;
    for (const run of runs) {
      const start = Math.max(end, Math.floor(run.from / barMs) * barMs);
      if (end >= 0 && start > end) this.#add(end, start, true);
      for (end = start; end < run.to; end += barMs) this.#add(end, end + barMs, false);
    }
    const breaks = this.bars.filter((bar) => bar.isBreak).length;
    const barWidth = (width - breaks * breakWidth) / (this.bars.length - breaks);
    let left = 0;
    for (const bar of this.bars) {
      bar.left = left;
      bar.width = bar.isBreak ? breakWidth : barWidth;
      left += bar.width;
    }
    this.barMs = barMs;
    this.#end = runs[runs.length - 1].to;
    this.msPerPixel = barMs / barWidth;
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {boolean} isBreak
   */
  #add(from, to, isBreak) {
    this.bars.push({ from, to, isBreak, left: 0, width: 0 });
  }

  /**
   * The recording may end within its last bar.
   * @param {Bar} bar
   */
  recordedMs({ from, to, isBreak }) {
    return isBreak ? 0 : Math.min(to, this.#end) - from;
  }

  /** @param {number} x */
  barAt(x) {
    return this.bars.find((bar) => x < bar.left + bar.width) ?? this.bars[this.bars.length - 1];
  }

  /** @param {number} ms */
  xOf(ms) {
    const bar = this.bars.find(({ to }) => ms < to) ?? this.bars[this.bars.length - 1];
    return bar.left + bar.width * Math.max(0, Math.min(1, (ms - bar.from) / (bar.to - bar.from)));
  }

  /** @returns {import("../common/clock.js").Axis} */
  forLabels() {
    const { left, width } = this.bars[this.bars.length - 1];
    return {
      runs: this.bars.filter(({ isBreak }) => !isBreak),
      step: labelStep(LABEL_SPACING * this.msPerPixel),
      width: left + width,
      xOf: (ms) => this.xOf(ms),
    };
  }
}
