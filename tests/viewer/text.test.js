// How the viewer words labels and numbers. This needs no browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { formatShare } from "../../userspace/report/viewer/format.js";
import { fitLabel } from "../../userspace/report/viewer/labels.js";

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
  assert.equal(fitInto("𝒳𝒳𝒳𝒳𝒳𝒳", 4), "𝒳𝒳𝒳…");
});

test("a share is 0% or 100% only if it is exactly that", () => {
  assert.deepEqual(
    [0, 1, 2500, 9999, 10000].map((part) => formatShare(part, 10000)),
    ["0.0%", "<0.1%", "25.0%", ">99.9%", "100.0%"],
  );
});
