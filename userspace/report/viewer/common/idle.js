// Says how much idle time there is, with a button that shows or hides it.

import { button, element } from "./dom.js";
import { formatShare } from "./format.js";
import { amountInWords, idle, reloadWith } from "./measure.js";

export function toggleIdle() {
  reloadWith({ idle: idle.isHidden ? "1" : "" });
}

/** @returns {HTMLElement[]} none if no thread was idle */
export function idleSwitch() {
  if (idle.sides.every((side) => side.idle === 0)) return [];
  const isDiff = idle.sides.length > 1;
  const [first, second] = idle.sides.map(
    (side) => `${amountInWords(side.idle)} (${formatShare(side.idle, side.total)})`,
  );
  const size = isDiff ? `${first} before, ${second} after` : first;
  const note = element("span", "idle-note");
  note.id = "idle";
  note.title = "An idle thread waits for work: in a pool's queue, an event loop or an acceptor";
  if (!idle.canHide) {
    const whose = isDiff ? "All threads of one side" : "All threads";
    note.append(element("span", "", `${whose} were idle, so idle time is shown`));
    return [note];
  }
  const text = `Idle time is ${idle.isHidden ? "hidden" : "included"}: ${size}`;
  const toggle = button(idle.isHidden ? "Show" : "Hide", "", toggleIdle);
  toggle.ariaLabel = `${toggle.textContent} idle time`;
  note.append(element("span", "muted", text), toggle);
  return [note];
}
