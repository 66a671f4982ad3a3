// The cells of the index that say what a container waits for, and who holds its locks.

import { element } from "../common/dom.js";
import { formatShare } from "../common/format.js";
import { partsOf, printable, spellingsOf } from "../common/labels.js";
import { swatch } from "../common/legend.js";
import { linkToPage, measure } from "../common/measure.js";
import { colourOfState, lockClassOf, stateOf } from "../common/states.js";

/** @import { ProfileSummary, Wait } from "../common/summary.js" */

const WAITS_SHOWN = 3;

/**
 * `39.0% lock Ledger in Api.pay`, which opens those stacks.
 * @param {ProfileSummary} profile
 * @param {Wait} wait
 * @param {{event: string, whole: number}} among
 */
function waitLine(profile, { state, ending, method, total }, { event, whole }) {
  const link = linkToPage(profile.files.html, "", { event, ending, ...(method && { site: method }) });
  const lock = printable(spellingsOf(lockClassOf(ending), true)[1]);
  const what = event === "wall" ? `${state} ${lock}`.trim() : lock || "unknown class";
  const colour = event === "holder" ? "holder" : colourOfState(stateOf(ending));
  link.append(swatch(colour), element("span", "what", what));
  if (method) {
    const [, owner, own] = partsOf(method);
    link.append(element("span", "muted in", " in "));
    link.append(owner && element("span", "owner", owner), element("span", "", own));
  }
  link.title = printable(method ? `${ending} in ${method}` : ending);
  return element("div", "method", element("span", "muted share", formatShare(total, whole)), " ", link);
}

/** @param {ProfileSummary} profile */
export function waitLines(profile) {
  if (profile.total === 0) return [element("div", "muted", "All threads were idle")];
  const among = { event: measure.event, whole: profile.total };
  return (profile.waits ?? []).slice(0, WAITS_SHOWN).map((wait) => waitLine(profile, wait, among));
}

/** @param {ProfileSummary} profile of the event lock */
export function holderLines(profile) {
  const { waits = [], total: held = 0 } = profile.events.holder ?? {};
  const among = { event: "holder", whole: Math.max(profile.total, held) };
  const lines = waits.slice(0, WAITS_SHOWN).map((wait) => waitLine(profile, wait, among));
  if (held >= profile.total) return lines;
  const share = element("span", "share", formatShare(profile.total - held, profile.total));
  return [...lines, element("div", "method muted", share, " No known holder")];
}
