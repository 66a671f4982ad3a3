// Reads what packed_bytes.c writes.

/** @param {string} base64 */
export async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export class PackedReader {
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
