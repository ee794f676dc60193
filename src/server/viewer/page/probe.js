// The user's own ray or sweep: its two ends, dragged or typed, and its form.

import { byId, find } from "./dom.js";
import { length, lerp, scale, step, subtract } from "./vector.js";
import { number, vector } from "./words.js";

/** @import { Camera } from "./camera.js" */
/** @import { Vector } from "./vector.js" */
/** @typedef {(x: number, y: number) => void} Drag */

const HANDLE_PIXELS = 12;
/** In the order of `probe_shape` (viewer/probe.h). */
const SHAPES = ["ray", "sphere", "box", "capsule"];
const ALL_LAYERS = 0xffffffff;

/** @type {(id: string) => HTMLInputElement} */
const input = (id) => find(`probe-${id}`, HTMLInputElement);

/** What is wrong with one field of the form. */
class Mistake extends Error {
  /**
   * @param {string} field
   * @param {string} expected
   */
  constructor(field, expected) {
    super(`${input(field).labels?.[0].textContent?.trim()}: expected ${expected}.`);
    this.field = field;
  }
}

/** @type {(id: string, count: number) => number[] | null} Brackets, as copied from code, are let pass. */
function numbersIn(id, count) {
  const values = (
    input(id)
      .value.replaceAll("−", "-")
      .match(/[^\s,()[\]{}]+/g) ?? []
  ).map(Number);
  return values.length === count && values.every(Number.isFinite) ? values : null;
}

/** @type {(id: string, dim: number) => Vector | null} */
function pointIn(id, dim) {
  const values = numbersIn(id, dim);
  return values && [values[0], values[1], values[2] ?? 0];
}

/** @type {(id: string, expected: string, valid: (value: number) => boolean) => number} */
function requireNumber(id, expected, valid) {
  const [value] = numbersIn(id, 1) ?? [NaN];
  if (!valid(value)) throw new Mistake(id, expected);
  return value;
}

function requireMask() {
  if (/^\s*(all)?\s*$/i.test(input("mask").value)) return ALL_LAYERS;
  const fits = (/** @type {number} */ value) => Number.isInteger(value) && value >= -(2 ** 31) && value <= ALL_LAYERS;
  return requireNumber("mask", "all, or a whole number of 32 bits such as 5 or 0xff", fits) >>> 0;
}

export class Probe {
  /** @type {"look" | "ray" | "sweep"} */
  tool = "look";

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
      this.showFields();
      onChange();
    });
    byId("probe").addEventListener("submit", (event) => {
      event.preventDefault();
      onChange();
    });
  }

  get shape() {
    return this.tool === "sweep" ? find("probe-shape", HTMLSelectElement).value : "ray";
  }

  /** @returns {[Vector, Vector] | null} */
  get ends() {
    const [from, to] = ["from", "to"].map((id) => pointIn(id, this.camera.dim));
    return this.tool !== "look" && from && to ? [from, to] : null;
  }

  /** @param {Probe["tool"]} tool */
  choose(tool) {
    this.tool = tool;
    if (tool === "sweep") {
      input("size").value ||= number(this.camera.distance / 80, 1);
      input("length").value ||= number(this.camera.distance / 40, 1);
    }
    this.showFields();
  }

  showFields() {
    byId("probe").hidden = this.tool === "look";
    for (const row of byId("probe").querySelectorAll("[data-shapes]")) {
      if (row instanceof HTMLElement) row.hidden = !row.dataset.shapes?.includes(this.shape);
    }
    byId("probe-size-name").textContent = this.shape === "box" ? "half" : "radius";
  }

  /** Another world has other places and sizes. */
  clear() {
    for (const id of ["from", "to", "size", "length"]) input(id).value = "";
    this.choose(this.tool);
  }

  /** @type {(problem: string, field?: string) => void} Says why there is no answer; with "", that all is well. */
  complain(problem, field) {
    byId("probe-problem").textContent = problem;
    for (const box of byId("probe").querySelectorAll("input")) {
      box.setAttribute("aria-invalid", String(box.id === `probe-${field}`));
    }
  }

  /** What the server takes. Null if the form is empty, or after saying what is wrong with it. */
  read() {
    try {
      if (this.tool !== "look" && (input("from").value || input("to").value)) return this.params();
      this.complain("");
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      this.complain(error.message, error.field);
    }
    return null;
  }

  params() {
    const { camera, shape } = this;
    const [from, to] = ["from", "to"].map((id) => {
      const point = pointIn(id, camera.dim);
      if (!point) throw new Mistake(id, `${camera.dim} numbers, such as ${vector([1.5, 0, -2], camera.dim)}`);
      return point;
    });
    const mask = requireMask();
    const size = shape === "ray" ? 0 : requireNumber("size", "a number above 0", (value) => value > 0);
    const reach = shape === "capsule" ? requireNumber("length", "a number, 0 or more", (value) => value >= 0) : 0;
    const up = camera.dim === 3 ? camera.upright([0, 1, 0]) : /** @type {Vector} */ ([0, 1, 0]);
    return { from, to, mask, shape: SHAPES.indexOf(shape), size, axis: scale(up, reach / 2) };
  }

  /** @type {(ends: {from?: Vector, to?: Vector}) => void} An end that is not moved keeps all its typed digits. */
  place(ends) {
    for (const [id, point] of Object.entries(ends)) input(id).value = vector(point, this.camera.dim);
    this.onChange();
  }

  /** @type {(x: number, y: number) => Drag} Takes hold of an end that is under the pointer, or starts anew. */
  grab(x, y) {
    const { camera, ends } = this;
    const project = camera.projector();
    const held = ends?.findIndex((end) => Math.hypot(project(end)[0] - x, project(end)[1] - y) < HANDLE_PIXELS) ?? -1;
    if (ends && held === 0) return (toX, toY) => this.place({ from: camera.pointAt(toX, toY, ends[0]) });
    if (ends && held === 1) return (toX, toY) => this.place({ to: camera.pointAt(toX, toY, ends[1]) });
    if (camera.dim === 2) return (toX, toY) => this.place({ from: camera.pointAt(x, y), to: camera.pointAt(toX, toY) });

    // In 3D it starts clear above the surface under the pointer, and goes a little way through the one it is led to.
    const up = camera.upright([0, 1, 0]);
    const ground = this.surfaceAt(x, y) ?? camera.pointAt(x, y, camera.target, up);
    const size = this.tool === "sweep" ? Number(input("size").value) || 0 : 0;
    const reach = this.shape === "capsule" ? Number(input("length").value) || 0 : 0;
    const from = step(ground, up, Math.max(length(subtract(ground, camera.eye)) / 50, size * 2.5 + reach / 2));
    return (toX, toY) => {
      const surface = this.surfaceAt(toX, toY);
      this.place({ from, to: surface ? lerp(from, surface, 1.1) : camera.pointAt(toX, toY, from, up) });
    };
  }
}
