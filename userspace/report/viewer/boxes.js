// The boxes of a flame graph. A method is one box however it ran, so a box may stand for several
// nodes of the tree. Boxes are made when first drawn; most of a large profile never is.

import { KINDS } from "./kinds.js";

/** @import { Tree } from "./tree.js" */

export class Box {
  #tree;
  #nodes;
  /** @type {Box[] | undefined} */
  #children;

  /**
   * @param {Tree} tree
   * @param {number[]} nodes
   * @param {Box | null} parent
   */
  constructor(tree, nodes, parent) {
    this.#tree = tree;
    this.#nodes = nodes;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.label = tree.label[nodes[0]];
    this.name = tree.labels[this.label].name;
    /** The samples to the left of this box. */
    this.start = 0;
    this.total = nodes.reduce((sum, node) => sum + tree.total[node], 0);
    this.self = nodes.reduce((sum, node) => sum + tree.self[node], 0);
    this.kind = this.samplesByKind()[0][0];
  }

  /** @returns {[string, number][]} the commonest first */
  samplesByKind() {
    /** @type {Map<string, number>} */
    const samples = new Map();
    for (const node of this.#nodes) {
      const { kind } = this.#tree.labels[this.#tree.label[node]];
      samples.set(kind, (samples.get(kind) ?? 0) + this.#tree.total[node]);
    }
    return [...samples].sort((a, b) => b[1] - a[1]);
  }

  /** From left to right, sorted by name. */
  get children() {
    return (this.#children ??= this.#makeChildren());
  }

  #makeChildren() {
    const children = this.#groupChildNodes().map((nodes) => new Box(this.#tree, nodes, this));
    children.sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
    let start = this.start;
    for (const child of children) {
      child.start = start;
      start += child.total;
    }
    return children;
  }

  #groupChildNodes() {
    const { labels, label, end } = this.#tree;
    /** @type {Map<string, number[]>} */
    const groups = new Map();
    for (const node of this.#nodes) {
      for (let child = node + 1; child < end[node]; child = end[child]) {
        const { name, kind } = labels[label[child]];
        const key = `${KINDS[kind].family} ${name}`;
        const group = groups.get(key);
        if (group) group.push(child);
        else groups.set(key, [child]);
      }
    }
    return [...groups.values()];
  }
}

/**
 * What shows when `focus` fills the width: its callers, itself, and its callees.
 * @param {Box} focus
 * @param {number} fewestSamples narrower boxes are left out
 * @returns {Box[][]} by depth
 */
export function rowsAround(focus, fewestSamples) {
  const rows = [];
  for (let caller = focus.parent; caller; caller = caller.parent) rows.push([caller]);
  rows.reverse();
  for (let row = [focus]; row.length > 0; ) {
    rows.push(row);
    row = row.flatMap((box) => box.children.filter((child) => child.total >= fewestSamples));
  }
  return rows;
}
