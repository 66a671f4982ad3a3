// Wall-clock time, locks and their holders: write_waits() of fixture.c.

import assert from "node:assert/strict";
import { it } from "node:test";
import { colourAt, dragTime, factsOf, hoverAt, untilDrawn, untilLoaded } from "./browser.js";
import { HOSTILE_MARKUP, search, SHOP, statusOf } from "./graph_shop.js";
import { chooseRow, listRows, tableRows } from "./tables_page.js";

const CHECKOUT = `waits/${SHOP}`;
const LEDGER = "[lock com.example.shop.Ledger]";
const LEDGER_IN_URL = new URLSearchParams({ ending: LEDGER });
const STATE_KEYS = "running runnable throttled safepoint lock wait sleep network disk other idle";

const linesOf = async (page, selector) =>
  (await page.locator(selector).allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
const stateButton = (page, title) => page.locator("#states button", { hasText: title });
const goBack = (page) => page.evaluate(() => history.back());

/** The states that are painted at a fraction of the timeline's width, from the bottom up. */
function statesInBar(page, fraction) {
  return page.evaluate(
    ([at, keys]) => {
      const canvas = document.querySelector(".timeline canvas");
      const names = new Map(
        keys.map((key) => {
          canvas.style.color = `var(--state-${key})`;
          return [getComputedStyle(canvas).color.match(/\d+/g).join(), key];
        }),
      );
      const { data } = canvas.getContext("2d").getImageData(at * canvas.width, 0, 1, 34);
      const rows = Array.from({ length: 34 }, (_, y) => data.slice(4 * y, 4 * y + 3).join());
      return [...new Set(rows.reverse().flatMap((colour) => names.get(colour) ?? []))];
    },
    [fraction, STATE_KEYS.split(" ")],
  );
}

function idleTests(report) {
  it("leaves idle time out of every figure, says so, and shows it on a click", () =>
    report.visit(CHECKOUT, async (page) => {
      assert.deepEqual(await statusOf(page), ["100 s"]);
      assert.equal((await factsOf(page)).Threads, "10.0 (on average)");
      assert.deepEqual(await linesOf(page, "#idle"), ["Idle time is hidden: 300 s (75.0%) Show"]);
      assert.equal(await search(page, "Unsafe.park"), "Matched 43.0% (43.0 s of 100 s)");
      assert.match(await page.textContent(".timeline output"), /tallest bar is 10.0 threads/);
      await page.click("#thread-filter");
      assert.deepEqual(await linesOf(page, "#thread-list summary"), [
        "http-nio-*-exec-* (10) 82.0%",
        "rates-* (10) 18.0%",
      ]);
      await page.keyboard.press("Escape");

      await untilLoaded(page, () => page.getByRole("button", { name: "Show idle time" }).click());
      assert.match(page.url(), /#search=Unsafe.park&idle=1$/);
      assert.equal(await page.textContent("#matched"), "Matched 85.8% (343 s of 400 s)");
      assert.match((await linesOf(page, ".wait-row"))[0], /^75.0% Idle .* ThreadPoolExecutor/);
      await untilLoaded(page, () => goBack(page));
      assert.deepEqual(await statusOf(page), ["100 s"]);
      await untilLoaded(page, () => page.keyboard.press("e"));
      assert.deepEqual(await statusOf(page), ["400 s"]);
    }));

  it("shows a container that is only idle as it is", () =>
    report.visit("waits/resting.html", async (page) => {
      assert.deepEqual(await statusOf(page), ["900 s"]);
      assert.equal(await page.textContent("#idle"), "All threads were idle, so idle time is shown");
      assert.equal((await hoverAt(page, 12, 0.5))[0], "[idle]");
    }));

  it("compares what is not idle, state by state", () =>
    report.visit("wall_diff.html", async (page) => {
      assert.deepEqual(await statusOf(page), ["100 s before, 100 s after"]);
      assert.match(await page.textContent("#idle"), /300 s \(75.0%\) before, 100 s \(50.0%\) after/);
      assert.equal(await stateButton(page, "Wait").innerText(), "Wait 39.0% → 9.0%");
      assert.deepEqual((await tableRows(page)).slice(0, 2).map((row) => row.slice(0, 4)), [
        ["com.example.db.Pool.getConnection", "39.0%", "9.0%", "−30.0"],
        ["com.example.shop.Rates.fetch", "18.0%", "48.0%", "+30.0"],
      ]);
    }));
}

function stateTests(report) {
  it("opens with where the time goes, and shows the stacks of a wait", () =>
    report.visit(`${CHECKOUT}#fold=0`, async (page) => {
      const rows = await linesOf(page, ".wait-row");
      assert.match(rows[0], /^39.0% Wait .* Pool .getConnection com.example.db 39.0 s$/);
      assert.match(rows[1], /^28.0% Lock Ledger com.example.shop Ledger .pay /);
      assert.match(rows[2], /^18.0% Network .* Rates .fetch /);
      assert.match(rows[4], /^5.0% Throttled [^.]* 5.00 s$/);
      await page.locator(".wait-choice").first().focus();
      await page.keyboard.press("Enter");
      assert.deepEqual(await statusOf(page), [
        "39.0 s of 100 s selected (39.0%)",
        "Only: [wait] in Pool.getConnection",
      ]);
      assert.equal(await colourAt(page, 13, 0.9), "state-wait");
      assert.deepEqual(await linesOf(page, ".wait-row"), rows);
      await page.keyboard.press("Enter");
      assert.deepEqual(await statusOf(page), ["100 s"]);
      await page.keyboard.press("a");
      assert.ok(await page.isHidden("#waits"));
    }));

  it("filters by states, in the URL and with Back", () =>
    report.visit(CHECKOUT, async (page) => {
      await stateButton(page, "Lock").click();
      await stateButton(page, "Network").press("Space");
      assert.match(page.url(), /#state=lock&state=network$/);
      const both = ["50.0 s of 100 s selected (50.0%)", "States: lock, network"];
      assert.deepEqual(await statusOf(page), both);
      assert.equal(await page.locator(".wait-row").count(), 3);
      assert.equal(await stateButton(page, "Wait").innerText(), "Wait 39.0%");
      await goBack(page);
      await page.getByText("32.0 s of 100 s selected").waitFor();
      assert.deepEqual(await statesInBar(page, 0.755), ["lock"]);
      await page.keyboard.press("0");
      assert.deepEqual(await statusOf(page), ["100 s"]);
    }));

  it("stacks its timeline by state in both themes, and follows a range of it", () =>
    report.visit(`${CHECKOUT}#state=nonsense`, async (page) => {
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        await untilDrawn(page);
        assert.deepEqual(await statesInBar(page, 0.255), ["running", "throttled", "wait"]);
        assert.deepEqual(await statesInBar(page, 0.755), ["lock", "network"]);
      }
      await dragTime(page, 0.605, 0.795);
      const readout =
        "15:06:46.0 – 15:06:48.0 UTC: 10.0 threads (20.0 s) · lock 64.0% · network 36.0%";
      assert.equal(await stateButton(page, "Lock").innerText(), "Lock 64.0%");
      assert.match((await linesOf(page, ".wait-row"))[0], /^56.0% Lock Ledger/);
      const { x, y, width } = await page.locator(".timeline canvas").boundingBox();
      await page.mouse.move(x + 0.605 * width, y + 10);
      await page.mouse.down();
      await page.mouse.move(x + 0.795 * width, y + 10);
      assert.equal(await page.textContent(".timeline output"), readout);
      await page.mouse.up();
    }));

  it("ranks methods by the waits that are their own, and not the JDK's or the kernel's", () =>
    report.visit(`${CHECKOUT}#table=1`, async (page) => {
      const names = (await tableRows(page)).slice(0, 3).map(([name]) => name.split(".").at(-1));
      assert.deepEqual(names, ["getConnection", "pay", "fetch"]);
      await chooseRow(page, "com.example.shop.Ledger.pay");
      assert.deepEqual(await listRows(page, "endings"), [[LEDGER, "28.0 s", "100.0%"]]);
      await page.locator(".method-details .endings button.relative").click();
      assert.deepEqual(await listRows(page, "callers"), [
        ["com.example.shop.Ledger.pay", "28.0 s", "100.0%"],
      ]);
    }));

  it("keeps the name of a lock as text", () =>
    report.visit("waits/batch.html", async (page) => {
      await page.locator(".wait-choice").last().click();
      assert.equal((await statusOf(page))[0], "5.00 s of 20.0 s selected (25.0%)");
      assert.equal(await page.locator("#waits").getByTitle(HOSTILE_MARKUP).count(), 2);
      assert.equal(await page.locator("img, .to-holders").count(), 0);
    }));

  it("takes thousands of threads, in a small page and with bars that are long enough", () =>
    report.visit("crowd.html", async (page) => {
      assert.match(await page.textContent(".timeline output"), /tallest bar is 1000 threads .* 1 s/);
      await page.click("#thread-filter");
      assert.deepEqual(await linesOf(page, "#thread-list summary"), [
        "data-plane-kafka-network-thread-* (1,000) 100.0%",
      ]);
      const packed = await page.textContent("#samples-wall");
      assert.ok(packed.length < 10 * 10_000, `${packed.length} bytes for 10,000 samples`);
    }));
}

function lockTests(report) {
  it("leads from a wait for a lock to those who waited and those who held it", () =>
    report.visit(CHECKOUT, async (page) => {
      assert.deepEqual(await linesOf(page, ".events button"), ["Wall-clock time", "Lock waits"]);
      await untilLoaded(page, () => page.getByText("Who held it?").first().click());
      assert.deepEqual(await linesOf(page, "#waits .waiters .wait-row"), [
        "100.0% Ledger .pay com.example.shop 28.0 s",
        "100.0% http-nio-*-exec-* 10 threads 28.0 s",
      ]);
      assert.deepEqual(await linesOf(page, "#waits .holders .wait-row"), [
        "50.0% Audit .write com.example.shop 14.0 s",
        "25.0% Ledger .pay com.example.shop 7.00 s",
        "25.0% No known holder 7.00 s",
        "50.0% audit-* 10 threads 14.0 s",
        "25.0% http-nio-*-exec-* 10 threads 7.00 s",
      ]);

      await untilLoaded(page, () => page.locator(".holders .wait-choice").first().click());
      assert.deepEqual(await statusOf(page), [
        "14.0 s of 21.0 s selected (66.7%)",
        "Only: [lock Ledger] in Audit.write",
      ]);
      assert.equal((await hoverAt(page, 7, 0.9))[0], "java.lang.Thread.sleep");
      const pressed = await linesOf(page, ":is(.events, #wait-bar) [aria-pressed=true]");
      assert.deepEqual(pressed, ["Lock waits", "Holders"]);
      await untilLoaded(page, () => page.keyboard.press("x"));
      assert.deepEqual(await statusOf(page), [
        "28.0 s of 32.0 s selected (87.5%)",
        "Only: [lock Ledger]",
      ]);
    }));

  it("says when no holder of a lock is known", () =>
    report.visit(`${CHECKOUT}#event=holder&${LEDGER_IN_URL}`, async (page) => {
      await page.locator(".classes .wait-choice", { hasText: "NonfairSync" }).click();
      const rows = await linesOf(page, "#waits .holders .wait-row");
      assert.deepEqual(rows, ["100.0% No known holder 4.00 s"]);
      assert.ok(await page.isVisible("#nothing"));
    }));
}

function indexTests(report) {
  // A row that has just moved has no inner text until it is drawn again.
  const namesOf = (page) => page.locator(".profile-row .title").allTextContents();

  it("has an index of what each container waits for", () =>
    report.visit("waits/index.html", async (page) => {
      const [checkout, , resting] = await linesOf(page, ".profile-row");
      assert.equal(
        checkout,
        "shop/checkout folded pprof 10.0 83.3% peak 10.0 at 15:06:40 " +
          "running 6.0% throttled 5.0% lock 32.0% wait 39.0% " +
          "network 18.0% 100.0% 39.0% wait in Pool .getConnection 28.0% lock Ledger in Ledger " +
          ".pay 18.0% network in Rates .fetch",
      );
      assert.equal(resting, "resting folded pprof 0.00 0.0% – – All threads were idle");
      await page.getByRole("button", { name: "Disk" }).click();
      assert.deepEqual(await namesOf(page), ["batch", "shop/checkout", "resting"]);
      await page.fill("#filter", "network fetch");
      assert.deepEqual(await namesOf(page), ["shop/checkout"]);
      await untilLoaded(page, () => page.getByTitle("[network] in").click());
      assert.equal((await statusOf(page))[1], "Only: [network] in Rates.fetch");
    }));

  it("cuts a wait's method in a narrow index, and never its state", () =>
    report.visit("waits/index.html", async (page) => {
      await page.setViewportSize({ width: 260, height: 2000 });
      const states = page.locator(".method .what");
      const isCut = await states.evaluateAll((all) => all.map((e) => e.scrollWidth > e.clientWidth));
      assert.deepEqual(new Set(isCut), new Set([false]));
    }));

  it("counts idle time in the index when asked, and in the pages that it opens", () =>
    report.visit("waits/index.html", async (page) => {
      await untilLoaded(page, () => page.getByRole("button", { name: "Show idle time" }).click());
      await page.fill("#filter", "e");
      assert.deepEqual(await namesOf(page), ["resting", "shop/checkout", "batch"]);
      await untilLoaded(page, () => page.getByText("shop/checkout").last().click());
      assert.deepEqual(await statusOf(page), ["400 s"]);
    }));

  it("has the holders beside the waiters in the index of locks", () =>
    report.visit("waits/index.html#event=lock", async (page) => {
      assert.deepEqual(await linesOf(page, "td.hottest .method"), [
        "43.8% Ledger in Audit .write",
        "21.9% Ledger in Ledger .pay",
        "34.4% No known holder",
      ]);
      await untilLoaded(page, () => page.locator("td.hottest a").first().click());
      assert.equal((await statusOf(page))[0], "14.0 s of 21.0 s selected (66.7%)");
    }));
}

export function waitTests(report) {
  for (const tests of [idleTests, stateTests, lockTests, indexTests]) tests(report);

  it("says that unmounted virtual threads are missing, where a JVM has any", async () => {
    await report.visit("waits/batch.html", async (page) =>
      assert.match((await factsOf(page))["Virtual threads"], /unmounted ones are in no stack/),
    );
    await report.visit(CHECKOUT, async (page) =>
      assert.equal((await factsOf(page))["Virtual threads"], undefined),
    );
  });
}
