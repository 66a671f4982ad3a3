// The index, and the header of the pages that it links to. index_reports.js gives the numbers.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, before, describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { ReportBrowser, untilDrawn } from "./browser.js";
import { describeNight } from "./index_night.js";
import { BUILD, MARKUP, NO_TMP, writeReports } from "./index_reports.js";

const folder = mkdtempSync(join(tmpdir(), "jprof-index-"));
const browser = new ReportBrowser();

before(() => {
  writeReports(folder);
  return browser.start("Europe/Berlin");
});

after(async () => {
  await browser.stop();
  rmSync(folder, { recursive: true });
});

const on = (report, use) => () => browser.visit(join(folder, report, "index.html"), use);
const grouped = (report, use) => () =>
  browser.visit(join(folder, report, "index.html#flat=0"), use);

/** For each match, its pieces of text with a space between. */
const textsOf = (page, selector) =>
  page.$$eval(selector, (found) =>
    found.map((root) => {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
      const pieces = [];
      while (walker.nextNode()) pieces.push(walker.currentNode.data.trim());
      return pieces.filter(Boolean).join(" ");
    }),
  );

const namesIn = (page) => page.locator("#profiles .title").allTextContents();
const containersIn = async (page) => (await namesIn(page)).map((name) => name.split("/").at(-1));
const sortBy = (page, name) => page.getByRole("button", { name, exact: true }).click();

async function headerOf(page) {
  const titles = await page.locator(".facts dt").allTextContents();
  const values = await page.locator(".facts dd").allTextContents();
  return Object.fromEntries(titles.map((title, i) => [title, values[i]]));
}

async function follow(page, link) {
  await link.first().click();
  await page.waitForSelector("[aria-busy=false]");
}

async function assertFits(page, width) {
  await page.setViewportSize({ width, height: 2000 });
  await untilDrawn(page);
  const overflowing = await page.$$eval("html, main td, main th", (found) =>
    found.filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className),
  );
  assert.deepEqual(overflowing, [], `at ${width} px`);
}

describe("the index of a host", () => {
  const GROUPED = [
    ...["shop", "checkout-7d9f8b6c5d-x2k4p", "server", "envoy", "checkout-66b6c48dd-m9q7z/server"],
    ...["batch", "reindex-0/worker", "In no pod", "kubelet.service"],
  ];

  it(
    "ranks namespaces, pods and containers by cores used, and gives their figures",
    grouped("host", async (page) => {
      assert.deepEqual(await namesIn(page), GROUPED);
      assert.deepEqual(
        await textsOf(page, "#profiles td.usage b"),
        ["3.10", "2.10", "2.00", "0.10", "1.00", "2.50", "2.50", "0.20", "0.20"],
      );
      assert.deepEqual((await textsOf(page, ".profile-row td")).slice(0, 6), [
        "server JDK 17.0.15 · shop/checkout:1.2.3 folded pprof 2 replicas merged",
        "2.00 34.5%",
        "Java 60.0% GC 20.0% JIT 10.0% native 5.0% kernel 5.0%",
        "12.3 s 80% of limit 2.50",
        "98.0%",
        "68.0% Shop .handle 20.0% Garbage collection (GC) 19.0% Cart .total",
      ]);
      const throttled = await textsOf(page, ".profile-row .throttled");
      assert.deepEqual(throttled.slice(1, 3), ["–", "no 40% of limit 2.50"]);
      assert.deepEqual(await textsOf(page, ".notes"), []); // no sample is coarse
      assert.deepEqual(await textsOf(page, ".namespace .whole"), ["98.7%", "90.0%", "100.0%"]);

      const widths = await page
        .getByRole("img", { name: "Java 60.0%, GC 20.0%, JIT compiler 10.0%, Other native 5.0%" })
        .evaluate((bar) => [...bar.children].map((part) => part.offsetWidth / bar.offsetWidth));
      assert.deepEqual(widths.map((width) => Math.round(20 * width)), [12, 4, 2, 1, 1]);
    }),
  );

  it(
    "opens with the busiest container first",
    on("host", async (page) => {
      const cores = await textsOf(page, "#profiles td.usage b");
      assert.deepEqual(cores, ["2.50", "2.00", "1.00", "0.20", "0.10"]);
      await page.check("#grouped");
      assert.equal(new URL(page.url()).hash, "#flat=0");
    }),
  );

  it(
    "sorts by each column and each part of the bar, within groups or across them",
    grouped("host", async (page) => {
      await sortBy(page, "Kernel");
      assert.deepEqual(await namesIn(page), [
        ...["In no pod", "kubelet.service", "shop", "checkout-7d9f8b6c5d-x2k4p", "envoy", "server"],
        ...["checkout-66b6c48dd-m9q7z/server", "batch", "reindex-0/worker"],
      ]);
      await page.uncheck("#grouped");
      const orders = {
        "Cores used": [2.5, 2, 1, 0.2, 0.1],
        Container: [2.5, 0.2, 0.1, 2, 1],
        Throttled: [2, 2.5, 1, 0.2, 0.1],
        Java: [1, 2, 2.5, 0.2, 0.1],
        "JIT compiler": [2, 2.5, 1, 0.2, 0.1],
        "Other native": [0.2, 0.1, 2.5, 2, 1],
        GC: [2.5, 2, 1, 0.2, 0.1],
      };
      const cores = async () => (await textsOf(page, "#profiles td.usage b")).map(Number);
      for (const [column, expected] of Object.entries(orders)) {
        await sortBy(page, column);
        assert.deepEqual(await cores(), expected, column);
      }
      await sortBy(page, "GC");
      assert.deepEqual(await cores(), [0.2, 0.1, 1, 2, 2.5]);
      assert.deepEqual(await textsOf(page, "[aria-sort=ascending] [aria-pressed=true]"), ["GC"]);
      for (const expected of [[2.5, 2, 1, 0.2, 0.1], [1, 0.2, 0.1, 2, 2.5]]) {
        await sortBy(page, "Whole stacks");
        assert.deepEqual(await cores(), expected);
      }
    }),
  );

  it(
    "filters by name, image, JDK, method and id",
    grouped("host", async (page) => {
      await page.fill("#filter", "SHOP server");
      assert.equal(await page.textContent("#shown"), "2 of 5 profiles");
      assert.deepEqual(await textsOf(page, ".namespace .usage"), ["3.00 51.7%"]);

      await page.uncheck("#grouped");
      const found = {
        ...{ "y:1.31": "envoy", "8u": "worker", 4102: "server" },
        ...{ Deflater: "server", jit: "server" },
      };
      for (const [filter, container] of Object.entries(found)) {
        await page.fill("#filter", filter);
        assert.deepEqual(await containersIn(page), [container], filter);
      }
      await page.fill("#filter", ".*(");
      assert.deepEqual(await namesIn(page), []);
      assert.ok((await page.isVisible("#nothing")) && (await page.isHidden("#replicas")));
    }),
  );

  it(
    "works by keyboard, keeps its view in the URL, and undoes with Back",
    grouped("host", async (page) => {
      await page.keyboard.type("/server");
      for (const key of "Tab Space Tab Tab Tab Enter".split(" ")) await page.keyboard.press(key);
      assert.equal(new URL(page.url()).hash, "#filter=server&sort=name");
      await page.reload();
      assert.deepEqual(await textsOf(page, "#profiles td.usage b"), ["2.00", "1.00"]);
      assert.deepEqual(await textsOf(page, "[aria-sort=ascending]"), ["Container"]);
      assert.equal(await page.inputValue("#filter"), "server");

      for (let step = 0; step < 3; step++) await page.goBack();
      await page.waitForSelector("main >> text=kubelet.service");
      assert.deepEqual(await namesIn(page), GROUPED);
      await page.goto(`${page.url()}&sort=__proto__&reversed=%`);
      assert.deepEqual(await namesIn(page), GROUPED);
    }),
  );

  it(
    "links to a profile, whose header gives its facts and their causes",
    grouped("host", async (page) => {
      await follow(page, page.getByRole("link", { name: "server", exact: true }));
      assert.equal(await page.textContent("h1"), "shop/checkout-7d9f8b6c5d-x2k4p/server");
      assert.deepEqual(await headerOf(page), {
        "Cores used": "2.00",
        Limit: "2.50",
        Throttled: "12.3 s",
        Samples: "2,000",
        Container: "server",
        Image: "shop/checkout:1.2.3",
        JDK: "17.0.15",
        Started: "2025-06-15 15:06:40 UTC",
        Duration: "10 s",
        Rate: "100 Hz",
        Truncated: "2.0% (not given in the folded file)",
        Unnamed: "0.5% (cause not recorded)",
        Lost: "3.3% (cause not recorded)",
      });
      await page.getByRole("button", { name: "Details" }).click();
      assert.ok(await page.getByRole("row", { name: "3.3% 200 cause not recorded" }).isVisible());
      assert.ok(await page.getByRole("row", { name: "Container id 4102648a765b" }).isVisible());
      await page.keyboard.press("Escape");
      assert.ok(await page.isHidden(".facts-panel"));

      await page.getByRole("link", { name: "Index" }).click();
      await page.waitForSelector("#profiles .title");
    }),
  );

  it(
    "links to the merged graphs, which say what they merge",
    on("host", async (page) => {
      assert.deepEqual(await textsOf(page, "#sets :is(.name, .usage, .members)"), [
        "shop/checkout-*/server 2 replicas",
        "3.00 51.7%",
        "checkout-7d9f8b6c5d-x2k4p checkout-66b6c48dd-m9q7z",
      ]);
      await follow(page, page.getByRole("link", { name: "2 replicas merged" }));
      const { Samples, Image, Throttled, Helper } = await headerOf(page);
      assert.deepEqual(
        [await page.textContent("h1"), Samples, Throttled, Helper],
        ["shop/checkout-*/server", "3,000", "1 of 2", undefined],
      );
      assert.ok((await textsOf(page, ".facts-panel tr")).includes(`skipped in 1 JVM ${NO_TMP}`));
      assert.equal(Image, "shop/checkout:1.2.3, shop/checkout:1.2.4");
      assert.match(
        (await textsOf(page, ".facts-panel tr")).at(-1),
        /^33.3% 1.00 cores shop.checkout-66b6c48dd-m9q7z.server /,
      );

      await page.goBack();
      await follow(page, page.getByRole("link", { name: "Flame graph of all" }));
      assert.equal((await headerOf(page))["Cores used"], "5.80");
    }),
  );

  it(
    "fits wide and narrow windows, and has colours for either theme",
    on("host", async (page) => {
      for (const width of [1280, 1150, 700, 360]) await assertFits(page, width);
      const colours = new Set();
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        const shown = await page.$$eval("body, thead .swatch", (found) =>
          found.map((each) => getComputedStyle(each).backgroundColor),
        );
        for (const colour of shown) colours.add(colour);
      }
      assert.equal(colours.size, 2 * 6);
    }),
  );
});

describe("the index of", () => {
  it(
    "one profile offers nothing merged",
    on("single", async (page) => {
      assert.deepEqual(await namesIn(page), ["shop/checkout-7d9f8b6c5d-x2k4p/server"]);
      assert.ok((await page.isHidden("#all")) && (await page.isHidden("#replicas")));
    }),
  );

  it(
    "a restarted container tells its runs apart",
    on("restarted", async (page) => {
      assert.deepEqual(await textsOf(page, ".about"), ["a".repeat(12), "b".repeat(12)]);
      assert.ok(await page.isHidden("#grouped"));
    }),
  );

  it(
    "a duration with gaps says how long they are",
    on("restarted", async (page) => {
      assert.equal((await headerOf(page)).Duration, "10 s (with gaps of 6 s)");
    }),
  );

  it(
    "another profiler's file shows samples, and claims nothing that the file does not tell",
    on("foreign", async (page) => {
      assert.deepEqual(await headerOf(page), { Samples: "5,629,499,534,213,120" });
      assert.deepEqual(await textsOf(page, "main :is(.usage, .throttled, td.split, td.whole)"), [
        "Samples",
        "5630T 100.0%",
        "Java 80.0% GC 20.0%",
        "–",
      ]);
      await assertFits(page, 1280);
    }),
  );

  it(
    "500 profiles has them all",
    grouped("crowd", async (page) => {
      const counts = [".profile-row", ".namespace", ".set"].map((row) => page.locator(row).count());
      assert.deepEqual(await Promise.all(counts), [500, 20, 100]);
      await page.fill("#filter", "service-42-");
      const pods = [4, 3, 2, 1, 0].map((replica) => `service-42-${replica}/app`);
      assert.deepEqual(await namesIn(page), ["team-2", ...pods]);
      assert.deepEqual(await textsOf(page, "#sets .usage b"), ["1.26"]);
      assert.equal((await textsOf(page, ".profile-row .parts"))[0], "Java 98.0% GC 2.0%"); // 1.99%
    }),
  );

  it(
    "hostile names keeps them as text, and its links within the folder",
    grouped("hostile", async (page) => {
      assert.deepEqual(await namesIn(page), [
        ...["__proto__", "constructor-0/app", "constructor-1/app", "In no pod", `../${MARKUP}`],
        ...["javascript:alert(1)", "safe\\u{202e}gnp.exe", "W".repeat(1000)],
      ]);
      assert.equal((await textsOf(page, ".notes"))[0], `Helper failed: ${MARKUP}`);
      assert.doesNotMatch((await textsOf(page, "header, main")).join(), /\u202E/);
      assert.equal(await page.locator("img").count(), 0);
      for (const width of [1280, 360]) await assertFits(page, width);

      const links = await page.$$eval("a[href]", (found) => found.map((link) => link.href));
      for (const path of links.map((link) => fileURLToPath(link))) {
        assert.equal(dirname(path), join(folder, "hostile"));
        assert.ok(readFileSync(path).length > 0);
      }
      const odd = await page.getByRole("link", { name: "a&b=c#d%" }).getAttribute("href");
      assert.equal(new URLSearchParams(odd.split("#")[1]).get("method"), "a&b=c#d%");

      await follow(page, page.getByRole("link", { name: `../${MARKUP}` }));
      assert.equal(await page.title(), `../${MARKUP} · jprof-bpf`);
      assert.equal((await headerOf(page)).Helper, `failed (${MARKUP})`);
    }),
  );

  const real = join(BUILD, "viewer/real");

  it("a real recording agrees with its folded files, and with the table of methods", () =>
    browser.visit(join(real, "index.html"), async (page) => {
      await page.fill("#filter", "staging");
      const file = await page.getByRole("link", { name: "folded" }).getAttribute("href");
      const stacks = readFileSync(join(real, file), "utf8").trim().split("\n");
      const samplesIn = (pattern) =>
        stacks
          .filter((stack) => pattern.test(stack))
          .reduce((sum, stack) => sum + Number(stack.split(" ").at(-1)), 0);
      const percentIn = (pattern) => (100 * samplesIn(pattern)) / samplesIn(/./);

      const split = await page.getAttribute(".profile-row .split-bar", "title");
      const shown = (part) => Number(new RegExp(`${part} ([\\d.]+)%`).exec(split)[1]);
      assert.ok(Math.abs(shown("JIT compiler") - percentIn(/\[C\d CompilerThread\d+\]/)) < 1, split);
      assert.ok(Math.abs(shown("GC") - percentIn(/\[(GC Thread|G1 |VM Thread)/)) < 2, split);

      const method = page.locator(".method").first();
      const name = await method.locator("a").getAttribute("title");
      const share = parseFloat(await method.locator(".share").textContent());
      await follow(page, method.locator("a"));
      const [chosen] = await textsOf(page, ".method-table [aria-selected=true]");
      const [self, total] = chosen.match(/[\d.]+%/g).map(parseFloat);
      assert.ok(chosen.includes(name.split(".").at(-1)), chosen);
      assert.ok(self <= share && share <= total, `${share}% in the index, and there ${chosen}`);
    }));
});

describeNight(browser);

describe("a page that was left out for want of memory", () => {
  it("is named, and no longer linked", async () => {
    const { profiles } = JSON.parse(readFileSync(join(folder, "single/summary.json"), "utf8"));
    const { html, pprof } = profiles[0].files;
    const whole = readFileSync(join(folder, "single/index.html"), "utf8");
    const lacking = join(folder, "single/lacking.html");
    writeFileSync(lacking, whole.replace('"format":1,', `"format":1, "left_out": ["${html}"],`));
    await browser.visit(lacking, async (page) => {
      assert.ok((await page.locator("#left-out").innerText()).includes(html));
      assert.equal(await page.locator(`a[href*="${html}"]`).count(), 0);
      assert.equal(await page.locator(`a[href="${pprof}"]`).count(), 1);
    });
    await on("single", async (page) => assert.ok(await page.locator("#left-out").isHidden()))();
  });
});
