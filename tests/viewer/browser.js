// Writes the fixture's report, and opens its pages in the Chromium that is on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const VIEWPORT = { width: 1200, height: 700 };
const ROW_HEIGHT = 18;
const BOX_COLOURS = [
  ..."interpreted c1 c2 compiled inlined stub jvm native kernel task truncated".split(" "),
  ..."javascript python ending match chosen folded same".split(" "),
  "state-wait",
  ...[1, 2, 3, 4].flatMap((strength) => [`grew-${strength}`, `shrank-${strength}`]),
];

export class ReportBrowser {
  #folder = mkdtempSync(join(tmpdir(), "jprof-viewer-"));
  #browser;
  #context;
  /** Blank ones. Making a tab takes longer than most tests. */
  #idleTabs = [];

  async start(timezoneId = "UTC") {
    execFileSync(process.env.VIEWER_FIXTURE, [this.#folder]);
    const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    this.#browser = await chromium.launch({ executablePath });
    this.#context = await this.#browser.newContext({
      viewport: VIEWPORT,
      timezoneId,
      permissions: ["clipboard-read", "clipboard-write"],
    });
  }

  async stop() {
    await this.#browser?.close();
    rmSync(this.#folder, { recursive: true });
  }

  get summary() {
    return JSON.parse(readFileSync(join(this.#folder, "summary.json"), "utf8"));
  }

  /**
   * Runs `use` on a page, and fails if the page requests anything or reports an error.
   * `file` may end in a fragment.
   */
  async visit(file, use) {
    const [name, fragment = ""] = file.split(/(?=#)/);
    const page = this.#idleTabs.pop() ?? (await this.#context.newPage());
    await page.bringToFront(); // a tab in the background draws only once a second
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    // A request that the page's policy blocks shows only here.
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("request", (request) => {
      const opensPage = request.isNavigationRequest() && request.url().startsWith("file:");
      if (!opensPage) problems.push(`requested ${request.url()}`);
    });
    try {
      await page.goto(pathToFileURL(resolve(this.#folder, name)).href + fragment);
      await untilDrawn(page);
      await use(page);
    } finally {
      await this.#release(page);
      assert.deepEqual(problems, []);
    }
  }

  async #release(page) {
    for (const event of ["pageerror", "console", "request"]) page.removeAllListeners(event);
    await page.goto("about:blank");
    await page.mouse.move(0, 0);
    await page.setViewportSize(VIEWPORT);
    await page.emulateMedia({ colorScheme: "light" });
    this.#idleTabs.push(page);
  }
}

/** Waits for the graph, and for the frame in which scrolling, resizing or a theme takes effect. */
export async function untilDrawn(page) {
  await page.waitForSelector("[aria-busy=true]", { state: "detached" });
  await page.evaluate(
    () => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))),
  );
}

/** For what loads a page: a link, or a change of the event or of whether idle time counts. */
export async function untilLoaded(page, act) {
  await Promise.all([page.waitForEvent("load"), act()]);
  await untilDrawn(page);
}

/** A point in a row, counted from the canvas's bottom, at a fraction of its width. */
export async function pointAt(page, row, fraction) {
  const { x, bottom, width } = await page.evaluate(() =>
    document.getElementById("graph").getBoundingClientRect().toJSON(),
  );
  // Above the label, whose letters have another colour.
  return [x + width * fraction, bottom - (row + 1) * ROW_HEIGHT + 1];
}

export async function clickAt(page, row, fraction, options) {
  await page.mouse.click(...(await pointAt(page, row, fraction)), options);
}

/** The lines of the tooltip that shows there; none if there is no box. */
export async function hoverAt(page, row, fraction) {
  await page.mouse.move(...(await pointAt(page, row, fraction)));
  return tooltipOf(page);
}

export async function tooltipOf(page) {
  const text = await page.evaluate(() => {
    const tooltip = document.getElementById("tooltip");
    return tooltip.checkVisibility() ? tooltip.innerText : "";
  });
  return text
    .split("\n")
    .map((line) => line.replaceAll("\t", " ").trim())
    .filter(Boolean);
}

/** The name of the style sheets' colour that is painted there, whatever its opacity. */
export async function colourAt(page, row, fraction) {
  return page.evaluate(
    ([[x, y], names]) => {
      const canvas = document.getElementById("graph");
      const { left, top } = canvas.getBoundingClientRect();
      const pixel = canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data;
      return names.find((name) => {
        canvas.style.color = `var(--${name})`;
        const channels = getComputedStyle(canvas).color.match(/\d+/g);
        return pixel[3] > 0 && channels.every((value, i) => Math.abs(value - pixel[i]) <= 3);
      });
    },
    [await pointAt(page, row, fraction), BOX_COLOURS],
  );
}

/** Drags across a timeline, between two fractions of its width. */
export async function dragTime(page, from, to, side = 0) {
  const { x, y, width } = await page.locator(".timeline canvas").nth(side).boundingBox();
  await page.mouse.move(x + width * from, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + 10);
  await page.mouse.up();
}

/** The header's facts, by title. */
export async function factsOf(page) {
  const titles = await page.locator(".facts dt").allTextContents();
  const values = await page.locator(".facts dd").allTextContents();
  return Object.fromEntries(titles.map((title, i) => [title, values[i]]));
}
