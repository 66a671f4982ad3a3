// The boxes of a flame graph. A method is one box however it ran, so a box may stand for many nodes
// of the tree. Boxes are made when first needed; most of a large profile never is.

import { isCode, KIND, KIND_NAMES } from "../common/kinds.js";
import { printable, spellingsOf } from "../common/labels.js";
import { Walk } from "./walk.js";

/** @import { PageData } from "./data.js" */
/** @import { Shape } from "./view.js" */
/** @import { Emit } from "./walk.js" */

/** A span is a node and a range, and the index of the next span of its box, or 0. */
const SPAN_SIZE = 4;

/** @type {Box[]} */
const NO_BOXES = [];

export class Box {
  #tree;
  /** @type {Box[] | undefined} */
  #children;
  /** @type {number | undefined} */
  #kind;
  firstSpan = 0;
  /** On a differential page, this is of the side after. */
  weight = 0;
  weightBefore = 0;
  /** As a share of the root's. */
  width = 0;

  /**
   * @param {BoxTree} tree
   * @param {Box | null} parent
   * @param {number} label
   */
  constructor(tree, parent, label) {
    this.#tree = tree;
    this.parent = parent;
    this.label = label;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** From left to right, sorted by name. */
  get children() {
    return (this.#children ??= this.#tree.childrenOf(this));
  }

  get name() {
    return this.#tree.nameOf(this.label);
  }

  /** For a place with little room. */
  get shortName() {
    return printable(isCode(this.kind) ? spellingsOf(this.name)[1] : this.name);
  }

  /** Tells it from its siblings, as a function and a kernel function may share a name. */
  get key() {
    return this.#tree.keyOf(this.label);
  }

  /** -1 for a thread. */
  get method() {
    return this.#tree.methodOf(this.label);
  }

  /** Whether it stands for a run of library frames, of which it names the first. */
  get isFolded() {
    return this.#tree.isFolded(this.label);
  }

  /** The commonest of its frames' kinds. */
  get kind() {
    if (this.#kind === undefined) {
      const weight = this.#tree.weightByKind(this);
      this.#kind = weight.indexOf(Math.max(...weight));
    }
    return this.#kind;
  }
}

export class BoxTree {
  #data;
  #walk;
  /** By side, the weight before each place in the walk's order. */
  #sums;
  #scales;
  #spans = new Int32Array(1024 * SPAN_SIZE);
  #spansEnd = SPAN_SIZE;
  /** While a box's children are made: the box, and by label 1 + the index of its child. */
  #parent = /** @type {Box | null} */ (null);
  #made = NO_BOXES;
  #madeByLabel;

  /**
   * @param {PageData} data
   * @param {Shape} shape
   * @param {Float64Array[]} weights by side, then by stack
   * @param {number[]} scales by side, the width of a unit of weight
   */
  constructor(data, shape, weights, scales) {
    this.#data = data;
    this.shape = shape;
    this.#walk = new Walk(data, shape);
    this.#sums = weights.map((byStack) => this.sumsOf(byStack));
    this.#scales = scales;
    this.#madeByLabel = new Uint32Array(this.#walk.labelCount);
    const [root] = this.#collect(null, () => this.#walk.start(this.#addSpan));
    this.root = root ?? new Box(this, null, 0);
  }

  /**
   * Running sums, for `sumIn`.
   * @param {Float64Array} weights by stack
   */
  sumsOf(weights) {
    const { order } = this.#walk;
    const sums = new Float64Array(order.length + 1);
    for (let i = 0; i < order.length; i++) sums[i + 1] = sums[i] + weights[order[i]];
    return sums;
  }

  /**
   * @param {Box} box
   * @param {Float64Array} sums
   */
  sumIn(box, sums) {
    let sum = 0;
    this.#eachSpan(box, (_, from, to) => (sum += sums[to] - sums[from]));
    return sum;
  }

  /**
   * @param {Box} box
   * @param {Uint8Array} marks by stack
   */
  markStacks(box, marks) {
    this.#eachSpan(box, (_, from, to) => {
      for (let place = from; place < to; place++) marks[this.#walk.order[place]] = 1;
    });
  }

  /**
   * @param {Box} box
   * @param {Uint8Array} marks by node
   */
  hasNode(box, marks) {
    let found = false;
    this.#eachSpan(box, (node) => (found ||= marks[node] === 1));
    return found;
  }

  /** By node: the first of the folded run that it is in, or 0. */
  get runStarts() {
    return this.#walk.runStarts;
  }

  /** @param {number} label */
  isFolded(label) {
    return this.#walk.folds[label] === 1;
  }

  /**
   * @param {Box} box
   * @returns {number[]} by kind, of all sides together
   */
  weightByKind(box) {
    const weight = KIND_NAMES.map(() => 0);
    const { frames, nodes } = this.#data;
    const isThread = box.method < 0;
    this.#eachSpan(box, (node, from, to) => {
      const kind = isThread || node < 0 ? KIND.task : frames.kind[nodes.frame[node]];
      for (const sums of this.#sums) weight[kind] += sums[to] - sums[from];
    });
    return weight;
  }

  /**
   * The source file or binary of one of its frames.
   * @param {Box} box
   */
  fileOf(box) {
    const { files, frames, nodes } = this.#data;
    const node = this.#spans[box.firstSpan];
    return box.method < 0 || node < 0 ? "" : files[frames.file[nodes.frame[node]]];
  }

  /** @param {number} label */
  methodOf(label) {
    const { method } = this.#data.frames;
    return label < method.length ? method[label] : -1;
  }

  /** @param {number} label */
  nameOf(label) {
    const { frames, methods, threads } = this.#data;
    if (label >= frames.method.length) return `[${threads[label - frames.method.length]}]`;
    const name = methods.name[frames.method[label]];
    return this.shape.lines && frames.line[label] > 0 ? `${name}:${frames.line[label]}` : name;
  }

  /** @param {number} label */
  keyOf(label) {
    const kind = this.#data.frames.kind[label] ?? "thread";
    return kind < KIND.kernel ? this.nameOf(label) : `${kind} ${this.nameOf(label)}`;
  }

  /** @param {Box} box */
  childrenOf(box) {
    return this.#collect(box, () => {
      for (let span = box.firstSpan; span > 0; span = this.#spans[span + 3]) {
        const spans = this.#spans;
        this.#walk.step(spans[span], spans[span + 1], spans[span + 2], this.#addSpan);
      }
    });
  }

  /**
   * @param {Box} box
   * @param {(node: number, from: number, to: number) => void} visit
   */
  #eachSpan(box, visit) {
    const spans = this.#spans;
    for (let span = box.firstSpan; span > 0; span = spans[span + 3]) {
      visit(spans[span], spans[span + 1], spans[span + 2]);
    }
  }

  /**
   * @param {Box | null} parent
   * @param {() => void} addSpans
   */
  #collect(parent, addSpans) {
    this.#parent = parent;
    const boxes = (this.#made = /** @type {Box[]} */ ([]));
    addSpans();
    if (boxes.length > 1) boxes.sort((a, b) => a.label - b.label);
    const isDiff = this.#scales.length > 1;
    for (const box of boxes) {
      this.#madeByLabel[box.label] = 0;
      box.width = isDiff
        ? box.weightBefore * this.#scales[0] + box.weight * this.#scales[1]
        : box.weight * this.#scales[0];
    }
    return boxes.length > 0 ? boxes : NO_BOXES;
  }

  /** @type {Emit} */
  #addSpan = (label, node, from, to) => {
    const sides = this.#sums;
    const after = sides[sides.length - 1];
    const weight = after[to] - after[from];
    const weightBefore = sides.length > 1 ? sides[0][to] - sides[0][from] : 0;
    if (weight + weightBefore === 0) return;

    this.#madeByLabel[label] ||= this.#made.push(new Box(this, this.#parent, label));
    const box = this.#made[this.#madeByLabel[label] - 1];
    box.weight += weight;
    box.weightBefore += weightBefore;

    if (this.#spansEnd === this.#spans.length) {
      const larger = new Int32Array(2 * this.#spans.length);
      larger.set(this.#spans);
      this.#spans = larger;
    }
    const span = this.#spansEnd;
    this.#spansEnd += SPAN_SIZE;
    this.#spans[span] = node;
    this.#spans[span + 1] = from;
    this.#spans[span + 2] = to;
    this.#spans[span + 3] = box.firstSpan;
    box.firstSpan = span;
  };
}
