// Bodies as the server sends them: runs of `body_record` (viewer/catalog.h).

import { add, scale, turn } from "./vector.js";

/** @import { Quaternion, Vector } from "./vector.js" */

export const RECORD_WORDS = 32;
/** Where each field starts, in 32-bit words. The first four fields are float64. */
export const FIELD = {
  id: 0,
  owner: 2,
  parent: 4,
  position: 6,
  rotation: 12,
  a: 16,
  b: 19,
  radius: 22,
  scale: 23,
  oneWay: 24,
  layers: 27,
  shape: 28,
  type: 29,
  label: 30,
  material: 31,
};
export const TYPE = { box: 0, sphere: 1, capsule: 2, hull: 3, mesh: 4, heightfield: 5, compound: 6, absent: 7 };

/**
 * @typedef {object} Body
 * @property {number} id
 * @property {number} owner
 * @property {number} parent
 * @property {Vector} position
 * @property {Quaternion} rotation
 * @property {Vector} a A capsule's first end, or a box's half size.
 * @property {Vector} b
 * @property {number} radius
 * @property {number} scale
 * @property {Vector} oneWay
 * @property {number} layers
 * @property {number} shape Its key among the world's shapes; 0 for a box, sphere or capsule without a name.
 * @property {number} type
 * @property {number} label Its key among the world's labels; 0 for none.
 * @property {number} material
 */

/** @type {(body: Body, point: Vector) => Vector} */
export const toWorld = (body, point) => add(body.position, turn(body.rotation, scale(point, body.scale)));

/** @type {(layers: number) => number} The lowest layer, which gives a body its colour; 32 for none. */
export const lowestLayer = (layers) => (layers ? 31 - Math.clz32(layers & -layers) : 32);

export class Records {
  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    this.words = new Uint32Array(buffer);
    this.floats = new Float32Array(buffer);
    this.doubles = new Float64Array(buffer);
    this.count = this.words.length / RECORD_WORDS;
  }

  /** @param {number} count */
  static sized(count) {
    return new Records(new ArrayBuffer(count * RECORD_WORDS * 4));
  }

  /** @param {number} index */
  id(index) {
    return this.doubles[(index * RECORD_WORDS) / 2];
  }

  /** @param {number} index */
  parent(index) {
    return this.doubles[(index * RECORD_WORDS + FIELD.parent) / 2];
  }

  /** @type {(index: number, field: number) => number} */
  word(index, field) {
    return this.words[index * RECORD_WORDS + field];
  }

  /** @type {(index: number, source: Records, sourceIndex: number) => void} */
  copy(index, source, sourceIndex) {
    for (let i = 0; i < RECORD_WORDS; i++) {
      this.words[index * RECORD_WORDS + i] = source.words[sourceIndex * RECORD_WORDS + i];
    }
  }

  /** @type {(index: number, id: number) => void} */
  setAbsent(index, id) {
    this.doubles[(index * RECORD_WORDS) / 2] = id;
    this.words[index * RECORD_WORDS + FIELD.type] = TYPE.absent;
  }

  /** @type {(index: number) => Body} */
  body(index) {
    const start = index * RECORD_WORDS;
    /** @type {(values: ArrayLike<number>, at: number) => Vector} */
    const vector = (values, at) => [values[at], values[at + 1], values[at + 2]];
    return {
      id: this.id(index),
      owner: this.doubles[(start + FIELD.owner) / 2],
      parent: this.doubles[(start + FIELD.parent) / 2],
      position: vector(this.doubles, (start + FIELD.position) / 2),
      rotation: [...vector(this.floats, start + FIELD.rotation), this.floats[start + FIELD.rotation + 3]],
      a: vector(this.floats, start + FIELD.a),
      b: vector(this.floats, start + FIELD.b),
      radius: this.floats[start + FIELD.radius],
      scale: this.floats[start + FIELD.scale],
      oneWay: vector(this.floats, start + FIELD.oneWay),
      layers: this.word(index, FIELD.layers),
      shape: this.word(index, FIELD.shape),
      type: this.word(index, FIELD.type),
      label: this.word(index, FIELD.label),
      material: this.word(index, FIELD.material),
    };
  }
}
