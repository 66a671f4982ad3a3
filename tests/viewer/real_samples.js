// What the pages of the real recording must show, worked out sample by sample from what
// `go tool pprof` read. It shares no code with the viewer.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const REAL_REPORT = resolve(process.env.VIEWER_REAL_REPORT);

const readJson = (file) => JSON.parse(readFileSync(join(REAL_REPORT, file), "utf8"));

/** The viewer's title for the frames of each of pprof's mappings. All others are native. */
const KINDS = {
  "[java interpreted]": "Java interpreted",
  "[java c1]": "Java C1",
  "[java c2]": "Java C2",
  "[java compiled]": "Java compiled",
  "[java inlined]": "Java inlined",
  "[jvm stub]": "JVM stub",
  "[kernel.kallsyms]": "Kernel",
  "[kernel]": "Kernel",
  "[jprof-bpf]": "Truncated",
};

const kindOf = ({ mapping }) => KINDS[mapping] ?? (mapping?.endsWith("/libjvm.so") ? "JVM C++" : "Native");
const isJava = ({ kind }) => kind.startsWith("Java");
const row = (name) => ({ name, kind: "Process or thread" });

export const count = (number) => number.toLocaleString("en-US");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function percent(part, whole) {
  const text = `${((100 * part) / whole).toFixed(1)}%`;
  if (text === "0.0%" && part > 0) return "<0.1%";
  return text === "100.0%" && part < whole ? ">99.9%" : text;
}

export class Samples {
  /** @param list each with its `count`, pprof's labels, and `frames` root first */
  constructor(list) {
    this.list = list;
    this.total = list.reduce((sum, sample) => sum + sample.count, 0);
  }

  where(wanted) {
    return new Samples(this.list.filter(wanted));
  }

  #withFrames(framesOf) {
    return new Samples(this.list.map((sample) => ({ ...sample, frames: framesOf(sample) })));
  }

  /** Those with a frame whose name passes the test. */
  having(test) {
    return this.where(({ frames }) => frames.some(({ name }) => test(name)));
  }

  /** Those whose stack starts with these names. */
  under(path) {
    return this.where(({ frames }) => path.every((name, i) => frames[i]?.name === name));
  }

  without(others) {
    const left = new Set(others.list.map(({ id }) => id));
    return this.where(({ id }) => !left.has(id));
  }

  /** As in a diff, where overloads count as one method. */
  withoutParameters() {
    const plain = (frame) => (isJava(frame) ? { ...frame, name: frame.name.split("(")[0] } : frame);
    return this.#withFrames(({ frames }) => frames.map(plain));
  }

  javaOnly() {
    return this.where(({ frames }) => frames.some(isJava)).#withFrames(({ frames }) =>
      frames.filter((frame) => isJava(frame) || frame.kind === "Truncated"),
    );
  }

  /** With a frame for each row of a graph of this shape, but for "all". */
  asGraph({ profiles, threads, lines, reversed } = {}) {
    return this.#withFrames(({ profile, process, thread, frames }) => {
      const code = frames.map((frame) =>
        lines && frame.line ? { ...frame, name: `${frame.name}:${frame.line}` } : frame,
      );
      const owners = [profiles && profile, process, threads && `[${thread}]`].filter(Boolean);
      const stack = [...owners.map(row), ...code];
      return reversed ? stack.reverse() : stack;
    });
  }

  /** Samples by key. One that has a key several times counts once for it. */
  tally(keysOf) {
    const sums = new Map();
    for (const sample of this.list) {
      for (const key of new Set(keysOf(sample))) sums.set(key, (sums.get(key) ?? 0) + sample.count);
    }
    return sums;
  }

  /** The boxes of a row, widest first. Row 1 stands on "all". */
  boxesAt(depth) {
    const reaching = this.where(({ frames }) => frames.length >= depth);
    const pathOf = ({ frames }) => [frames.slice(0, depth).map(({ name }) => name).join(";")];
    const ending = reaching.where(({ frames }) => frames.length === depth).tally(pathOf);
    return [...reaching.tally(pathOf)]
      .map(([path, total]) => ({ path: path.split(";"), total, self: ending.get(path) ?? 0 }))
      .sort((a, b) => b.total - a.total);
  }

  /** Samples by the path to their first frame whose name passes the test, the most first. */
  firstMatches(test) {
    const sums = this.having(test).tally(({ frames }) => {
      const names = frames.map(({ name }) => name);
      return [names.slice(0, names.findIndex(test) + 1).join(";")];
    });
    return [...sums]
      .map(([path, total]) => ({ path: path.split(";"), total }))
      .sort((a, b) => b.total - a.total);
  }

  /** The path of the widest box of that name. */
  pathTo(name) {
    return this.firstMatches((each) => each === name)[0].path;
  }

  /** `{self, total}` by method. */
  methods() {
    const namesOf = ({ frames }) => frames.filter(({ kind }) => kind !== "Truncated").map(({ name }) => name);
    const selves = this.tally((sample) => namesOf(sample).slice(-1));
    const totals = [...this.tally(namesOf)];
    return new Map(totals.map(([name, total]) => [name, { self: selves.get(name) ?? 0, total }]));
  }

  /** Samples by the name of the frame that is `step` above one of the method's. */
  neighbours(method, step) {
    return this.tally(({ frames }) =>
      frames.flatMap(({ name }, i) => (name === method && frames[i + step] ? [frames[i + step].name] : [])),
    );
  }
}

/** Those that have samples, in order. */
export function secondsOf(samples) {
  return [...samples.tally(({ second }) => [second]).keys()].sort((a, b) => a - b);
}

export const summary = readJson("summary.json");

function samplesOf(list) {
  return new Samples(
    list.map((sample, id) => ({
      ...sample,
      id,
      second: parseInt(sample.time),
      frames: sample.frames.map((frame) => ({ ...frame, kind: kindOf(frame) })),
    })),
  );
}

const allSamples = samplesOf(readJson("samples.json"));

/** @param {"all" | "replicas"} page a merged one */
export const samplesTogether = (page) => samplesOf(readJson("together.json")[page]);

/** A profile's entry in summary.json, its page and its samples. */
function profileOf(pod) {
  const entry = summary.profiles.find((profile) => profile.pod === pod);
  return { entry, file: entry.files.html, samples: allSamples.where((sample) => sample.pod === pod) };
}

export const replica = profileOf("orders-7d9f8b6c5d-x2k4p");
export const upgraded = profileOf("orders-next-0");
