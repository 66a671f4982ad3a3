// A differential page: boxes coloured by how their share changed.

import { button, byId, element } from "./common/dom.js";
import { factList, factsLine, factsOf } from "./common/facts.js";
import { printable } from "./common/labels.js";
import { swatch } from "./common/legend.js";
import { amount, measure } from "./common/measure.js";
import { readSummary } from "./common/summary.js";
import { figureRow } from "./graph/cursor.js";
import { Model } from "./model/model.js";
import { isWithinNoise, selfWeightOf, shareOrDash, weightOf } from "./model/wording.js";
import { mountChanges } from "./tables/changes.js";
import { readData, showGraphPage } from "./graph_page.js";

/** @import { Box } from "./model/boxes.js" */
/** @import { Fact } from "./common/facts.js" */

const SIDE_NAMES = ["Before", "After"];
/** A share that grew or shrank by such a factor gets the next stronger colour. */
const FACTORS = [1.05, 1.25, 2];
/** A change in share below this is drawn faintly, if chance could have made it. */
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

const summaries = ["summary-before", "summary"].map(readSummary);
const data = await readData();
const model = new Model(data, { table: true });

/**
 * @param {number[]} weight by side
 * @returns {number[]} NaN for a side of which nothing is selected
 */
function sharesOf(weight) {
  return weight.map((part, side) => part / model.selection.totals[side]);
}

/** @param {Box} box */
function colourOfChange(box) {
  const weight = weightOf(model, box);
  const [before, after] = sharesOf(weight);
  const factor = Math.max(before, after) / Math.min(before, after);
  const isFaint =
    Math.abs(after - before) < SMALL_CHANGE && isWithinNoise(weight, model.selection.totals);
  const steps = isFaint ? FACTORS.slice(0, 1) : [...FACTORS, Infinity];
  const strength = steps.filter((least) => factor >= least).length;
  return strength === 0 ? "same" : `${after > before ? "grew" : "shrank"}-${strength}`;
}

/** @param {number[]} weight by side */
function describeChange(weight) {
  const [before, after] = sharesOf(weight);
  if (Number.isNaN(before + after)) return "–";
  if (before === after) return "none";
  const points = 100 * Math.abs(after - before);
  const size = `${after > before ? "+" : "−"}${points.toFixed(points < 0.1 ? 2 : 1)} points`;
  let factor =
    after > before ? `×${(after / before).toFixed(2)}` : `÷${(before / after).toFixed(2)}`;
  if (before === 0 || after === 0) factor = before === 0 ? "new" : "vanished";
  return element("span", after > before ? "grew" : "shrank", `${size} (${factor})`);
}

/** @param {Box} box */
function describe(box) {
  const { totals, filtered } = model.selection;
  /** @type {(title: string, weight: number[]) => Node} */
  const row = (title, weight) => {
    const sides = weight.map(
      (part, side) => `${shareOrDash(part, totals[side])} (${amount(part)})`,
    );
    return figureRow(title, ...sides, describeChange(weight));
  };
  const rows = model.view.reversed
    ? [row("Self, by this path", weightOf(model, box))]
    : [row("Total", weightOf(model, box)), row("Self", selfWeightOf(model, box))];
  const quantity = `${filtered ? "selected " : ""}${measure.quantity}`;
  const noise = isWithinNoise(weightOf(model, box), totals) ? " The change may be chance." : "";
  return [
    element("table", "", element("thead", "", figureRow("", ...SIDE_NAMES, "Change")), ...rows),
    element("div", "muted", `Shares of each side's ${quantity}.${noise}`),
  ];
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
    ["before", "Before", "Widths are the shares before"],
    ["", "Both", "Widths are the mean of both shares, so that vanished and new code both show"],
    ["after", "After", "Widths are the shares after"],
  ]) {
    const choice = group.appendChild(button(text, title, () => model.change({ width })));
    model.subscribe(() => {
      const chosen = ["before", "after"].includes(model.view.width) ? model.view.width : "";
      choice.ariaPressed = String(chosen === width);
    });
  }
  byId("switches").before(element("div", "widths", element("span", "muted", "Widths"), group));
}

document.title = `${data.sides.map(({ title }) => printable(title)).join(" → ")} · jprof-bpf`;
showSides();
byId("legend").append(
  `Change in share of ${measure.quantity}`,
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
