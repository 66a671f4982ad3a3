// The tables of methods and of changes, on profiles that `render` and `diff` read from text.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { clickAt } from "./browser.js";
import { check, runChecks } from "./checks.js";
import { chooseRow, chosenMethod, kindShares, listRows, sortBy, tableRows } from "./tables_page.js";

const JPROF_BPF = join(dirname(process.env.VIEWER_FIXTURE), "../jprof-bpf");
const MARKUP = `</script><img src=x onerror="document.title='owned'">&method=#%`;
const MANY = 20_000;

/** 1,000 samples. The suffixes are async-profiler's: interpreted, C1, compiled and inlined. */
const SHOP = `
app.Main.run:1_[0];app.Tree.walk:10_[1];app.Tree.walk:10_[j];app.Tree.walk:12_[j] 300
app.Main.run:1_[0];app.Tree.walk:10_[1];app.Tree.visit:20_[i];app.Tree.walk:11_[i];lib.Map.get:5_[i] 200
app.Main.run:1_[0];app.Tree.walk_[1] 50
app.Main.run:2_[0];lib.Map.get:5_[j] 100
app.Main.run:3_[0];lib.File.write_[j];write;write_[k] 250
[truncated];app.Tree.walk:12_[j] 50
${MARKUP};safe\u202Egnp.exe 50
`;

/** 200 samples: a fifth as many. */
const SHOP_AFTER = `
app.Main.run:1_[0];app.Tree.walk:12_[j] 40
app.Main.run:2_[0];lib.Map.get:5_[j] 118
app.Main.run:4_[0];app.Cache.load:7_[j] 30
${MARKUP};safe\u202Egnp.exe 12
`;

const WIDE = Array.from({ length: MANY }, (_, i) => `main;leaf_${i} ${i + 1}`).join("\n");

const folder = mkdtempSync(join(tmpdir(), "jprof-tables-"));
after(() => rmSync(folder, { recursive: true }));
const [shop, shopAfter, wide] = Object.entries({ SHOP, SHOP_AFTER, WIDE }).map(([name, text]) => {
  const file = join(folder, `${name.toLowerCase()}.folded`);
  writeFileSync(file, text);
  return file;
});
execFileSync(JPROF_BPF, ["render", shop, "-o", join(folder, "shop")], { stdio: "pipe" });
execFileSync(JPROF_BPF, ["render", wide, "-o", join(folder, "wide")], { stdio: "pipe" });
execFileSync(JPROF_BPF, ["diff", shop, shopAfter, "-o", join(folder, "diff.html")], { stdio: "pipe" });

const SHOP_PAGE = "shop/shop.html#table=1";
const ESCAPED = "safe\\u{202e}gnp.exe";

const namesOf = async (page) => (await tableRows(page)).map(([name]) => name);
const textOf = async (page, selector) => (await page.innerText(selector)).replace(/\s+/g, " ");

check("self and total count a sample once, and keep the kernel's names apart", SHOP_PAGE, async (page) => {
  assert.equal(await textOf(page, ".table-caption"), "9 methods in 1,000 samples");
  assert.deepEqual(await tableRows(page), [
    ["app.Tree.walk", "400", "40.0%", "600", "60.0%"],
    ["lib.Map.get", "300", "30.0%", "300", "30.0%"],
    ["write_[k]", "250", "25.0%", "250", "25.0%"],
    [ESCAPED, "50", "5.0%", "50", "5.0%"],
    ["app.Main.run", "–", "900", "90.0%"],
    ["lib.File.write", "–", "250", "25.0%"],
    ["write", "–", "250", "25.0%"],
    ["app.Tree.visit", "–", "200", "20.0%"],
    [MARKUP, "–", "50", "5.0%"],
  ]);
});

check("a method's details", `${SHOP_PAGE}&method=app.Tree.walk`, async (page) => {
  assert.equal(await textOf(page, ".times"), "Self 40.0% 400 samples Total 60.0% 600 samples");
  assert.ok(await page.isVisible(".overlap"));
  assert.deepEqual(await listRows(page, "callers"), [
    ["app.Main.run", "550", "91.7%"],
    ["Itself (recursion)", "300", "50.0%"],
    ["app.Tree.visit", "200", "33.3%"],
    ["Unknown: truncated stack", "50", "8.3%"],
  ]);
  assert.deepEqual(await listRows(page, "callees"), [
    ["Itself (recursion)", "300", "50.0%"],
    ["app.Tree.visit", "200", "33.3%"],
    ["lib.Map.get", "200", "33.3%"],
  ]);
  assert.deepEqual(await listRows(page, "lines"), [
    ["Line 10", "–", "500", "83.3%"],
    ["Line 12", "350", "58.3%", "350", "58.3%"],
    ["Line 11", "–", "200", "33.3%"],
    ["Unknown line", "50", "8.3%", "50", "8.3%"],
  ]);
  assert.deepEqual(Object.fromEntries(await kindShares(page)), {
    "Java compiled": "58.3%",
    "Java inlined": "33.3%",
    "Java C1": "8.3%",
  });
});

check("the index's figure for a method is in its details", "shop/index.html", async (page) => {
  const hottest = page.locator(".method", { hasText: "File.write" });
  assert.equal(await hottest.locator(".share").textContent(), "25.0%");
  await hottest.getByRole("link").click();
  const times = "Self 0.0% 0 samples With native calls 25.0% 250 samples Total 25.0% 250 samples";
  assert.equal(await textOf(page, ".times"), times);
});

check("the table follows a search that only lines match", `${SHOP_PAGE}&search=get:5&lines=0`, async (page) => {
  assert.deepEqual(await namesOf(page), []);
  await page.keyboard.press("l");
  assert.deepEqual(await namesOf(page), ["lib.Map.get"]);
});

check("a method that the filters leave out says so", `${SHOP_PAGE}&java=1&method=write`, async (page) => {
  assert.equal(await textOf(page, ".table-caption"), "5 methods in 950 selected samples");
  assert.equal(await textOf(page, ".method-details p"), "It is in none of the samples shown.");
  await chooseRow(page, "lib.File.write");
  assert.equal(await textOf(page, ".times"), "Self 26.3% 250 samples Total 26.3% 250 samples");
  assert.deepEqual(await listRows(page, "callees"), []);
  assert.ok(await page.isHidden(".overlap"));
});

check("a second click reverses the order", `${SHOP_PAGE}&search=.&java=1`, async (page) => {
  const byName = ["lib.File.write", "app.Main.run", "lib.Map.get", "app.Tree.visit", "app.Tree.walk"];
  await sortBy(page, "name");
  assert.deepEqual(await namesOf(page), byName);
  await sortBy(page, "name");
  assert.deepEqual(await namesOf(page), byName.toReversed());
  assert.equal(await page.getAttribute("[aria-sort].by-name", "aria-sort"), "descending");
  assert.match(page.url(), /sort=-name/);
});

check("nonsense in the URL is ignored", `${SHOP_PAGE}&sort=constructor&method=all`, async (page) => {
  assert.equal((await namesOf(page))[0], "app.Tree.walk");
  assert.ok(await page.isHidden(".method-details"));
});

check("the keys choose a row, walk on to a caller and close it", SHOP_PAGE, async (page) => {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.focus(".method-table");
  await press("Home", "ArrowDown", "Enter");
  assert.equal(await chosenMethod(page), "lib.Map.get");
  await page.focus(".details-heading button");
  await press("Tab", "Tab", "Enter");
  assert.equal(await chosenMethod(page), "app.Tree.walk");
  await press("Tab", "Tab", "Enter");
  assert.ok(await page.isHidden(".method-details"));
  await press("ArrowDown", "ArrowDown", " ");
  assert.equal(await chosenMethod(page), "write");
  assert.equal(new URLSearchParams(new URL(page.url()).hash).get("zoom"), null);
});

check("names stay text, in the table, the details and the URL", SHOP_PAGE, async (page) => {
  await chooseRow(page, MARKUP);
  await page.reload();
  assert.equal(await chosenMethod(page), MARKUP);
  assert.deepEqual(await listRows(page, "callers"), [["None: first in its stack", "50", "100.0%"]]);
  await page.click(".callees .relative");
  assert.equal(await chosenMethod(page), ESCAPED);
  assert.equal(await page.locator("img").count(), 0);
});

check("a long table makes only the rows in view", "wide/wide.html#table=1", async (page) => {
  const rowInView = (method) =>
    page.locator(".rows").getByTitle(method, { exact: true }).evaluate((cell) => {
      const { left, top, height } = cell.getBoundingClientRect();
      return cell.contains(document.elementFromPoint(left + 2, top + height / 2));
    });
  assert.ok(await rowInView(`leaf_${MANY - 1}`));
  await page.locator(".method-table").evaluate((table) => table.scrollTo(0, table.scrollHeight / 2));
  assert.ok(await rowInView(`leaf_${MANY / 2 - 3}`));
  assert.ok((await page.locator(".rows .row").count()) < 50);

  await page.locator(".method-table").press("End");
  await page.keyboard.press("Enter");
  assert.ok(await rowInView("main"));
  assert.equal((await listRows(page, "callees")).length, 6);
  await page.getByRole("button", { name: "19,994 more" }).click();
  await page.locator(".callees").getByTitle(`leaf_${MANY - 106}`).click();
  assert.ok(await rowInView(`leaf_${MANY - 106}`));
});

check("changes are of shares, the largest first, whatever their sign", "diff.html#sort=self", async (page) => {
  const lines = (await tableRows(page)).map((row) => row.join(" "));
  assert.deepEqual(lines, [
    "lib.Map.get 30.0% 59.0% +29.0 30.0% 59.0% +29.0",
    "write_[k] vanished 25.0% – −25.0 25.0% – −25.0",
    "app.Tree.walk 40.0% 20.0% −20.0 60.0% 20.0% −40.0",
    "app.Cache.load new – 15.0% +15.0 – 15.0% +15.0",
    `${ESCAPED} 5.0% 6.0% +1.0 5.0% 6.0% +1.0`,
    "lib.File.write vanished – – – 25.0% – −25.0",
    "write vanished – – – 25.0% – −25.0",
    "app.Tree.visit vanished – – – 20.0% – −20.0",
    "app.Main.run – – – 90.0% 94.0% +4.0",
    `${MARKUP} – – – 5.0% 6.0% +1.0`,
  ]);
  const doubtful = await page.getByTitle("may be chance").allTextContents();
  assert.deepEqual(doubtful, ["+1.0", "+1.0", "+4.0", "+1.0"]);
  assert.equal(await textOf(page, "#answer .aside"), "Comparing shares of each side's samples");
  assert.equal(await textOf(page, ".statuses"), "All New 1 Vanished 4");
});

check("a change is traced to its callers", "diff.html#status=nonsense&method=lib.Map.get", async (page) => {
  assert.equal((await namesOf(page)).length, 10);
  assert.deepEqual(await listRows(page, "callers"), [
    ["app.Main.run", "10.0%", "59.0%", "+49.0"],
    ["app.Tree.walk", "20.0%", "–", "−20.0"],
  ]);
  assert.deepEqual(await listRows(page, "kinds"), [
    ["Java compiled", "10.0%", "59.0%", "+49.0"],
    ["Java inlined", "20.0%", "–", "−20.0"],
  ]);
});

check("nothing compares with a side that the filters leave empty", "diff.html#reversed=1&sort=self", async (page) => {
  // The last box of the first row is the kernel's `write`, which only the side before has.
  await clickAt(page, 1, 0.99);
  await page.keyboard.press("r");
  assert.deepEqual((await tableRows(page))[0], ["app.Main.run", "–", "–", "–", "100.0%", "–", "–"]);
  assert.equal(await textOf(page, ".statuses"), "All New 0 Vanished 0");
});

runChecks(folder);
