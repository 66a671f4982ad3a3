// The graph's pages as a user meets them, all in one browser. The numbers follow from fixture.c.

import { after, before, describe } from "node:test";
import { ReportBrowser } from "./browser.js";
import { diffTests } from "./graph_diff.js";
import { eventTests } from "./graph_events.js";
import { filterTests } from "./graph_filters.js";
import { oddProfileTests } from "./graph_odd_profiles.js";
import { viewTests } from "./graph_views.js";
import { waitTests } from "./graph_waits.js";

const report = new ReportBrowser();
before(() => report.start());
after(() => report.stop());

describe("a profile's graph", () => viewTests(report));
describe("its filters", () => filterTests(report));
describe("unusual profiles", () => oddProfileTests(report));
describe("a differential graph", () => diffTests(report));
describe("other events and languages", () => eventTests(report));
describe("waits and locks", () => waitTests(report));
