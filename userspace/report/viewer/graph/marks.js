// Where a search's matches lie, so that those too narrow to draw or out of view can be pointed at.

/** @import { Box, BoxTree } from "../model/boxes.js" */
/** @import { Row, Stretch } from "./layout.js" */
/** @import { Matches } from "../model/search.js" */

/**
 * @typedef {object} Marks
 * @property {Stretch[]} boxes those that match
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
 * @param {Pick<Matches, "labels" | "sums">} matches
 * @returns {Marks[]} by depth
 */
export function findMarks(rows, tree, { labels, sums }) {
  /** @type {Set<Box | null>} boxes that match or follow a match, as all their samples then do */
  const covered = new Set();
  const isMarked = (/** @type {Box} */ box) =>
    labels[box.label] === 1 || (!covered.has(box.parent) && tree.sumIn(box, sums) > 0);
  return rows.map(({ places, slivers }) => {
    for (const { box } of places) {
      if (labels[box.label] || covered.has(box.parent)) covered.add(box);
    }
    return {
      boxes: places.filter(({ box }) => labels[box.label]),
      slivers: slivers.flatMap((run) => marksInRun(run, isMarked)),
    };
  });
}
