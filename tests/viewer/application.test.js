// How a page leads to the application's methods: its answer, folded libraries, overloads and the
// ways to the table. The profiles are text that `render` reads.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { clickAt, colourAt, hoverAt, pointAt, untilDrawn } from "./browser.js";
import { check, runChecks } from "./checks.js";
import { nameAt, search, statusOf } from "./graph_shop.js";
import { chosenMethod } from "./tables_page.js";

const JPROF_BPF = join(dirname(process.env.VIEWER_FIXTURE), "../jprof-bpf");
const folder = mkdtempSync(join(tmpdir(), "jprof-application-"));
after(() => rmSync(folder, { recursive: true }));

/** @returns the page's file */
function render(name, text, ...options) {
  const file = join(folder, `${name}.folded`);
  writeFileSync(file, text);
  execFileSync(JPROF_BPF, ["render", file, "-o", join(folder, name), ...options], { stdio: "pipe" });
  return `${name}/${name}.html`;
}

const chain = (count, name) => Array.from({ length: count }, (_, i) => name(i)).join(";");
const FILTERS = chain(60, (i) => `org.apache.catalina.Filter${i}.invoke_[j]`);
const SERVER = `start_thread;java.lang.Thread.run_[j];${FILTERS}`;
const API = `${SERVER};shop.Api.price_[j]`;
const COMPILE = "java.util.regex.Pattern.compile_[j];java.util.regex.Pattern.atom_[j]";

/** 1,000 samples. The overloads are native: folded text gives Java's no parameters. */
const SERVICE = render("service", `
${API};shop.Prices.quote:7_[j];${COMPILE} 500
${API};shop.Prices.round_[j] 20
${API};shop.Prices.round_[j];[unknown java]_[j] 100
${API};shop.Prices.round_[j];java.lang.invoke.LambdaForm$MH.invoke_[j] 50
${API};shop.Cart.add(int) 40
${API};shop.Cart.add(shop.Item) 90
${SERVER};sun.nio.ch.Net.write_[j];write;vfs_write_[k] 200
`);
const LAYERS = render("layers", `
${chain(40, (i) => `shop.Layer${i}.call_[j];java.lang.reflect.Method.invoke_[j]`)} 60
${chain(120, (i) => `native_${i}`)} 40
`);
const FRAMEWORK = render("framework", `${SERVER} 99\n${API} 1\n`);
const NO_APPLICATION = render("none", `${SERVER} 100\n`);
const WAITS = render("waits", `
shop.Cart.add(int);[sleep] 1000000
shop.Cart.add(long);[sleep] 2000000
shop.Cart.addAll_[j];[sleep] 7000000
`, "--event", "wall");

// Places in the service's folded graph: a row, and a fraction of the width.
const SERVER_RUN = [2, 0.5];
const PRICE = [3, 0.5];
const REGEX_RUN = [5, 0.5];

const isFolded = async (page) => (await page.getAttribute("#switch-fold", "aria-pressed")) === "true";
const fragmentOf = (page) => page.evaluate(() => location.hash);
const zoomOf = (page) => page.textContent("#zoom");
const focusedOf = (page) => page.evaluate(() => document.activeElement.className);

check("it opens folded, on the application, until a key unfolds it", SERVICE, async (page) => {
  const run = await hoverAt(page, ...SERVER_RUN);
  assert.deepEqual([run[0], run[2]], ["java.lang.Thread.run", "Total 1,000 100.0%"]);
  assert.match(run.at(-1), /^Folded/);
  assert.equal(await colourAt(page, ...SERVER_RUN), "folded");
  assert.equal(await nameAt(page, ...PRICE), "shop.Api.price");
  assert.equal((await hoverAt(page, ...REGEX_RUN))[3], "Self 500 50.0%");
  assert.equal(await nameAt(page, 4, 0.9), "vfs_write");
  assert.match(await page.innerText("#legend"), /Folded libraries/);
  await page.keyboard.press("z");
  assert.match(await fragmentOf(page), /#fold=0$/);
  assert.doesNotMatch(await page.innerText("#legend"), /Folded/);
  assert.match(await page.innerText("#below"), /more rows/);
});

check("a zoom or an address without the fold's mark is of the whole graph", SERVICE, async (page) => {
  const follow = async (fragment) => {
    await page.evaluate((hash) => (location.hash = hash), fragment);
    await untilDrawn(page);
  };
  await clickAt(page, ...PRICE);
  const folded = /fold=1.*zoom=(\w+)/.exec(await fragmentOf(page))[1];
  await follow("fold=0&search=Api.price");
  await page.keyboard.press("n");
  const whole = /zoom=(\w+)/.exec(await fragmentOf(page))[1];
  await follow(`zoom=${whole}`);
  assert.match(await zoomOf(page), /^Zoom: Api.price, 80.0%/);
  for (const fragment of [`hide=.${whole}`, `hide=f.${folded}&fold=0`]) {
    await follow(fragment);
    assert.deepEqual(await statusOf(page), ["200 of 1,000 samples selected (20.0%)", "Hidden: Api.price"]);
  }
});

check("a search counts folded frames, and unfolds to show one", SERVICE, async (page) => {
  await search(page, "Prices.quote");
  await page.keyboard.press("Enter");
  assert.deepEqual([await isFolded(page), await page.isVisible("#unfold")], [true, false]);
  await page.click("#reset");

  assert.equal(await search(page, "atom"), "Matched 50.0% (500 of 1,000 samples)");
  await page.keyboard.press("Enter");
  assert.match(await zoomOf(page), /^Zoom: Pattern.atom, 50.0%/);
  await page.goBack();
  assert.ok(await isFolded(page), "that was one step");
  await page.click("#unfold");
  assert.deepEqual([await isFolded(page), await page.isVisible("#unfold")], [false, false]);
});

check("the table's zoom unfolds too", `${SERVICE}#table=1&method=java.util.regex.Pattern.atom`, async (page) => {
  await page.getByRole("button", { name: "Zoom in graph" }).click();
  assert.match(await zoomOf(page), /^Zoom: Pattern.atom, 50.0%/);
});

check("the answer names the cause, and a click shows it", SERVICE, async (page) => {
  const cause = page.locator("#answer li").first();
  assert.equal(await cause.innerText(), "50.0% Prices.quote mostly in Pattern.compile");
  assert.equal(await page.innerText("#answer .aside"), "Java 67.0% · native 13.0% · kernel 20.0%");
  await cause.getByRole("button").click();
  assert.equal(await chosenMethod(page), "shop.Prices.quote");
  assert.match(await zoomOf(page), /^Zoom: Prices.quote:7, 50.0%/);
  assert.doesNotMatch(await page.innerText("#answer"), /filters/);
  await page.keyboard.press("r");
  assert.match(await page.innerText("#answer"), /^Without filters\s+50.0%/);
});

check("the index's figure is on the page, past unnamed and hidden frames", `${SERVICE}#table=1&method=shop.Prices.round`, async (page) => {
  const [profile] = JSON.parse(readFileSync(join(folder, "service/summary.json"), "utf8")).profiles;
  const { total } = profile.events.cpu.hottest_methods.find(({ name }) => name === "shop.Prices.round");
  assert.equal(total, 170);
  assert.match(await page.textContent(".times"), /With native calls 17.0% 170 samples/);
});

check("a search finds a kernel function as the index spells it", SERVICE, async (page) => {
  assert.equal(await search(page, "vfs_write_[k]"), "Matched 20.0% (200 of 1,000 samples)");
  assert.equal(await search(page, "k]"), "No match");
});

check("a plain name is the heaviest overload", `${SERVICE}#table=1&method=shop.Cart.add`, async (page) => {
  assert.equal(await chosenMethod(page), "shop.Cart.add(shop.Item)");
  assert.equal(await page.textContent(".row[aria-selected=true] .method-name"), "Cart.add(Item)shop");
});

check("a plain site is all of its overloads", `${WAITS}#site=shop.Cart.add`, async (page) => {
  assert.equal((await statusOf(page))[0], "3.00 s of 10.0 s selected (30.0%)");
});

check("the details name what is out of view, and start at the top", `${SERVICE}#table=1&method=shop.Api.price`, async (page) => {
  const scrolled = () => page.locator(".method-details").evaluate((pane) => pane.scrollTop);
  await page.getByRole("button", { name: "↓ Callees" }).click();
  assert.ok((await scrolled()) > 0);
  await page.locator(".callees").getByTitle("shop.Prices.quote").click();
  assert.equal(await scrolled(), 0);
  assert.equal(await page.textContent(".method-details th"), "Hot lines");
});

check("the keys show their focus on the graph, and reach the table at once", SERVICE, async (page) => {
  const ring = () => page.locator("#stage").evaluate((stage) => getComputedStyle(stage, "::after").borderStyle);
  assert.equal(await ring(), "none");
  await page.keyboard.press("ArrowUp");
  assert.equal(await ring(), "solid");
  await page.keyboard.press("m");
  assert.equal(await focusedOf(page), "method-table");
  await page.keyboard.press("m");
  assert.equal(await ring(), "solid");
  await page.getByRole("link", { name: "Index" }).press("Shift+Tab");
  await page.keyboard.press("Enter");
  assert.equal(await focusedOf(page), "method-table");
});

check("a deep application is in view, and a double click zooms once", LAYERS, async (page) => {
  const { x, y, width } = await page.locator("#graph").boundingBox();
  await page.mouse.move(x + 0.7 * width, y + 4.5 * 18);
  assert.equal(await page.textContent("#tooltip .name"), "shop.Layer39.call");
  const name = await nameAt(page, 10, 0.1);
  await page.mouse.dblclick(...(await pointAt(page, 10, 0.1)));
  assert.equal(await zoomOf(page), `Zoom: ${name}, 40.0% (40 of 100 samples)`);
});

check("with little of an application, it opens whole", FRAMEWORK, async (page) => {
  assert.equal(await isFolded(page), false);
  await page.click("#switch-fold");
  assert.equal(await nameAt(page, 3, 0.005), "shop.Api.price");
});

check("with none, nothing folds", `${NO_APPLICATION}#fold=1`, async (page) => {
  assert.equal(await page.locator("#switch-fold").count(), 0);
  assert.match(await page.innerText("#below"), /more rows/);
});

runChecks(folder);
