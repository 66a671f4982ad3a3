// The index's timelines, peaks and notices, on the fixture's night and in Berlin's zone.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { factsOf, untilLoaded } from "./browser.js";

const namesIn = (page) => page.locator("#profiles .title").allTextContents();
const chipOf = (page) => page.textContent(".chip span");

/** @param {import("./browser.js").ReportBrowser} browser */
export function describeNight(browser) {
  const on = (use) => () => browser.visit("night/index.html", use);
  const burst = (page) => page.locator(".profile-row", { hasText: "burst" });

  describe("the index of a night", () => {
    it(
      "shows a brief burst, sorts by it, and opens its time",
      on(async (page) => {
        assert.deepEqual(await namesIn(page), ["steady", "inlining", "chosen", "burst"]);
        assert.equal(await burst(page).locator(".usage b").textContent(), "<0.01");
        assert.equal(await burst(page).locator(".peak").textContent(), "peak 0.29 at 02:30:10");
        assert.equal(await page.textContent(".axis span"), "01:00");
        await page.getByRole("button", { name: "Peak" }).click();
        assert.equal((await namesIn(page))[0], "burst");

        const chart = burst(page).locator(".chart");
        const filled = await chart
          .locator("path")
          .evaluate((path) =>
            [...Array(60).keys()].filter((bar) => path.isPointInFill(new DOMPoint(bar + 0.5, 1))),
          );
        assert.deepEqual(filled, [30]);
        const { width } = await chart.boundingBox();
        await untilLoaded(page, () => chart.click({ position: { x: (width * 30.5) / 60, y: 9 } }));
        assert.equal(await chipOf(page), "Time: 02:30:00 – 02:34:00 UTC+02:00");
        assert.equal(await page.textContent("#selected"), "29 samples");
      }),
    );

    it(
      "keeps its filter, its order and the zone on the way to a page and back",
      on(async (page) => {
        await page.fill("#filter", "Cart.total");
        await page.getByRole("button", { name: "Profile", exact: true }).click();
        await page.getByRole("button", { name: "UTC", exact: true }).click();
        await untilLoaded(page, () => page.getByRole("link", { name: "22:30:00" }).first().click());
        assert.equal(await chipOf(page), "Time: Oct 25 22:30:00 – 22:30:10 UTC");
        await page
          .getByRole("button", { name: "Europe/Berlin, UTC+02:00, then UTC+01:00" })
          .click();
        assert.equal(await chipOf(page), "Time: 00:30:00 – 00:30:10 UTC+02:00");
        await untilLoaded(page, () => page.getByRole("link", { name: "Index" }).click());
        assert.equal(new URL(page.url()).hash, "#filter=Cart.total&sort=name");
        assert.deepEqual(await namesIn(page), ["chosen", "inlining", "steady"]);
      }),
    );

    it(
      "mentions a skipped helper only where it matters",
      on(async (page) => {
        const notes = await page.locator(".notes").allTextContents();
        assert.equal(notes.length, 1);
        assert.match(notes[0], /^Helper skipped: 5% are coarse.*5.0%.*--fine-inlining/);
        assert.equal((await factsOf(page)).Helper, "skipped (5% are coarse)");
        await untilLoaded(page, () => page.getByRole("link", { name: "chosen" }).click());
        assert.equal((await factsOf(page)).Helper, undefined);
        assert.match(await page.textContent(".facts-panel"), /--fine-inlining.*--helper never/);
      }),
    );

    it("has a peak for every event, with or without idle time", async () => {
      const peaks = {
        "events/index.html#event=alloc": "819 KiB/s",
        "waits/index.html#event=lock": "6.40",
        "waits/index.html#filter=checkout": "10.0",
        "waits/index.html#filter=checkout&idle=1": "70.0",
      };
      for (const [address, peak] of Object.entries(peaks)) {
        await browser.visit(address, async (page) =>
          assert.equal(await page.textContent(".peak b"), peak),
        );
      }
    });
  });
}
