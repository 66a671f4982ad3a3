// Which matches are visited and marked, in trees that are too wide for the fixture. No browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { findMarks, layOut } from "../../userspace/report/viewer/graph/layout.js";
import { matchingBoxes, MOST_MATCHES_VISITED } from "../../userspace/report/viewer/model/search.js";

const [OTHER, MATCH] = [0, 1];
const matches = { labels: Uint8Array.of(0, 1) };

/** As wide as its samples. */
function box(label, width, children = []) {
  const made = { label, width, children, parent: null };
  for (const child of children) child.parent = made;
  return made;
}

function treeOf(root) {
  const below = (each) =>
    each.label === MATCH ? each.width : each.children.reduce((sum, child) => sum + below(child), 0);
  const follows = ({ parent }) => parent !== null && (parent.label === MATCH || follows(parent));
  return { root, sumIn: (each) => (follows(each) ? each.width : below(each)) };
}

test("the widest match comes first, even beside a crowd of narrow ones", () => {
  const crowd = Array.from({ length: 2 * MOST_MATCHES_VISITED }, () => box(MATCH, 1));
  const widest = box(MATCH, 300, [box(MATCH, 200)]);
  const root = box(OTHER, 1300, [box(OTHER, 1000, crowd), box(OTHER, 300, [widest])]);
  const found = matchingBoxes(treeOf(root), matches);
  assert.equal(found[0], widest);
  assert.deepEqual(found.slice(1), crowd.slice(0, MOST_MATCHES_VISITED - 1));
});

test("a sliver is marked if it matches or leads to a match, not if it only follows one", () => {
  const root = box(OTHER, 1000, [
    box(MATCH, 500, [box(OTHER, 1)]),
    box(MATCH, 1),
    box(OTHER, 199),
    box(OTHER, 1),
    box(OTHER, 199),
    box(OTHER, 1, [box(MATCH, 1)]),
  ]);
  const marks = findMarks(layOut(root, root, 125, false), treeOf(root), matches);
  const leftsOf = (stretches) => stretches.map(({ left }) => left);
  assert.deepEqual(
    marks.map(({ boxes, slivers }) => [leftsOf(boxes), leftsOf(slivers)]),
    [
      [[], []],
      [[0], [62, 112]],
      [[], []],
    ],
  );
});
