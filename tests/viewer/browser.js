// Writes the fixture's report, and opens its pages in the Chromium that is on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const ROW_HEIGHT = 18;

export class ReportBrowser {
  #folder = mkdtempSync(join(tmpdir(), "jprof-viewer-"));
  #browser;

  async start() {
    execFileSync(process.env.VIEWER_FIXTURE, [this.#folder]);
    const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    this.#browser = await chromium.launch({ executablePath });
  }

  async stop() {
    await this.#browser?.close();
    rmSync(this.#folder, { recursive: true });
  }

  get summary() {
    return JSON.parse(readFileSync(join(this.#folder, "summary.json"), "utf8"));
  }

  /** Runs `use` on a page, and fails if the page requests anything or reports an error. */
  async visit(file, use) {
    const page = await this.#browser.newPage({ viewport: { width: 1200, height: 700 } });
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    // A request that the page's policy blocks shows only here.
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("request", (request) => {
      const opensPage = request.isNavigationRequest() && request.url().startsWith("file:");
      if (!opensPage) problems.push(`requested ${request.url()}`);
    });
    try {
      await page.goto(pathToFileURL(join(this.#folder, file)).href);
      await untilDrawn(page);
      await use(page);
    } finally {
      await page.close();
      assert.deepEqual(problems, []);
    }
  }
}

/** Waits for the graph, and for the frame in which scrolling, resizing or a theme takes effect. */
export async function untilDrawn(page) {
  await page.waitForSelector("[aria-busy=true]", { state: "detached" });
  await page.evaluate(
    () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
  );
}

/** The middle of a row, counted from the canvas's bottom, at a fraction of its width. */
async function pointAt(page, row, fraction) {
  const { x, y, width, height } = await page.locator("#graph").boundingBox();
  return [x + width * fraction, y + height - (row + 0.5) * ROW_HEIGHT];
}

export async function clickAt(page, row, fraction) {
  await page.mouse.click(...(await pointAt(page, row, fraction)));
  await untilDrawn(page);
}

/** The lines of the tooltip that shows there; none if there is no box. */
export async function hoverAt(page, row, fraction) {
  await page.mouse.move(...(await pointAt(page, row, fraction)));
  if (await page.isHidden("#tooltip")) return [];
  return (await page.innerText("#tooltip")).replaceAll("\t", " ").split(/\n+/);
}

/** The name of the colour in style.css that is painted there, whatever its opacity. */
export async function colourAt(page, row, fraction) {
  return page.evaluate(
    ([x, y]) => {
      const canvas = document.getElementById("graph");
      const { left, top } = canvas.getBoundingClientRect();
      const pixel = canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data;
      const names = "compiled inlined interpreted native kernel truncated match".split(" ");
      return names.find((name) => {
        const channels = getComputedStyle(canvas).getPropertyValue(`--${name}`).match(/\w\w/g);
        return channels.every((hex, i) => Math.abs(parseInt(hex, 16) - pixel[i]) <= 3);
      });
    },
    await pointAt(page, row, fraction),
  );
}

/** The header's facts, by title. */
export async function factsOf(page) {
  const titles = await page.locator("#facts dt").allTextContents();
  const values = await page.locator("#facts dd").allTextContents();
  return Object.fromEntries(titles.map((title, i) => [title, values[i]]));
}
