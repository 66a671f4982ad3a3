// The line that says which samples are shown, with a chip to undo each filter and the zoom.

import { button, byId, element } from "../common/dom.js";
import { formatShare } from "../common/format.js";
import { printable, spellingsOf } from "../common/labels.js";
import { amount, amountInWords } from "../common/measure.js";
import { parseRange, PLAIN_VIEW, timeSetting } from "../model/view.js";
import { describePart, weightOf } from "../model/wording.js";
import { clockOf } from "./timeline.js";

/** @import { Command } from "./keys.js" */
/** @import { Model } from "../model/model.js" */
/** @import { Summary } from "../common/summary.js" */
/** @import { View } from "../model/view.js" */

/** @typedef {{text: string, undo: Partial<View>, id?: string}} Chip */

/** @param {Model} model */
function describeSelection({ data, selection, isDiff }) {
  const [first, second] = data.sides.map(({ total }, side) => {
    const selected = selection.totals[side];
    if (selected === total) return amountInWords(total);
    const share = formatShare(selected, total);
    return `${amount(selected)} of ${amountInWords(total)} selected (${share})`;
  });
  return isDiff ? `${first} before, ${second} after` : first;
}

/**
 * @param {Model} model
 * @param {Summary[]} summaries
 * @returns {Chip[]}
 */
function timeChips({ data, view, isDiff }, summaries) {
  return data.sides.flatMap(({ ticks }, side) => {
    const setting = timeSetting(side, data.sides.length);
    const range = parseRange(view[setting]);
    if (!range || ticks.length === 0) return [];
    const title = isDiff ? ["Before", "After"][side] : "Time";
    const clock = clockOf(summaries[side], data.sides[side], view.utc);
    return [{ text: `${title}: ${clock.range(range)}`, undo: { [setting]: "" } }];
  });
}

/**
 * @param {Model} model
 * @param {"hide" | "only"} setting
 * @param {string} title
 * @returns {Chip[]}
 */
function boxChips({ view, selection }, setting, title) {
  return view[setting].flatMap((address) => {
    const name = selection.boxNames.get(address);
    if (name === undefined) return [];
    const others = view[setting].filter((other) => other !== address);
    return [{ text: `${title}: ${name}`, undo: { [setting]: others } }];
  });
}

/**
 * @param {Model} model
 * @returns {Chip[]}
 */
function waitChips({ view: { state, ending, site } }) {
  const chips = state.length > 0 ? [{ text: `States: ${state.join(", ")}`, undo: { state: [] } }] : [];
  const parts = [ending && spellingsOf(ending, true)[1], site && `in ${spellingsOf(site)[1]}`];
  const text = `Only: ${printable(parts.filter(Boolean).join(" "))}`;
  return ending || site ? [...chips, { text, undo: { ending: "", site: "" } }] : chips;
}

/**
 * @param {Model} model
 * @param {Summary[]} summaries
 */
function chipsOf(model, summaries) {
  const { view, focus } = model;
  const chips = [...timeChips(model, summaries), ...waitChips(model)];
  const threads = [...view.pool, ...view.thread].map((name) => printable(name) || "[unknown]");
  if (threads.length > 0) {
    chips.push({ text: `Threads: ${threads.join(", ")}`, undo: { thread: [], pool: [] } });
  }
  if (view.java) {
    chips.push({ text: `Stacks with ${model.languages} frames`, undo: { java: false, zoom: "" } });
  }
  chips.push(...boxChips(model, "only", "Only"), ...boxChips(model, "hide", "Hidden"));
  if (focus.parent) {
    const text = `Zoom: ${focus.shortName}, ${describePart(model, weightOf(model, focus))}`;
    chips.push({ text, undo: { zoom: "" }, id: "zoom" });
  }
  return chips;
}

/**
 * @param {Model} model
 * @param {Chip} chip
 */
function chipElement(model, { text, undo, id }) {
  const remove = button("×", "Undo", () => model.change(undo));
  remove.ariaLabel = `Undo ${text}`;
  const label = element("span", "", text);
  label.title = text;
  if (id) label.id = id;
  return element("span", "chip", label, remove);
}

/**
 * @param {Model} model
 * @param {Summary[]} summaries by side
 * @returns {Command[]}
 */
export function mountStatus(model, summaries) {
  const { java, search, thread, pool, time, timeBefore, zoom, hide, only } = PLAIN_VIEW;
  const { state, ending, site } = PLAIN_VIEW;
  const plain = { java, search, thread, pool, time, timeBefore, zoom, hide, only };
  const reset = () => model.change({ ...plain, state, ending, site });
  byId("reset").addEventListener("click", reset);
  model.subscribe(() => {
    const chips = chipsOf(model, summaries);
    byId("selected").textContent = describeSelection(model);
    byId("chips").replaceChildren(...chips.map((chip) => chipElement(model, chip)));
    byId("reset").hidden = chips.length === 0;
  });
  const unhide = () => model.change({ hide: model.view.hide.slice(0, -1) });
  return [
    { keys: ["u"], title: "Show the last hidden stacks again", run: unhide },
    { keys: ["0"], title: "Reset zoom, search and filters", run: reset },
  ];
}
