// A differential page: boxes coloured by how their amount changed.

import { pickCauses } from "./common/causes.js";
import { button, byId, element, readJson } from "./common/dom.js";
import { factList, factsLine, factsOf } from "./common/facts.js";
import { printable } from "./common/labels.js";
import { swatch } from "./common/legend.js";
import { amount, measure } from "./common/measure.js";
import { readSummary } from "./common/summary.js";
import { causeItem, mountAnswer } from "./controls/answer.js";
import { figureRow } from "./graph/cursor.js";
import { formatChangeIn, formatIn } from "./model/amounts.js";
import { Model } from "./model/model.js";
import { selfWeightOf, shareOrDash, weightOf } from "./model/wording.js";
import { mountChanges } from "./tables/changes.js";
import { readData, showGraphPage } from "./graph_page.js";

/** @import { Box } from "./model/boxes.js" */
/** @import { Terms } from "./model/comparison.js" */
/** @import { Fact } from "./common/facts.js" */

const SIDE_NAMES = ["Before", "After"];
/** An amount that grew or shrank by such a factor gets the next stronger colour. */
const FACTORS = [1.05, 1.25, 2];
/** A change below this share of the total is drawn faintly, if chance could have made it. */
const SMALL_CHANGE = 0.01;
const LEGEND = [
  ["shrank-4", "Vanished"],
  ["shrank-3", "÷2"],
  ["shrank-2", "÷1.25"],
  ["shrank-1", "÷1.05"],
  ["same", "Same"],
  ["grew-1", "×1.05"],
  ["grew-2", "×1.25"],
  ["grew-3", "×2"],
  ["grew-4", "New"],
];

/** @type {Terms} */
const terms = readJson("comparison");
const summaries = ["summary-before", "summary"].map(readSummary);
const data = await readData();
const model = new Model(data, { table: true }, terms);
const ofShares = terms.compare === "shares";
/** What is compared, in words. */
const subject = {
  shares: `share of ${measure.quantity}`,
  rates: terms.unit,
  totals: `total ${terms.unit === "seconds" ? "time" : terms.unit}`,
}[terms.compare];

/** @param {Box} box */
function colourOfChange(box) {
  const { comparison } = model;
  const weight = weightOf(model, box);
  const change = comparison.relativeChange(weight);
  const [before, after] = comparison.amounts(weight);
  const factor = Math.max(before, after) / Math.min(before, after);
  const isFaint = Math.abs(change) < SMALL_CHANGE && comparison.mayBeChance(weight);
  const steps = isFaint ? FACTORS.slice(0, 1) : [...FACTORS, Infinity];
  const strength = change === 0 ? 0 : steps.filter((least) => factor >= least).length;
  return strength === 0 ? "same" : `${change > 0 ? "grew" : "shrank"}-${strength}`;
}

/** @param {number[]} weight by side */
function describeChange(weight) {
  const { comparison } = model;
  const change = comparison.change(weight);
  if (change === 0) return comparison.isPossible ? "none" : "–";
  const [before, after] = comparison.amounts(weight);
  let factor = change > 0 ? `×${(after / before).toFixed(2)}` : `÷${(before / after).toFixed(2)}`;
  if (before === 0 || after === 0) factor = before === 0 ? "new" : "vanished";
  const text = `${formatChangeIn(change, terms.unit)} (${factor})`;
  return element("span", change > 0 ? "grew" : "shrank", text);
}

/**
 * @param {number[]} weight by side
 * @returns {string[]} by side
 */
function describeSides(weight) {
  const amounts = model.comparison.amounts(weight);
  return weight.map((part, side) => {
    if (ofShares) return `${shareOrDash(part, model.selection.totals[side])} (${amount(part)})`;
    const text = formatIn(amounts[side], terms.unit);
    return terms.compare === "totals" && !measure.isCounted ? text : `${text} (${amount(part)})`;
  });
}

/** @param {Box} box */
function describe(box) {
  /** @type {(title: string, weight: number[]) => Node} */
  const row = (title, weight) => figureRow(title, ...describeSides(weight), describeChange(weight));
  const rows = model.view.reversed
    ? [row("Self, by this path", weightOf(model, box))]
    : [row("Total", weightOf(model, box)), row("Self", selfWeightOf(model, box))];
  const quantity = `${model.selection.filtered ? "selected " : ""}${measure.quantity}`;
  const notes = [
    ofShares && `Shares of each side's ${quantity}.`,
    model.comparison.mayBeChance(weightOf(model, box)) && "The change may be chance.",
  ];
  return [
    element("table", "", element("thead", "", figureRow("", ...SIDE_NAMES, "Change")), ...rows),
    ...(notes.some(Boolean) ? [element("div", "muted", notes.filter(Boolean).join(" "))] : []),
  ];
}

/** What is compared, and the methods whose totals changed most. */
function showAnswer() {
  const items = pickCauses(terms.changes).map((cause) => {
    const { before, after, change, may_be_chance: mayBeChance } = cause;
    const direction = change > 0 ? "grew" : "shrank";
    const figure = element("b", mayBeChance ? "" : direction, formatChangeIn(change, terms.unit));
    figure.title = `${formatIn(before, terms.unit)} before, ${formatIn(after, terms.unit)} after`;
    return causeItem(model, cause, figure, mayBeChance ? "may be chance" : "");
  });
  const [before, after] = [terms.before, terms.after].map((side) => formatIn(side.amount, terms.unit));
  const totals = ofShares ? [` of each side's ${measure.quantity}`] : [": ", element("b", "", `${before} → ${after}`)];
  const compared = element("span", "aside", `Comparing ${terms.compare}`, ...totals);
  mountAnswer(model, items.length > 0 ? "Top changes" : "No method changed much", items, compared);
}

/**
 * @param {Fact[]} facts
 * @param {number} side
 */
function sideHeading(facts, side) {
  const title = printable(data.sides[side].title);
  const name = element("h2", "", element("bdi", "", title));
  name.title = title;
  const heading = element("div", "heading", element("span", "muted", SIDE_NAMES[side]), name);
  return element("div", "side", heading, factsLine(summaries[side], facts));
}

/** What both sides have in common is said once, so that what differs stands out. */
function showSides() {
  const sides = summaries.map(factsOf);
  const isShared = (/** @type {Fact} */ fact) =>
    sides.every((facts) => facts.some((each) => JSON.stringify(each) === JSON.stringify(fact)));
  const own = sides.map((facts) => facts.filter((fact) => !isShared(fact)));
  byId("header").append(...own.map(sideHeading));
  const shared = sides[0].filter(isShared);
  if (shared.length === 0) return;
  const title = element("span", "muted", "Both:");
  byId("header").append(element("div", "facts shared", title, factList(shared)));
}

function mountWidths() {
  const group = element("div", "group");
  group.role = "group";
  group.ariaLabel = "Widths";
  for (const [width, text, title] of [
    ["before", "Before", "Widths are as before"],
    ["", "Both", "Widths are the mean of both sides, so that vanished and new code both show"],
    ["after", "After", "Widths are as after"],
  ]) {
    const choice = group.appendChild(button(text, title, () => model.change({ width })));
    model.subscribe(() => {
      const chosen = ["before", "after"].includes(model.view.width) ? model.view.width : "";
      choice.ariaPressed = String(chosen === width);
    });
  }
  byId("legend").append(element("div", "widths", element("span", "muted", "Widths"), group));
}

document.title = `${data.sides.map(({ title }) => printable(title)).join(" → ")} · jprof-bpf`;
showSides();
showAnswer();
byId("legend").append(
  `Change in ${subject}`,
  ...LEGEND.map(([colour, text]) => element("span", "kind", swatch(colour), text)),
);
mountWidths();
showGraphPage(model, {
  summaries,
  lookOf: (box) => ({ colour: colourOfChange(box) }),
  describe,
  tableName: "Changes",
  mountTable: mountChanges,
});
