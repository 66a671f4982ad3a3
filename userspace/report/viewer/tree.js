// Unpacks the call tree that a page carries. packed_tree.h describes the format.

/** @typedef {{name: string, kind: string}} Label */

/**
 * Nodes are indexes into the arrays, in depth-first order. Node 0 is the root, "all".
 * @typedef {object} Tree
 * @property {Label[]} labels
 * @property {Uint32Array} label
 * @property {Uint32Array} end the first node after this one's subtree
 * @property {Float64Array} self
 * @property {Float64Array} total
 */

class PackedReader {
  #bytes;
  #offset = 0;
  #decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.#bytes[this.#offset++];
      value += (byte & 0x7f) * scale;
      if (!(byte & 0x80)) return value;
    }
  }

  string() {
    const length = this.number();
    this.#offset += length;
    return this.#decoder.decode(this.#bytes.subarray(this.#offset - length, this.#offset));
  }

  /**
   * @template Item
   * @param {() => Item} readItem
   */
  list(readItem) {
    return Array.from({ length: this.number() }, readItem);
  }

  /**
   * Reads a number for each node but the root, which is not packed.
   * @template {Uint32Array | Float64Array} Column
   * @param {Column} column
   */
  column(column) {
    for (let node = 1; node < column.length; node++) column[node] = this.number();
    return column;
  }
}

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Finds where each subtree ends, and how many samples it holds.
 * @param {Uint32Array} ascent
 * @param {Float64Array} self
 */
function measureSubtrees(ascent, self) {
  const end = new Uint32Array(self.length);
  const total = self.slice();
  const path = [0];

  /**
   * @param {number} levels
   * @param {number} next
   */
  function leave(levels, next) {
    for (; levels > 0; levels--) {
      const node = /** @type {number} */ (path.pop());
      end[node] = next;
      if (path.length > 0) total[path[path.length - 1]] += total[node];
    }
  }

  for (let node = 1; node < self.length; node++) {
    leave(ascent[node], node);
    path.push(node);
  }
  leave(path.length, self.length);
  return { end, total };
}

/**
 * @param {string} base64
 * @returns {Promise<Tree>}
 */
export async function unpackTree(base64) {
  const reader = new PackedReader(await inflate(base64));
  const kinds = reader.list(() => reader.string());
  const labels = reader.list(() => ({ kind: kinds[reader.number()], name: reader.string() }));
  const nodeCount = 1 + reader.number();
  const label = reader.column(new Uint32Array(nodeCount));
  const ascent = reader.column(new Uint32Array(nodeCount));
  const self = reader.column(new Float64Array(nodeCount));

  label[0] = labels.length;
  labels.push({ name: "all", kind: "task" });
  return { labels, label, self, ...measureSubtrees(ascent, self) };
}
