// Times of day on a timeline, in zones with odd offsets and changes. This needs no browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Clock } from "../../userspace/report/viewer/common/clock.js";

const HOUR = 3_600_000;

function clockIn(zone, start, hours, isUtc = false) {
  process.env.TZ = zone;
  const summary = {
    timeline_start_unix_ms: start && Date.parse(start),
    duration_seconds: 3600 * hours,
  };
  return new Clock(summary, isUtc);
}

/** Each as `HOURS SINCE THE START=TEXT`. */
function labelsOf(clock, hours, step) {
  const axis = { runs: [{ from: 0, to: hours * HOUR }], step, width: Infinity, xOf: (ms) => ms };
  return clock.labels(axis, () => 1).map(({ time, text }) => `${time / HOUR}=${text}`);
}

test("without a start, both ends of a range are offsets of one form", () => {
  const clock = clockIn("Asia/Tokyo", null, 1);
  assert.equal(clock.range({ from: 250, to: 60_000 }), "0.25 s – 60 s");
  assert.equal(clock.range({ from: 5500, to: 125_000 }), "0:05.5 – 2:05");
  assert.equal(clock.range({ from: 59_000, to: 3_725_000 }), "0:00:59 – 1:02:05");
  assert.deepEqual(labelsOf(clock, 1, HOUR / 2), ["0=0:00:00", "0.5=0:30:00"]);
});

test("labels are on the zone's round hours, and name a new day", () => {
  const start = "2025-06-15T16:00:00Z";
  const local = clockIn("Asia/Kathmandu", start, 4);
  assert.deepEqual(labelsOf(local, 4, HOUR), [
    "0.25=Jun 15 22:00",
    "1.25=23:00",
    "2.25=Jun 16",
    "3.25=01:00",
  ]);
  assert.equal(
    local.range({ from: 0, to: 3 * HOUR }),
    "Jun 15 21:45:00 – Jun 16 00:45:00 UTC+05:45",
  );
  const utc = clockIn("Asia/Kathmandu", start, 4, true);
  assert.deepEqual(labelsOf(utc, 4, 2 * HOUR), ["0=16:00", "2=18:00"]);
  assert.equal(utc.range({ from: 200, to: 400 }), "16:00:00.2 – 16:00:00.4 UTC");
});

test("an hour that comes twice is told apart by its zone", () => {
  const clock = clockIn("Europe/Berlin", "2025-10-25T23:00:00Z", 4);
  assert.deepEqual(labelsOf(clock, 4, HOUR), [
    "0=01:00",
    "1=02:00",
    "2=02:00 UTC+01:00",
    "3=03:00",
  ]);
  const range = { from: 1.5 * HOUR, to: 2.25 * HOUR };
  assert.equal(clock.range(range), "02:30:00 UTC+02:00 – 02:15:00 UTC+01:00");
});

test("labels stay round after an hour that never came", () => {
  const clock = clockIn("America/New_York", "2025-03-09T05:00:00Z", 60);
  assert.deepEqual(labelsOf(clock, 6, 2 * HOUR), ["0=Mar 9", "3=04:00 UTC−04:00", "5=06:00"]);
  assert.deepEqual(labelsOf(clock, 60, 24 * HOUR), ["0=Mar 9", "23=Mar 10", "47=Mar 11"]);
});

test("a range that no calendar holds is given as offsets", () => {
  const clock = clockIn("UTC", "2025-06-15T16:00:00Z", 1);
  assert.equal(clock.range({ from: 0, to: 2_500_000_000 * HOUR }), "0:00:00 – 2500000000:00:00");
});
