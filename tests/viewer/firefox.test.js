// The main interactions in the Firefox that is on PATH. Playwright can drive only its own build.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { clickAt, colourAt } from "./browser.js";
import { CART_TOTAL, HASH_MAP_GET, nameAt, RECEIPT_PRINT, SHOP } from "./graph_shop.js";
import { render } from "./index_reports.js";

/** Without names or a proxy, none of Firefox's own services can be reached. */
const OFFLINE = {
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
};

const folder = mkdtempSync(join(tmpdir(), "jprof-firefox-"));
const problems = [];
let browser;
let page;

before(async () => {
  execFileSync(process.env.VIEWER_FIXTURE, [folder]);
  browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: execFileSync("which", ["firefox-esr"], { encoding: "utf8" }).trim(),
    extraPrefsFirefox: { ...OFFLINE, "security.fileuri.strict_origin_policy": true },
    env: { ...process.env, HOME: folder, TZ: "Asia/Kolkata" },
    defaultViewport: { width: 1200, height: 700 },
    timeout: 120_000,
  });
  [page] = await browser.pages();
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
});

afterEach(() => assert.deepEqual(problems.splice(0), []));

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

const textsOf = (selector) => page.$$eval(selector, (all) => all.map((each) => each.textContent));
const statusOf = () => textsOf("#selected, .chip span");

async function untilLoaded(act) {
  await Promise.all([page.waitForNavigation(), act()]);
  await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
}

const open = (file) => untilLoaded(() => page.goto(pathToFileURL(join(folder, file)).href));

function goBack() {
  return page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("popstate", () => resolve(), { once: true });
        history.back();
      }),
  );
}

async function dragTime(from, to, side = 0) {
  const { x, y, width } = await (await page.$$(".timeline canvas"))[side].boundingBox();
  await page.mouse.move(x + width * from, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + 10);
  await page.mouse.up();
}

test("a graph is drawn, zooms, and goes back", async () => {
  await open(SHOP);
  assert.equal(await colourAt(page, ...CART_TOTAL), "c2");
  assert.equal(await nameAt(page, ...CART_TOTAL), "com.example.shop.Cart.total");
  await clickAt(page, ...RECEIPT_PRINT);
  assert.deepEqual(await textsOf("#zoom"), ["Zoom: Receipt.print, 30.0% (300 of 1,000 samples)"]);
  await goBack();
  assert.deepEqual(await statusOf(), ["1,000 samples"]);
});

test("the key / searches, and not with Firefox's own quick find", async () => {
  await page.keyboard.type("/hashmap");
  assert.deepEqual(await textsOf("#matched"), ["Matched 40.0% (400 of 1,000 samples)"]);
  assert.equal(await colourAt(page, ...HASH_MAP_GET), "match");
  await goBack();
  assert.equal(await page.$eval("#search", (field) => field.value), "");
});

test("a drag across the timeline selects a time of day", async () => {
  await dragTime(0.51, 0.99);
  const selected = "470 of 1,000 samples selected (47.0%)";
  assert.deepEqual(await statusOf(), [selected, "Time: 20:36:45 – 20:36:50 UTC+05:30"]);
  await page.click(".zone [aria-pressed=false]");
  assert.deepEqual(await statusOf(), [selected, "Time: 15:06:45 – 15:06:50 UTC"]);
  await page.click("#reset");
});

test("the table lists methods, and one can be chosen", async () => {
  await page.click("#switch-table");
  await page.locator(".method-table ::-p-text(HashMap)").click();
  assert.match((await textsOf(".method-table [aria-selected=true]"))[0], /HashMap.*40\.0%/);
});

test("libraries open folded, and the switch unfolds them", async () => {
  const filters = ["A", "B", "C"].map((name) => `org.apache.catalina.${name}.invoke_[j]`);
  writeFileSync(join(folder, "api.folded"), `${filters.join(";")};shop.Api.price_[j] 100\n`);
  render([join(folder, "api.folded")], join(folder, "api"));
  await open("api/api.html");
  assert.equal(await colourAt(page, 1, 0.5), "folded");
  assert.equal(await nameAt(page, 2, 0.5), "shop.Api.price");
  await page.click("#switch-fold");
  assert.equal(await nameAt(page, 2, 0.5), "org.apache.catalina.B.invoke");
});

test("the index filters, and is the same after a visit to a page", async () => {
  await open("night/index.html");
  await page.keyboard.type("/cart");
  await page.click("th.name button");
  const names = ["chosen", "inlining", "steady"];
  assert.deepEqual(await textsOf("#profiles .title"), names);
  await untilLoaded(() => page.click(".peak a"));
  assert.equal((await statusOf())[1], "Time: 04:00:00 – 04:00:10 UTC+05:30");
  await untilLoaded(() => page.click(".heading a"));
  assert.deepEqual(await textsOf("#profiles .title"), names);
});

test("a diff has its colours, and a time for each side", async () => {
  await open("diff.html");
  assert.match(await colourAt(page, 7, 0.3), /^grew/);
  await dragTime(0.01, 0.49, 1);
  assert.equal((await statusOf())[1], "After: 20:36:40 – 20:36:45 UTC+05:30");
});
