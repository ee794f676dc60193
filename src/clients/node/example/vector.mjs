/** @typedef {number[]} Vector Metres, with y up. */

export const ZERO = [0, 0, 0];
export const UP = [0, 1, 0];

/** @type {(from: Vector, along: Vector, amount?: number) => Vector} */
export const add = (from, along, amount = 1) => from.map((x, axis) => x + along[axis] * amount);

/** @type {(vector: Vector, factor: number) => Vector} */
export const scale = (vector, factor) => vector.map((x) => x * factor);

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(from: Vector, to: Vector) => number} */
export const distance = (from, to) => Math.hypot(...add(to, from, -1));

/** @type {(from: Vector, to: Vector, length: number) => Vector} */
export const towards = (from, to, length) => scale(add(to, from, -1), length / (distance(from, to) || 1));

/** @type {(radians: number) => number[]} */
export const turnAboutY = (radians) => [0, Math.sin(radians / 2), 0, Math.cos(radians / 2)];

/**
 * Numbers between 0 and 1 that are the same in every run.
 * @param {number} seed A whole number from 1 up.
 */
export function seededRandom(seed) {
  let state = 7919 * seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}
