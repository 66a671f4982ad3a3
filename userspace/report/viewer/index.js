// The index page: its header and controls, which change the view through the URL.

import { Clock } from "./common/clock.js";
import { byId, element } from "./common/dom.js";
import { factsLine } from "./common/facts.js";
import { formatCount, formatCountOf } from "./common/format.js";
import { idleSwitch } from "./common/idle.js";
import { swatch } from "./common/legend.js";
import { eventSwitch, linkToPage, measure } from "./common/measure.js";
import { activityOf, readSummary, threadsOf } from "./common/summary.js";
import { themeButton } from "./common/theme.js";
import { zoneSwitch } from "./common/zone_switch.js";
import { IndexTables, partsOfBar, usageHeading } from "./index/index_table.js";
import { isAscending, matchesFilter, PLAIN_INDEX, podOf, SORTS } from "./index/index_order.js";
import { formatView, parseView } from "./model/view.js";

/** @import { IndexView } from "./index/index_order.js" */

const summary = readSummary();
const tables = new IndexTables(summary);
const hasPods = summary.profiles.some((profile) => (profile.namespace ?? podOf(profile)) !== null);
const hasContainers = summary.profiles.some((each) => each.container ?? each.container_id);

const filterField = /** @type {HTMLInputElement} */ (byId("filter"));
const groupedBox = /** @type {HTMLInputElement} */ (byId("grouped"));
const profileTable = /** @type {HTMLTableElement} */ (byId("profiles"));
/** @type {Map<string, HTMLElement>} */
const sortButtons = new Map();
const axis = element("div", "axis");
const zone = zoneSwitch(summary, (utc) => changeView({ utc }, false));

/** Back undoes all that was typed in one go, not each letter. */
let isTyping = false;

function viewInUrl() {
  const view = parseView(location.hash.slice(1), PLAIN_INDEX);
  return SORTS.has(view.sort) ? view : { ...view, sort: PLAIN_INDEX.sort };
}

/**
 * @param {Partial<IndexView>} changes
 * @param {boolean} typed
 */
function changeView(changes, typed) {
  const hash = `#${formatView({ ...viewInUrl(), ...changes }, PLAIN_INDEX)}`;
  if (typed && isTyping) history.replaceState(null, "", hash);
  else history.pushState(null, "", hash);
  isTyping = typed;
  showView();
}

/**
 * @param {string} sort
 * @param {...(Node | string)} label
 */
function sortButton(sort, ...label) {
  const button = element("button", "", ...label);
  button.addEventListener("click", () => {
    const view = viewInUrl();
    changeView({ sort, reversed: sort === view.sort && !view.reversed }, false);
  });
  sortButtons.set(sort, button);
  return button;
}

/** The legend of the bars doubles as the buttons that sort by each part. */
function headingRow() {
  const legend = partsOfBar(summary.profiles).map(({ sort, colour, title }) =>
    sortButton(sort, swatch(colour), title),
  );
  const { first, last } = tables.rankings;
  const throttled = element("th", "throttled", sortButton("throttled", "Throttled"));
  return element(
    "tr",
    "",
    element("th", "name", sortButton("name", hasContainers ? "Container" : "Profile")),
    element("th", "usage", sortButton("cores", usageHeading(summary.profiles))),
    ...(tables.timelines.exist
      ? [element("th", "timeline", sortButton("peak", "Peak"), axis)]
      : []),
    ...(tables.hasBars ? [element("th", "split", ...legend)] : []),
    ...(first ? [element("th", first.name, first.heading)] : []),
    ...(tables.hasLimits ? [throttled] : []),
    element("th", "whole", sortButton("whole", "Whole stacks")),
    element("th", last.name, last.heading),
  );
}

/** @param {IndexView} view */
function showSort(view) {
  profileTable.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  for (const [sort, button] of sortButtons) {
    button.ariaPressed = String(sort === view.sort);
    if (sort !== view.sort || !button.parentElement) continue;
    button.parentElement.ariaSort = isAscending(view) ? "ascending" : "descending";
  }
}

/** Says which files did not fit in memory, and turns their links into text. */
function showLeftOut() {
  const files = summary.left_out ?? [];
  byId("left-out").hidden = files.length === 0;
  byId("left-out-files").textContent = files.join(", ");
  const targets = new Set(files.map(encodeURIComponent));
  for (const link of Array.from(document.links)) {
    if (targets.has(link.pathname.replace(/.*\//, ""))) link.removeAttribute("href");
  }
}

function showAxis() {
  tables.timelines.showAxis(axis, new Clock(summary, viewInUrl().utc));
}

function showLinkToAll() {
  const merged = summary.merged?.find((page) => page.kind === "all");
  const link = /** @type {HTMLAnchorElement} */ (byId("all"));
  link.hidden = !merged;
  if (merged) link.href = linkToPage(merged.files.html, "").href;
}

function showView() {
  const view = viewInUrl();
  view.flat ||= !hasPods;
  filterField.value = view.filter;
  groupedBox.checked = !view.flat;
  showSort(view);
  zone.show(view.utc);
  showAxis();
  showLinkToAll();

  const shown = summary.profiles.filter((profile) => matchesFilter(profile, view.filter));
  for (const section of Array.from(profileTable.tBodies)) section.remove();
  profileTable.append(...tables.profileSections(shown, view));
  byId("nothing").hidden = shown.length > 0;
  const all = formatCountOf(summary.profiles.length, "profile");
  byId("shown").textContent = view.filter ? `${formatCount(shown.length)} of ${all}` : "";

  const sets = tables.replicaRows(view);
  byId("sets").replaceChildren(...sets);
  byId("replicas").hidden = sets.length === 0;
  showLeftOut();
}

function showFrame() {
  const title = `${measure.title} by ${hasContainers ? "container" : "profile"}`;
  document.title = `${title} · jprof-bpf`;
  byId("title").textContent = title;
  byId("title").parentElement?.append(...eventSwitch());
  byId("header").append(factsLine(summary));
  byId("about-split").hidden =
    activityOf(summary.profiles, "gc") + activityOf(summary.profiles, "jit") === 0;
  byId("grouping").hidden = !hasPods;
  byId("about-threads").hidden = threadsOf(summary.profiles) === null;
  byId("about-timelines").hidden = !tables.timelines.exist;
  byId("all").before(...idleSwitch(), tables.timelines.exist ? zone.root : "", themeButton());

  document.body.classList.toggle("with-timelines", tables.timelines.exist);
  document.body.classList.toggle("with-limits", tables.hasLimits);
  document.body.classList.toggle("with-parts", tables.hasBars || Boolean(tables.rankings.first));
  document.body.classList.toggle(
    "with-waits",
    summary.profiles.some(({ waits }) => waits?.length),
  );
  profileTable.tHead?.append(headingRow());
}

function listen() {
  filterField.addEventListener("input", () => changeView({ filter: filterField.value }, true));
  groupedBox.addEventListener("change", () => changeView({ flat: !groupedBox.checked }, false));
  new ResizeObserver(showAxis).observe(axis);
  window.addEventListener("popstate", () => {
    isTyping = false;
    showView();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === filterField || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    filterField.focus();
    filterField.select();
  });
}

showFrame();
showView();
listen();
