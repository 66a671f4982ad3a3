// Where each box lies when one of them fills the width, and where a search's matches do, so that
// those too narrow to draw or out of view can be pointed at.

import { lineageOf } from "../model/paths.js";
import { foldsMatch } from "../model/search.js";

/** @import { Box, BoxTree } from "../model/boxes.js" */
/** @import { Sought } from "../model/search.js" */

/** @typedef {{left: number, width: number}} Stretch in CSS pixels */
/** @typedef {Stretch & {box: Box}} Place */

/**
 * @typedef {object} Row
 * @property {Place[]} places from left to right
 * @property {(Stretch & {boxes: Box[]})[]} slivers runs of boxes too narrow to draw, which must
 *   not pass for self time
 */

const NARROWEST_BOX = 0.75;
/** Stacks have not yet parted ways in a row while one box takes this much of it. */
const TRUNK_SHARE = 2 / 3;

/** @type {(a: Box, b: Box) => number} */
const widestFirst = (a, b) => b.width - a.width;

/**
 * @param {Place[]} parents
 * @param {number} scale the root's width
 * @param {boolean} heavy
 * @returns {Row}
 */
function rowAfter(parents, scale, heavy) {
  /** @type {Row} */
  const row = { places: [], slivers: [] };
  for (const parent of parents) {
    let left = parent.left;
    let drawnTo = left;
    /** @type {Box[]} */
    let boxes = [];
    const endSlivers = () => {
      if (boxes.length === 0) return;
      row.slivers.push({ left: drawnTo, width: left - drawnTo, boxes });
      boxes = [];
    };
    const { children } = parent.box;
    for (const box of heavy ? children.slice().sort(widestFirst) : children) {
      const width = box.width * scale;
      if (width >= NARROWEST_BOX) {
        endSlivers();
        row.places.push({ box, left, width });
        drawnTo = left + width;
      } else if (width > 0) {
        boxes.push(box);
      }
      left += width;
    }
    endSlivers();
  }
  return row;
}

/**
 * @param {Box} root
 * @param {Box} focus
 * @param {number} width
 * @param {boolean} heavy whether neighbours are sorted by width, not by name
 * @returns {Row[]} by depth: the boxes that lead to `focus`, itself, and those that follow it
 */
export function layOut(root, focus, width, heavy) {
  if (focus.width === 0) return [];
  /** @type {Row[]} */
  const rows = [root, ...lineageOf(focus)].map((box) => ({
    places: [{ box, left: 0, width }],
    slivers: [],
  }));
  for (;;) {
    const row = rowAfter(rows[rows.length - 1].places, width / focus.width, heavy);
    if (row.places.length + row.slivers.length === 0) return rows;
    rows.push(row);
  }
}

/**
 * The first row in which the samples part ways, or the number of rows. Those before it say little.
 * @param {Row[]} rows
 * @param {number} width
 */
export function firstFork(rows, width) {
  const depth = rows.findIndex(
    (row) => !row.places.some((place) => place.width >= TRUNK_SHARE * width),
  );
  return depth < 0 ? rows.length : depth;
}

/**
 * The application's widest box, and those of its boxes that carry on most of that one's samples.
 * @param {Row[]} rows
 * @param {(box: Box) => boolean} isOwn whether it is the application's
 * @returns {Box[]} by depth
 */
export function widestOfApplication(rows, isOwn) {
  const own = rows.flatMap(({ places }) => places.map(({ box }) => box).filter(isOwn));
  const [widest] = own.sort(widestFirst);
  const path = [];
  for (let box = widest; box && box.width >= widest.width / 2;) {
    path.push(box);
    [box] = box.children.slice().sort(widestFirst);
  }
  return path.filter(isOwn);
}

/**
 * @typedef {object} Marks
 * @property {Stretch[]} boxes those that match, or into which a match is folded
 * @property {Stretch[]} slivers those that match, or stand for an undrawn callee that does
 */

/**
 * @param {Row["slivers"][number]} run
 * @param {(box: Box) => boolean} isMarked
 * @returns {Stretch[]} at most one for each pixel
 */
function marksInRun({ left, width, boxes }, isMarked) {
  const scale = width / boxes.reduce((sum, box) => sum + box.width, 0);
  const lastPixel = Math.max(0, Math.ceil(left + width - 0.01) - 1);
  /** @type {Stretch[]} */
  const marks = [];
  for (const box of boxes) {
    const pixel = Math.min(Math.floor(left), lastPixel);
    if (pixel !== marks.at(-1)?.left && isMarked(box)) marks.push({ left: pixel, width: 1 });
    left += box.width * scale;
  }
  return marks;
}

/**
 * @param {Row[]} rows
 * @param {BoxTree} tree
 * @param {Sought} sought
 * @returns {Marks[]} by depth
 */
export function findMarks(rows, tree, sought) {
  const { labels, sums } = sought;
  /** @type {Set<Box | null>} boxes that match or follow a match, as all their samples then do */
  const covered = new Set();
  const isMarked = (/** @type {Box} */ box) =>
    labels[box.label] === 1 || (!covered.has(box.parent) && tree.sumIn(box, sums) > 0);
  return rows.map(({ places, slivers }) => {
    for (const { box } of places) {
      if (labels[box.label] || covered.has(box.parent)) covered.add(box);
    }
    return {
      boxes: places.filter(({ box }) => labels[box.label] || foldsMatch(tree, sought, box)),
      slivers: slivers.flatMap((run) => marksInRun(run, isMarked)),
    };
  });
}
