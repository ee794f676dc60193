// Bodies as the server sends them: runs of `body_record` (http/watch/catalog.h).

import { add, scale, turn } from "./vector.js";

/** @import { Quaternion, Vector } from "./vector.js" */

export const RECORD_WORDS = 28;
/** Where each field starts, in 32-bit words. The first three fields are float64. */
export const FIELD = {
  id: 0,
  owner: 2,
  position: 4,
  rotation: 10,
  a: 14,
  b: 17,
  radius: 20,
  scale: 21,
  oneWay: 22,
  layers: 25,
  shape: 26,
  type: 27,
};
export const TYPE = { box: 0, sphere: 1, capsule: 2, hull: 3, mesh: 4, heightfield: 5, compound: 6, absent: 7 };

/**
 * @typedef {object} Body
 * @property {number} id
 * @property {number} owner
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
    };
  }

  /**
   * Carries a record part of the way to a later one of the same body, as a rewound query does.
   * @type {(index: number, later: Records, laterIndex: number, t: number) => void}
   */
  blend(index, later, laterIndex, t) {
    const [here, there] = [index * RECORD_WORDS, laterIndex * RECORD_WORDS];
    for (let i = FIELD.position / 2; i < FIELD.rotation / 2; i++) {
      this.doubles[here / 2 + i] += (later.doubles[there / 2 + i] - this.doubles[here / 2 + i]) * t;
    }
    const [from, to] = [this.body(index), later.body(laterIndex)];
    const sign = Math.sign(from.rotation.reduce((sum, value, i) => sum + value * to.rotation[i], 0)) || 1;
    const rotation = from.rotation.map((value, i) => value + (sign * to.rotation[i] - value) * t);
    const size = Math.hypot(...rotation);
    rotation.forEach((value, i) => (this.floats[here + FIELD.rotation + i] = value / size));
    if (from.type !== TYPE.capsule || to.type !== TYPE.capsule) return;
    for (let i = FIELD.a; i < FIELD.radius; i++) {
      this.floats[here + i] += (later.floats[there + i] - this.floats[here + i]) * t;
    }
  }
}
