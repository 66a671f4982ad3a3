// Each way to look at the graph of a real recording.

import assert from "node:assert/strict";
import { factsOf, untilDrawn } from "./browser.js";
import { check } from "./checks.js";
import {
  assertColour,
  assertDescending,
  assertRows,
  assertSelected,
  assertZoom,
  boxAt,
  boxesInRow,
  clickBox,
  paintAt,
  partText,
  PLAIN,
  tooltipOf,
  travel,
} from "./real_page.js";
import { count, percent, replica, summary } from "./real_samples.js";

const { samples } = replica;
const { total } = samples;
const graph = samples.asGraph();
const plainPage = `${replica.file}#${PLAIN}`;
const billing = graph.pathTo("Orders.bill");
const billed = graph.under(billing);
const BILLING_ROWS = [billing.length, billing.length + 1, billing.length + 2];

check("the header gives the container's facts, and the gaps with their causes", plainPage, async (page) => {
  const facts = await factsOf(page);
  const started = new Date(1000 * summary.start_unix_seconds).toISOString();
  assert.equal(await page.textContent("h1"), "shop/orders-7d9f8b6c5d-x2k4p/server");
  assert.deepEqual(
    [facts.Container, facts.Image, facts.Rate, facts.Limit, facts.Throttled, facts.Samples],
    ["server", "shop/orders:1.4", "999 Hz", "1.50", "0.4 s", count(total)],
  );
  assert.match(facts.JDK, /^17\./);
  assert.equal(facts.Started, `${started.slice(0, 10)} ${started.slice(11, 19)} UTC`);
  assert.equal(facts["Cores used"], (total / 999 / summary.duration_seconds).toFixed(2));

  const frames = samples.list.flatMap((sample) => Array(sample.count).fill(sample.frames).flat());
  const java = frames.filter(({ kind }) => kind.startsWith("Java"));
  const causes = samples.tally(({ truncated }) => (truncated ? [truncated] : []));
  const gap = (part, whole) => (part > 0 ? percent(part, whole) : "none");
  assert.deepEqual(
    [facts.Truncated, facts.Unnamed, facts.Lost].map((text) => text.split(" ")[0]),
    [
      gap(samples.where(({ truncated }) => truncated).total, total),
      gap(java.filter(({ name }) => name === "[unknown java]").length, java.length),
      gap(summary.lost_samples, summary.samples + summary.lost_samples),
    ],
  );

  await page.getByRole("button", { name: "Details" }).click();
  const details = await page.innerText(".facts-panel");
  assert.ok(details.includes(replica.entry.container_id));
  for (const [cause, part] of causes) assert.ok(details.includes(`${count(part)}\t${cause}`), details);
});

check("it opens with threads and lines, which switches take away", `${replica.file}#fold=0`, async (page) => {
  const rows = [2, billing.length + 1, billing.length + 2];
  await assertRows(page, samples.asGraph({ threads: true, lines: true }), rows);
  await page.getByRole("button", { name: "By thread" }).click();
  await assertRows(page, samples.asGraph({ lines: true }), BILLING_ROWS);
  await page.keyboard.press("l");
  await assertRows(page, graph, [1, 2, 6, ...BILLING_ROWS]);
});

check("hovering gives times and tiers, and colours follow the legend", plainPage, async (page) => {
  const path = [...billing, "Orders.checksum"];
  const within = graph.under(path);
  const self = within.where(({ frames }) => frames.length === path.length).total;
  const box = await boxAt(page, path, await boxAt(page, billing));
  await page.mouse.move(box.x, box.y);
  const { name, rows } = await tooltipOf(page);
  assert.equal(name, "Orders.checksum");
  assert.deepEqual(rows.slice(1, 3), [
    ["Total", count(within.total), percent(within.total, total)],
    ["Self", count(self), percent(self, total)],
  ]);

  const tiers = [...within.tally(({ frames }) => [frames[path.length - 1].kind])];
  const split = tiers.map(([tier, part]) => [tier, count(part), percent(part, within.total)]);
  if (tiers.length > 1) assert.deepEqual(rows.slice(4).sort(), split.sort());
  else assert.ok((await page.textContent("#tooltip")).endsWith(tiers[0][0]));

  const kinds = graph.tally(({ frames }) => frames.map(({ kind }) => kind));
  assert.deepEqual((await page.locator("#legend .kind").allTextContents()).sort(), [...kinds.keys()].sort());
  // It is called a few times only, so it is never compiled.
  await assertColour(page, await boxAt(page, graph.pathTo("java.lang.Thread.run")), "Java interpreted");
  await assertColour(page, await boxAt(page, graph.pathTo("call_stub")), "JVM stub");
  await assertColour(page, await boxAt(page, graph.pathTo("JavaCalls::call_helper")), "JVM C++");
  await assertColour(page, await boxAt(page, graph.pathTo("JavaMain")), "Native");
});

check("a click zooms, Back and Forward undo and redo it, and the URL holds it", plainPage, async (page) => {
  const assertZoomed = async () => {
    await assertZoom(page, "Orders.bill", billed.total, total);
    await assertRows(page, billed, BILLING_ROWS.slice(0, 2));
  };
  await clickBox(page, billing);
  await assertZoomed();
  await travel(page, -1);
  await assertRows(page, graph, [billing.length]);
  await travel(page, 1);
  await page.reload();
  await untilDrawn(page);
  await assertZoomed();
  await clickBox(page, ["java"]);
  await assertRows(page, graph, [billing.length]);
});

check("search ignores case, counts a sample once, and steps through the matches", plainPage, async (page) => {
  const assertMatched = async (isMatch) => {
    const matched = graph.having(isMatch).total;
    const text = matched > 0 ? `Matched ${partText(matched, total)}` : "No match";
    assert.equal(await page.textContent("#matched"), text);
  };
  const box = await boxAt(page, billing);
  const unmarked = await paintAt(page, box);
  await page.keyboard.press("/");
  await page.keyboard.type("oRDERS.");
  await assertMatched((name) => /orders\./i.test(name));
  assert.notDeepEqual(await paintAt(page, box), unmarked);
  await page.fill("#search", "get(");
  await assertMatched((name) => /get\(/i.test(name));

  await page.fill("#search", "work.spin");
  const matches = graph.firstMatches((name) => name === "Work.spin");
  const assertAt = async (index) => {
    assert.equal(await page.textContent("#position"), `${index + 1} of ${matches.length}`);
    await assertZoom(page, "Work.spin", matches[index].total, total);
  };
  await page.keyboard.press("Enter");
  await assertAt(0);
  await page.click("#next");
  await assertAt(1);
  await page.click("#previous");
  await page.keyboard.press("N");
  await assertAt(matches.length - 1);
  await page.keyboard.press("n");
  await assertAt(0);

  await page.keyboard.press("Escape");
  await page.click("#regex");
  await page.fill("#search", "^orders\\.(audit|parse)$");
  await assertMatched((name) => ["Orders.audit", "Orders.parse"].includes(name));
});

check("hiding a box takes its samples out, in any view, until it is undone", plainPage, async (page) => {
  const rest = samples.without(billed);
  await clickBox(page, billing, { button: "right" });
  await page.getByRole("button", { name: "Hide these stacks" }).click();
  await assertSelected(page, rest, samples);
  await assertRows(page, rest.asGraph(), [billing.length]);
  await page.keyboard.press("r");
  await assertRows(page, rest.asGraph({ reversed: true }), [1]);
  await page.keyboard.press("u");
  await assertSelected(page, samples, samples);
});

check("the icicle hangs, and the reversed graph leads to callers", plainPage, async (page) => {
  const [upright] = await boxesInRow(page, 0);
  await page.getByRole("button", { name: "Icicle" }).click();
  const [hanging] = await boxesInRow(page, 0);
  assert.ok(hanging.name === "all" && hanging.y < upright.y);
  await assertRows(page, graph, [billing.length]);
  await page.getByRole("button", { name: "Reversed" }).click();
  await assertRows(page, samples.asGraph({ reversed: true }), [1, 2, 3]);
  await page.keyboard.press("w");
  assertDescending((await boxesInRow(page, 1)).map(({ width }) => width));
});

check("the keys climb a recursion, and the toolbar stays in view", plainPage, async (page) => {
  const path = graph.pathTo("Orders.priceBundle");
  const toolbar = await page.locator("#toolbar").boundingBox();
  await clickBox(page, path);
  await page.mouse.move(0, 0);
  await page.keyboard.press("ArrowUp");
  assert.equal((await tooltipOf(page)).name, "Orders.priceBundle");

  // So far up, the recursion is wider than any other callee.
  const climb = 25;
  for (let i = 0; i < climb; i++) await page.keyboard.press("ArrowUp");
  const reached = graph.under([...path, ...Array(climb).fill("Orders.priceBundle")]).total;
  await page.keyboard.press("Enter");
  await assertZoom(page, "Orders.priceBundle", reached, total);
  assert.deepEqual(await page.locator("#toolbar").boundingBox(), toolbar);

  await page.keyboard.press("Escape");
  assert.equal(await page.locator("#zoom").count(), 0);
  await page.keyboard.press("?");
  assert.ok(await page.isVisible("#help"));
});

check("dark mode follows the system, and a key overrides it", plainPage, async (page) => {
  const box = await boxAt(page, graph.pathTo("call_stub"));
  const isDark = async () => {
    await untilDrawn(page);
    await assertColour(page, box, "JVM stub");
    const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    return colour.match(/\d+/g).every((channel) => channel < 64);
  };
  assert.equal(await isDark(), false);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await isDark(), true);
  await page.keyboard.press("d");
  assert.equal(await isDark(), false);
});
