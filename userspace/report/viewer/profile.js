// A profile's page: boxes coloured by their kind.

import { byId, element } from "./common/dom.js";
import { showHeader } from "./common/facts.js";
import { formatShare } from "./common/format.js";
import { isListed, KIND, KIND_NAMES } from "./common/kinds.js";
import { kindWithSwatch, legendOf, swatch } from "./common/legend.js";
import { amount, capitalize, hasEvent, measure } from "./common/measure.js";
import { colourOfState, stateOf, STATES } from "./common/states.js";
import { readSummary } from "./common/summary.js";
import { mountCauses } from "./controls/profile_answer.js";
import { figureRow } from "./graph/cursor.js";
import { Model } from "./model/model.js";
import { selfWeightOf } from "./model/wording.js";
import { mountLocks, mountSideSwitch } from "./tables/locks_panel.js";
import { mountMethods } from "./tables/methods.js";
import { mountWaits } from "./tables/waits_panel.js";
import { readData, showGraphPage } from "./graph_page.js";

/** @import { Box } from "./model/boxes.js" */

const summary = readSummary();
const data = await readData();
const model = new Model(data, data.opening);

/**
 * What a box's weight is shown as a share of.
 * @param {Box} box
 */
function wholesOf(box) {
  const { selection, focus } = model;
  const wholes = [{ title: "of all", weight: data.sides[0].total }];
  if (selection.filtered) wholes.push({ title: "of selected", weight: selection.totals[0] });
  if (focus.parent && box.depth >= focus.depth)
    wholes.push({ title: "of zoom", weight: focus.weight });
  return wholes;
}

/** @param {Box} box */
function describeWeights(box) {
  const wholes = wholesOf(box);
  /** @type {(title: string, weight: number) => Node} */
  const row = (title, weight) =>
    figureRow(
      title,
      amount(weight),
      ...wholes.map((whole) => formatShare(weight, whole.weight)),
    );
  const heading = element(
    "thead",
    "",
    figureRow("", capitalize(measure.quantity), ...wholes.map(({ title }) => title)),
  );
  const self = row("Self", selfWeightOf(model, box)[0]);
  const rows = model.view.reversed
    ? [row("Self, by this path", box.weight)]
    : [row("Total", box.weight), ...(box.kind === KIND.ending ? [] : [self])];
  return element("table", "", heading, ...rows);
}

/** @param {Box} box */
function describeKinds(box) {
  const kinds = [...model.tree.weightByKind(box).entries()].filter(([, weight]) => weight > 0);
  const state = box.kind === KIND.ending ? STATES[stateOf(box.name)] : undefined;
  if (state && measure.event === "wall") return element("div", "muted", `The thread is ${state.hint}`);
  if (kinds.length === 1) return element("div", "", kindWithSwatch(box.kind));
  const rows = kinds
    .sort((a, b) => b[1] - a[1])
    .map(([kind, weight]) =>
      figureRow(kindWithSwatch(kind), amount(weight), formatShare(weight, box.weight)),
    );
  return element(
    "table",
    "",
    element("thead", "", figureRow("", capitalize(measure.quantity), "of this frame")),
    ...rows,
  );
}

/** @param {Box} box */
function lookOf(box) {
  if (box.kind === KIND.ending) return { colour: colourOfState(stateOf(box.name)) };
  return { colour: box.isFolded ? "folded" : KIND_NAMES[box.kind], tinted: true };
}

/** Fills the panel of waits or of locks, if the page can have one. */
async function mountWaitsPanel() {
  const isWall = measure.event === "wall";
  if (model.states.length === 0 || !(isWall || hasEvent("lock"))) return {};
  const panel = byId("waits");
  model.subscribe(() => (panel.hidden = !model.view.waits || model.view.table));
  if (isWall) {
    mountWaits(panel, model);
    return { waitsName: "Waits" };
  }
  const read = (/** @type {string} */ event) => (event === measure.event ? data : readData(event));
  const holder = hasEvent("holder") ? await read("holder") : undefined;
  mountLocks(panel, model, { lock: await read("lock"), holder });
  return { waitsName: "Locks", waitCommands: holder ? mountSideSwitch(model) : [] };
}

showHeader(byId("header"), data.sides[0].title, summary);
mountCauses(model, summary);
const kindsPresent = new Set(data.frames.kind);
if (model.states.length > 0) kindsPresent.delete(KIND.ending); // each state has its own colour
byId("legend").append(...legendOf(kindsPresent));
// Other profilers' files call C2's code just compiled, and most of their Java would be grey.
if (!kindsPresent.has(KIND.c2)) {
  document.documentElement.style.setProperty("--compiled", "var(--c2)");
}
showGraphPage(model, {
  summaries: [summary],
  lookOf,
  foldedSwatch: swatch("folded"),
  describe: (box) => [describeWeights(box), ...(isListed(box.kind) ? [describeKinds(box)] : [])],
  tableName: "Methods",
  mountTable: mountMethods,
  ...(await mountWaitsPanel()),
});
