// Zooms from one box of the matches, or of the chosen method, to the next.

import { pathOf } from "./paths.js";

/** @import { Box } from "./boxes.js" */
/** @import { Model } from "./model.js" */
/** @import { Sought } from "./search.js" */

/**
 * @param {Box[]} boxes
 * @param {Box} present need not be one of them
 * @param {1 | -1} direction
 */
function boxAfter(boxes, present, direction) {
  const index = boxes.indexOf(present);
  return boxes.at((index < 0 && direction < 0 ? -1 : index + direction) % boxes.length);
}

/**
 * The folded matches take their turn together, as if they were one box.
 * @param {Model} model
 * @param {Sought} sought
 * @param {1 | -1} direction
 */
function isTurnOfFolded(model, sought, direction) {
  const { tree, focus } = model;
  const boxes = model.boxesOf(sought);
  if (!sought.folded || boxes.length === 0) return sought.folded !== null;
  if (direction < 0) return false;
  const next = boxes[boxes.indexOf(focus) + 1];
  return !next || tree.sumIn(next, sought.sums) < tree.sumIn(tree.root, sought.folded.sums);
}

/**
 * Changes the view first if the next box is not in it: if it is folded, or of the side of a
 * differential graph that has no width.
 * @param {Model} model
 * @param {() => Sought | null} seek what is sought in the present view
 * @param {1 | -1} direction
 * @param {{amend?: boolean}} how as for `Model.change`
 */
export function stepTo(model, seek, direction, { amend = false } = {}) {
  const start = model.view;
  const change = (/** @type {Partial<Model["view"]>} */ changes) =>
    model.change(changes, { amend: amend || model.view !== start });
  const boxes = () => model.boxesOf(/** @type {Sought} */ (seek()));

  const sought = seek();
  if (!sought || model.tree.sumIn(model.tree.root, sought.sums) === 0) return;
  const folded = isTurnOfFolded(model, sought, direction) ? sought.folded : null;
  if (folded) change({ fold: false, zoom: "" });
  if (boxes().length === 0) change({ width: "" });
  const unfolded = folded && boxes().find((box) => model.tree.hasNode(box, folded.nodes));
  const box = unfolded ?? boxAfter(boxes(), model.focus, direction);
  if (box) change({ zoom: pathOf(box) });
}
