// Draws boxes on a canvas, in the colours and the font that the style sheets give it.

import { KIND } from "../common/kinds.js";
import { fitEnd, fitLabel, printable } from "../common/labels.js";
import { colourOf } from "../common/theme.js";
import { hashOf } from "../model/paths.js";

/** @import { Place, Stretch } from "./layout.js" */

/**
 * @typedef {object} Look
 * @property {string} colour its name in the style sheets
 * @property {boolean} [tinted] slightly, by name, which tells neighbours of one colour apart
 * @property {boolean} [faded]
 * @property {boolean} [fadedLabel] while the box keeps its colour
 * @property {string} [underline] its colour
 */

export const ROW_HEIGHT = 18;
const BOX_HEIGHT = ROW_HEIGHT - 1;
const UNDERLINE_HEIGHT = 3;
const TEXT_INSET = 3;
const NARROWEST_LABELLED_BOX = 28;
const NARROWEST_SPACED_BOX = 3;
const FADED_OPACITY = 0.45;
const FADED_TEXT_OPACITY = 0.75;
const FADED_LABEL_OPACITY = 0.55;
/** After the name of a folded box. */
export const FOLDED_MARK = " ⋯";

/**
 * Empties a canvas and gives it this size, in CSS pixels, and its style's font.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function clearCanvas(canvas, width, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  context.font = `${style.fontSize} ${style.fontFamily}`;
  context.textBaseline = "middle";
  return context;
}

/** @param {string} colour */
function textColourOn(colour) {
  if (colour.startsWith("state-")) return "state-text";
  return colour === "kernel" ? "page" : "box-text";
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Place} place
 * @param {number} top
 * @param {Look} look
 */
export function paintBox(context, { box, left, width }, top, look) {
  const { colour, tinted, faded, fadedLabel, underline } = look;
  const spaced = width >= NARROWEST_SPACED_BOX;
  const tint = tinted && spaced ? 1 - 0.025 * (hashOf(box.name.slice(-16)) % 5) : 1;
  context.globalAlpha = (faded ? FADED_OPACITY : 1) * tint;
  context.fillStyle = colourOf(colour);
  const filled = spaced ? width - 1 : width;
  context.fillRect(left, top, filled, BOX_HEIGHT);
  if (underline) {
    context.fillStyle = colourOf(underline);
    context.fillRect(left, top + BOX_HEIGHT - UNDERLINE_HEIGHT, filled, UNDERLINE_HEIGHT);
  }
  if (width < NARROWEST_LABELLED_BOX) return;

  const room = width - 2 * TEXT_INSET;
  const fit = box.kind === KIND.task && box.method >= 0 ? fitEnd : fitLabel;
  const mark = box.isFolded ? FOLDED_MARK : "";
  const fits = (/** @type {string} */ text) => context.measureText(text + mark).width <= room;
  const label = fit(printable(box.name), fits, box.kind === KIND.ending) + mark;
  context.globalAlpha = faded ? FADED_TEXT_OPACITY : fadedLabel ? FADED_LABEL_OPACITY : 1;
  context.fillStyle = colourOf(faded ? "box-text" : textColourOn(colour));
  context.fillText(label, left + TEXT_INSET, top + ROW_HEIGHT / 2);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Stretch[]} stretches
 * @param {string} colour
 * @param {number} top
 */
export function paintStretches(context, stretches, colour, top, height = BOX_HEIGHT) {
  context.globalAlpha = 1;
  context.fillStyle = colourOf(colour);
  for (const { left, width } of stretches) context.fillRect(left, top, width, height);
}
