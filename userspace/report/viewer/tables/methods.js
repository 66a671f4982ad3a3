// A profile's table of self and total time, with the callers, callees and lines of a method.

import { element } from "../common/dom.js";
import { formatCount, formatShare } from "../common/format.js";
import { isJava, KIND_NAMES } from "../common/kinds.js";
import { printable } from "../common/labels.js";
import { kindWithSwatch } from "../common/legend.js";
import { amountInWords, capitalize, measure } from "../common/measure.js";
import { detailsList, nameCell, nameColumn, relativeCell, shareCell } from "./methods_cells.js";
import { mountTable } from "./methods_panel.js";

/** @import { LineTimes, MethodTimes } from "./methods_times.js" */
/** @import { Model } from "../model/model.js" */

const MOST_FILES = 3;
const SELF_TITLE = capitalize(measure.self);
const SELF_SCOPE = measure.hasSites
  ? "the method, and in the JDK's and native code that it calls"
  : "the method's own code";

/** @param {Map<number, number>} weight */
function mostFirst(weight) {
  return [...weight].sort(([, a], [, b]) => b - a);
}

/**
 * @param {string} title
 * @param {number} part
 * @param {number} whole
 */
function timeFigure(title, part, whole) {
  const share = element("b", "", formatShare(part, whole));
  const weight = element("span", "muted", amountInWords(part));
  return element("span", "", `${title} `, share, " ", weight);
}

/**
 * @param {Map<number, number>} kinds weight by kind
 * @param {number} total
 */
function kindSplit(kinds, total) {
  const bar = element("div", "split-bar");
  const legend = element("div", "split-legend");
  for (const [kind, weight] of mostFirst(kinds)) {
    const part = bar.appendChild(element("i", ""));
    part.style.flexGrow = String(weight);
    part.style.background = `var(--${KIND_NAMES[kind]})`;
    const entry = element("span", "", kindWithSwatch(kind), ` ${formatShare(weight, total)}`);
    legend.appendChild(entry).title = amountInWords(weight);
  }
  return element("section", "split", bar, legend);
}

/**
 * @param {LineTimes[]} lines
 * @param {string[]} files
 * @param {number} total
 */
function hotLines(lines, files, total) {
  if (lines.every(({ line }) => line === 0)) return [];
  lines.sort((a, b) => b.total - a.total || b.self - a.self || a.line - b.line);
  return detailsList("lines", ["Hot lines", SELF_TITLE, "Total"], lines, (each) => {
    const path = printable(files[each.file]);
    const file = path.slice(path.lastIndexOf("/") + 1);
    const known = file ? `${file}:${each.line}` : `Line ${each.line}`;
    const place = each.line ? element("div", "", known) : element("div", "muted", "Unknown line");
    place.title = path;
    return [place, shareCell(each.self, total), shareCell(each.total, total)];
  });
}

/**
 * The source files or binaries that hold a method of this name.
 * @param {LineTimes[]} lines
 * @param {string[]} files
 */
function sourceLine(lines, files) {
  const paths = [...new Set(lines.map(({ file }) => printable(files[file])))].filter(Boolean);
  if (paths.length > MOST_FILES) paths.splice(MOST_FILES, Infinity, "…");
  return element("p", "source muted", paths.join(", "));
}

/**
 * @param {Model} model
 * @param {MethodTimes} times
 * @param {number} method
 */
function describeMethod(model, times, method) {
  const { files, methods } = model.data;
  const { callers, callees, endings, kinds, lines, topmost, topmostNamed } = times.breakDown(method);
  const [whole] = model.selection.totals;
  const total = times.total[method];
  const cellsOf = (/** @type {[number, number]} */ [relative, weight]) => [
    relativeCell(model, relative),
    shareCell(weight, total),
  ];
  const self = times.self[method];
  const figures = [
    timeFigure(SELF_TITLE, self, whole),
    // The index ranks methods by one of these two, and links here.
    ...(topmostNamed > self && topmostNamed !== topmost
      ? [timeFigure("With unnamed calls", topmostNamed, whole)]
      : []),
    ...(topmost > self ? [timeFigure("With native calls", topmost, whole)] : []),
    timeFigure("Total", total, whole),
  ];
  const endingsTitle = capitalize(measure.endings);
  const rowsOverlap = [...callers.values()].reduce((sum, weight) => sum + weight) > total;
  const note = `It is recursive, so a ${measure.item} can count in several rows.`;
  return [
    sourceLine(lines, files),
    element("p", "times", ...figures),
    ...(isJava(methods.kind[method]) ? [kindSplit(kinds, total)] : []),
    ...hotLines(lines, files, total),
    ...(rowsOverlap ? [element("section", "overlap muted", note)] : []),
    ...detailsList("callers", ["Callers", "Of its total"], mostFirst(callers), cellsOf),
    ...detailsList("callees", ["Callees", "Of its total"], mostFirst(callees), cellsOf),
    ...detailsList("endings", [endingsTitle, "Of its total"], mostFirst(endings), cellsOf),
  ];
}

/**
 * @param {HTMLElement} panel
 * @param {Model} model
 */
export function mountMethods(panel, model) {
  const { methods } = model.data;
  const caption = element("p", "table-caption");
  /** @type {MethodTimes} */
  let times;
  /** @type {(a: number, b: number) => number} */
  const bySelf = (a, b) => times.self[b] - times.self[a];
  /** @type {typeof bySelf} */
  const byTotal = (a, b) => times.total[b] - times.total[a];

  mountTable(panel, model, {
    caption,
    firstSort: "self",
    columns: [
      nameColumn(methods, (method) => nameCell(methods, method)),
      {
        key: "self",
        title: SELF_TITLE,
        hint: `${capitalize(measure.quantity)} in ${SELF_SCOPE}`,
        cell: (method) => shareCell(times.self[method], model.selection.totals[0]),
        compare: (a, b) => bySelf(a, b) || byTotal(a, b),
      },
      {
        key: "total",
        title: "Total",
        hint: `${capitalize(measure.quantity)} in the method and in all that it calls`,
        cell: (method) => shareCell(times.total[method], model.selection.totals[0]),
        compare: (a, b) => byTotal(a, b) || bySelf(a, b),
      },
    ],
    update: (sides) => ([times] = sides),
    list(found) {
      const { totals, filtered } = model.selection;
      const nouns = model.view.endings ? [measure.ending, measure.endings] : ["method", "methods"];
      const noun = (model.matches ? "matching " : "") + nouns[Number(found.length !== 1)];
      const rows = element("b", "", `${formatCount(found.length)} ${noun}`);
      caption.replaceChildren(rows, ` in ${amountInWords(totals[0], filtered)}`);
      return found;
    },
    describe: (method) => describeMethod(model, times, method),
  });
}
