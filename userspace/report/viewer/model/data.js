// Unpacks the samples that a page carries. packed_samples.h describes the format.
//
// There may be millions of nodes and samples, so each table is a set of typed arrays, and a method,
// frame, node, stack or thread is an index into its table.

import { isJava, isListed, KIND, KIND_NAMES, refineKind } from "../common/kinds.js";

/**
 * What a frame's name stands for, however it ran and at whichever line. Sorted by name.
 * @typedef {object} Methods
 * @property {string[]} name
 * @property {string[]} key for URLs: see `keysOf`
 * @property {Uint8Array} kind that of one of its frames
 */

/**
 * Sorted by method, then by line. Frame 0 and method 0 are the root's, "all".
 * @typedef {object} Frames
 * @property {Uint32Array} method
 * @property {Uint8Array} kind a KIND. Containers, processes and `[truncated]` are frames too
 * @property {Uint32Array} line 0 if unknown
 * @property {Uint32Array} file its source file, else its binary: an index into `files`
 * @property {Uint8Array} origin an Origin of profile/origin.h
 */

/**
 * The tree of all stacks, in depth-first order. Node 0 is the root.
 * @typedef {object} Nodes
 * @property {Uint32Array} frame
 * @property {Uint32Array} parent
 * @property {Uint32Array} end the first node after this one's subtree
 */

/**
 * Each pair of a top node and a thread that has samples. Sorted by node.
 * @typedef {object} Stacks
 * @property {Uint32Array} node
 * @property {Uint32Array} thread an index into `threads`
 */

/**
 * A profile's samples. A differential page has two sides: before and after.
 * @typedef {object} Side
 * @property {string} title
 * @property {number} total
 * @property {number} tickMs the length of a tick
 * @property {Float64Array} ticks those that have samples, counted from the recording's start
 * @property {Uint32Array} stack by row; ascending
 * @property {Uint32Array} time by row: 1 + an index into `ticks`, or 0 if unknown
 * @property {Float64Array} weight by row
 */

/**
 * @typedef {object} PageData
 * @property {{threads: boolean, lines: boolean}} opening how the page opens
 * @property {string[]} files the first is "", for unknown
 * @property {string[]} threads sorted; the first is "", for unknown
 * @property {Methods} methods
 * @property {Frames} frames
 * @property {Nodes} nodes
 * @property {Stacks} stacks
 * @property {Side[]} sides
 * @property {import("./waits.js").Waits} [waits] added for the events of waiting
 */

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Reads what packed_bytes.h writes. */
class PackedReader {
  #bytes;
  #offset = 0;
  #decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  number() {
    return this.fill(new Float64Array(1))[0];
  }

  /**
   * @template {Uint8Array | Uint32Array | Float64Array} Column
   * @param {Column} column
   */
  fill(column) {
    const bytes = this.#bytes;
    let offset = this.#offset;
    for (let i = 0; i < column.length; i++) {
      let byte = bytes[offset++];
      let value = byte & 0x7f;
      for (let scale = 0x80; byte & 0x80; scale *= 0x80) {
        byte = bytes[offset++];
        value += (byte & 0x7f) * scale;
      }
      column[i] = value;
    }
    this.#offset = offset;
    return column;
  }

  /** @param {number} count */
  strings(count = this.number()) {
    const start = this.#offset;
    for (let i = 0; i < count; i++) this.#offset = this.#bytes.indexOf(0, this.#offset) + 1;
    return this.#decoder.decode(this.#bytes.subarray(start, this.#offset)).split("\0", count);
  }
}

/**
 * @template {Uint32Array | Float64Array} Column
 * @param {Column} differences
 */
function accumulate(differences) {
  for (let i = 1; i < differences.length; i++) differences[i] += differences[i - 1];
  return differences;
}

/**
 * A key is the name, with `_[k]` if it is the kernel's. Where Python's `read` meets libc's, the
 * former keeps the plain name, by which the index links to it.
 * @param {string[]} names sorted, and native code first among equal ones
 * @param {Uint8Array} kinds
 */
function keysOf(names, kinds) {
  return names.map((name, method) => {
    if (kinds[method] === KIND.kernel) return `${name}_[k]`;
    for (let later = method + 1; names[later] === name; later++) {
      const isRival = isListed(kinds[later]) && kinds[later] !== KIND.kernel;
      if (isRival) return `${name}_[${KIND_NAMES[kinds[method]]}]`;
    }
    return name;
  });
}

/**
 * @param {PackedReader} reader
 * @param {string[]} files
 */
function readFrames(reader, files) {
  const name = reader.strings();
  const count = reader.number();
  const frames = {
    method: accumulate(reader.fill(new Uint32Array(count))),
    kind: reader.fill(new Uint8Array(count)),
    line: reader.fill(new Uint32Array(count)),
    file: reader.fill(new Uint32Array(count)),
    origin: reader.fill(new Uint8Array(count)),
  };
  const kind = new Uint8Array(name.length);
  const besideJava = frames.kind.some(isJava);
  for (let frame = 0; frame < count; frame++) {
    const method = frames.method[frame];
    if (frame > 0 && method === frames.method[frame - 1]) {
      frames.line[frame] += frames.line[frame - 1];
    }
    const about = { name: name[method], file: files[frames.file[frame]], besideJava };
    kind[method] = frames.kind[frame] = refineKind(frames.kind[frame], about);
  }
  return { methods: { name, key: keysOf(name, kind), kind }, frames };
}

/**
 * The callees of frame f are `callees` from `first[f]` up to `first[f + 1]`.
 * @param {PackedReader} reader
 * @param {number} frameCount
 */
function readCalls(reader, frameCount) {
  const first = new Uint32Array(frameCount + 1);
  reader.fill(first.subarray(1));
  accumulate(first);
  const callees = reader.fill(new Uint32Array(first[frameCount]));
  for (let frame = 0; frame < frameCount; frame++) {
    for (let call = first[frame] + 1; call < first[frame + 1]; call++) {
      callees[call] += callees[call - 1];
    }
  }
  return { first, callees };
}

/**
 * @param {PackedReader} reader
 * @param {number} frameCount
 * @returns {Nodes}
 */
function readNodes(reader, frameCount) {
  const { first, callees } = readCalls(reader, frameCount);
  const count = reader.number();
  const branchCount = reader.number();
  const ascents = reader.fill(new Uint32Array(branchCount));
  const lengths = reader.fill(new Uint32Array(branchCount));
  const frame = new Uint32Array(count);
  reader.fill(frame.subarray(1));

  const parent = new Uint32Array(count);
  const end = new Uint32Array(count);
  let top = 0;
  for (let branch = 0, node = 1; branch < branchCount; branch++) {
    for (let levels = ascents[branch]; levels > 0; levels--, top = parent[top]) end[top] = node;
    for (const stop = node + lengths[branch]; node < stop; top = node++) {
      parent[node] = top;
      frame[node] = callees[first[frame[top]] + frame[node]];
    }
  }
  for (; top > 0; top = parent[top]) end[top] = count;
  end[0] = count;
  return { frame, parent, end };
}

/** @param {PackedReader} reader */
function readStacks(reader) {
  const names = reader.strings();
  const threads = names.slice().sort(new Intl.Collator("en", { numeric: true }).compare);
  const places = new Map(threads.map((name, place) => [name, place]));
  const placeOf = Uint32Array.from(names, (name) => places.get(name) ?? 0);

  const count = reader.number();
  const node = accumulate(reader.fill(new Uint32Array(count)));
  const thread = reader.fill(new Uint32Array(count));
  for (let stack = 0; stack < count; stack++) thread[stack] = placeOf[thread[stack]];
  return { threads, stacks: { node, thread } };
}

/**
 * @param {PackedReader} reader
 * @returns {Side}
 */
function readSide(reader) {
  const [title] = reader.strings(1);
  const tickMs = reader.number();
  const ticks = accumulate(reader.fill(new Float64Array(reader.number())));
  const rows = reader.number();
  const stack = accumulate(reader.fill(new Uint32Array(rows)));
  const time = reader.fill(new Uint32Array(rows));
  const weight = reader.fill(new Float64Array(rows));
  let total = 0;
  for (let row = 0; row < rows; row++) total += weight[row];
  return { title, total, tickMs, ticks, stack, time, weight };
}

/**
 * @param {string} base64
 * @returns {Promise<PageData>}
 */
export async function unpackData(base64) {
  const reader = new PackedReader(await inflate(base64));
  const opening = { threads: reader.number() > 0, lines: reader.number() > 0 };
  const files = reader.strings();
  const { methods, frames } = readFrames(reader, files);
  const nodes = readNodes(reader, frames.method.length);
  const { threads, stacks } = readStacks(reader);
  const sides = Array.from({ length: reader.number() }, () => readSide(reader));
  return { opening, files, threads, methods, frames, nodes, stacks, sides };
}
