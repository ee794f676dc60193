// The user's own ray or sweep: its two ends, dragged or typed, and its form.

import { byId, find } from "./dom.js";
import { length, lerp, step, subtract } from "./vector.js";
import { number, vector } from "./words.js";

/** @import { Camera } from "./camera.js" */
/** @import { Vector } from "./vector.js" */
/** @typedef {(x: number, y: number) => void} Drag */

const HANDLE_PIXELS = 12;

/** @type {(id: string) => HTMLInputElement} */
const input = (id) => find(`probe-${id}`, HTMLInputElement);

/** @type {(id: string, count: number, valid?: (value: number) => boolean) => number[] | null} Flags bad input. */
function numbersIn(id, count, valid = Number.isFinite) {
  const values = (input(id).value.match(/[^\s,[\]]+/g) ?? []).map(Number);
  const good = values.length === count && values.every(valid);
  input(id).setAttribute("aria-invalid", String(!good));
  return good ? values : null;
}

/** @type {(values: number[]) => Vector} */
const toVector = ([x, y, z]) => [x, y, z ?? 0];

export class Probe {
  /** @type {"look" | "ray" | "sweep"} */
  tool = "look";
  /** @type {[Vector, Vector] | null} */
  ends = null;

  /**
   * @param {Camera} camera
   * @param {(x: number, y: number) => Vector | null} surfaceAt
   * @param {() => void} onChange
   */
  constructor(camera, surfaceAt, onChange) {
    this.camera = camera;
    this.surfaceAt = surfaceAt;
    this.onChange = onChange;
    byId("probe").addEventListener("input", () => {
      const [from, to] = ["from", "to"].map((id) => numbersIn(id, camera.dim));
      if (from && to) this.ends = [toVector(from), toVector(to)];
      onChange();
    });
  }

  /** @param {Probe["tool"]} tool */
  choose(tool) {
    this.tool = tool;
    byId("probe").hidden = tool === "look";
    byId("probe-sweep").hidden = tool !== "sweep";
    if (tool === "sweep") input("size").value ||= number(this.camera.distance / 80, 1);
  }

  /** What the server takes, or null while the form is incomplete. */
  get params() {
    if (this.tool === "look" || !this.ends) return null;
    const [from, to] = this.ends;
    const mask = input("mask").value.trim() ? numbersIn("mask", 1, Number.isInteger) : [-1];
    const size = this.tool === "sweep" ? numbersIn("size", 1, (value) => value > 0) : [0];
    if (!mask || !size) return null;
    const shape = this.tool === "sweep" ? find("probe-shape", HTMLSelectElement).value : "none";
    const up = this.camera.dim === 3 ? this.camera.upright([0, 1, 0]) : [0, 1, 0];
    return { from, to, mask: mask[0] >>> 0, shape, size: size[0], up };
  }

  /** @type {(from: Vector, to: Vector) => void} */
  place(from, to) {
    this.ends = [from, to];
    input("from").value = vector(from, this.camera.dim);
    input("to").value = vector(to, this.camera.dim);
    this.onChange();
  }

  /** @type {(x: number, y: number) => Drag} Takes hold of an end that is under the pointer, or starts anew. */
  grab(x, y) {
    const { camera, ends } = this;
    const project = camera.projector();
    const held = ends?.findIndex((end) => Math.hypot(project(end)[0] - x, project(end)[1] - y) < HANDLE_PIXELS) ?? -1;
    if (ends && held === 0) return (toX, toY) => this.place(camera.pointAt(toX, toY, ends[0]), ends[1]);
    if (ends && held === 1) return (toX, toY) => this.place(ends[0], camera.pointAt(toX, toY, ends[1]));
    if (camera.dim === 2) return (toX, toY) => this.place(camera.pointAt(x, y), camera.pointAt(toX, toY));

    // In 3D it starts clear above the surface under the pointer, and goes a little way through the one it is led to.
    const up = camera.upright([0, 1, 0]);
    const ground = this.surfaceAt(x, y) ?? camera.pointAt(x, y, camera.target, up);
    const size = this.tool === "sweep" ? Number(input("size").value) || 0 : 0;
    const from = step(ground, up, Math.max(length(subtract(ground, camera.eye)) / 50, size * 2.5));
    return (toX, toY) => {
      const surface = this.surfaceAt(toX, toY);
      this.place(from, surface ? lerp(from, surface, 1.1) : camera.pointAt(toX, toY, from, up));
    };
  }
}
