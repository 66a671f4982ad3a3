// A profile's page: boxes coloured by their kind.

import { figureRow } from "./graph/cursor.js";
import { byId, element } from "./common/dom.js";
import { showHeader } from "./common/facts.js";
import { formatCount, formatShare } from "./common/format.js";
import { readData, showGraphPage } from "./graph_page.js";
import { isCode, KIND, KIND_NAMES, kindWithSwatch } from "./common/kinds.js";
import { mountMethods } from "./tables/methods.js";
import { Model } from "./model/model.js";
import { readSummary } from "./common/summary.js";
import { selfSamplesOf } from "./model/wording.js";

/** @import { Box } from "./model/boxes.js" */

const summary = readSummary();
const data = await readData();
const model = new Model(data, data.opening);

/**
 * What a box's samples are shown as a share of.
 * @param {Box} box
 */
function wholesOf(box) {
  const { selection, focus } = model;
  const wholes = [{ title: "of all", samples: data.sides[0].total }];
  if (selection.filtered) wholes.push({ title: "of selected", samples: selection.totals[0] });
  if (focus.parent && box.depth >= focus.depth)
    wholes.push({ title: "of zoom", samples: focus.samples });
  return wholes;
}

/** @param {Box} box */
function describeTimes(box) {
  const wholes = wholesOf(box);
  /** @type {(title: string, samples: number) => Node} */
  const row = (title, samples) =>
    figureRow(
      title,
      formatCount(samples),
      ...wholes.map((whole) => formatShare(samples, whole.samples)),
    );
  const heading = element(
    "thead",
    "",
    figureRow("", "Samples", ...wholes.map(({ title }) => title)),
  );
  const rows = model.view.reversed
    ? [row("Self, by this path", box.samples)]
    : [row("Total", box.samples), row("Self", selfSamplesOf(model, box)[0])];
  return element("table", "", heading, ...rows);
}

/** @param {Box} box */
function describeKinds(box) {
  const kinds = [...model.tree.samplesByKind(box).entries()].filter(([, samples]) => samples > 0);
  if (kinds.length === 1) return element("div", "", kindWithSwatch(box.kind));
  const rows = kinds
    .sort((a, b) => b[1] - a[1])
    .map(([kind, samples]) =>
      figureRow(kindWithSwatch(kind), formatCount(samples), formatShare(samples, box.samples)),
    );
  return element(
    "table",
    "",
    element("thead", "", figureRow("", "Samples", "of this frame")),
    ...rows,
  );
}

showHeader(byId("header"), data.sides[0].title, summary);
const kindsPresent = [...new Set(data.frames.kind)].sort((a, b) => a - b);
byId("legend").append(...kindsPresent.map(kindWithSwatch));
// Other profilers' files call C2's code just compiled, and most of their Java would be grey.
if (!kindsPresent.includes(KIND.c2)) {
  document.documentElement.style.setProperty("--compiled", "var(--c2)");
}
showGraphPage(model, {
  summaries: [summary],
  lookOf: (box) => ({ colour: KIND_NAMES[box.kind], tinted: true }),
  describe: (box) => [describeTimes(box), ...(isCode(box.kind) ? [describeKinds(box)] : [])],
  tableName: "Methods",
  mountTable: mountMethods,
});
