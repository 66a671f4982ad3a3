// Profiles that are deep, hostile, bare, merged or far apart in time.

import assert from "node:assert/strict";
import { it } from "node:test";
import { clickAt, colourAt, dragTime, hoverAt, tooltipOf, untilDrawn } from "./browser.js";
import { HOSTILE_MARKUP, nameAt, reload, search, statusOf } from "./graph_shop.js";

export function oddProfileTests(report) {
  it("opens on the end of a stack that is taller than a canvas can be", () =>
    report.visit("deep.html", async (page) => {
      const graph = await page.locator("#graph").boundingBox();
      const field = await page.locator("#search").boundingBox();
      assert.ok(field.y > 0 && field.y < graph.y, "the toolbar stays in view");
      await page.mouse.move(graph.x + 50, graph.y + 5);
      assert.equal((await tooltipOf(page))[0], "Deep.leaf");

      await page.evaluate(() => document.getElementById("viewport").scrollTo(0, 1e9));
      await untilDrawn(page);
      assert.equal(await nameAt(page, 0, 0.5), "all");
      assert.match(await page.innerText("#above"), /^↑ 9,9\d\d more rows$/);
      await search(page, "leaf");
      assert.match(await page.innerText("#above"), /more rows, with matches$/);
      await page.keyboard.press("Enter");
      await reload(page);
      assert.equal(await page.textContent("#zoom"), "Zoom: Deep.leaf, 100.0% (250 of 250 samples)");
    }));

  it("keeps hostile names as text", () =>
    report.visit(report.summary.profiles[2].files.html, async (page) => {
      assert.equal(await page.title(), `../${HOSTILE_MARKUP} · jprof-bpf`);
      assert.equal(await search(page, "get("), "Matched 100.0% (100 of 100 samples)");
      assert.equal(await nameAt(page, 1, 0.5), "<b>process</b>");
      assert.equal(await nameAt(page, 4, 0.1), "__proto__");
      assert.equal(await nameAt(page, 5, 0.1), "a\\u{202e}b\\u{a}");
      assert.equal(await nameAt(page, 4, 0.5), "𝒳.\uFFFD");
      assert.equal(await nameAt(page, 5, 0.5), HOSTILE_MARKUP);

      await clickAt(page, 5, 0.5);
      await page.click("#thread-filter");
      await page.getByRole("checkbox", { name: "<b>&thread=#" }).click();
      await reload(page);
      await clickAt(page, 5, 0.5, { button: "right" });
      assert.deepEqual((await statusOf(page)).slice(0, 2), [
        "60 of 100 samples selected (60.0%)",
        "Threads: <b>&thread=#",
      ]);
      assert.ok(await page.isVisible("#menu"));
      assert.equal(await page.locator("img, b:not(#answer li > b)").count(), 0);
    }));

  it("has no control without data for it, and counts to 2^53", () =>
    report.visit("bare.html#java=1&time=1-2&thread=main", async (page) => {
      assert.deepEqual(await page.locator("#switches button").allTextContents(), [
        "Icicle",
        "Reversed",
        "Widest first",
      ]);
      assert.ok(await page.isHidden("#thread-filter"));
      assert.equal(await page.locator(".timeline").count(), 0);
      assert.deepEqual(await statusOf(page), ["9,007,199,254,740,992 samples"]);
      assert.equal((await hoverAt(page, 2, 0.5))[2], "Total 9,007,199,254,740,989 >99.9%");

      await search(page, "read");
      assert.equal(await colourAt(page, 2, 0.9996), "match", "a sliver stands for its callees");
      await search(page, "rare");
      await page.keyboard.press("Enter");
      const hover = async (fraction) => (await hoverAt(page, 3, fraction)).slice(2).join(", ");
      assert.equal(await hover(0.32), "Total 1 <0.1% 33.3%, Self 1 <0.1% 33.3%, Native");
      assert.equal(await hover(0.34), "Total 2 <0.1% 66.7%, Self 2 <0.1% 66.7%, Kernel");
    }));

  it("gives each profile of a merged page a row, below its threads", () =>
    report.visit("_all.html#threads=1&fold=0", async (page) => {
      assert.deepEqual((await hoverAt(page, 1, 0.5)).slice(0, 3), [
        "shop/checkout",
        "Samples of all",
        "Total 1,000 74.1%",
      ]);
      assert.equal(await nameAt(page, 3, 0.3), "[GC Thread#0]");
      assert.equal(await nameAt(page, 3, 0.2), "Deep.recurse", "its samples have no thread");
    }));

  it("skips the gap between recordings, and opens as the options said", () =>
    report.visit("two_days.html", async (page) => {
      await dragTime(page, 0.5, 0.999);
      assert.equal((await statusOf(page))[0], "100 of 400 samples selected (25.0%)");
      await dragTime(page, 0.001, 0.485);
      assert.equal((await statusOf(page))[1], "Time: Jun 15 15:06:40 – 15:06:45 UTC");
      assert.equal(await nameAt(page, 2, 0.5), "[main]");
      assert.equal(await nameAt(page, 3, 0.5), "Day.first:1");
      await page.keyboard.type("lt");
      await reload(page);
      assert.equal(await nameAt(page, 2, 0.5), "Day.first");
    }));
}
