// Steps from a box of a flame graph to the next row, in any shape, without building a tree for it.
//
// Stacks are put in an order in which those that share a node are neighbours. A box is then a list
// of spans: a node, and the range of stacks that reach the box by that node.

import { isCode, isManaged, KIND } from "../common/kinds.js";
import { libraryFrames, runStartsOf } from "./folding.js";

/** @import { PageData } from "./data.js" */
/** @import { Shape } from "./view.js" */

/**
 * Takes a span of the next row.
 * @callback Emit
 * @param {number} label
 * @param {number} node
 * @param {number} from
 * @param {number} to
 * @returns {void}
 */

/**
 * The stacks by thread, and by node within a thread.
 * @param {PageData} data
 */
function orderByThread({ stacks, threads }) {
  const next = new Uint32Array(threads.length + 1);
  for (let i = 0; i < stacks.thread.length; i++) next[stacks.thread[i] + 1]++;
  for (let thread = 1; thread < next.length; thread++) next[thread] += next[thread - 1];
  const order = new Uint32Array(stacks.thread.length);
  for (let i = 0; i < order.length; i++) order[next[stacks.thread[i]]++] = i;
  return order;
}

/**
 * A label is what boxes are merged and sorted by: the first frame of a method or of one of its
 * lines. The labels of threads follow those of frames.
 * @param {PageData} data
 * @param {boolean} lines
 */
function labelFrames({ frames }, lines) {
  const labels = new Uint32Array(frames.method.length);
  for (let frame = 1; frame < labels.length; frame++) {
    const sameMethod = frames.method[frame] === frames.method[frame - 1];
    const sameLine = !lines || frames.line[frame] === frames.line[frame - 1];
    labels[frame] = sameMethod && sameLine ? labels[frame - 1] : frame;
  }
  return labels;
}

/** A span's node is negative, as `~node`, while its thread's row is still to come. */
export class Walk {
  #data;
  #shape;
  #labels;
  /** By frame. */
  #shown;
  /** By place in the order. */
  #nodeAt;
  /** @type {Uint32Array | undefined} */
  #runStarts;

  /**
   * @param {PageData} data
   * @param {Shape} shape
   */
  constructor(data, shape) {
    this.#data = data;
    this.#shape = shape;
    /** By frame: whether its boxes are folded runs. */
    this.folds = shape.fold ? libraryFrames(data) : new Uint8Array(data.frames.kind.length);
    this.#labels = labelFrames(data, shape.lines);
    this.#shown = data.frames.kind.map((kind) =>
      Number(!shape.java || isManaged(kind) || !isCode(kind)),
    );
    this.labelCount = this.#labels.length + data.threads.length;

    const { node } = data.stacks;
    this.order = shape.threads ? orderByThread(data) : new Uint32Array(node.length);
    this.#nodeAt = shape.threads ? new Uint32Array(node.length) : node;
    for (let i = 0; i < node.length; i++) {
      if (shape.threads) this.#nodeAt[i] = node[this.order[i]];
      else this.order[i] = i;
    }
  }

  /** By node: the first of the folded run that it is in, or 0. */
  get runStarts() {
    return (this.#runStarts ??= runStartsOf(this.#data.nodes, this.folds, this.#shown));
  }

  /** @param {Emit} emit */
  start(emit) {
    const count = this.order.length;
    if (!this.#shape.threads) return emit(0, 0, 0, count);
    for (let from = 0, to = 0; from < count; from = to) {
      const thread = this.#threadAt(from);
      while (to < count && this.#threadAt(to) === thread) to++;
      emit(0, thread > 0 ? ~0 : 0, from, to);
    }
  }

  /**
   * @param {number} node
   * @param {number} from
   * @param {number} to
   * @param {Emit} emit
   */
  step(node, from, to, emit) {
    if (node < 0) this.#stepToThread(~node, from, to, emit);
    else if (!this.#shape.reversed) this.#stepToCallees(node, from, to, emit);
    else if (node === 0) this.#stepToTops(from, to, emit);
    else this.#emitShownCaller(this.#data.nodes.parent[node], from, to, emit);
  }

  /** @param {number} place */
  #threadAt(place) {
    return this.#data.stacks.thread[this.order[place]];
  }

  /**
   * The first place in a range whose node is not before this one.
   * @param {number} node
   * @param {number} from
   * @param {number} to
   */
  #placeOf(node, from, to) {
    const nodeAt = this.#nodeAt;
    if (from === to || nodeAt[to - 1] < node) return to;
    if (nodeAt[from] >= node) return from;
    while (from < to) {
      const middle = (from + to) >>> 1;
      if (nodeAt[middle] < node) from = middle + 1;
      else to = middle;
    }
    return from;
  }

  /**
   * A thread's row comes after those of its container and process, or first if reversed.
   * @param {number} node
   * @param {number} from
   * @param {number} to
   * @param {Emit} emit
   */
  #stepToThread(node, from, to, emit) {
    const thread = this.#labels.length + this.#threadAt(from);
    let rest = from;
    if (!this.#shape.reversed) {
      this.#stepToCallees(node, from, to, (label, callee, calleeFrom, calleeTo) => {
        if (this.#data.frames.kind[label] !== KIND.task) return;
        if (rest < calleeFrom) emit(thread, node, rest, calleeFrom);
        emit(label, ~callee, calleeFrom, calleeTo);
        rest = calleeTo;
      });
    }
    if (rest < to) emit(thread, node, rest, to);
  }

  /**
   * @param {number} caller
   * @param {number} from
   * @param {number} to
   * @param {Emit} emit
   */
  #stepToCallees(caller, from, to, emit) {
    const { frame, end } = this.#data.nodes;
    const isInRun = this.folds[frame[caller]];
    for (let node = caller + 1; (from = this.#placeOf(node, from, to)) < to;) {
      while (end[node] <= this.#nodeAt[from]) node = end[node];
      if (this.#shown[frame[node]] && !(isInRun && this.folds[frame[node]])) {
        const after = this.#placeOf(end[node], from, to);
        emit(this.#labels[frame[node]], node, from, after);
        from = after;
        node = end[node];
      } else {
        node++;
      }
    }
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {Emit} emit
   */
  #stepToTops(from, to, emit) {
    for (let after = from; from < to; from = after) {
      const node = this.#nodeAt[from];
      while (after < to && this.#nodeAt[after] === node) after++;
      this.#emitShownCaller(node, from, after, emit);
    }
  }

  /**
   * Emits this node, or the nearest caller that is shown.
   * @param {number} node
   * @param {number} from
   * @param {number} to
   * @param {Emit} emit
   */
  #emitShownCaller(node, from, to, emit) {
    const { frame, parent } = this.#data.nodes;
    while (!this.#shown[frame[node]]) node = parent[node];
    if (this.folds[frame[node]]) node = this.runStarts[node];
    if (node > 0) emit(this.#labels[frame[node]], node, from, to);
  }
}
