// The strip under the header that names what costs most, or on a differential page, changed most.

import { WORK_OF_JVM } from "../common/causes.js";
import { button, byId, element } from "../common/dom.js";
import { printable, spellingsOf } from "../common/labels.js";
import { methodsNamed } from "../model/overloads.js";
import { stepTo } from "../model/steps.js";

/** @import { Cause } from "../common/summary.js" */
/** @import { Model } from "../model/model.js" */

/**
 * @param {Model} model
 * @param {string} key
 */
function showMethod(model, key) {
  const start = model.view;
  model.change({ table: true, method: key, endings: false, status: "", search: "", zoom: "" });
  stepTo(model, () => model.chosenFrames, 1, { amend: model.view !== start });
}

/**
 * A method is a button that shows it.
 * @param {Model} model
 * @param {Pick<Cause, "name" | "kind">} cause
 */
function nameOf(model, { name, kind }) {
  if (kind in WORK_OF_JVM) return element("b", "", WORK_OF_JVM[kind]);
  const short = printable(spellingsOf(name)[1]);
  if (methodsNamed(model.data.methods, name).length === 0) return element("b", "", short);
  return button(short, printable(name), () => showMethod(model, name));
}

/**
 * @param {Model} model
 * @param {Pick<Cause, "name" | "kind">} cause
 * @param {HTMLElement} figure
 * @param {string} note
 */
export function causeItem(model, cause, figure, note) {
  const muted = note && element("span", "muted", note);
  return element("li", "", figure, " ", nameOf(model, cause), " ", muted);
}

/**
 * The strip does not follow the filters, and says so while there are any.
 * @param {Model} model
 * @param {string} title
 * @param {HTMLElement[]} items
 * @param {...HTMLElement} rest
 */
export function mountAnswer(model, title, items, ...rest) {
  const strip = byId("answer");
  const label = element("span", "");
  strip.append(label, element("ol", "", ...items), ...rest);
  strip.hidden = items.length + rest.length === 0;
  model.subscribe(() => {
    const { filtered } = model.selection;
    label.className = filtered ? "warning" : "muted";
    label.textContent = filtered ? "Without filters" : title;
  });
}
