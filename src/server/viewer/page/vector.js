// Vectors and quaternions. In 2D, z is 0 and rotations turn about z.

/** @typedef {[number, number, number]} Vector */
/** @typedef {[number, number, number, number]} Quaternion */

/** @type {(a: Vector, b: Vector, s: number) => Vector} a + b * s */
export const step = (a, b, s) => [a[0] + b[0] * s, a[1] + b[1] * s, a[2] + b[2] * s];
/** @type {(a: Vector, b: Vector) => Vector} */
export const add = (a, b) => step(a, b, 1);
/** @type {(a: Vector, b: Vector) => Vector} */
export const subtract = (a, b) => step(a, b, -1);
/** @type {(a: Vector, s: number) => Vector} */
export const scale = (a, s) => [a[0] * s, a[1] * s, a[2] * s];
/** @type {(a: Vector, b: Vector, t: number) => Vector} */
export const lerp = (a, b, t) => step(a, subtract(b, a), t);
/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @type {(a: Vector) => number} */
export const length = (a) => Math.hypot(a[0], a[1], a[2]);
/** @type {(a: Vector) => Vector} The zero vector stays as it is. */
export const unit = (a) => scale(a, 1 / (length(a) || 1));
/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(q: Quaternion, v: Vector) => Vector} */
export function turn(q, v) {
  /** @type {Vector} */
  const axis = [q[0], q[1], q[2]];
  return step(v, cross(axis, step(cross(axis, v), v, q[3])), 2);
}

/** @type {(direction: Vector) => [Vector, Vector]} Two unit vectors at right angles to a unit vector and each other. */
export function across(direction) {
  const first = unit(cross(direction, Math.abs(direction[2]) < 0.9 ? [0, 0, 1] : [1, 0, 0]));
  return [first, cross(direction, first)];
}

/** @typedef {{low: Vector, high: Vector}} Bounds */

/** @returns {Bounds} */
export const noBounds = () => ({ low: [Infinity, Infinity, Infinity], high: [-Infinity, -Infinity, -Infinity] });

/** @type {(bounds: Bounds, point: number[], margin: number) => void} */
export function include({ low, high }, point, margin) {
  for (let axis = 0; axis < 3; axis++) {
    low[axis] = Math.min(low[axis], point[axis] - margin);
    high[axis] = Math.max(high[axis], point[axis] + margin);
  }
}

/** @type {(bounds: Bounds) => Vector[]} Bit i of a corner's index picks the high side of axis i. */
export const cornersOf = ({ low, high }) =>
  Array.from({ length: 8 }, (_, i) => [(i & 1 ? high : low)[0], (i & 2 ? high : low)[1], (i & 4 ? high : low)[2]]);
