// Events other than the CPU's, and languages other than Java: write_events() of fixture.c.

import assert from "node:assert/strict";
import { it } from "node:test";
import { colourAt, factsOf, hoverAt, untilLoaded } from "./browser.js";
import { search, SHOP, statusOf } from "./graph_shop.js";
import { chooseRow, listRows, tableRows } from "./tables_page.js";

const CART_TOTAL = [7, 0.4];
const BYTE_ARRAY = [8, 0.3];
const CART = "com.example.shop.Cart";

const textsOf = (page, selector) => page.locator(selector).allTextContents();
const rowsOfIndex = async (page) =>
  (await page.locator(".profile-row").allInnerTexts()).map((row) => row.replace(/\s+/g, " "));

const switchTo = (page, name) =>
  untilLoaded(page, () => page.locator(".events").getByText(name).click());

/** Also in hidden parts, and in what shows on hovering. */
async function assertNoWordOfCpu(page) {
  const text = await page.evaluate(() => {
    const body = document.body.cloneNode(true);
    for (const part of body.querySelectorAll("script, .events, [hidden]")) part.remove();
    return body.textContent + [...body.querySelectorAll("[title]")].map((each) => each.title);
  });
  assert.doesNotMatch(text, /sample|cores|Hz|throttled|\bGC\b|JIT|CPU/i);
}

export function eventTests(report) {
  it("shows bytes as bytes, and a class as no method", () =>
    report.visit(`events/${SHOP}#event=alloc&table=1`, async (page) => {
      assert.equal((await factsOf(page)).Allocation, "8.00 MiB");
      assert.deepEqual((await hoverAt(page, ...CART_TOTAL)).slice(0, 4), [
        `${CART}.total`,
        "Bytes of all",
        "Total 6.00 MiB 75.0%",
        "Self 6.00 MiB 75.0%",
      ]);
      assert.equal(await colourAt(page, ...BYTE_ARRAY), "ending");
      assert.ok((await textsOf(page, "#legend .kind")).includes("Class"));
      assert.match(await page.textContent(".timeline output"), /tallest bar is [\d.]+ KiB in/);
      const [hottest] = await tableRows(page);
      assert.deepEqual(hottest, [`${CART}.total`, "6.00 MiB", "75.0%", "6.00 MiB", "75.0%"]);
      await chooseRow(page, `${CART}.total`);
      assert.deepEqual(await listRows(page, "callees"), []);
      assert.deepEqual(await listRows(page, "endings"), [
        ["byte[]", "5.00 MiB", "83.3%"],
        [CART, "1.00 MiB", "16.7%"],
      ]);

      await page.locator(".row-switch").getByText("Classes").click();
      assert.equal(await page.textContent(".table-caption"), "2 classes in 8.00 MiB");
      await chooseRow(page, "byte[]");
      assert.deepEqual(await listRows(page, "callers"), [
        [`${CART}.total`, "5.00 MiB", "71.4%"],
        ["com.example.shop.Receipt.print", "2.00 MiB", "28.6%"],
      ]);
      assert.equal(await search(page, "byte["), "Matched 87.5% (7.00 MiB of 8.00 MiB)");
      await page.click("#thread-filter");
      await page.getByRole("checkbox", { name: "main 25.0%" }).click();
      assert.equal((await statusOf(page))[0], "2.00 MiB of 8.00 MiB selected (25.0%)");
      await assertNoWordOfCpu(page);
    }));

  it("switches between its events, keeps the view, and goes back", () =>
    report.visit(`events/${SHOP}#search=Cart.total`, async (page) => {
      const events = ["CPU time", "Wall-clock time", "Allocation"];
      assert.deepEqual(await textsOf(page, ".events button"), events);
      await switchTo(page, "Wall-clock time");
      assert.match(page.url(), /#search=Cart.total&event=wall$/);
      assert.equal(await page.textContent("#matched"), "Matched 50.0% (10.0 s of 20.0 s)");
      await assertNoWordOfCpu(page);
      await untilLoaded(page, () => page.evaluate(() => history.back()));
      assert.equal(await page.textContent("#matched"), "Matched 50.0% (500 of 1,000 samples)");
    }));

  it("ranks the index by the event, and keeps that in its links", () =>
    report.visit("events/index.html", async (page) => {
      const [, scripts] = await rowsOfIndex(page);
      assert.match(scripts, /JavaScript 25.0% Python 25.0% native 25.0% kernel 25.0%/);
      await switchTo(page, "Wall-clock time");
      assert.deepEqual(await rowsOfIndex(page), [
        "shop/checkout JDK 17.0.15 · JDK 8u472 folded pprof 2.00 100.0% peak 2.00 at 15:06:40 " +
          "running 12.5% lock 37.5% " +
          "disk 50.0% 100.0% 50.0% disk in Receipt .print 37.5% lock Ledger in Cart .total " +
          "12.5% running",
        "proxy folded pprof 0.00 0.0% – – All threads were idle",
      ]);
      assert.equal(await page.getAttribute(".links a", "href"), "shop_checkout.wall.folded");
      await assertNoWordOfCpu(page);
      await untilLoaded(page, () => page.click("#all"));
      assert.deepEqual(await statusOf(page), ["20.0 s"]);
      await switchTo(page, "Lock waits");
      assert.equal((await factsOf(page))["Lock waits"], "100 samples");
      assert.equal((await factsOf(page)).Rate, undefined);
    }));

  it("gives scripts their own colours, lines and methods, and one event no switch", () =>
    report.visit("events/scripts.html#event=alloc", async (page) => {
      assert.equal(await page.locator(".events").count(), 0);
      assert.equal(await colourAt(page, 3, 0.2), "python");
      assert.equal(await colourAt(page, 3, 0.8), "javascript");
      const legend = ["JavaScript", "Python", "Native", "Kernel", "Process or thread"];
      assert.deepEqual(await textsOf(page, "#legend .kind"), legend);
      await page.keyboard.press("m");
      await chooseRow(page, "read");
      assert.match(await page.textContent(".times"), /Self 25.0%.*With native calls 50.0%/);
      assert.equal((await listRows(page, "lines")).length, 2);
      assert.deepEqual(await listRows(page, "callees"), [["read_[native]", "100", "50.0%"]]);
      await page.getByRole("button", { name: "JavaScript and Python frames only" }).click();
      assert.match(await page.textContent(".times"), /^Self 50.0%/);
    }));

  it("compares bytes, and does not take them for a number of samples", () =>
    report.visit("alloc_diff.html", async (page) => {
      assert.deepEqual((await hoverAt(page, ...CART_TOTAL)).slice(2), [
        "Total 614 KiB/s (6.00 MiB) 819 KiB/s (8.00 MiB) +205 KiB/s (×1.33)",
        "Self 614 KiB/s (6.00 MiB) 819 KiB/s (8.00 MiB) +205 KiB/s (×1.33)",
        "The change may be chance.",
      ]);
      assert.equal(await page.innerText("#answer li"), "+205 KiB/s Cart.total may be chance");
      await page.locator(".row-switch").getByText("Classes").click();
      const rows = (await tableRows(page)).map((row) => row.slice(0, 4)).sort();
      assert.deepEqual(rows, [
        ["byte[]", "87.5%", "87.5%", "0.0"],
        [CART, "12.5%", "37.5%", "+25.0"],
      ]);
      await assertNoWordOfCpu(page);
    }));
}
