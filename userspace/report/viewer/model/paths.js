// Names a box in a URL. A path is a short hash of each name from the root to the box: it holds in
// any profile that has those names, and is a tenth as long as they are. An address is a path with
// the shape of the graph in which it was taken.

/** @import { Box } from "./boxes.js" */
/** @import { Shape } from "./view.js" */

const STEP_LENGTH = 6;
const STEP_VALUES = 36 ** STEP_LENGTH;

/**
 * FNV-1a.
 * @param {string} text
 */
export function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}

/** @param {Box} box */
function stepTo(box) {
  return (hashOf(box.key) % STEP_VALUES).toString(36).padStart(STEP_LENGTH, "0");
}

/**
 * The boxes from the first row after the root up to this one.
 * @param {Box} box
 */
export function lineageOf(box) {
  const boxes = [];
  for (let at = box; at.parent; at = at.parent) boxes.push(at);
  return boxes.reverse();
}

/** @param {Box} box */
export function pathOf(box) {
  return lineageOf(box).map(stepTo).join("");
}

/**
 * @param {Box} root
 * @param {string} path
 * @returns {{box: Box, whole: boolean}} the last box on the path that exists
 */
export function followPath(root, path) {
  let box = root;
  for (let at = 0; at < path.length; at += STEP_LENGTH) {
    const step = path.slice(at, at + STEP_LENGTH);
    const next = box.children.find((child) => stepTo(child) === step);
    if (!next) return { box, whole: false };
    box = next;
  }
  return { box, whole: true };
}

/**
 * @param {Box} box
 * @param {Shape} shape
 */
export function addressOf(box, { reversed, threads, lines, java, fold }) {
  const flags = [reversed && "r", threads && "t", lines && "l", java && "j", fold && "f"];
  return `${flags.filter(Boolean).join("")}.${pathOf(box)}`;
}

/**
 * @param {string} address
 * @returns {{shape: Shape, path: string}}
 */
export function parseAddress(address) {
  const [flags, path = ""] = address.split(".");
  const [reversed, threads, lines, java, fold] = [..."rtljf"].map((flag) => flags.includes(flag));
  return { shape: { reversed, threads, lines, java, fold }, path };
}
