// A side's samples over time. Dragging across it selects a range.

import { Clock } from "../common/clock.js";
import { byId, element } from "../common/dom.js";
import { formatCores, formatShare, formatThreads } from "../common/format.js";
import { amountInWords, measure } from "../common/measure.js";
import { colourOfState, NO_STATE, STATES } from "../common/states.js";
import { colourOf, onThemeChange } from "../common/theme.js";
import { zoneSwitch } from "../common/zone_switch.js";
import { clearCanvas } from "../graph/painter.js";
import { derived } from "../model/derived.js";
import { parseRange, spellRange, timeSetting } from "../model/view.js";
import { TimeAxis } from "./time_axis.js";

/** @import { Model } from "../model/model.js" */
/** @import { Summary } from "../common/summary.js" */
/** @import { Range } from "../model/view.js" */

const BARS_HEIGHT = 34;
const LABELS_HEIGHT = 15;
/** A shorter bar would show the beat of the sampling, not the load. */
const FEWEST_PERIODS_IN_BAR = 10;
const SHORTEST_DRAG = 3;
const FEWEST_BARS = 10;
const STATES_IN_READOUT = 4;
const LABEL_MARGIN = 4;

/**
 * @param {Summary} summary
 * @param {import("../model/data.js").Side} side
 * @param {boolean} isUtc
 */
export function clockOf(summary, { ticks, tickMs }, isUtc) {
  return new Clock(summary, isUtc, ticks[ticks.length - 1] * tickMs);
}

/**
 * A wait's sample stands for a stretch of one thread's time, which is long where threads are many.
 * A bar that is shorter would show more threads than there are.
 * @param {import("../model/data.js").Side} side
 */
function shortestBarOfWaits({ weight, total, ticks, tickMs }) {
  const typicalMs = weight.reduce((sum, each) => sum + (each * each) / total, 0) / 1000;
  return Math.min(typicalMs, ((ticks[ticks.length - 1] - ticks[0]) * tickMs) / FEWEST_BARS);
}

export class Timeline {
  #canvas = element("canvas", "");
  #shade = element("div", "range");
  #readout = element("output", "muted");
  #model;
  #side;
  #summary;
  #setting;
  #title;
  #hz;
  #durationMs;
  /** @type {TimeAxis | undefined} */
  #axis;
  /** By bar: all samples, those that pass the other filters, and the matches among these. */
  #layers = /** @type {Float64Array[]} */ ([]);
  /** By state, then by bar: the second layer again. Empty if stacks end in no state. */
  #byState = /** @type {Float64Array[]} */ ([]);
  /** @type {number | null} */
  #dragStart = null;

  /**
   * @param {Model} model
   * @param {number} side
   * @param {Summary} summary
   */
  constructor(model, side, summary) {
    this.#model = model;
    this.#side = model.data.sides[side];
    this.#summary = summary;
    this.#setting = /** @type {"time" | "timeBefore"} */ (
      timeSetting(side, model.data.sides.length)
    );
    this.#title = model.isDiff ? ["Before: ", "After: "][side] : "";
    this.#hz = summary.frequency_hz ?? 0;
    this.#durationMs = 1000 * (summary.duration_seconds ?? 0);
    this.#canvas.tabIndex = 0;
    this.#canvas.role = "img";
    this.#canvas.ariaLabel = "Timeline. The arrow keys move a range; with Shift, they size it";
    const zone = zoneSwitch(summary, (utc) => model.change({ utc }));
    model.subscribe(() => zone.show(model.view.utc));
    const top = element("div", "readout", this.#readout, zone.root);
    byId("timelines").append(element("div", "timeline", top, this.#canvas, this.#shade));
    this.#listen();
  }

  get #clock() {
    return clockOf(this.#summary, this.#side, this.#model.view.utc);
  }

  get #range() {
    return parseRange(this.#model.view[this.#setting]);
  }

  /** @param {Range | null} range */
  #select(range) {
    this.#model.change({ [this.#setting]: range ? spellRange(range) : "" });
    this.#showRange(range);
  }

  #listen() {
    const canvas = this.#canvas;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.#dragStart = event.offsetX;
    });
    canvas.addEventListener("pointermove", (event) => {
      const dragged = this.#rangeDraggedTo(event.offsetX);
      if (dragged) this.#showRange(dragged);
      this.#showReadout(dragged ?? this.#axis?.barAt(event.offsetX));
    });
    canvas.addEventListener("pointerup", (event) => {
      if (this.#dragStart !== null) this.#select(this.#rangeDraggedTo(event.offsetX));
    });
    canvas.addEventListener("lostpointercapture", () => {
      this.#dragStart = null;
      this.#showRange(this.#range);
    });
    canvas.addEventListener("pointerleave", () => this.#showReadout());
    canvas.addEventListener("keydown", (event) => this.#followKey(event));
    new ResizeObserver(() => this.#update()).observe(canvas);
    onThemeChange(() => this.#draw());
    this.#model.subscribe(() => this.#update());
  }

  /** @param {number} x */
  #rangeDraggedTo(x) {
    const start = this.#dragStart;
    if (!this.#axis || start === null || Math.abs(x - start) < SHORTEST_DRAG) return null;
    const { from } = this.#axis.barAt(Math.min(start, x));
    return { from, to: this.#axis.barAt(Math.max(start, x)).to };
  }

  /** @param {KeyboardEvent} event */
  #followKey(event) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction || !this.#axis || event.altKey) return;
    event.preventDefault();
    const { bars, barMs } = this.#axis;
    const range = this.#range;
    if (!range) return this.#select(bars[0]);
    const step = direction * (event.shiftKey ? barMs : range.to - range.from);
    const moved = { from: range.from + (event.shiftKey ? 0 : step), to: range.to + step };
    const last = bars[bars.length - 1];
    if (moved.from >= 0 && moved.from < Math.min(moved.to, last.to)) this.#select(moved);
  }

  #update = derived(
    () => [
      this.#model.selection,
      this.#model.matches,
      this.#model.view.utc,
      this.#canvas.clientWidth,
    ],
    () => this.#layOut(this.#canvas.clientWidth),
  );

  /** @param {number} width */
  #layOut(width) {
    const { selection, matches } = this.#model;
    if (width === 0) return;
    const ofRate = this.#hz > 0 ? (1000 * FEWEST_PERIODS_IN_BAR) / (this.#hz + 1) : 0;
    const shortestBarMs = measure.unit === "microseconds" ? shortestBarOfWaits(this.#side) : ofRate;
    this.#axis = new TimeAxis(this.#side, { width, durationMs: this.#durationMs, shortestBarMs });
    this.#weigh(this.#axis, selection.kept, matches?.stacks);
    this.#draw();
    this.#showRange(this.#range);
    this.#showReadout();
  }

  /**
   * @param {TimeAxis} axis
   * @param {Uint8Array} kept by stack
   * @param {Uint8Array} [matched] by stack
   */
  #weigh({ bars }, kept, matched) {
    const { ticks, tickMs, stack, time, weight } = this.#side;
    // Samples without a time go to a bar that is not drawn.
    const barOfTime = new Uint32Array(ticks.length + 1).fill(bars.length);
    for (let i = 0, bar = 0; i < ticks.length; i++) {
      while (bars[bar].to <= ticks[i] * tickMs) bar++;
      barOfTime[i + 1] = bar;
    }
    const states = this.#model.states.length > 0 ? this.#model.data.waits?.state : undefined;
    const count = 3 + (states ? NO_STATE + 1 : 0);
    const layers = Array.from({ length: count }, () => new Float64Array(bars.length + 1));
    for (let row = 0; row < stack.length; row++) {
      const bar = barOfTime[time[row]];
      layers[0][bar] += weight[row];
      if (!kept[stack[row]]) continue;
      layers[1][bar] += weight[row];
      if (matched?.[stack[row]]) layers[2][bar] += weight[row];
      if (states) layers[3 + states[stack[row]]][bar] += weight[row];
    }
    const drawn = layers.map((layer) => layer.subarray(0, bars.length));
    this.#layers = drawn.slice(0, 3);
    this.#byState = drawn.slice(3);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {TimeAxis} axis
   */
  #drawBars(context, { bars }) {
    const peak = Math.max(...this.#layers[0]);
    /** @type {(colour: string, weights: Float64Array) => void} */
    const draw = (colour, weights) => {
      context.fillStyle = colourOf(colour);
      bars.forEach(({ left, width }, bar) => {
        const height = Math.max(1, (BARS_HEIGHT * weights[bar]) / peak);
        if (weights[bar] > 0) context.fillRect(left, BARS_HEIGHT - height, width - 1, height);
      });
    };
    ["line", "load", "match"].forEach((colour, layer) => draw(colour, this.#layers[layer]));
    if (this.#model.matches) return; // they would be lost among the states' colours

    // From the top down, each state covers the lower part of the one before.
    const rest = this.#layers[1].slice();
    for (const [state, weights] of [...this.#byState.entries()].reverse()) {
      const tops = rest.map((top, bar) => (weights[bar] > 0 ? top : 0));
      draw(measure.event === "holder" ? "holder" : colourOfState(state), tops);
      weights.forEach((weight, bar) => (rest[bar] -= weight));
    }
  }

  #draw() {
    const axis = this.#axis;
    if (!axis) return;
    const context = clearCanvas(
      this.#canvas,
      this.#canvas.clientWidth,
      BARS_HEIGHT + LABELS_HEIGHT,
    );
    this.#drawBars(context, axis);

    context.fillStyle = colourOf("muted");
    for (const { left, width } of axis.bars.filter((bar) => bar.isBreak)) {
      context.fillText("⋯", left + 2, BARS_HEIGHT / 2, width - 4);
    }
    const widthOf = (/** @type {string} */ text) =>
      context.measureText(text).width + 3 * LABEL_MARGIN;
    for (const { x, text } of this.#clock.labels(axis.forLabels(), widthOf)) {
      context.fillRect(x, BARS_HEIGHT, 1, 5);
      context.fillText(text, x + LABEL_MARGIN, BARS_HEIGHT + LABELS_HEIGHT / 2 + 1);
    }
  }

  /** @param {Range | null} range */
  #showRange(range) {
    this.#shade.hidden = !range;
    if (!range || !this.#axis) return;
    const left = this.#axis.xOf(range.from);
    this.#shade.style.left = `${left}px`;
    this.#shade.style.width = `${this.#axis.xOf(range.to) - left}px`;
  }

  /**
   * @param {number} weight
   * @param {number} ms
   */
  #describeLoad(weight, ms) {
    const counted = amountInWords(weight);
    if (measure.unit === "microseconds" && weight > 0) {
      return `${formatThreads(weight / 1000 / ms)} threads (${counted})`;
    }
    if (this.#hz === 0 || weight === 0) return counted;
    return `${formatCores(weight / this.#hz / (ms / 1000))} cores (${counted})`;
  }

  /**
   * @param {number[]} bars
   * @param {number} whole their weight
   */
  #describeStates(bars, whole) {
    if (measure.event !== "wall") return "";
    return this.#byState
      .slice(0, NO_STATE)
      .map((weights, state) => [state, bars.reduce((sum, bar) => sum + weights[bar], 0)])
      .filter(([, weight]) => weight > 0)
      .sort((a, b) => b[1] - a[1])
      .slice(0, STATES_IN_READOUT)
      .map(([state, weight]) => ` · ${STATES[state].key} ${formatShare(weight, whole)}`)
      .join("");
  }

  /** @param {Range} [range] whole bars; without one, the peak is described */
  #showReadout(range) {
    const axis = this.#axis;
    if (!axis) return;
    const { bars, barMs } = axis;
    const peak = this.#describeLoad(Math.max(...this.#layers[0]), barMs);
    let text = `Drag to select a time. The tallest bar is ${peak} in ${barMs / 1000} s`;
    if (range) {
      const within = bars.flatMap((bar, i) =>
        range.from <= bar.from && bar.to <= range.to ? [i] : [],
      );
      const weight = within.reduce((sum, bar) => sum + this.#layers[1][bar], 0);
      const ms = within.reduce((sum, bar) => sum + axis.recordedMs(bars[bar]), 0);
      text = `${this.#clock.range(range)}: ${this.#describeLoad(weight, ms)}`;
      text += this.#describeStates(within, weight);
    }
    this.#readout.textContent = this.#title + text;
  }
}
