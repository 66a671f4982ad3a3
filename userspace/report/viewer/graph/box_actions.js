// What can be done with a box, by click, by key or from its menu.

import { button, byId, element, placeBeside } from "../common/dom.js";
import { isListed } from "../common/kinds.js";
import { addressOf, lineageOf, pathOf } from "../model/paths.js";

/** @import { Box } from "../model/boxes.js" */
/** @import { Cursor } from "./cursor.js" */
/** @import { Command } from "../controls/keys.js" */
/** @import { Model } from "../model/model.js" */

/**
 * @typedef {object} BoxAction
 * @property {string} title
 * @property {string} key
 * @property {(box: Box) => boolean} suits
 * @property {(box: Box) => void} act
 */

const NOTICE_MS = 1500;

/**
 * @param {string} text
 * @param {string} what
 */
async function copy(text, what) {
  const notice = element("div", "notice", `Copied the ${what}`);
  notice.role = "status";
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    notice.textContent = "The browser does not let this page copy";
  }
  document.body.append(notice);
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/**
 * Callees first, as in a Java stack trace.
 * @param {Model} model
 * @param {Box} box
 */
function stackText(model, box) {
  const names = lineageOf(box).map(({ name }) => name);
  return (model.view.reversed ? names : names.reverse()).join("\n");
}

/**
 * @param {Model} model
 * @returns {Record<string, BoxAction>}
 */
function actionsFor(model) {
  const isNotRoot = (/** @type {Box} */ box) => box.parent !== null;
  return {
    zoom: {
      title: "Zoom",
      key: "Enter",
      suits: () => true,
      act: (box) => model.change({ zoom: pathOf(box) }),
    },
    hide: {
      title: "Hide these stacks",
      key: "h",
      suits: isNotRoot,
      act: (box) => model.change({ hide: [...model.view.hide, addressOf(box, model.view)] }),
    },
    search: {
      title: "Search for this name",
      key: "f",
      suits: isNotRoot,
      act: (box) => model.change({ search: box.name, regex: false }),
    },
    table: {
      title: "Show in the table",
      key: "o",
      suits: (box) => isListed(box.kind),
      act: (box) => model.choose(box.method),
    },
    copyName: {
      title: "Copy the name",
      key: "c",
      suits: isNotRoot,
      act: (box) => copy(box.name, "name"),
    },
    copyStack: {
      title: "Copy the stack",
      key: "s",
      suits: isNotRoot,
      act: (box) => copy(stackText(model, box), "stack"),
    },
  };
}

/** The menu of a right click. */
class BoxMenu {
  #menu = byId("menu");
  /** @type {Box | undefined} while it is open */
  box;

  /**
   * @param {BoxAction[]} actions
   * @param {Box} box
   * @param {{x: number, y: number}} point
   */
  open(actions, box, point) {
    const items = actions.map(({ title, key, act }) => {
      const item = button(title, "", () => act(box));
      item.append(element("kbd", "", key));
      return item;
    });
    this.box = box;
    this.#menu.replaceChildren(element("div", "name", box.shortName), ...items);
    this.#menu.hidden = false;
    placeBeside(this.#menu, point, 2);
  }

  close() {
    this.box = undefined;
    this.#menu.hidden = true;
  }
}

/**
 * @param {Model} model
 * @param {HTMLCanvasElement} canvas
 * @param {Cursor} cursor
 * @returns {Command[]} the actions' keys
 */
export function mountBoxActions(model, canvas, cursor) {
  const actions = actionsFor(model);
  const menu = new BoxMenu();
  /** @param {BoxAction} action */
  function perform({ suits, act }) {
    const box = menu.box ?? cursor.box;
    menu.close();
    if (box && suits(box)) act(box);
  }

  canvas.addEventListener("click", (event) => {
    // After the first click of a double click, another box is under the pointer.
    if (menu.box || event.detail > 1) return;
    cursor.pointAt(event);
    perform(event.altKey || event.ctrlKey || event.metaKey ? actions.hide : actions.zoom);
  });
  canvas.addEventListener("contextmenu", (event) => {
    cursor.pointAt(event);
    const { box, point } = cursor;
    if (!box) return;
    event.preventDefault();
    const suitable = Object.values(actions).filter(({ suits }) => suits(box));
    menu.open(suitable, box, point);
  });
  /** @param {KeyboardEvent} event */
  function closeOnEscape(event) {
    if (event.key !== "Escape" || !menu.box) return;
    event.preventDefault();
    menu.close();
  }
  addEventListener("keydown", closeOnEscape, { capture: true });
  addEventListener("click", () => menu.close());
  model.subscribe(() => menu.close());

  return Object.values(actions).map((action) => ({
    keys: [action.key],
    title: action.title,
    run: () => perform(action),
  }));
}
