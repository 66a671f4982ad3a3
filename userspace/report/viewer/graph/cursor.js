// The box that the pointer or the arrow keys point at: its outline and its tooltip.

import { byId, element, placeBeside } from "../common/dom.js";
import { printable } from "../common/labels.js";
import { ROW_HEIGHT } from "./painter.js";

/** @import { Box } from "../model/boxes.js" */
/** @import { FlameGraph } from "./graph.js" */
/** @import { Place } from "./layout.js" */
/** @import { Model } from "../model/model.js" */

const TOOLTIP_CLEARANCE = 14;
const LONGEST_NAME_SHOWN = 1000;
const FOLDED_NOTE = "Folded with the library frames that it calls. Press z to unfold.";

/**
 * A row of a tooltip's table.
 * @param {Node | string} title
 * @param {...(Node | string)} figures
 */
export function figureRow(title, ...figures) {
  const cells = figures.map((figure) => element("td", "", figure));
  return element("tr", "", element("th", "", title), ...cells);
}

export class Cursor {
  #outline = byId("outline");
  #tooltip = byId("tooltip");
  #model;
  #graph;
  #describe;
  /** @type {{x: number, y: number} | null} where the pointer is, while it leads */
  #pointer = null;
  /** @type {Place | undefined} */
  #place;

  /**
   * @param {Model} model
   * @param {FlameGraph} graph
   * @param {(box: Box) => Node[]} describe the figures of a tooltip
   */
  constructor(model, graph, describe) {
    this.#model = model;
    this.#graph = graph;
    this.#describe = describe;
    graph.canvas.addEventListener("mousemove", (event) => this.pointAt(event));
    graph.canvas.addEventListener("mouseleave", () => this.clear());
    graph.addEventListener("draw", () => this.#refresh());
  }

  get box() {
    return this.#place?.box;
  }

  /** Where in the window it points. */
  get point() {
    const { left, bottom } = this.#outline.getBoundingClientRect();
    return this.#pointer ?? { x: left, y: bottom - ROW_HEIGHT / 2 };
  }

  /** @param {MouseEvent} event */
  pointAt(event) {
    this.#pointer = { x: event.clientX, y: event.clientY };
    this.#refresh();
  }

  clear() {
    this.#pointer = null;
    this.#show(undefined);
  }

  /**
   * To a neighbour in the row, to the parent, or to the widest child. At first, to the focus.
   * @param {number} across
   * @param {number} outward
   */
  move(across, outward) {
    const from = this.#place;
    const places =
      this.#graph.rows[from ? from.box.depth + outward : this.#model.focus.depth]?.places ?? [];
    let to = places.at(0);
    if (from && across) to = places[places.indexOf(from) + across];
    if (from && outward) {
      const related = places.filter(
        ({ box }) => box.parent === from.box || box === from.box.parent,
      );
      to = related.sort((a, b) => b.width - a.width)[0];
    }
    if (!to) return;
    this.#pointer = null;
    this.#place = to;
    this.#graph.reveal(to.box.depth);
  }

  #refresh() {
    const { box } = this;
    const kept = box && this.#graph.rows[box.depth]?.places.find((place) => place.box === box);
    this.#show(this.#pointer ? this.#graph.placeAt(this.#pointer) : kept);
  }

  /** @param {Place | undefined} place */
  #show(place) {
    this.#place = place;
    this.#outline.hidden = this.#tooltip.hidden = !place;
    this.#graph.canvas.style.cursor = place ? "pointer" : "";
    if (!place) return;

    const { box, left, width } = place;
    const top = this.#graph.topOf(box.depth);
    Object.assign(this.#outline.style, { left: `${left}px`, top: `${top}px`, width: `${width}px` });
    const name = box.name.slice(0, LONGEST_NAME_SHOWN);
    const file = this.#model.tree.fileOf(box);
    this.#tooltip.replaceChildren(
      element("div", "name", printable(name === box.name ? name : `${name}…`)),
      file && element("div", "file muted", printable(file)),
      ...this.#describe(box),
      box.isFolded ? element("div", "muted", FOLDED_NOTE) : "",
    );
    placeBeside(this.#tooltip, this.point, TOOLTIP_CLEARANCE);
  }
}
