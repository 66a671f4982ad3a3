// Prints, as a JSON list, the text that each of the given pages shows at 1280x720 without scrolling.

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { untilDrawn } from "./browser.js";

function textInView() {
  const texts = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const range = document.createRange();
    range.selectNode(walker.currentNode);
    const { x, y, width, height } = range.getBoundingClientRect();
    const onTop = width > 0 && document.elementFromPoint(x + width / 2, y + height / 2);
    if (onTop && onTop.contains(walker.currentNode)) texts.push(walker.currentNode.data);
  }
  return texts.join("");
}

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
const screens = [];
for (const url of process.argv.slice(2)) {
  await page.goto("about:blank");
  await page.goto(url);
  await untilDrawn(page);
  screens.push(await page.evaluate(textInView));
}
await browser.close();
console.log(JSON.stringify(screens));
