// How a differential page compares the samples that the filters leave: as rates, totals or shares.
// A weight is in the event's unit, such as samples. An amount is in the comparison's, such as cores.

import { parseRange, timeSetting } from "./view.js";

/** @import { Cause } from "../common/summary.js" */
/** @import { Side } from "./data.js" */
/** @import { View } from "./view.js" */

/**
 * @typedef {object} SideTerms
 * @property {number} amount
 * @property {number} worth the amount of one unit of weight
 * @property {number | null} seconds
 * @property {number} sample_weight a weight's variance is this many times the weight; 0 if unknown
 */

/**
 * @typedef {object} Change
 * @property {string} name
 * @property {Cause["kind"]} kind
 * @property {number} before
 * @property {number} after
 * @property {number} change
 * @property {boolean} may_be_chance
 */

/**
 * What `diff --json` prints.
 * @typedef {object} Terms
 * @property {"rates" | "totals" | "shares"} compare
 * @property {"cores" | "threads" | "bytes per second" | "seconds" | "bytes" | "percent"} unit
 * @property {SideTerms} before
 * @property {SideTerms} after
 * @property {Change[]} changes
 */

/** @typedef {number[]} Pair before and after */

/** As in comparison.c. */
const DEVIATIONS_OF_CHANCE = 4;
/** A worth comes with seven digits, so equal amounts may differ by this part of their size. */
const ROUNDING = 1e-6;

/**
 * A rate is over the time that is selected.
 * @param {SideTerms} terms
 * @param {Side} side
 * @param {string} time
 */
function worthInRange({ worth, seconds }, { ticks, tickMs }, time) {
  const range = parseRange(time);
  if (!range || !seconds || ticks.length === 0) return worth;
  const endMs = Math.max(1000 * seconds, ticks[ticks.length - 1] * tickMs + 1);
  const selected = (Math.min(range.to, endMs) - range.from) / 1000;
  return selected > 0 ? worth * Math.max(1, seconds / selected) : worth;
}

export class Comparison {
  #sampleWeights;

  /**
   * @param {Terms} terms
   * @param {Side[]} sides
   * @param {View} view
   * @param {Pair} totals the selected weights
   */
  constructor(terms, sides, view, totals) {
    const both = [terms.before, terms.after];
    this.terms = terms;
    this.#sampleWeights = both.map((each) => each.sample_weight);
    /** By side, the amount of one unit of weight. */
    this.worths = both.map((each, side) => {
      if (terms.compare === "shares") return totals[side] > 0 ? 100 / totals[side] : 0;
      if (terms.compare === "totals") return each.worth;
      return worthInRange(each, sides[side], view[timeSetting(side, sides.length)]);
    });
    /** Filters may leave a side without samples, and so without shares. */
    this.isPossible = this.worths.every((worth) => worth > 0);
    this.totals = this.amounts(totals);
    /** The side whose total is 100% in the table: before, unless nothing of it is selected. */
    this.base = this.totals[0] > 0 ? 0 : 1;
    /** By side, the weight that is worth that total. */
    this.wholes = this.worths.map((worth, side) =>
      terms.compare === "shares" ? totals[side] : totals[this.base] * (this.worths[this.base] / worth),
    );
  }

  /** @param {Pair} weight */
  amounts(weight) {
    return weight.map((part, side) => part * this.worths[side]);
  }

  /**
   * As an amount.
   * @param {Pair} weight
   */
  change(weight) {
    const [before, after] = this.amounts(weight);
    return this.isPossible && Math.abs(after - before) > ROUNDING * before ? after - before : 0;
  }

  /**
   * As a share of the base's total.
   * @param {Pair} weight
   */
  relativeChange(weight) {
    return this.change(weight) / this.totals[this.base] || 0;
  }

  /** @param {Pair} weight */
  mayBeChance(weight) {
    const [before, after] = weight.map(
      (part, side) => this.#sampleWeights[side] * part * this.worths[side] ** 2,
    );
    const size = Math.abs(this.change(weight));
    return size > 0 && size <= DEVIATIONS_OF_CHANCE * Math.sqrt(before + after);
  }
}
