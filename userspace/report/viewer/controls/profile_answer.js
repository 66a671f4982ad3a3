// What a profile's page says in its answer: the causes, and how the CPU's time divides.

import { pickCauses } from "../common/causes.js";
import { element, readJson } from "../common/dom.js";
import { formatShare } from "../common/format.js";
import { KIND } from "../common/kinds.js";
import { printable, spellingsOf } from "../common/labels.js";
import { idle, measure } from "../common/measure.js";
import { ACTIVITIES, activityOf, weightOf } from "../common/summary.js";
import { causeItem, mountAnswer } from "./answer.js";

/** @import { Model } from "../model/model.js" */
/** @import { Cause, Summary } from "../common/summary.js" */

/**
 * @param {Model} model
 * @param {string} name of a call, a class or a state
 */
function describeMostly({ data: { methods } }, name) {
  const isEnding = methods.kind[methods.key.indexOf(name)] === KIND.ending;
  const short = printable(spellingsOf(name, isEnding)[1]);
  return isEnding ? `mostly ${short.replace(/^\[(.*)\]$/, "$1")}` : `mostly in ${short}`;
}

/**
 * @param {Summary} summary
 * @returns {HTMLElement[]} none unless the event is the CPU's
 */
function activitySplit({ profiles }) {
  const parts = ACTIVITIES.flatMap(({ key, short }) => {
    const weight = activityOf(profiles, key);
    return weight > 0 ? [`${short} ${formatShare(weight, weightOf(profiles))}`] : [];
  });
  return parts.length > 0 ? [element("span", "aside muted", parts.join(" · "))] : [];
}

/**
 * @param {Model} model
 * @param {Summary} summary
 */
export function mountCauses(model, summary) {
  /** @type {{causes: Cause[], causes_total: number}} */
  const { causes, causes_total: whole } = readJson("summary").answers[measure.event];
  const items = pickCauses(causes).map((cause) => {
    const share = element("b", "", formatShare(cause.weight, whole));
    if (cause.total > cause.weight) {
      share.title = `${formatShare(cause.total, whole)} with the other causes that it calls`;
    }
    return causeItem(model, cause, share, cause.mostly ? describeMostly(model, cause.mostly) : "");
  });
  const showsIdle = !idle.isHidden && idle.sides[0].idle > 0;
  mountAnswer(model, `Top causes${showsIdle ? ", without idle time" : ""}`, items, ...activitySplit(summary));
}
