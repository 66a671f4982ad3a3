// The filters, alone and together, and the URL that holds them.

import assert from "node:assert/strict";
import { it } from "node:test";
import { clickAt, dragTime, hoverAt } from "./browser.js";
import { CART_TOTAL, nameAt, RECEIPT_PRINT, reload, search, SHOP, statusOf } from "./graph_shop.js";

const tick = (page, name) => page.getByRole("checkbox", { name }).click();

export function filterTests(report) {
  const onShop = (title, use) => it(title, () => report.visit(SHOP, use));

  onShop("hides stacks, in every shape, until that is undone", async (page) => {
    await page.keyboard.down("Alt");
    await clickAt(page, ...CART_TOTAL);
    await page.keyboard.up("Alt");
    const hidden = ["500 of 1,000 samples selected (50.0%)", "Hidden: Cart.total"];
    assert.deepEqual(await statusOf(page), hidden);
    assert.deepEqual((await hoverAt(page, 7, 0.5)).slice(0, 3), [
      "com.example.shop.Receipt.print",
      "Samples of all of selected",
      "Total 300 30.0% 60.0%",
    ]);

    await page.keyboard.press("r");
    assert.equal(await nameAt(page, 1, 0.9), "vfs_write");
    await page.keyboard.press("h");
    assert.equal((await statusOf(page))[0], "260 of 1,000 samples selected (26.0%)");
    await page.keyboard.press("u");
    assert.deepEqual(await statusOf(page), hidden);
    await page.getByRole("button", { name: "Undo Hidden: Cart.total" }).click();
    assert.deepEqual(await statusOf(page), ["1,000 samples"]);
  });

  onShop("shows only the time that is dragged over", async (page) => {
    await dragTime(page, 0.99, 0.51);
    assert.deepEqual(await statusOf(page), [
      "470 of 1,000 samples selected (47.0%)",
      "Time: 15:06:45 – 15:06:50 UTC",
    ]);
    assert.equal((await hoverAt(page, 7, 0.2))[2], "Total 150 15.0% 31.9%");

    await page.keyboard.press("ArrowLeft");
    assert.equal((await statusOf(page))[0], "530 of 1,000 samples selected (53.0%)");
    await dragTime(page, 0.01, 0.01);
    assert.deepEqual(await statusOf(page), ["1,000 samples"], "a click ends the range");
    await page.locator(".timeline canvas").hover({ position: { x: 5, y: 5 } });
    assert.equal(
      await page.textContent(".timeline output"),
      "15:06:40.0 – 15:06:40.2 UTC: 2.20 cores (22 samples)",
    );
  });

  onShop("filters by pool and by thread", async (page) => {
    await page.click("#thread-filter");
    assert.deepEqual(await page.locator("#thread-list label").allTextContents(), [
      "pool-*-thread-* (3)69.0%",
      "GC Thread#018.0%",
      "main13.0%",
    ]);
    await tick(page, "pool-*");
    assert.deepEqual(await statusOf(page), [
      "690 of 1,000 samples selected (69.0%)",
      "Threads: pool-*-thread-*",
    ]);
    await page.click("#thread-list summary", { position: { x: 8, y: 8 } });
    await tick(page, "pool-1-thread-1");
    await tick(page, "main");
    assert.equal((await statusOf(page))[0], "570 of 1,000 samples selected (57.0%)");
    await page.getByRole("button", { name: "Show all" }).click();
    assert.deepEqual(await statusOf(page), ["1,000 samples"]);
  });

  onShop("shows Java frames only, and gives native time to the Java caller", async (page) => {
    await page.click("#switch-java");
    assert.equal((await statusOf(page))[0], "800 of 1,000 samples selected (80.0%)");
    assert.equal(await nameAt(page, 2, 0.01), "java.lang.Thread.run");
    assert.deepEqual((await hoverAt(page, 4, 0.9)).slice(2, 4), [
      "Total 300 30.0% 37.5%",
      "Self 240 24.0% 30.0%",
    ]);
    assert.equal(await search(page, "write"), "No match");
  });

  onShop("combines filters, and keeps them in the URL and the history", async (page) => {
    await clickAt(page, ...RECEIPT_PRINT);
    await dragTime(page, 0.51, 0.99);
    await page.click("#thread-filter");
    await tick(page, "main");
    await page.keyboard.press("Escape");
    await search(page, "get");
    await reload(page);
    assert.deepEqual(await statusOf(page), [
      "80 of 1,000 samples selected (8.0%)",
      "Time: 15:06:45 – 15:06:50 UTC",
      "Threads: main",
      "Zoom: Receipt.print, 75.0% (60 of 80 selected samples)",
    ]);
    assert.equal(await page.textContent("#matched"), "Matched 62.5% (50 of 80 selected samples), 83.3% of zoom");
    assert.equal((await hoverAt(page, 8, 0.5))[2], "Total 50 5.0% 62.5% 83.3%");

    await page.goBack();
    await page.goBack();
    assert.equal((await statusOf(page))[0], "470 of 1,000 samples selected (47.0%)");
    await page.keyboard.press("0");
    assert.equal(await page.evaluate(() => location.hash), "");
  });

  it("says so when nothing is left", () =>
    report.visit(`${SHOP}#thread=GC+Thread%230&java=1&search=a&table=1`, async (page) => {
      assert.equal((await statusOf(page))[0], "0 of 1,000 samples selected (0.0%)");
      assert.ok(await page.isVisible("#nothing"));
      assert.doesNotMatch(await page.innerText("body"), /NaN/);
    }));

  const damage = "zoom=%zz&hide=r.x&hide=&only=...&time=9-1e9&method=%ff&__proto__=1&width=after&pool=gone-*&thread=gone";
  it("ignores what it cannot use of a URL", () =>
    report.visit(`${SHOP}#${damage}`, async (page) => {
      assert.deepEqual(await statusOf(page), ["1,000 samples"]);
      assert.equal(await nameAt(page, ...CART_TOTAL), "com.example.shop.Cart.total");
    }));
}
