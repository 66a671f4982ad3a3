// Hovering, zooming, searching and the shapes of the graph.

import assert from "node:assert/strict";
import { it } from "node:test";
import { clickAt, colourAt, hoverAt, tooltipOf, untilDrawn } from "./browser.js";
import {
  CART_TOTAL,
  HASH_MAP_GET,
  nameAt,
  RECEIPT_PRINT,
  reload,
  search,
  SHOP,
  statusOf,
  THREAD_RUN,
} from "./graph_shop.js";

const backgroundOf = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const clipboardOf = (page) => page.evaluate(() => navigator.clipboard.readText());

export function viewTests(report) {
  const onShop = (title, use) => it(title, () => report.visit(`${SHOP}#fold=0`, use));

  onShop("shows a method as one box, with the ways it ran on hover", async (page) => {
    assert.deepEqual(await hoverAt(page, ...CART_TOTAL), [
      "com.example.shop.Cart.total",
      "Samples of all",
      "Total 500 50.0%",
      "Self 150 15.0%",
      "Samples of this frame",
      "Java C2 300 60.0%",
      "Java inlined 150 30.0%",
      "Java interpreted 50 10.0%",
    ]);
    assert.deepEqual(await hoverAt(page, 8, 0.45), [], "self time has no box above it");
  });

  onShop("colours boxes by kind, in the system's theme or the chosen one", async (page) => {
    const light = await backgroundOf(page);
    assert.equal(await colourAt(page, ...THREAD_RUN), "interpreted");
    assert.equal(await colourAt(page, ...RECEIPT_PRINT), "c1");
    assert.equal(await colourAt(page, ...CART_TOTAL), "c2");
    assert.equal(await colourAt(page, ...HASH_MAP_GET), "inlined");
    assert.equal(await colourAt(page, 8, 0.8), "native");
    assert.equal(await colourAt(page, 9, 0.8), "kernel");
    assert.equal((await hoverAt(page, 3, 0.5)).at(-1), "C++", "no binary says that it is the JVM's");
    assert.equal(await colourAt(page, 2, 0.01), "truncated");
    assert.match(await page.innerText("#legend"), /^Java interpreted\sJava C1\sJava C2\s/);

    await page.emulateMedia({ colorScheme: "dark" });
    await untilDrawn(page);
    assert.notEqual(await backgroundOf(page), light);
    assert.equal(await colourAt(page, ...CART_TOTAL), "c2", "the canvas is dark too");
    await page.click("#theme");
    assert.equal(await colourAt(page, ...CART_TOTAL), "c2");
    await reload(page);
    assert.equal(await backgroundOf(page), light, "the choice is remembered");
    await page.keyboard.press("d");
    assert.notEqual(await backgroundOf(page), light);
  });

  onShop("zooms on a click, and out by button, key or Back", async (page) => {
    const ways = [
      () => page.click("#reset"),
      () => page.keyboard.press("Escape"),
      () => page.goBack(),
    ];
    for (const zoomOut of ways) {
      await clickAt(page, ...RECEIPT_PRINT);
      assert.equal(
        await page.textContent("#zoom"),
        "Zoom: Receipt.print, 30.0% (300 of 1,000 samples)",
      );
      assert.deepEqual((await hoverAt(page, 8, 0.19)).slice(0, 3), [
        "java.util.HashMap.get",
        "Samples of all of zoom",
        "Total 50 5.0% 16.7%",
      ]);
      assert.equal(await nameAt(page, 3, 0.99), "JavaThread::run");
      await zoomOut();
      assert.equal(await nameAt(page, 3, 0.99), "WorkerThread::run");
    }
  });

  onShop("searches plain text in any case, and counts each sample once", async (page) => {
    await page.keyboard.type("/hashmap.GET");
    assert.equal(await page.textContent("#matched"), "Matched 40.0% (400 of 1,000 samples)");
    assert.equal(await colourAt(page, ...HASH_MAP_GET), "match");
    assert.equal(await colourAt(page, ...CART_TOTAL), "c2");
    await page.goBack();
    assert.equal(await page.inputValue("#search"), "", "one step undoes all the typing");
    assert.equal(await colourAt(page, ...HASH_MAP_GET), "inlined");

    assert.equal(await search(page, "write"), "Matched 24.0% (240 of 1,000 samples)");
    assert.equal(await search(page, "all"), "Matched 80.0% (800 of 1,000 samples)", "call_stub");
    assert.equal(await search(page, "^write|trim"), "No match");
    await page.click("#regex");
    assert.equal(await page.textContent("#matched"), "Matched 42.0% (420 of 1,000 samples)");
    assert.equal(await search(page, "get("), "Not a complete regular expression");
  });

  onShop("steps through the matches, the widest first", async (page) => {
    const place = async () => [
      await page.textContent("#position"),
      await page.textContent("#zoom"),
    ];
    const first = ["1 of 2", "Zoom: HashMap.get, 35.0% (350 of 1,000 samples)"];
    const second = ["2 of 2", "Zoom: HashMap.get, 5.0% (50 of 1,000 samples)"];
    await search(page, ".get");
    await page.keyboard.press("Enter");
    assert.deepEqual(await place(), first);
    await page.click("#next");
    assert.deepEqual(await place(), second);
    await page.keyboard.press("n");
    assert.deepEqual(await place(), first);
    await page.click("#previous");
    assert.deepEqual(await place(), second);
  });

  onShop(
    "turns into an icicle, reverses, sorts, and splits by line and by thread",
    async (page) => {
      await page.click("#switch-icicle");
      const { x, y } = await page.locator("#graph").boundingBox();
      await page.mouse.move(x + 50, y + 18 + 5);
      assert.equal((await tooltipOf(page))[0], "java");

      await page.keyboard.type("ir");
      assert.deepEqual((await hoverAt(page, 1, 0.5)).slice(0, 3), [
        "java.util.HashMap.get",
        "Samples of all",
        "Self, by this path 400 40.0%",
      ]);
      assert.equal(await nameAt(page, 2, 0.68), "com.example.shop.Cart.total");
      assert.equal(await nameAt(page, 2, 0.7), "com.example.shop.Receipt.print");

      await page.keyboard.press("w");
      assert.equal(await nameAt(page, 1, 0.39), "java.util.HashMap.get");
      assert.equal(await nameAt(page, 1, 0.41), "vfs_write");

      await page.keyboard.type("wrl");
      assert.deepEqual((await hoverAt(page, ...CART_TOTAL)).slice(0, 3), [
        "com.example.shop.Cart.total:21",
        "Samples of all",
        "Total 350 35.0%",
      ]);
      assert.equal(await search(page, "get:570"), "Matched 5.0% (50 of 1,000 samples)");

      await page.click("#switch-threads");
      assert.equal(await nameAt(page, 2, 0.1), "[GC Thread#0]");
      assert.equal((await hoverAt(page, 2, 0.2))[2], "Total 130 13.0%");
      assert.equal(await nameAt(page, 3, 0.19), "[truncated]");
      assert.equal(await search(page, "[pool"), "Matched 69.0% (690 of 1,000 samples)");
    },
  );

  onShop("keeps the zoomed samples when the shape changes", async (page) => {
    await clickAt(page, ...RECEIPT_PRINT);
    await page.keyboard.press("r");
    assert.deepEqual(await statusOf(page), [
      "300 of 1,000 samples selected (30.0%)",
      "Only: Receipt.print",
    ]);
    assert.equal((await hoverAt(page, 1, 0.1))[2], "Self, by this path 50 5.0% 16.7%");
  });

  onShop("is driven by keys, copies, and has help", async (page) => {
    for (const key of [...Array(3).fill("ArrowUp"), "ArrowLeft", "ArrowRight", "ArrowUp"]) {
      await page.keyboard.press(key);
    }
    assert.equal((await tooltipOf(page))[0], "JavaThread::run");
    await page.keyboard.press("s");
    await page.getByText("Copied the stack").waitFor();
    assert.equal(await clipboardOf(page), "JavaThread::run\nstart_thread\njava");
    await page.keyboard.press("Enter");
    assert.match(await page.textContent("#zoom"), /JavaThread::run, 80.0%/);

    await clickAt(page, ...CART_TOTAL, { button: "right" });
    await page.getByRole("button", { name: "Copy the name" }).click();
    await page.getByText("Copied the name").waitFor();
    assert.equal(await clipboardOf(page), "com.example.shop.Cart.total");
    await hoverAt(page, ...CART_TOTAL);
    await page.keyboard.press("o");
    assert.ok(await page.isVisible("#panel"));
    assert.equal(await colourAt(page, ...CART_TOTAL), "chosen");

    await page.keyboard.press("?");
    assert.match(await page.innerText("#help"), /r\tReversed/);
    await page.keyboard.press("Escape");
    assert.ok(await page.isHidden("#help"));
    assert.ok(await page.isVisible("#zoom"), "that key was the dialog's");
  });
}
