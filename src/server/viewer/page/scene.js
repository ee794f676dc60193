// The bodies on show, and the arrays that the graphics card draws them from.

import { FIELD, lowestLayer, RECORD_WORDS, Records, TYPE, toWorld } from "./records.js";
import { tessellate } from "./shapes.js";
import { Texels } from "./texels.js";
import { cornersOf, include, noBounds, scale, subtract } from "./vector.js";

/** @import { Additions, Shape } from "./packet.js" */
/** @import { Body } from "./records.js" */
/** @import { Bounds, Vector } from "./vector.js" */

/** Triangles in a cluster. Every shape is cut into clusters, so that two draw calls serve any number of shapes. */
export const CLUSTER = { large: 128, small: 4 };

export class Scene {
  /** @type {Map<number, number>} */
  slots = new Map();
  /** @type {number[]} */
  freeSlots = [];
  records = Records.sized(256);
  /** @type {Shape[]} By key, from 1. */
  shapes = [];
  /** @type {Map<number, string>} By key. */
  labels = new Map();
  labelCursor = 0;
  /** @type {{first: number, count: number, bounds: Bounds}[]} Each shape's corners in `corners`. */
  meshes = [];
  /** @type {Map<number, number>} Body ids to light up, and in which style. */
  marks = new Map();
  /** @type {Vector | null} Taken off positions, so that a world far from zero survives float32. */
  origin = null;

  /** Four texels a slot: position and layers; rotation; a and radius; b and style. */
  bodies = new Texels();
  corners = new Texels();
  /** One texel a piece: slot, first corner, corner count, and the area of its shape's bounds in x and y. */
  pieces = { box: new Texels(), round: new Texels(), large: new Texels(), small: new Texels() };
  piecesStale = false;
  triangles = 0;
  /** Bodies in each layer, and last in none. */
  layerCounts = new Uint32Array(33);

  /** @param {number} dim */
  constructor(dim) {
    this.dim = dim;
  }

  /** @param {Additions} additions */
  learn({ labels, labelCursor, firstShape: first, shapes }) {
    for (const [key, label] of labels) this.labels.set(key, label);
    this.labelCursor = Math.max(this.labelCursor, labelCursor);
    // A compound may come before its parts' shapes.
    shapes.forEach((shape, i) => (this.shapes[first + i] = shape));
    shapes.forEach((shape, i) => {
      if (this.meshes[first + i]) return;
      const mesh = { first: this.corners.count, count: 0, bounds: noBounds() };
      tessellate(shape, this.shapes, this.dim, (x, y, z, w) => {
        const at = this.corners.touch(mesh.first + mesh.count++, 1);
        this.corners.floats.set([x, y, z, w], at);
        include(mesh.bounds, [x, y, this.dim === 3 ? z : 0], 0);
      });
      this.meshes[first + i] = mesh;
    });
  }

  /** @type {(id: number) => Body | null} */
  body(id) {
    const slot = this.slots.get(id);
    return slot === undefined ? null : this.records.body(slot);
  }

  /** @param {Body} body */
  labelOf(body) {
    return this.labels.get(body.label) ?? "";
  }

  /** @param {number} id */
  childrenOf(id) {
    return this.idsWhere((slot) => this.records.parent(slot) === id);
  }

  /** @param {string} text The body with that id, then those whose labels hold it, in either case. */
  search(text) {
    const wanted = text.toLowerCase();
    const keys = new Set();
    for (const [key, label] of this.labels) if (label.toLowerCase().includes(wanted)) keys.add(key);
    const labelled = this.idsWhere((slot) => keys.has(this.records.word(slot, FIELD.label)));
    return this.slots.has(Number(text)) ? [...new Set([Number(text), ...labelled])] : labelled;
  }

  /** @type {(test: (slot: number) => boolean) => number[]} In order. */
  idsWhere(test) {
    const ids = [];
    for (const [id, slot] of this.slots) if (test(slot)) ids.push(id);
    return ids.sort((a, b) => a - b);
  }

  /**
   * Adds, changes and removes bodies; no id may come twice. Returns the records that take it back.
   * @param {Records} changes
   */
  apply(changes) {
    const undo = Records.sized(changes.count);
    for (let i = 0; i < changes.count; i++) {
      const id = changes.id(i);
      let slot = this.slots.get(id);
      if (slot === undefined) undo.setAbsent(i, id);
      else undo.copy(i, this.records, slot);
      this.piecesStale ||=
        undo.word(i, FIELD.type) !== changes.word(i, FIELD.type) ||
        undo.word(i, FIELD.shape) !== changes.word(i, FIELD.shape) ||
        undo.word(i, FIELD.layers) !== changes.word(i, FIELD.layers);
      if (changes.word(i, FIELD.type) !== TYPE.absent) {
        slot ??= this.claimSlot(id);
        this.records.copy(slot, changes, i);
        this.writeBody(slot);
      } else if (slot !== undefined) {
        this.slots.delete(id);
        this.freeSlots.push(slot);
      }
    }
    return undo;
  }

  /** @param {number} id */
  claimSlot(id) {
    const slot = this.freeSlots.pop() ?? this.slots.size;
    if (slot === this.records.count) {
      const larger = Records.sized(slot * 2);
      larger.words.set(this.records.words);
      this.records = larger;
    }
    this.slots.set(id, slot);
    return slot;
  }

  /** @param {number} slot */
  writeBody(slot) {
    const start = slot * RECORD_WORDS;
    const source = this.records.floats;
    const size = source[start + FIELD.scale];
    const layers = this.records.word(slot, FIELD.layers);
    const type = this.records.word(slot, FIELD.type);
    const surface = type === TYPE.mesh || type === TYPE.heightfield;
    const at = this.bodies.touch(slot * 4, 4);
    const { floats, words } = this.bodies;
    this.origin ??= this.records.body(slot).position;
    for (let i = 0; i < 3; i++) {
      floats[at + i] = this.records.doubles[(start + FIELD.position) / 2 + i] - this.origin[i];
      floats[at + 8 + i] = source[start + FIELD.a + i] * size;
      floats[at + 12 + i] = source[start + FIELD.b + i] * size;
    }
    for (let i = 0; i < 4; i++) floats[at + 4 + i] = source[start + FIELD.rotation + i];
    words[at + 3] = layers;
    floats[at + 11] = type > TYPE.capsule ? size : source[start + FIELD.radius] * size;
    words[at + 15] = lowestLayer(layers) | (Number(surface) << 7) | ((this.marks.get(this.records.id(slot)) ?? 0) << 8);
  }

  /** @param {Map<number, number>} marks */
  mark(marks) {
    const touched = [...this.marks.keys(), ...marks.keys()];
    this.marks = marks;
    for (const id of touched) {
      const slot = this.slots.get(id);
      if (slot !== undefined) this.writeBody(slot);
    }
  }

  /** Lists the pieces to draw anew, if a body came, went or changed its shape. */
  settle() {
    if (!this.piecesStale) return;
    this.piecesStale = false;
    this.triangles = 0;
    this.layerCounts.fill(0);
    for (const list of Object.values(this.pieces)) list.count = 0;
    for (const slot of this.slots.values()) {
      const type = this.records.word(slot, FIELD.type);
      const layers = this.records.word(slot, FIELD.layers);
      if (!layers) this.layerCounts[32]++;
      for (let rest = layers; rest; rest &= rest - 1) this.layerCounts[lowestLayer(rest)]++;
      if (type > TYPE.capsule) this.addClusters(slot, this.meshes[this.records.word(slot, FIELD.shape)]);
      else (type === TYPE.box ? this.pieces.box : this.pieces.round).append(slot, 0, 0, 0);
    }
  }

  /** @type {(slot: number, mesh: Scene["meshes"][number]) => void} */
  addClusters(slot, { first, count, bounds }) {
    const [width, height] = subtract(bounds.high, bounds.low);
    this.triangles += count / 3;
    for (let done = 0; done < count; ) {
      const size = count - done >= CLUSTER.large * 3 ? "large" : "small";
      this.pieces[size].append(slot, first + done, Math.min(count - done, CLUSTER[size] * 3), width * height);
      done += CLUSTER[size] * 3;
    }
  }

  /**
   * Null if there is nothing to bound.
   * @param {Iterable<number>} ids
   */
  bounds(ids = this.slots.keys()) {
    const bounds = noBounds();
    for (const id of ids) {
      const body = this.body(id);
      if (!body) continue;
      if (body.type === TYPE.sphere || body.type === TYPE.capsule) {
        for (const end of [body.a, body.b]) include(bounds, toWorld(body, end), body.radius * body.scale);
        continue;
      }
      const own = body.type === TYPE.box ? { low: scale(body.a, -1), high: body.a } : this.meshes[body.shape].bounds;
      if (own.low[0] <= own.high[0]) for (const corner of cornersOf(own)) include(bounds, toWorld(body, corner), 0);
    }
    return bounds.low[0] <= bounds.high[0] ? bounds : null;
  }
}
