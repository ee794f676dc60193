// A growing array of four-word texels that remembers what the graphics card has not seen yet.

export const TEXTURE_WIDTH = 2048;

export class Texels {
  words = new Uint32Array(TEXTURE_WIDTH * 4);
  floats = new Float32Array(this.words.buffer);
  count = 0;
  staleFrom = Infinity;
  staleTo = 0;

  /**
   * Makes room for texels that the caller is about to write, and returns their first word's index.
   * @type {(first: number, count: number) => number}
   */
  touch(first, count) {
    while ((first + count) * 4 > this.words.length) {
      const larger = new Uint32Array(this.words.length * 2);
      larger.set(this.words);
      this.words = larger;
      this.floats = new Float32Array(larger.buffer);
    }
    this.count = Math.max(this.count, first + count);
    this.staleFrom = Math.min(this.staleFrom, first);
    this.staleTo = Math.max(this.staleTo, first + count);
    return first * 4;
  }

  /** @type {(x: number, y: number, z: number, w: number) => void} Three whole numbers and a float. */
  append(x, y, z, w) {
    const at = this.touch(this.count, 1);
    this.words[at] = x;
    this.words[at + 1] = y;
    this.words[at + 2] = z;
    this.floats[at + 3] = w;
  }
}
