// The flame graph: what is in view, and what the pointer does.
//
// A canvas as tall as a deep stack would exceed what browsers allow. So an empty element has the
// graph's height and scrolls, while the canvas stays put and shows just the rows in view.

import { rowsAround } from "./boxes.js";
import { byId } from "./dom.js";
import { Painter, ROW_HEIGHT } from "./painter.js";

/** @import { Box } from "./boxes.js" */
/** @import { Matches } from "./search.js" */

/**
 * @typedef {object} GraphListener
 * @property {(box: Box | null, pointer: MouseEvent | null) => void} hovered
 * @property {(focus: Box) => void} zoomed
 */

const NARROWEST_DRAWN_BOX = 0.25;
const CALLERS_SHOWN_AFTER_ZOOM = 3;

export class FlameGraph {
  #viewport = byId("viewport");
  #extent = byId("extent");
  #canvas = /** @type {HTMLCanvasElement} */ (byId("graph"));
  #painter = new Painter(this.#canvas);
  #listener;
  #focus;
  /** @type {Box[][]} */
  #rows = [];
  /** How much of the graph lies below the view, in pixels. */
  #elevation = 0;
  /** @type {Matches | null} */
  #matches = null;
  /** @type {MouseEvent | null} */
  #pointer = null;

  /**
   * @param {Box} root
   * @param {GraphListener} listener
   */
  constructor(root, listener) {
    this.#focus = root;
    this.#listener = listener;
    this.#listen();
    this.zoomTo(root);
  }

  /** @param {Box} box */
  zoomTo(box) {
    this.#focus = box;
    this.#elevation = Math.max(0, box.depth - CALLERS_SHOWN_AFTER_ZOOM) * ROW_HEIGHT;
    this.#listener.zoomed(box);
    this.#layOut();
  }

  /** @param {Matches | null} matches */
  highlight(matches) {
    this.#matches = matches;
    this.#draw();
  }

  #listen() {
    this.#canvas.addEventListener("mousemove", (event) => this.#movePointer(event));
    this.#canvas.addEventListener("mouseleave", () => this.#movePointer(null));
    this.#canvas.addEventListener("click", (event) => {
      const box = this.#boxAt(event);
      if (box) this.zoomTo(box);
    });
    this.#viewport.addEventListener("scroll", () => this.#followScroll());
    new ResizeObserver(() => this.#layOut()).observe(this.#viewport);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
  }

  /** @param {MouseEvent | null} pointer */
  #movePointer(pointer) {
    this.#pointer = pointer;
    this.#draw();
  }

  #layOut() {
    const samplesPerPixel = this.#focus.total / this.#extent.clientWidth;
    this.#rows = rowsAround(this.#focus, samplesPerPixel * NARROWEST_DRAWN_BOX);

    const viewHeight = this.#viewport.clientHeight;
    const height = Math.max(this.#rows.length * ROW_HEIGHT, viewHeight);
    this.#extent.style.height = `${height}px`;
    this.#viewport.scrollTop = height - viewHeight - this.#elevation;
    this.#followScroll();
  }

  #followScroll() {
    const { scrollTop, clientHeight } = this.#viewport;
    this.#elevation = Math.max(0, Math.round(this.#extent.clientHeight - clientHeight - scrollTop));
    this.#draw();
  }

  /** @param {number} y from the top of the canvas */
  #depthAt(y) {
    return Math.ceil((this.#viewport.clientHeight + this.#elevation - y) / ROW_HEIGHT) - 1;
  }

  /** @param {MouseEvent} pointer */
  #boxAt(pointer) {
    const { left, top, width } = this.#canvas.getBoundingClientRect();
    const sample = this.#focus.start + (this.#focus.total * (pointer.clientX - left)) / width;
    const row = this.#rows[this.#depthAt(pointer.clientY - top)] ?? [];
    return row.find((box) => box.start <= sample && sample < box.start + box.total) ?? null;
  }

  #draw() {
    const width = this.#extent.clientWidth;
    const height = this.#viewport.clientHeight;
    const focus = this.#focus;
    const scale = width / focus.total;
    const hovered = this.#pointer && this.#boxAt(this.#pointer);
    const highest = Math.min(this.#depthAt(0), this.#rows.length - 1);

    this.#painter.begin(width, height);
    for (let depth = Math.max(0, this.#depthAt(height)); depth <= highest; depth++) {
      const top = height + this.#elevation - (depth + 1) * ROW_HEIGHT;
      for (const box of this.#rows[depth]) {
        const left = Math.max(0, box.start - focus.start) * scale;
        const place = { left, top, width: Math.min(box.total, focus.total) * scale };
        this.#painter.paint(box, place, this.#emphasisOf(box, hovered));
      }
    }
    this.#canvas.style.cursor = hovered ? "pointer" : "";
    this.#listener.hovered(hovered, this.#pointer);
  }

  /**
   * @param {Box} box
   * @param {Box | null} hovered
   */
  #emphasisOf(box, hovered) {
    const matched = this.#matches?.byLabel[box.label] ?? false;
    const faded = this.#matches ? !matched : box.depth < this.#focus.depth;
    return { faded, matched, hovered: box === hovered };
  }
}
