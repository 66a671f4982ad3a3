// Draws boxes on a canvas, in the colours and the font that style.css gives it.

import { KINDS } from "./kinds.js";
import { fitLabel } from "./labels.js";

/** @import { Box } from "./boxes.js" */

/** @typedef {{left: number, top: number, width: number}} Place in CSS pixels */
/** @typedef {{faded: boolean, matched: boolean, hovered: boolean}} Emphasis */

export const ROW_HEIGHT = 18;
const BOX_HEIGHT = ROW_HEIGHT - 1;
const TEXT_INSET = 4;
const NARROWEST_LABELLED_BOX = 28;
const NARROWEST_SPACED_BOX = 3;
const FADED_OPACITY = 0.4;

/**
 * A slight tint by name tells neighbours of one kind apart.
 * @param {string} name
 */
function opacityOf(name) {
  let hash = 0;
  for (const character of name.slice(-16)) hash = (hash * 31 + character.charCodeAt(0)) % 1009;
  return 1 - 0.05 * (hash % 5);
}

export class Painter {
  #canvas;
  #context;
  /** @type {Record<string, string>} */
  #colours = {};

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /**
   * Starts an empty picture of this size, in the current theme.
   * @param {number} width
   * @param {number} height
   */
  begin(width, height) {
    this.#canvas.style.height = `${height}px`;
    this.#canvas.width = Math.round(width * devicePixelRatio);
    this.#canvas.height = Math.round(height * devicePixelRatio);
    this.#context.scale(devicePixelRatio, devicePixelRatio);

    const style = getComputedStyle(this.#canvas);
    for (const name of [...Object.keys(KINDS), "match", "box-text", "text"]) {
      this.#colours[name] = style.getPropertyValue(`--${name}`);
    }
    this.#context.font = `${style.fontSize} ${style.fontFamily}`;
    this.#context.textBaseline = "middle";
  }

  /**
   * @param {Box} box
   * @param {Place} place
   * @param {Emphasis} emphasis
   */
  paint(box, { left, top, width }, { faded, matched, hovered }) {
    const context = this.#context;
    const filled = width >= NARROWEST_SPACED_BOX ? width - 1 : width;

    context.globalAlpha = (faded ? FADED_OPACITY : 1) * (matched ? 1 : opacityOf(box.name));
    context.fillStyle = this.#colours[matched ? "match" : box.kind];
    context.fillRect(left, top, filled, BOX_HEIGHT);

    context.globalAlpha = faded ? 0.65 : 1;
    if (width >= NARROWEST_LABELLED_BOX) this.#paintLabel(box.name, { left, top, width });

    if (hovered) {
      context.globalAlpha = 1;
      context.strokeStyle = this.#colours.text;
      context.strokeRect(left + 0.5, top + 0.5, Math.max(filled - 1, 0), BOX_HEIGHT - 1);
    }
  }

  /**
   * @param {string} name
   * @param {Place} place
   */
  #paintLabel(name, { left, top, width }) {
    const context = this.#context;
    const room = width - 2 * TEXT_INSET;
    const label = fitLabel(name, (text) => context.measureText(text).width <= room);
    context.fillStyle = this.#colours["box-text"];
    context.fillText(label, left + TEXT_INSET, top + ROW_HEIGHT / 2);
  }
}
