// How the viewer words labels and numbers. This needs no browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { formatAmount, formatShare } from "../../userspace/report/viewer/common/format.js";
import { fitEnd, fitLabel, partsOf } from "../../userspace/report/viewer/common/labels.js";
import { poolsOf } from "../../userspace/report/viewer/model/pools.js";
import { TimeAxis } from "../../userspace/report/viewer/controls/time_axis.js";

const fitInto = (name, room) => fitLabel(name, (text) => [...text].length <= room);

test("a narrow label loses its package, then its class, then its last letters", () => {
  const name = "com.sun.tools.javac.comp.Attr.attribTree";
  assert.deepEqual(
    [40, 39, 14, 7, 3].map((room) => fitInto(name, room)),
    [name, "Attr.attribTree", "attribTree", "attrib…", ""],
  );
});

test("labels of other shapes keep their useful part", () => {
  assert.equal(fitInto("java.util.HashMap.get:564", 16), "HashMap.get:564");
  assert.equal(fitInto("std::__cxx11::list::sort", 12), "list::sort");
  assert.equal(fitInto("G1ParScanThreadState::trim_queue", 12), "trim_queue");
  assert.equal(fitInto("libz.so.1+0x5a30", 12), "libz.so.1+0…");
  assert.equal(fitInto("[kworker/u8.2]", 10), "[kworker/…");
  assert.equal(fitInto("java/util/HashMap.get", 12), "HashMap.get");
  assert.equal(fitInto("java.util.HashMap.<init>", 14), "HashMap.<init>");
  assert.equal(fitInto("java.util.Map.get(java.lang.Object)", 15), "Map.get(Object)");
  assert.equal(fitInto("std::vector<std::pair<a::b, c> >::push_back", 20), "vector::push_back");
  assert.equal(fitInto("net/http.(*conn).serve", 14), "(*conn).serve");
  assert.equal(fitInto("do_anonymous_page.constprop.0", 20), "do_anonymous_page");
  assert.equal(fitInto("𝒳𝒳𝒳𝒳𝒳𝒳", 5), "𝒳𝒳𝒳𝒳…");
  assert.equal(fitInto("/usr/lib/x86_64-linux-gnu/libc.so.6", 12), "libc.so.6");
});

test("an overload keeps its parameters, without their packages, as long as they fit", () => {
  const name = "shop.Cart.add(shop.Item, int[]):12";
  assert.deepEqual(
    [34, 33, 23, 18].map((room) => fitInto(name, room)),
    [name, "Cart.add(Item, int[]):12", "add(Item, int[]):12", "add:12"],
  );
  assert.deepEqual(partsOf("shop.Cart.<init>(java.util.List)"), ["shop", "Cart", ".<init>(List)"]);
  assert.deepEqual(partsOf("Overloads.visit()"), ["", "Overloads", ".visit()"]);
});

test("a label keeps its class's last words, and drops a start that says nothing", () => {
  const name = "java.util.concurrent.ThreadPoolExecutor$Worker.run";
  assert.deepEqual(
    [28, 20, 11, 10].map((room) => fitInto(name, room)),
    ["…PoolExecutor$Worker.run", "…Executor$Worker.run", "…Worker.run", "run"],
  );
  assert.equal(fitInto("com.sun.tools.javac.comp.Attr.visitSelect", 8), "…Select");
  assert.equal(fitInto("Compile::Compile", 4), "", "three letters could be anything");
});

test("a container's label keeps what tells replicas apart", () => {
  const label = fitEnd("shop/orders-7d9f-x2k4p/server", (text) => text.length <= 13);
  assert.equal(label, "…x2k4p/server");
});

test("a share is 0% or 100% only if it is exactly that", () => {
  assert.deepEqual(
    [0, 1, 2500, 9999, 10000].map((part) => formatShare(part, 10000)),
    ["0.0%", "<0.1%", "25.0%", ">99.9%", "100.0%"],
  );
});

test("threads that differ in numbers are a pool, even where their names are cut", () => {
  const pools = {
    "pool-1-thread-1": "pool-*-thread-*",
    "pool-10-thread-": "pool-*-thread-*",
    "pool-100-thread": "pool-*-thread-*",
    "GC Thread#12": "GC Thread#*",
    "C1 CompilerThre": "C1 CompilerThre",
    "C2 CompilerThre": "C2 CompilerThre",
    "G1 Conc#0": "G1 Conc#*",
    pool: "pool",
  };
  assert.deepEqual(poolsOf(Object.keys(pools)), Object.values(pools));
});

test("whole names are pooled by all their numbers and ids, and never taken for cut ones", () => {
  const pools = {
    "http-nio-8080-exec-7": "http-nio-*-exec-*",
    "http-nio-8080-Poller": "http-nio-*-Poller",
    "C2 CompilerThread0": "C2 CompilerThread*",
    "worker-thread-1": "worker-thread-*",
    "worker-thread-1-watchdog": "worker-thread-*-watchdog",
    "注文-12": "注文-*",
    "app-3f2b8c1e-9d4a-4e7b-a1c2-0b9f8e7d6c5a-StreamThread-2": "app-*-StreamThread-*",
    "qtp17-21-acceptor-0@5e2de80c": "qtp*-*-acceptor-*@*",
  };
  assert.deepEqual(poolsOf(Object.keys(pools)), Object.values(pools));
});

test("the last bar's cores are of the time that was recorded in it", () => {
  const side = { ticks: [0, 1, 2, 21], tickMs: 100 };
  const axis = new TimeAxis(side, { width: 100, durationMs: 2250, shortestBarMs: 1000 });
  assert.deepEqual(
    axis.bars.map((bar) => axis.recordedMs(bar)),
    [1000, 1000, 250],
  );
});

test("bytes and time have three digits, as on the terminal", () => {
  const bytes = [0, 999, 1000, 10238, 2 ** 53].map((weight) => formatAmount(weight, "bytes"));
  assert.deepEqual(bytes, ["0 B", "999 B", "0.98 KiB", "10.0 KiB", "8192 TiB"]);
  const times = [1, 999_600, 1e9, 864e8].map((weight) => formatAmount(weight, "microseconds"));
  assert.deepEqual(times, ["1 µs", "1.00 s", "16.7 min", "24.0 h"]);
});

test("a narrow label of a class loses its package whole", () => {
  const fit = (name, room) => fitLabel(name, (text) => text.length <= room, true);
  assert.equal(fit("java.lang.String", 12), "String");
  assert.equal(fit("[lock com.shop.Ledger]", 15), "[lock Ledger]");
});

test("a script's function loses its file first, unless that is all that names it", () => {
  assert.deepEqual(partsOf("Cart.add /app/shop.py"), ["/app/shop.py", "Cart", ".add"]);
  const shortened = {
    "add /my app/shop.mjs:3:14": "add",
    "Module.load node:internal/modules/cjs/loader:1257:33": "Module.load",
    "/srv/application/shop.js:1:1": "shop.js:1:1",
    "<module> /srv/app/shop.py": "<module> shop.py",
    "_find_and_load <frozen importlib._bootstrap>": "_find_and_load",
  };
  for (const [name, short] of Object.entries(shortened)) assert.equal(fitInto(name, 20), short);
});
