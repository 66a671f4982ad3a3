// The differential page: the shop's 1,000 samples before, and 2,000 after.

import assert from "node:assert/strict";
import { it } from "node:test";
import { clickAt, colourAt, dragTime, hoverAt } from "./browser.js";
import { HOSTILE_MARKUP, nameAt, RECEIPT_PRINT, search, SHOP, statusOf } from "./graph_shop.js";

// Widths are the means of both sides' shares.
const CART_TOTAL = [7, 0.3];
const VANISHED = [7, 0.7];
const NEW = [7, 0.79];
const COLLECTOR = [3, 0.9];

export function diffTests(report) {
  const onDiff = (title, use) => it(title, () => report.visit("diff.html", use));

  onDiff("compares shares, and shows what has vanished beside what is new", async (page) => {
    assert.deepEqual(await page.locator(".heading h2").allTextContents(), [
      "old.pb.gz",
      HOSTILE_MARKUP,
    ]);
    const titlesIn = (part) => part.locator("dt").allTextContents();
    assert.deepEqual(await titlesIn(page.locator(".shared")), ["Started", "Duration", "Rate"]);
    assert.ok(!(await titlesIn(page.locator(".side"))).includes("Rate"));
    assert.deepEqual(await hoverAt(page, ...CART_TOTAL), [
      "com.example.shop.Cart.total",
      "Before After Change",
      "Total 50.0% (500) 70.0% (1,400) +20.0 points (×1.40)",
      "Self 15.0% (150) 15.0% (300) none",
      "Shares of each side's samples.",
    ]);
    assert.equal(
      (await hoverAt(page, ...VANISHED))[2],
      "Total 30.0% (300) 0.0% (0) −30.0 points (vanished)",
    );
    assert.equal((await hoverAt(page, ...NEW))[2], "Total 0.0% (0) 12.0% (240) +12.0 points (new)");
    assert.equal(await colourAt(page, ...CART_TOTAL), "grew-2");
    assert.equal(await colourAt(page, ...VANISHED), "shrank-4");
    assert.equal(await colourAt(page, ...NEW), "grew-4");
    assert.equal(await colourAt(page, ...COLLECTOR), "same", "twice the samples, the same share");
    assert.equal(await search(page, ".get"), "Matched 40.0% of samples before, 55.0% after");
  });

  it("draws a small change faintly if it may be chance", () =>
    report.visit("diff.html#timeBefore=0-5.1&reversed=1&width=before", async (page) => {
      await search(page, "unknown");
      await page.keyboard.press("Enter");
      const [, , change, note] = await hoverAt(page, 1, 0.5);
      assert.equal(change, "Self, by this path 0.2% (1) 0.0% (0) −0.2 points (vanished)");
      assert.match(note, /may be chance/);
      assert.equal(await colourAt(page, 1, 0.5), "shrank-1");
    }));

  onDiff("sizes boxes by either side", async (page) => {
    await page.getByTitle("Widths are the shares after").click();
    assert.equal(await nameAt(page, 7, 0.69), "com.example.shop.Cart.total");
    assert.equal(await nameAt(page, 7, 0.71), "com.example.shop.Tax.apply");
    await page.getByTitle("Widths are the shares before").click();
    assert.equal(await nameAt(page, 7, 0.53), "com.example.shop.Receipt.print");
  });

  onDiff("filters both sides by pool, and each by its own time", async (page) => {
    await page.click("#thread-filter");
    await page.getByRole("checkbox", { name: "pool-*" }).click();
    await page.keyboard.press("Escape");
    await dragTime(page, 0.51, 0.99, 0);
    assert.deepEqual(await statusOf(page), [
      "390 of 1,000 samples selected (39.0%) before, 1,400 of 2,000 samples selected (70.0%) after",
      "Before: 15:06:45 – 15:06:50 UTC",
      "Threads: pool-*-thread-*",
    ]);
    const [, , total] = await hoverAt(page, 7, 0.1);
    assert.equal(total, "Total 38.5% (150) 100.0% (1,400) +61.5 points (×2.60)");
  });

  it("understands a link to a box of another profile", () =>
    report.visit(SHOP, async (page) => {
      await clickAt(page, ...RECEIPT_PRINT);
      const fragment = await page.evaluate(() => location.hash);
      await report.visit(`diff.html${fragment}`, async (diff) => {
        const zoom = "Zoom: Receipt.print, 30.0% of samples before, 0.0% after";
        assert.equal(await diff.textContent("#zoom"), zoom);
      });
    }));
}
