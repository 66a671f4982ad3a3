// The flame graph: which rows are in view, and how each box looks.
//
// A canvas as tall as a deep stack would exceed what browsers allow. So an empty element has the
// graph's height and scrolls, while the canvas stays put and shows just the rows in view.

import { byId } from "../common/dom.js";
import { formatCountOf } from "../common/format.js";
import { ORIGIN } from "../common/kinds.js";
import { onThemeChange } from "../common/theme.js";
import { derived } from "../model/derived.js";
import { addressOf } from "../model/paths.js";
import { foldsMatch } from "../model/search.js";
import { findMarks, firstFork, layOut, widestOfApplication } from "./layout.js";
import { clearCanvas, paintBox, paintStretches, ROW_HEIGHT } from "./painter.js";

/** @import { Box } from "../model/boxes.js" */
/** @import { Place, Row } from "./layout.js" */
/** @import { Model } from "../model/model.js" */
/** @import { Look } from "./painter.js" */

const CALLERS_KEPT_IN_VIEW = 3;
const CALLEES_KEPT_IN_VIEW = 4;
const EDGE_MARK_HEIGHT = 4;

/** Sends "draw" whenever boxes may have moved. */
export class FlameGraph extends EventTarget {
  canvas = /** @type {HTMLCanvasElement} */ (byId("graph"));
  #viewport = byId("viewport");
  #extent = byId("extent");
  #model;
  #lookOf;
  /** @type {Row[]} */
  rows = [];
  /** What `rows` were made for. */
  #laidOut = { focus: /** @type {Box | null} */ (null), width: 0, heavy: false };
  #height = 0;
  /** How much of the graph's root end is out of view, in pixels. */
  #offset = 0;
  /** @type {Map<string, number>} by shape and zoom, so that going back returns to the same rows */
  #offsets = new Map();
  #scene = "";
  #marks = derived(
    () => [this.rows, this.#model.sought],
    () => (this.#model.sought ? findMarks(this.rows, this.#model.tree, this.#model.sought) : []),
  );

  /**
   * @param {Model} model
   * @param {(box: Box) => Look} lookOf
   */
  constructor(model, lookOf) {
    super();
    this.#model = model;
    this.#lookOf = lookOf;
    this.#viewport.addEventListener("scroll", () => this.#followScroll());
    new ResizeObserver(() => {
      const resized = this.#viewport.clientHeight !== this.#height;
      if (resized || this.#extent.clientWidth !== this.#laidOut.width) this.update();
    }).observe(this.#viewport);
    onThemeChange(() => this.#draw());
  }

  update() {
    const { tree, focus, view } = this.#model;
    const width = this.#extent.clientWidth;
    const previous = this.#laidOut;
    this.#height = this.#viewport.clientHeight;
    this.#laidOut = { focus, width, heavy: view.heavy };
    if (focus !== previous.focus || width !== previous.width || view.heavy !== previous.heavy) {
      this.rows = layOut(tree.root, focus, width, view.heavy);
    }
    if (focus !== previous.focus) this.#enterScene(focus, width);
    this.#extent.style.height = `${this.#height + this.#greatestOffset()}px`;
    byId("nothing").hidden = this.rows.length > 0;
    this.#scrollTo(this.#offset);
  }

  /** @param {number} depth */
  reveal(depth) {
    const least = (depth + 1) * ROW_HEIGHT - this.#height;
    this.#scrollTo(Math.min(Math.max(this.#offset, least), depth * ROW_HEIGHT));
  }

  /**
   * @param {{x: number, y: number}} point in the window
   * @returns {Place | undefined}
   */
  placeAt(point) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const fromRoot = this.#model.view.icicle ? point.y - top : top + this.#height - point.y;
    const x = point.x - left;
    const row = this.rows[Math.floor((fromRoot + this.#offset) / ROW_HEIGHT)];
    return row?.places.find((place) => place.left <= x && x < place.left + place.width);
  }

  /**
   * Where a row starts on the canvas.
   * @param {number} depth
   */
  topOf(depth) {
    const fromRoot = depth * ROW_HEIGHT - this.#offset;
    return this.#model.view.icicle ? fromRoot : this.#height - fromRoot - ROW_HEIGHT;
  }

  get #markColour() {
    if (this.#model.isDiff) return "text"; // no hue stands out on both orange and blue
    return this.#model.matches ? "match" : "chosen";
  }

  #greatestOffset() {
    return Math.max(0, this.rows.length * ROW_HEIGHT - this.#height);
  }

  /**
   * @param {Box} focus
   * @param {number} width
   */
  #enterScene(focus, width) {
    const { view } = this.#model;
    this.#offsets.set(this.#scene, this.#offset);
    const { only, pool, thread, state, ending, site } = view;
    this.#scene = [addressOf(focus, view), only, pool, thread, state, ending, site].join();
    this.#offset = this.#offsets.get(this.#scene) ?? this.#offsetOfInterest(focus, width);
  }

  /**
   * Starts at the box that was zoomed to. Without one, a folded graph goes as far as it takes to
   * show the application's widest boxes, and any other skips a trunk that would fill the view.
   * @param {Box} focus
   * @param {number} width
   */
  #offsetOfInterest(focus, width) {
    const { data, view } = this.#model;
    if (view.fold && !focus.parent) {
      const isOwn = (/** @type {Box} */ box) => data.frames.origin[box.label] === ORIGIN.application;
      const nearestToWork = widestOfApplication(this.rows, isOwn).at(view.reversed ? 0 : -1);
      const rows = (nearestToWork?.depth ?? 0) + 1 + CALLEES_KEPT_IN_VIEW;
      return rows * ROW_HEIGHT - this.#height;
    }
    const fork = firstFork(this.rows, width);
    const trunkIsLong = !focus.parent && fork * ROW_HEIGHT > (2 / 3) * this.#height;
    return ((trunkIsLong ? fork : focus.depth) - CALLERS_KEPT_IN_VIEW) * ROW_HEIGHT;
  }

  /**
   * Turns an offset into a scroll position, or back.
   * @param {number} pixels
   */
  #mirror(pixels) {
    return this.#model.view.icicle ? pixels : this.#greatestOffset() - pixels;
  }

  /** @param {number} offset */
  #scrollTo(offset) {
    this.#offset = Math.max(0, Math.min(offset, this.#greatestOffset()));
    this.#viewport.scrollTop = this.#mirror(this.#offset);
    this.#draw();
  }

  #followScroll() {
    const offset = Math.max(0, Math.round(this.#mirror(this.#viewport.scrollTop)));
    if (offset === this.#offset || this.#viewport.clientHeight !== this.#height) return;
    this.#offset = offset;
    this.#draw();
  }

  #draw() {
    const context = clearCanvas(this.canvas, this.#laidOut.width, this.#height);
    const end = Math.min(Math.ceil((this.#offset + this.#height) / ROW_HEIGHT), this.rows.length);
    const start = Math.floor(this.#offset / ROW_HEIGHT);
    for (let depth = start; depth < end; depth++) {
      const top = this.topOf(depth);
      paintStretches(context, this.rows[depth].slivers, "line", top);
      for (const place of this.rows[depth].places) {
        paintBox(context, place, top, this.#lookInView(place.box));
      }
      paintStretches(context, this.#marks()[depth]?.slivers ?? [], this.#markColour, top);
    }
    const [rootEdge, farEdge] = this.#model.view.icicle ? ["above", "below"] : ["below", "above"];
    this.#showUnseenRows(context, rootEdge, 0, start);
    this.#showUnseenRows(context, farEdge, end, this.rows.length);
    this.dispatchEvent(new Event("draw"));
  }

  /**
   * Many systems hide their scroll bars, and nothing else would say that the graph goes on.
   * @param {CanvasRenderingContext2D} context
   * @param {string} edge "above" or "below"
   * @param {number} from
   * @param {number} to
   */
  #showUnseenRows(context, edge, from, to) {
    const [arrow, top] = edge === "above" ? ["↑", 0] : ["↓", this.#height - EDGE_MARK_HEIGHT];
    const marks = this.#marks()
      .slice(from, to)
      .flatMap(({ boxes, slivers }) => [...boxes, ...slivers]);
    paintStretches(context, marks, this.#markColour, top, EDGE_MARK_HEIGHT);
    const rows = formatCountOf(to - from, "more row");
    byId(edge).hidden = from === to;
    byId(edge).textContent = `${arrow} ${rows}${marks.length > 0 ? ", with matches" : ""}`;
  }

  /**
   * A differential graph keeps its colours whole, since a faded one is that of a smaller change.
   * @param {Box} box
   * @returns {Look}
   */
  #lookInView(box) {
    const { matches, sought, chosenFrames, focus, tree, isDiff } = this.#model;
    const look = this.#lookOf(box);
    const underlined = { ...look, underline: this.#markColour };
    const isChosen = chosenFrames?.labels[box.label];
    if (isChosen || matches?.labels[box.label]) {
      return isDiff ? underlined : { colour: isChosen ? "chosen" : "match" };
    }
    if (sought && foldsMatch(tree, sought, box)) return underlined;
    const isAside = sought !== null || box.depth < focus.depth;
    return { ...look, [isDiff ? "fadedLabel" : "faded"]: isAside };
  }
}
