// The details of the box under the pointer.

import { byId, element } from "./dom.js";
import { formatCountOf, formatShare } from "./format.js";
import { kindWithSwatch } from "./kinds.js";

/** @import { Box } from "./boxes.js" */

const POINTER_CLEARANCE = 14;

/**
 * @param {Node | string} title
 * @param {number} samples
 * @param {number} allSamples
 */
function tooltipRow(title, samples, allSamples) {
  return element(
    "tr",
    "",
    element("th", "", title),
    element("td", "share", formatShare(samples, allSamples)),
    element("td", "muted", formatCountOf(samples, "sample")),
  );
}

/**
 * Along one axis: after the pointer if there is room, else before it.
 * @param {number} pointer
 * @param {number} size
 * @param {number} limit
 */
function besidePointer(pointer, size, limit) {
  const after = pointer + POINTER_CLEARANCE;
  return after + size <= limit ? after : Math.max(0, pointer - POINTER_CLEARANCE - size);
}

/**
 * @param {Box} box
 * @param {number} allSamples
 * @param {MouseEvent} pointer
 */
export function showTooltip(box, allSamples, pointer) {
  const times = [
    tooltipRow("Total", box.total, allSamples),
    tooltipRow("Self", box.self, allSamples),
  ];
  const kinds = box
    .samplesByKind()
    .map(([kind, samples]) => tooltipRow(kindWithSwatch(kind), samples, allSamples));

  const tooltip = byId("tooltip");
  tooltip.replaceChildren(
    element("div", "name", box.name),
    element("table", "", element("tbody", "", ...times), element("tbody", "", ...kinds)),
  );
  tooltip.hidden = false;
  tooltip.style.left = `${besidePointer(pointer.clientX, tooltip.offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${besidePointer(pointer.clientY, tooltip.offsetHeight, innerHeight)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
