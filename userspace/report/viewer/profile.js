// A profile's page: the header, the toolbar and the legend around the flame graph.

import { Box } from "./boxes.js";
import { byId } from "./dom.js";
import { formatCores, formatCount, formatCountOf, formatShare } from "./format.js";
import { FlameGraph } from "./graph.js";
import { KINDS, kindWithSwatch } from "./kinds.js";
import { spellingsOf } from "./labels.js";
import { searchTree } from "./search.js";
import { jdkVersions, readSummary, recordingFacts, showFacts, wholeStacksFact } from "./summary.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { unpackTree } from "./tree.js";

/** @import { Summary } from "./summary.js" */
/** @import { Tree } from "./tree.js" */

const searchField = /** @type {HTMLInputElement} */ (byId("search"));
const resetButton = /** @type {HTMLButtonElement} */ (byId("reset"));

/** @param {Summary} summary */
function showHeader(summary) {
  const [profile] = summary.profiles;
  document.title = `${profile.name} · jprof-bpf`;
  byId("name").textContent = profile.name;
  byId("name").title = profile.cgroup ?? profile.name;

  const facts = [
    { title: "Cores used", value: formatCores(profile.cores_used) },
    { title: "Samples", value: formatCount(profile.samples) },
    wholeStacksFact(profile),
  ];
  if (profile.unnamed_java_frames > 0) {
    const value = formatShare(profile.unnamed_java_frames, profile.java_frames);
    facts.push({ title: "Unnamed Java frames", value });
  }
  if (profile.jvms.length > 0) facts.push({ title: "JDK", value: jdkVersions(profile) });
  showFacts([...facts, ...recordingFacts(summary)]);
}

/** @param {Tree} tree */
function showLegend(tree) {
  const present = new Set();
  for (const label of tree.label) present.add(tree.labels[label].kind);
  const kinds = Object.keys(KINDS).filter((kind) => present.has(kind));
  byId("legend").append(...kinds.map(kindWithSwatch));
}

/**
 * @param {number} samples
 * @param {Tree} tree
 */
function describePart(samples, tree) {
  return `${formatShare(samples, tree.total[0])} (${formatCountOf(samples, "sample")})`;
}

/**
 * @param {Box} focus
 * @param {Tree} tree
 */
function showZoom(focus, tree) {
  const [, shortName] = spellingsOf(focus.name);
  resetButton.disabled = !focus.parent;
  byId("zoom").textContent = focus.parent
    ? `${shortName}: ${describePart(focus.total, tree)}`
    : "Click a frame to zoom";
}

/**
 * @param {Tree} tree
 * @param {FlameGraph} graph
 */
function applySearch(tree, graph) {
  const matches = searchField.value ? searchTree(tree, searchField.value) : null;
  let outcome = "";
  if (matches) {
    outcome = matches.samples > 0 ? `Matched ${describePart(matches.samples, tree)}` : "No match";
  }
  byId("matched").textContent = outcome;
  graph.highlight(matches);
}

/** @param {Tree} tree */
function showGraph(tree) {
  const root = new Box(tree, [0], null);
  const graph = new FlameGraph(root, {
    hovered: (box, pointer) =>
      box && pointer ? showTooltip(box, root.total, pointer) : hideTooltip(),
    zoomed: (focus) => showZoom(focus, tree),
  });

  resetButton.addEventListener("click", () => graph.zoomTo(root));
  searchField.addEventListener("input", () => applySearch(tree, graph));
  document.addEventListener("keydown", (event) => {
    if (event.target === searchField) return;
    if (event.key === "Escape") graph.zoomTo(root);
    if (event.key === "/") {
      event.preventDefault();
      searchField.focus();
    }
  });
  applySearch(tree, graph); // a browser may have restored the field's text
}

showHeader(readSummary());
const callTree = await unpackTree(byId("tree").textContent ?? "");
showLegend(callTree);
showGraph(callTree);
byId("viewport").ariaBusy = "false";
