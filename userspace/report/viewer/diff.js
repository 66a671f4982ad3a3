// A differential page: boxes coloured by how their share of the samples changed.

import { mountChanges } from "./tables/changes.js";
import { figureRow } from "./graph/cursor.js";
import { button, byId, element } from "./common/dom.js";
import { factList, factsLine, factsOf } from "./common/facts.js";
import { formatCount } from "./common/format.js";
import { readData, showGraphPage } from "./graph_page.js";
import { swatch } from "./common/kinds.js";
import { printable } from "./common/labels.js";
import { Model } from "./model/model.js";
import { isWithinNoise, samplesOf, selfSamplesOf, shareOrDash } from "./model/wording.js";

/** @import { Box } from "./model/boxes.js" */
/** @import { Fact } from "./common/facts.js" */
/** @import { Summary } from "./common/summary.js" */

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

/** @type {Summary[]} */
const summaries = ["summary-before", "summary"].map((id) => JSON.parse(byId(id).textContent ?? ""));
const data = await readData();
const model = new Model(data, { table: true });

/**
 * @param {number[]} samples by side
 * @returns {number[]} NaN for a side of which nothing is selected
 */
function sharesOf(samples) {
  return samples.map((part, side) => part / model.selection.totals[side]);
}

/** @param {Box} box */
function colourOfChange(box) {
  const samples = samplesOf(model, box);
  const [before, after] = sharesOf(samples);
  const factor = Math.max(before, after) / Math.min(before, after);
  const isFaint =
    Math.abs(after - before) < SMALL_CHANGE && isWithinNoise(samples, model.selection.totals);
  const steps = isFaint ? FACTORS.slice(0, 1) : [...FACTORS, Infinity];
  const strength = steps.filter((least) => factor >= least).length;
  return strength === 0 ? "same" : `${after > before ? "grew" : "shrank"}-${strength}`;
}

/** @param {number[]} samples by side */
function describeChange(samples) {
  const [before, after] = sharesOf(samples);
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
  /** @type {(title: string, samples: number[]) => Node} */
  const row = (title, samples) => {
    const sides = samples.map(
      (part, side) => `${shareOrDash(part, totals[side])} (${formatCount(part)})`,
    );
    return figureRow(title, ...sides, describeChange(samples));
  };
  const rows = model.view.reversed
    ? [row("Self, by this path", samplesOf(model, box))]
    : [row("Total", samplesOf(model, box)), row("Self", selfSamplesOf(model, box))];
  const noise = isWithinNoise(samplesOf(model, box), totals) ? " The change may be chance." : "";
  return [
    element("table", "", element("thead", "", figureRow("", ...SIDE_NAMES, "Change")), ...rows),
    element("div", "muted", `Shares of each side's ${filtered ? "selected " : ""}samples.${noise}`),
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
  "Change in share of samples",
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
