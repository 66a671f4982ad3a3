// Puts together what a profile's page and a differential page have in common.

import { byId, element } from "./common/dom.js";
import { idle, measure } from "./common/measure.js";
import { mountKeys } from "./controls/keys.js";
import { mountSearchBar } from "./controls/search_bar.js";
import { mountStateBar } from "./controls/state_bar.js";
import { mountStatus } from "./controls/status.js";
import { mountSwitches } from "./controls/switches.js";
import { ThreadFilter } from "./controls/thread_filter.js";
import { Timeline } from "./controls/timeline.js";
import { mountBoxActions } from "./graph/box_actions.js";
import { Cursor } from "./graph/cursor.js";
import { FlameGraph } from "./graph/graph.js";
import { FOLDED_MARK } from "./graph/painter.js";
import { unpackData } from "./model/data.js";
import { dropIdle, waitsOf } from "./model/waits.js";

/** @import { Box } from "./model/boxes.js" */
/** @import { Command } from "./controls/keys.js" */
/** @import { Model } from "./model/model.js" */
/** @import { Look } from "./graph/painter.js" */
/** @import { Summary } from "./common/summary.js" */

/**
 * What the two pages do differently.
 * @typedef {object} PageParts
 * @property {Summary[]} summaries by side
 * @property {(box: Box) => Look} lookOf
 * @property {HTMLElement} [foldedSwatch] if folded boxes have a colour of their own
 * @property {(box: Box) => Node[]} describe the figures of a tooltip
 * @property {string} tableName
 * @property {(panel: HTMLElement, model: Model) => void} mountTable
 * @property {string} [waitsName] of the panel of waits or locks, if the page has one
 * @property {Command[]} [waitCommands]
 */

export async function readData(event = measure.event) {
  const data = await unpackData(byId(`samples-${event}`).textContent ?? "");
  if (!measure.hasSites) return data;
  data.waits = waitsOf(data);
  if (idle.isHidden) dropIdle(data, data.waits);
  return data;
}

/**
 * The table is made when it is first opened, so that it does not delay the graph.
 * @param {Model} model
 * @param {PageParts["mountTable"]} mountTable
 */
function mountPanel(model, mountTable) {
  const panel = byId("panel");
  let mounted = false;
  model.subscribe(() => {
    panel.hidden = !model.view.table;
    if (panel.hidden || mounted) return;
    mounted = true;
    mountTable(panel, model);
  });
}

/**
 * @param {Model} model
 * @param {Cursor} cursor
 * @returns {Command}
 */
function arrowKeys(model, cursor) {
  return {
    keys: ["ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"],
    title: "Point at another frame",
    run(key) {
      const up = Number(key === "ArrowUp") - Number(key === "ArrowDown");
      const across = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
      byId("viewport").focus(); // so that Enter does not press the button that was clicked last
      cursor.move(across, model.view.icicle ? -up : up);
    },
  };
}

/**
 * @param {Model} model
 * @param {Cursor} cursor
 * @returns {Command}
 */
function escapeKey(model, cursor) {
  return {
    keys: ["Escape"],
    title: "Zoom out, then end the search",
    run() {
      cursor.clear();
      model.change(model.focus.parent ? { zoom: "" } : { search: "" });
    },
  };
}

/**
 * @param {Model} model
 * @param {Node | string} swatch
 */
function mountFoldedLegend(model, swatch) {
  const entry = element("span", "kind", swatch, `Folded libraries${FOLDED_MARK}`);
  model.subscribe(() => (model.view.fold ? byId("legend").append(entry) : entry.remove()));
}

/**
 * @param {Model} model
 * @param {PageParts} parts
 */
export function showGraphPage(model, parts) {
  const graph = new FlameGraph(model, parts.lookOf);
  const cursor = new Cursor(model, graph, parts.describe);
  byId("nothing").textContent = `No ${measure.item} passes these filters.`;
  mountPanel(model, parts.mountTable);
  mountFoldedLegend(model, parts.foldedSwatch ?? "");
  const hasStates = measure.event === "wall" && model.states.length > 0;
  mountKeys({
    "The frame that is pointed at": [
      arrowKeys(model, cursor),
      ...mountBoxActions(model, graph.canvas, cursor),
    ],
    "Search and filters": [
      ...mountSearchBar(model),
      escapeKey(model, cursor),
      ...mountStatus(model, parts.summaries),
      ...(hasStates ? mountStateBar(model) : []),
      ...(parts.waitCommands ?? []),
    ],
    View: mountSwitches(model, parts.tableName, parts.waitsName),
  });
  if (model.has.threads) new ThreadFilter(model);
  model.data.sides.forEach(({ ticks }, side) => {
    if (ticks.length > 1) new Timeline(model, side, parts.summaries[side]);
  });
  // The graph comes last, since it takes the room that the rest leaves.
  model.subscribe(() => graph.update());
  model.announce();
  byId("viewport").ariaBusy = "false";
}
