// The differential page: the shop's 1,000 samples before, and 2,000 after, each in ten seconds.

import assert from "node:assert/strict";
import { it } from "node:test";
import { clickAt, colourAt, dragTime, hoverAt, pointAt } from "./browser.js";
import { HOSTILE_MARKUP, nameAt, RECEIPT_PRINT, search, SHOP, statusOf } from "./graph_shop.js";
import { tableRows } from "./tables_page.js";

// Widths are the sums of both sides' cores.
const CART_TOTAL = [7, 0.3];
const VANISHED = [7, 0.7];
const NEW = [7, 0.78];
const COLLECTOR = [3, 0.9];

export function diffTests(report) {
  const onDiff = (title, use) => it(title, () => report.visit("diff.html", use));

  onDiff("compares cores, and shows what has vanished beside what is new", async (page) => {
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
      "Total 1.00 cores (500) 2.80 cores (1,400) +1.80 cores (×2.80)",
      "Self 0.300 cores (150) 0.600 cores (300) +0.300 cores (×2.00)",
    ]);
    assert.equal(
      (await hoverAt(page, ...VANISHED))[2],
      "Total 0.600 cores (300) 0 cores (0) −0.600 cores (vanished)",
    );
    assert.equal((await hoverAt(page, ...NEW))[2], "Total 0 cores (0) 0.480 cores (240) +0.480 cores (new)");
    assert.equal(await colourAt(page, ...CART_TOTAL), "grew-3");
    assert.equal(await colourAt(page, ...VANISHED), "shrank-4");
    assert.equal(await colourAt(page, ...NEW), "grew-4");
    assert.equal(await colourAt(page, ...COLLECTOR), "grew-3", "the same share of twice the cores");
    assert.equal(await search(page, ".get"), "Matched 40.0% of samples before, 55.0% after");
  });

  onDiff("opens with both totals and the largest changes", async (page) => {
    assert.equal(await page.textContent("#answer .aside"), "Comparing rates: 2.00 cores → 4.00 cores");
    assert.deepEqual(await page.locator("#answer li").allInnerTexts(), [
      "+1.80 cores Cart.total",
      "−0.600 cores Receipt.print",
      "+0.480 cores Tax.apply",
    ]);
    assert.equal(await page.textContent(".scale"), "100% is the total before, 2.00 cores. Callers in libraries are folded");
    assert.equal((await tableRows(page))[0][0], "com.example.shop.Cart.total");
    await page.keyboard.press("z");
    assert.equal(await page.textContent(".scale"), "100% is the total before, 2.00 cores");
    const rows = (await tableRows(page)).map((row) => row.join(" "));
    assert.deepEqual(rows.slice(0, 2), [
      "start_thread – – – 98.0% 200.0% +102.0",
      "com.example.shop.Cart.total 15.0% 30.0% +15.0 50.0% 140.0% +90.0",
    ]);
  });

  it("keeps every colour whole beside a chosen method, and zooms to one without width", () =>
    report.visit("diff.html#method=com.example.shop.Receipt.print&width=after", async (page) => {
      const opacity = await page.evaluate(([x, y]) => {
        const canvas = document.getElementById("graph");
        const { left, top } = canvas.getBoundingClientRect();
        return canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data[3];
      }, await pointAt(page, ...CART_TOTAL));
      assert.equal(opacity, 255);
      await page.getByRole("button", { name: "Zoom in graph" }).click();
      assert.match(await page.textContent("#zoom"), /^Zoom: Receipt.print, 30.0% of samples before/);
    }));

  it("draws a small change faintly if it may be chance", () =>
    report.visit("diff.html#timeBefore=0-5.1&reversed=1&width=before", async (page) => {
      await search(page, "unknown");
      await page.keyboard.press("Enter");
      const [, , change, note] = await hoverAt(page, 1, 0.5);
      assert.equal(change, "Self, by this path 0.004 cores (1) 0 cores (0) −0.004 cores (vanished)");
      assert.match(note, /may be chance/);
      assert.equal(await colourAt(page, 1, 0.5), "shrank-1");
    }));

  onDiff("sizes boxes by either side", async (page) => {
    await page.getByTitle("Widths are as after").click();
    assert.equal(await nameAt(page, 7, 0.69), "com.example.shop.Cart.total");
    assert.equal(await nameAt(page, 7, 0.71), "com.example.shop.Tax.apply");
    await page.getByTitle("Widths are as before").click();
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
    assert.equal(total, "Total 0.600 cores (150) 2.80 cores (1,400) +2.20 cores (×4.67)", "in 5 s and 10 s");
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
