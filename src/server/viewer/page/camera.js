// A camera that looks at a target: from straight above in 2D, and from an orbit in 3D.

import { add, clamp, cornersOf, cross, dot, lerp, scale, step, subtract } from "./vector.js";

/** @import { Vector } from "./vector.js" */

/** The tangent of half the vertical field of view. */
const SPREAD = 0.4;

export class Camera {
  dim = 3;
  /** Games differ: z up in 3D, or y down in 2D. */
  flipped = false;
  /** @type {Vector} */
  target = [0, 0, 0];
  distance = 20;
  yaw = 0.6;
  pitch = 0.62;
  /** About the size of the world. */
  reach = 20;
  width = 1;
  height = 1;

  /** @type {(v: Vector) => Vector} From a frame with y up to the world's. */
  upright([x, y, z]) {
    return this.flipped ? [x, -z, y] : [x, y, z];
  }

  /** @returns {Vector} From the target to the eye. */
  get back() {
    const level = Math.cos(this.pitch);
    if (this.dim === 2) return [0, 0, 1];
    return this.upright([Math.sin(this.yaw) * level, Math.sin(this.pitch), Math.cos(this.yaw) * level]);
  }

  /** @returns {Vector} */
  get right() {
    return this.dim === 2 ? [1, 0, 0] : this.upright([Math.cos(this.yaw), 0, -Math.sin(this.yaw)]);
  }

  /** @returns {Vector} */
  get up() {
    return this.dim === 2 ? [0, this.flipped ? -1 : 1, 0] : cross(this.back, this.right);
  }

  get eye() {
    return this.dim === 2 ? this.target : step(this.target, this.back, this.distance);
  }

  get near() {
    return this.distance / 100;
  }

  get gridStep() {
    return 10 ** Math.round(Math.log10(this.distance / 25));
  }

  /** @type {(depth: number) => number} The size of a pixel at some depth. In 2D, depth makes no difference. */
  pixelAt(depth) {
    return (2 * SPREAD * (this.dim === 2 ? this.distance : depth)) / this.height;
  }

  /**
   * From eye-relative positions to clip space; with `pick`, that pixel fills the view.
   * @param {[number, number] | null} pick
   */
  projection(pick) {
    const [width, height] = pick ? [1, 1] : [this.width, this.height];
    const [x, y] = pick ? [pick[0] - this.width / 2, this.height / 2 - pick[1]] : [0, 0];
    const deep = this.dim === 3;
    const w = deep ? [...scale(this.back, -1), 0] : [0, 0, 0, 1];
    /** @type {(axis: Vector, centre: number, size: number) => number[]} */
    const row = (axis, centre, size) => [...axis, 0].map((v, i) => (2 * (v / this.pixelAt(1) - centre * w[i])) / size);
    const z = deep ? [w[0], w[1], w[2], -2 * this.near] : [0, 0, 0, 0];
    const rows = [row(this.right, x, width), row(this.up, y, height), z, w];
    return [0, 1, 2, 3].flatMap((column) => rows.map((values) => values[column]));
  }

  /** A function from the world to x and y on the screen, and depth. Below a depth of `near`, x and y mean nothing. */
  projector() {
    const { eye, right, up, back } = this;
    return /** @type {(point: Vector) => Vector} */ (point) => {
      const offset = subtract(point, eye);
      const depth = this.dim === 2 ? this.distance : -dot(offset, back);
      const pixel = this.pixelAt(depth);
      return [this.width / 2 + dot(offset, right) / pixel, this.height / 2 - dot(offset, up) / pixel, depth];
    };
  }

  /**
   * The point under a pixel on the plane through `through` that faces the eye, or that has the given normal.
   * @type {(x: number, y: number, through?: Vector, normal?: Vector) => Vector}
   */
  pointAt(x, y, through = this.target, normal = this.back) {
    const pixel = this.pixelAt(1);
    const offset = step(scale(this.right, (x - this.width / 2) * pixel), this.up, (this.height / 2 - y) * pixel);
    if (this.dim === 2) return add(this.target, offset);
    const direction = subtract(offset, this.back);
    const t = dot(subtract(through, this.eye), normal) / dot(direction, normal);
    return step(this.eye, direction, t > 0 ? Math.min(t, this.distance + 4 * this.reach) : this.distance);
  }

  /** @type {(dx: number, dy: number) => void} */
  pan(dx, dy) {
    const pixel = this.pixelAt(this.distance);
    this.target = step(step(this.target, this.right, -dx * pixel), this.up, dy * pixel);
  }

  /** @type {(dx: number, dy: number) => void} */
  orbit(dx, dy) {
    this.yaw -= dx / 200;
    this.pitch = clamp(this.pitch + dy / 200, -Math.PI / 2, Math.PI / 2);
  }

  /** @type {(factor: number, x: number, y: number) => void} What is under the pixel stays there. */
  zoom(factor, x, y) {
    const distance = clamp(this.distance * factor, 1e-4, 1e11);
    this.target = lerp(this.pointAt(x, y), this.target, distance / this.distance);
    this.distance = distance;
  }

  /** @type {(bounds: {low: Vector, high: Vector}) => void} Comes as close as it can with all of them in view. */
  frame(bounds) {
    const { right, up, back } = this;
    const corners = cornersOf(bounds);
    this.target = lerp(bounds.low, bounds.high, 0.5);
    // Perspective makes the near side loom, so aim a little towards it.
    const loom = Math.max(...corners.map((corner) => dot(subtract(corner, this.target), back)));
    if (this.dim === 3) this.target = step(this.target, up, -0.2 * loom * Math.sin(2 * this.pitch));
    const needed = corners.map((corner) => {
      const offset = subtract(corner, this.target);
      const aside = Math.max(Math.abs(dot(offset, right)) / (this.width / this.height), Math.abs(dot(offset, up)));
      return (aside * (this.dim === 2 ? 1.12 : 1)) / SPREAD + (this.dim === 3 ? dot(offset, back) : 0);
    });
    this.distance = Math.max(...needed) || 10;
  }
}
