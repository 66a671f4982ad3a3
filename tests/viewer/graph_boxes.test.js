// The boxes of random profiles, in every shape, against what lists of names give. No browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { BoxTree } from "../../userspace/report/viewer/model/boxes.js";
import { isCode, isJava, KIND, ORIGIN } from "../../userspace/report/viewer/common/kinds.js";
import { lineageOf } from "../../userspace/report/viewer/model/paths.js";

const PROFILES = 12;
const THREADS = ["", "one", "two"];
const METHODS = ["all", "[truncated]", "a", "b", "host", "library", "more", "native", "process"];
/** A method, a kind, a line and an origin. */
const FRAMES = [
  [0, KIND.task, 0, ORIGIN.none],
  [1, KIND.truncated, 0, ORIGIN.none],
  [2, KIND.c1, 1, ORIGIN.application],
  [2, KIND.inlined, 1, ORIGIN.application],
  [2, KIND.c1, 2, ORIGIN.application],
  [3, KIND.c2, 0, ORIGIN.none],
  [4, KIND.task, 0, ORIGIN.none],
  [5, KIND.c2, 1, ORIGIN.library],
  [5, KIND.c2, 2, ORIGIN.library],
  [6, KIND.c2, 0, ORIGIN.hidden],
  [7, KIND.native, 0, ORIGIN.library],
  [8, KIND.task, 0, ORIGIN.none],
];
const framesOf = (isKind) => [...FRAMES.keys()].filter((frame) => isKind(FRAMES[frame][1]));
const ROWS = framesOf((kind) => kind === KIND.task).slice(1);
const CODE = framesOf(isCode);

function randomBelow(seed) {
  return (limit) => (seed = (seed * 48271) % 2147483647) % limit;
}

/** A tree, with for each stack its weight and its frames. */
function randomProfile(random) {
  const nodes = { frame: [], parent: [], end: [] };
  const stacks = { node: [], thread: [], weight: [], frames: [] };
  function grow(path, parent) {
    const node = nodes.frame.push(path.at(-1) ?? 0) - 1;
    nodes.parent.push(parent);
    for (const thread of [...THREADS.keys()].filter(() => random(3) === 0)) {
      stacks.node.push(node);
      stacks.thread.push(thread);
      stacks.weight.push(random(4));
      stacks.frames.push(path);
    }
    const amongRows = FRAMES[nodes.frame[node]][1] === KIND.task;
    for (const frame of amongRows ? [CODE[0], ...ROWS, 1, ...CODE.slice(1)] : CODE) {
      if (random(6) > path.length + 1) grow([...path, frame], node);
    }
    nodes.end[node] = nodes.frame.length;
  }
  grow([], 0);
  const columns = [0, 1, 2, 3].map((i) => Uint32Array.from(FRAMES, (frame) => frame[i]));
  const [method, kind, line, origin] = columns;
  return {
    nodes,
    stacks,
    threads: THREADS,
    methods: { name: METHODS },
    frames: { method, kind, line, origin },
  };
}

function namesOf(frames, thread, shape) {
  const folds = ([method] = []) => shape.fold && ["library", "more"].includes(METHODS[method]);
  const shown = frames
    .map((frame) => FRAMES[frame])
    .filter(([, kind]) => !shape.java || isJava(kind) || !isCode(kind))
    .filter((frame, i, all) => !(folds(frame) && folds(all[i - 1])));
  const names = shown.map(
    ([method, , line]) => METHODS[method] + (shape.lines && line ? `:${line}` : ""),
  );
  if (shape.reversed) names.reverse();
  const rows = shape.reversed ? 0 : shown.filter(([, kind]) => kind === KIND.task).length;
  if (shape.threads && thread > 0) names.splice(rows, 0, `[${THREADS[thread]}]`);
  return names;
}

function expectedTotals({ stacks }, shape) {
  const totals = {};
  stacks.weight.forEach((weight, stack) => {
    const names = namesOf(stacks.frames[stack], stacks.thread[stack], shape);
    for (let depth = 1; weight > 0 && depth <= names.length; depth++) {
      const path = names.slice(0, depth).join(";");
      totals[path] = (totals[path] ?? 0) + weight;
    }
  });
  return totals;
}

function totalsOf(box) {
  return box.children.flatMap((child) => [
    [
      lineageOf(child)
        .map(({ name }) => name)
        .join(";"),
      child.weight,
    ],
    ...totalsOf(child),
  ]);
}

test("every shape has one box for each path of names, with that path's samples", () => {
  let boxes = 0;
  for (let seed = 1; seed <= PROFILES; seed++) {
    const data = randomProfile(randomBelow(seed));
    for (let bits = 0; bits < 32; bits++) {
      const [reversed, threads, lines, java, fold] = [1, 2, 4, 8, 16].map((bit) => (bits & bit) > 0);
      const shape = { reversed, threads, lines, java, fold };
      const found = totalsOf(new BoxTree(data, shape, [data.stacks.weight], [1]).root);
      const expected = Object.entries(expectedTotals(data, shape));
      assert.deepEqual(found.sort(), expected.sort(), `seed ${seed}, ${JSON.stringify(shape)}`);
      boxes += found.length;
    }
  }
  assert.ok(boxes > 10_000, `only ${boxes} boxes were compared`);
});
