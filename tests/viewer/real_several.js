// The pages that show several profiles of a real recording: merged, and as a difference.

import assert from "node:assert/strict";
import { check } from "./checks.js";
import {
  assertColour,
  assertMethods,
  assertRows,
  boxAt,
  clickBox,
  dragOverStart,
  PLAIN,
} from "./real_page.js";
import { count, counted, percent, replica, samplesTogether, summary, upgraded } from "./real_samples.js";
import { sortBy, tableRows } from "./tables_page.js";

const { samples } = replica;
const billing = samples.asGraph().pathTo("Orders.bill");

function mergedPage(kind) {
  return `${summary.merged.find((each) => each.kind === kind).files.html}#${PLAIN}&table=1`;
}

check("the host's page has a row of containers", mergedPage("all"), async (page) => {
  const allSamples = samplesTogether("all");
  await assertRows(page, allSamples.asGraph({ profiles: true }), [1, billing.length + 1]);
  await assertMethods(page, allSamples);
});

check("the replicas' page adds up their boxes", mergedPage("replicas"), async (page) => {
  const shop = samplesTogether("replicas");
  await assertRows(page, shop.asGraph(), [1, billing.length + 1]);
  await assertMethods(page, await dragOverStart(page, shop));
});

/**
 * Every row of the table of changes, and their order. The two sides ran equally long, so their
 * samples compare as they are, unless only `partOfTime` of the side before is selected.
 */
async function assertChanges(page, sides, order, partOfTime = 1) {
  const methods = sides.map((side) => side.methods());
  const wholes = [sides[0].total, sides[0].total / partOfTime];
  const figuresOf = (name, measure) => {
    const parts = methods.map((each) => each.get(name)?.[measure] ?? 0);
    const [before, after] = parts.map((part, side) => (100 * part) / wholes[side]);
    return [before, after, after - before];
  };
  const rows = await tableRows(page);
  const names = new Set(methods.flatMap((each) => [...each.keys()]));
  assert.deepEqual(rows.map(([name]) => name).sort(), [...names].sort());
  for (const [name, ...cells] of rows) {
    const marks = ["new", "vanished"].filter((_, side) => !methods[side].has(name));
    assert.deepEqual(cells.slice(0, -6), marks, name);
    const wanted = [...figuresOf(name, "self"), ...figuresOf(name, "total")];
    const isRounded = (text, i) => Math.abs(numberIn(text) - wanted[i]) < 0.0501;
    assert.ok(cells.slice(-6).every(isRounded), `${name} has ${cells}, not ${wanted}`);
  }
  const sizes = rows.map(([name]) => Math.abs(figuresOf(name, order)[2]));
  assert.ok(sizes.every((size, i) => i === 0 || size < sizes[i - 1] + 1e-9), `${sizes}`);
}

function numberIn(cell) {
  return { "–": 0, "<0.1%": 0, ">99.9%": 100 }[cell] ?? parseFloat(cell.replace("−", "-"));
}

const sides = [replica, upgraded].map((profile) => profile.samples.withoutParameters());

check("the differential graph shows what grew, what is new and what vanished", "diff.html#fold=0", async (page) => {
  const bill = await boxAt(page, billing);
  for (const [method, legend] of [["Orders.audit", "Vanished"], ["Orders.sign", "New"], ["Orders.checksum"]]) {
    const path = [...billing, method];
    const parts = sides.map((side) => side.asGraph().under(path).total);
    const box = await boxAt(page, path, bill);
    parts.forEach((part, side) => {
      const [, cores, samplesShown] = /^(\S+) cores \((.*)\)$/.exec(box.rows[1][1 + side]);
      assert.equal(samplesShown, count(part));
      assert.ok(Math.abs(cores - part / summary.frequency_hz / summary.duration_seconds) < 0.0051);
    });
    assert.ok(Math.abs(box.share - (parts[0] + parts[1]) / (sides[0].total + sides[1].total)) < 0.001);
    if (legend) await assertColour(page, box, legend);
  }

  await page.getByRole("group", { name: "Widths" }).getByRole("button", { name: "Before" }).click();
  const auditing = [...billing, "Orders.audit"];
  const audited = samples.asGraph().under(auditing).total;
  assert.ok(Math.abs((await boxAt(page, auditing)).share - audited / samples.total) < 0.001);
  await clickBox(page, auditing);
  const text = `Zoom: Orders.audit, ${percent(audited, samples.total)} of samples before, 0.0% after`;
  assert.equal(await page.textContent("#zoom"), text);
});

check("changes are of rates, marked, and follow the filters", "diff.html#fold=0", async (page) => {
  const totals = sides.map(({ total }) => counted(total, "sample"));
  assert.equal(await page.textContent("#selected"), `${totals[0]} before, ${totals[1]} after`);
  await assertChanges(page, sides, "total");
  await sortBy(page, "self");
  const early = await dragOverStart(page, sides[0]);
  const [, seconds] = /timeBefore=0-([\d.]+)/.exec(await page.evaluate(() => location.hash));
  await assertChanges(page, [early, sides[1]], "self", seconds / summary.duration_seconds);
  await page.click("#reset");

  for (const [status, method] of [["Vanished", "Orders.audit"], ["New", "Orders.sign"]]) {
    await page.locator(".statuses").getByRole("button", { name: status }).click();
    const rows = await tableRows(page);
    assert.ok(rows.some(([name]) => name === method));
    assert.ok(rows.every(([, mark]) => mark === status.toLowerCase()));
  }
});
