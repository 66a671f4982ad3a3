// Reads the real recording's pages, and compares them with the samples.

import assert from "node:assert/strict";
import { count, percent, secondsOf } from "./real_samples.js";
import { tableRows } from "./tables_page.js";

const ROW_HEIGHT = 18;
/** The pointer finds every box of this share of the width, and some narrower ones. */
const NARROWEST_FOUND = 0.01;

/** All three are on at first: the recording has an application, and --threads and --lines. */
export const PLAIN = "threads=0&lines=0&fold=0";

/** A kernel function's box has no suffix. */
export const shown = (name) => name.replace(/_\[k\]$/, "");

/** Runs in the page: its name, and the cells of each row of its tables. */
function readTooltip() {
  const tooltip = document.getElementById("tooltip");
  const textsOf = ({ cells }) => [...cells].map((cell) => cell.textContent);
  const rows = [...tooltip.querySelectorAll("tr")].map(textsOf);
  return tooltip.hidden ? null : { name: tooltip.querySelector(".name").textContent, rows };
}

export const tooltipOf = (page) => page.evaluate(readTooltip);

/** Runs in the page. Scrolls a row into view, and moves the pointer along it. */
function sweepRow({ readBox, rowEnd, rowHeight, narrowest, within }) {
  const [viewport, canvas, outline, icicle] = ["viewport", "graph", "outline", "switch-icicle"].map(
    (id) => document.getElementById(id),
  );
  const hangs = icicle.ariaPressed === "true";
  const scrolled = Math.max(0, rowEnd - viewport.clientHeight);
  const fromRoot = rowEnd - scrolled - rowHeight / 2;
  viewport.scrollTop = hangs ? scrolled : viewport.scrollHeight - viewport.clientHeight - scrolled;
  viewport.dispatchEvent(new Event("scroll"));
  const graph = canvas.getBoundingClientRect();
  const span = within ?? graph;
  const step = Math.max(1, Math.floor(narrowest * span.width) - 1);
  const y = hangs ? graph.top + fromRoot : graph.bottom - fromRoot;
  const boxes = [];
  for (let x = Math.ceil(span.left); x < span.left + span.width - 1; x += step) {
    canvas.dispatchEvent(new MouseEvent("mousemove", { clientX: x, clientY: y }));
    if (outline.hidden) continue;
    const left = graph.left + parseFloat(outline.style.left);
    const width = parseFloat(outline.style.width);
    boxes.push({ ...readBox(), left, width, x: left + width / 2, y, share: width / graph.width });
    x = Math.max(x, Math.floor(left + width));
  }
  canvas.dispatchEvent(new MouseEvent("mouseleave"));
  return boxes;
}

/** @param [within] a box of an earlier row, outside which it does not look */
export async function boxesInRow(page, depth, within) {
  const readBox = await page.evaluateHandle(`(${readTooltip})`);
  const row = { rowEnd: (depth + 1) * ROW_HEIGHT, rowHeight: ROW_HEIGHT };
  return page.evaluate(sweepRow, { ...row, readBox, narrowest: NARROWEST_FOUND, within });
}

/** The widest box that has the depth and the name of the path's end. */
export async function boxAt(page, path, within) {
  const boxes = await boxesInRow(page, path.length, within);
  const named = boxes.filter(({ name }) => name === shown(path.at(-1)));
  assert.ok(named.length > 0, `no box for ${path.join(";")}`);
  return named.sort((a, b) => b.width - a.width)[0];
}

export async function clickBox(page, path, options) {
  const { x, y } = await boxAt(page, path);
  await page.mouse.click(x, y, options);
}

/**
 * Each box of these rows is one that `graph` has, with its samples and width, and none that the
 * pointer can find is missing. `graph` holds the samples that fill the width.
 */
export async function assertRows(page, graph, depths) {
  for (const depth of depths) {
    const unseen = graph.boxesAt(depth);
    const boxes = await boxesInRow(page, depth);
    for (const { name, rows, share } of boxes) {
      const [[, total], self] = [rows[1], rows.find(([title]) => title === "Self")?.[1]];
      const hasTimes = (box) => count(box.total) === total && (!self || count(box.self) === self);
      const index = unseen.findIndex((box) => shown(box.path.at(-1)) === name && hasTimes(box));
      assert.ok(index >= 0, `row ${depth} has ${name} with ${total} samples, ${self} of them its own`);
      const [box] = unseen.splice(index, 1);
      assert.ok(Math.abs(share - box.total / graph.total) < 0.001, `${name} has the wrong width`);
    }
    const missed = unseen.filter(({ total }) => total / graph.total > NARROWEST_FOUND);
    assert.deepEqual(missed, [], `row ${depth} lacks boxes`);
  }
}

/** As the page words a part of the samples that it shows. */
export function partText(part, whole, noun = "samples") {
  return `${percent(part, whole)} (${count(part)} of ${count(whole)} ${noun})`;
}

export async function assertSelected(page, selected, all) {
  const share = percent(selected.total, all.total);
  const text = `${count(selected.total)} of ${count(all.total)} samples selected (${share})`;
  const isPart = selected.total < all.total;
  assert.equal(await page.textContent("#selected"), isPart ? text : `${count(all.total)} samples`);
}

export async function assertZoom(page, name, part, whole) {
  assert.equal(await page.textContent("#zoom"), `Zoom: ${name}, ${partText(part, whole)}`);
}

/** Runs in the page: the first point of the timeline whose readout reaches that second. */
function findSecond(timeline, second) {
  const canvas = timeline.querySelector("canvas");
  const { left, right, top } = canvas.getBoundingClientRect();
  /** The ends of the bar there, in milliseconds since midnight. */
  const barAt = (clientX) => {
    canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY: top }));
    const times = [...timeline.textContent.matchAll(/(\d\d):(\d\d):([\d.]+)/g)];
    return times.map(([, h, min, s]) => 1000 * (3600 * h + 60 * min + Number(s)));
  };
  const [start] = barAt(left);
  const day = 86_400_000;
  let [low, high] = [Math.ceil(left), Math.floor(right)];
  while (low < high) {
    const clientX = (low + high) >> 1;
    if (Math.round(barAt(clientX)[1] - start + day) % day < 1000 * second) low = clientX + 1;
    else high = clientX;
  }
  return { start: left + 1, x: low + 1, y: top + 10 };
}

/**
 * Drags over the timeline, from its start to where pprof's labels first divide the samples.
 * @returns the samples in that range
 */
export async function dragOverStart(page, samples, timeline = 0) {
  const seconds = secondsOf(samples);
  const { start, x, y } = await page.locator(".timeline").nth(timeline).evaluate(findSecond, seconds[1]);
  await page.mouse.move(start, y);
  await page.mouse.down();
  await page.mouse.move(x, y);
  await page.mouse.up();
  return samples.where(({ second }) => second < seconds[1]);
}

/** Goes through the history, and waits until the page has followed. */
export function travel(page, steps) {
  return page.evaluate((delta) => {
    history.go(delta);
    return new Promise((resolve) => addEventListener("popstate", () => resolve(), { once: true }));
  }, steps);
}

/** The RGB that is painted at a point, whatever its opacity; null where nothing is. */
export function paintAt(page, { x, y }) {
  return page.evaluate(
    (point) => {
      const canvas = document.getElementById("graph");
      const { left, top } = canvas.getBoundingClientRect();
      const pixel = canvas.getContext("2d").getImageData(point.x - left, point.y - top, 1, 1).data;
      return pixel[3] > 0 ? [...pixel.slice(0, 3)] : null;
    },
    // Above the label.
    { x, y: y - ROW_HEIGHT / 2 + 1 },
  );
}

/** Asserts that a box has the colour of the legend's entry. */
export async function assertColour(page, box, entry) {
  const swatch = page.locator("#legend").getByText(entry, { exact: true }).locator(".swatch");
  const wanted = (await swatch.evaluate((each) => getComputedStyle(each).backgroundColor)).match(/\d+/g);
  const painted = await paintAt(page, box);
  const isAlike = painted?.every((channel, i) => Math.abs(channel - wanted[i]) <= 3);
  assert.ok(isAlike, `${box.name} is ${painted}, not ${wanted}`);
}

export const shareCell = (part, whole) => (part > 0 ? [count(part), percent(part, whole)] : ["–"]);
export const unordered = (rows) => rows.map((row) => row.join(" | ")).sort();

export function assertDescending(numbers) {
  assert.deepEqual(numbers, numbers.toSorted((a, b) => b - a));
}

/** Every row of the table, and their order. */
export async function assertMethods(page, selected, { order = "self", named = /./ } = {}) {
  const methods = selected.methods();
  const rows = await tableRows(page);
  const cell = (part) => shareCell(part, selected.total);
  const expected = [...methods]
    .filter(([name]) => named.test(name))
    .map(([name, { self, total }]) => [name, ...cell(self), ...cell(total)]);
  assert.deepEqual(unordered(rows), unordered(expected));
  assertDescending(rows.map(([name]) => methods.get(name)[order]));
}
