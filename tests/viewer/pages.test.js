// The pages as a user meets them. The numbers follow from fixture.c.

import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { clickAt, colourAt, factsOf, hoverAt, ReportBrowser, untilDrawn } from "./browser.js";

const HOSTILE_MARKUP = `</script><img src=x onerror="document.title='owned'"><!--`;

// Places in the shop's graph before any zoom: a row, and a fraction of the width.
const THREAD_RUN = [5, 0.5];
const CART_TOTAL = [7, 0.4];
const RECEIPT_PRINT = [7, 0.8];
const HASH_MAP_GET = [8, 0.35];

async function search(page, query) {
  await page.fill("#search", query);
  return page.textContent("#matched");
}

describe("a report in Chromium", () => {
  const report = new ReportBrowser();
  before(() => report.start());
  after(() => report.stop());

  const onShop = (use) => () => report.visit("shop_checkout.html", use);

  it(
    "describes the profile in its header",
    onShop(async (page) => {
      assert.equal(await page.textContent("h1"), "shop/checkout");
      assert.deepEqual(await factsOf(page), {
        "Cores used": "2.00",
        Samples: "1,000",
        "Whole stacks": "98.0%",
        "Unnamed Java frames": "0.4%",
        JDK: "17.0.15, 8u472",
        Rate: "50 Hz",
        Duration: "10 s",
        Started: "2025-06-15 15:06:40 UTC",
        "Lost samples": "10.0%",
      });
      assert.equal(await page.getByTitle("20 truncated: no unwind table").textContent(), "98.0%");
    }),
  );

  it(
    "shows a method as one box, with the ways it ran on hover",
    onShop(async (page) => {
      assert.deepEqual(await hoverAt(page, ...CART_TOTAL), [
        "com.example.shop.Cart.total",
        "Total 50.0% 500 samples",
        "Self 15.0% 150 samples",
        "Java compiled 30.0% 300 samples",
        "Java inlined 15.0% 150 samples",
        "Java interpreted 5.0% 50 samples",
      ]);
      assert.equal((await hoverAt(page, ...HASH_MAP_GET))[1], "Total 35.0% 350 samples");
      assert.deepEqual(await hoverAt(page, 8, 0.45), [], "self time has no box above it");
    }),
  );

  it(
    "colours boxes by kind, in either theme",
    onShop(async (page) => {
      const backgrounds = new Set();
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        await untilDrawn(page);
        backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
        assert.equal(await colourAt(page, ...THREAD_RUN), "interpreted");
        assert.equal(await colourAt(page, ...CART_TOTAL), "compiled");
        assert.equal(await colourAt(page, ...HASH_MAP_GET), "inlined");
        assert.equal(await colourAt(page, 8, 0.8), "native");
        assert.equal(await colourAt(page, 9, 0.8), "kernel");
        assert.equal(await colourAt(page, 2, 0.01), "truncated");
      }
      assert.equal(backgrounds.size, 2);
    }),
  );

  it(
    "zooms on a click, and resets by button or key",
    onShop(async (page) => {
      for (const reset of [() => page.click("#reset"), () => page.keyboard.press("Escape")]) {
        await clickAt(page, ...RECEIPT_PRINT);
        assert.equal(await page.textContent("#zoom"), "Receipt.print: 30.0% (300 samples)");
        assert.equal((await hoverAt(page, 8, 0.02))[0], "[unknown java]");
        assert.equal((await hoverAt(page, 8, 0.19))[0], "java.util.HashMap.get");
        assert.equal((await hoverAt(page, 8, 0.21))[0], "write");
        assert.equal((await hoverAt(page, 3, 0.99))[0], "JavaThread::run");

        await reset();
        assert.equal((await hoverAt(page, 3, 0.99))[0], "WorkerThread::run");
        assert.ok(await page.isDisabled("#reset"));
      }
    }),
  );

  it(
    "searches plain text in any case, and counts each sample once",
    onShop(async (page) => {
      await page.keyboard.type("/hashmap.GET");
      assert.equal(await page.textContent("#matched"), "Matched 40.0% (400 samples)");
      assert.equal(await colourAt(page, ...HASH_MAP_GET), "match");
      assert.equal(await colourAt(page, ...CART_TOTAL), "compiled");

      assert.equal(await search(page, "write"), "Matched 24.0% (240 samples)");
      assert.equal(await search(page, "all"), "Matched 80.0% (800 samples)", "call_stub only");
      assert.equal(await search(page, "Cart.*"), "No match");
      assert.equal(await search(page, ""), "");
      assert.equal(await colourAt(page, ...HASH_MAP_GET), "inlined");
    }),
  );

  it("reaches both ends of a stack that is taller than a canvas can be", () =>
    report.visit("deep.html", async (page) => {
      assert.equal((await hoverAt(page, 0, 0.5))[0], "all");
      assert.equal(await colourAt(page, 20, 0.5), "compiled");
      assert.equal(await search(page, "recurse"), "Matched 100.0% (250 samples)");

      await page.evaluate(() => document.getElementById("viewport").scrollTo(0, 0));
      await untilDrawn(page);
      const graph = await page.locator("#graph").boundingBox();
      await page.mouse.click(graph.x + 50, graph.y + 5);
      assert.equal(await page.textContent("#zoom"), "Deep.leaf: 100.0% (250 samples)");
      const field = await page.locator("#search").boundingBox();
      assert.ok(field.y > 0 && field.y < graph.y, "the toolbar stays in view");

      await page.click("#reset");
      assert.equal((await hoverAt(page, 0, 0.5))[0], "all");
    }));

  it("keeps hostile names as text", () =>
    report.visit(report.summary.profiles[2].files.html, async (page) => {
      assert.equal(await page.title(), `../${HOSTILE_MARKUP} · jprof-bpf`);
      assert.equal(await page.textContent("h1"), `../${HOSTILE_MARKUP}`);
      assert.equal((await factsOf(page)).JDK, "<i>17</i>");
      assert.equal(await search(page, "get("), "Matched 100.0% (100 samples)");
      assert.equal((await hoverAt(page, 1, 0.5))[0], "<b>process</b>");
      assert.equal((await hoverAt(page, 4, 0.5))[0], "𝒳.\uFFFD");
      assert.equal((await hoverAt(page, 5, 0.5))[0], HOSTILE_MARKUP);
      await clickAt(page, 5, 0.5);
      assert.equal(await page.locator("img, b").count(), 0);
    }));

  it("ranks containers in the index, and links to each graph and back", () =>
    report.visit("index.html", async (page) => {
      const column = (n) => page.locator(`#profiles td:nth-child(${n})`).allTextContents();
      const names = ["shop/checkout", "deep", `../${HOSTILE_MARKUP}`];
      assert.equal((await factsOf(page))["Cores used"], "2.70");
      assert.deepEqual(await column(1), names);
      assert.deepEqual(await column(2), ["17.0.15, 8u472", "", "<i>17</i>"]);
      assert.deepEqual(await column(3), ["2.00", "0.50", "0.20"]);
      assert.deepEqual(await column(5), ["98.0%", "100.0%", "0.0%"]);
      assert.equal((await column(6))[0], "40.0% HashMap.get");

      for (const name of names) {
        await page.getByRole("link", { name, exact: true }).click();
        await page.waitForSelector("[aria-busy=false]");
        assert.equal(await page.textContent("h1"), name);
        await page.getByRole("link", { name: "All containers" }).click();
      }
    }));
});
