// Reads what the viewer's routes answer. The writers are http/view.c and, in http/watch, sample.c and catalog.c.

import { Records, TYPE } from "./records.js";

/** @import { Body } from "./records.js" */
/** @import { Vector } from "./vector.js" */

const KINDS = /** @type {const} */ (["ray", "sweep", "overlap", "nearest", "move"]);
const MODES = /** @type {const} */ (["closest", "any", "all"]);
const RESPONSES = /** @type {const} */ (["slide", "touch", "cross", "bounce"]);
const REASONS = /** @type {const} */ ([
  "hit",
  "mask",
  "ignore",
  "ignore_owner",
  "inside",
  "graze",
  "behind",
  "near",
  "changed",
]);

/**
 * @typedef {object} Shape
 * @property {number} type
 * @property {string} name
 * @property {Float32Array} vertices `dim` numbers each; a heightfield's heights.
 * @property {Uint32Array} indices `dim` for each facet; a heightfield's holes; for each face of a hull, a count and its corners.
 * @property {Body[]} parts
 * @property {{rows: number, columns: number, cellX: number, cellZ: number}} [grid]
 *
 * @typedef {object} Hit
 * @property {number} body
 * @property {number} part
 * @property {number} t For `nearest`, the distance.
 * @property {Vector} point
 * @property {Vector} normal
 * @property {Vector} where The position of the query's shape at the hit.
 * @property {boolean} inside
 * @property {typeof RESPONSES[number]} response
 *
 * @typedef {object} Finding A body that a query hit, or what kept it from hitting it.
 * @property {typeof REASONS[number]} reason
 * @property {boolean} own Filtered out, but the query starts in it: most likely the shooter.
 * @property {number} gap
 * @property {Vector} point On the body.
 * @property {Vector} where The position of the query's shape when it is nearest.
 * @property {Vector} normal From the body towards the query.
 * @property {Records} record The body as the query saw it.
 * @property {Body} body
 * @property {Body | null} since Where the body of a rewound query had got to when the query ran.
 *
 * @typedef {object} Query
 * @property {typeof KINDS[number]} kind
 * @property {typeof MODES[number]} mode
 * @property {number} time The world's tick when it ran, or its revision if it has no ticks.
 * @property {Vector} from
 * @property {Vector} to
 * @property {Vector} end Where a mover ended.
 * @property {number} within
 * @property {number} mask
 * @property {number} asked The `at` that was given; NaN for none.
 * @property {number} at The time that was used.
 * @property {boolean} exact Whether the findings come from the very state that the query saw.
 * @property {boolean} complete False if the search for findings ran out of time.
 * @property {Body | null} shape What is swept or moved.
 * @property {Shape | null} hull
 * @property {number} hitCount
 * @property {Hit[]} hits The first few.
 * @property {Finding[]} findings
 *
 * @typedef {object} Packet
 * @property {number} session A cursor means something only in its session.
 * @property {number} bodyCursor
 * @property {number} queryCursor
 * @property {number} dim
 * @property {number} revision
 * @property {number} tick NaN if nothing was committed.
 * @property {number} oldest The earliest tick that the server keeps; NaN for none.
 * @property {number} rows How many query rows have run since watching began, sampled or not.
 * @property {number} firstShape
 * @property {Shape[]} shapes
 * @property {Records} records
 * @property {Query[]} queries
 */

class Reader {
  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    this.buffer = buffer;
    this.numbers = new Float64Array(buffer);
    this.next = 0;
  }

  number() {
    return this.numbers[this.next++];
  }

  /** @returns {Vector} */
  vector() {
    return [this.number(), this.number(), this.number()];
  }

  block() {
    const size = this.number();
    const start = this.next * 8;
    this.next += Math.ceil(size / 8);
    return this.buffer.slice(start, start + size);
  }

  /** @type {<T>(read: (reader: Reader) => T) => T[]} */
  list(read) {
    return Array.from({ length: this.number() }, () => read(this));
  }

  /** @type {<T>(read: (reader: Reader) => T) => T[]} */
  rest(read) {
    const items = [];
    while (this.next < this.numbers.length) items.push(read(this));
    return items;
  }
}

/** @type {(reader: Reader) => Body[]} */
function readBodies(reader) {
  const records = new Records(reader.block());
  return Array.from({ length: records.count }, (_, i) => records.body(i));
}

/** @type {(reader: Reader) => Shape} */
function readShape(reader) {
  const type = reader.number();
  return {
    type,
    name: new TextDecoder().decode(reader.block()),
    vertices: new Float32Array(reader.block()),
    indices: new Uint32Array(reader.block()),
    parts: readBodies(reader),
    grid:
      type === TYPE.heightfield
        ? { rows: reader.number(), columns: reader.number(), cellX: reader.number(), cellZ: reader.number() }
        : undefined,
  };
}

/** @type {(reader: Reader) => Hit} */
function readHit(reader) {
  return {
    body: reader.number(),
    part: reader.number(),
    t: reader.number(),
    point: reader.vector(),
    normal: reader.vector(),
    where: reader.vector(),
    inside: Boolean(reader.number()),
    response: RESPONSES[reader.number()],
  };
}

/** @type {(reader: Reader) => Finding} */
function readFinding(reader) {
  const record = new Records(reader.block());
  return {
    record,
    body: record.body(0),
    since: readBodies(reader)[0] ?? null,
    reason: REASONS[reader.number()],
    own: Boolean(reader.number()),
    gap: reader.number(),
    point: reader.vector(),
    where: reader.vector(),
    normal: reader.vector(),
  };
}

/** @type {(reader: Reader) => Query} */
function readQuery(reader) {
  return {
    kind: KINDS[reader.number()],
    mode: MODES[reader.number()],
    time: reader.number(),
    from: reader.vector(),
    to: reader.vector(),
    end: reader.vector(),
    within: reader.number(),
    mask: reader.number(),
    asked: reader.number(),
    at: reader.number(),
    exact: Boolean(reader.number()),
    complete: Boolean(reader.number()),
    shape: readBodies(reader)[0] ?? null,
    hull: reader.list(readShape)[0] ?? null,
    hitCount: reader.number(),
    hits: reader.list(readHit),
    findings: reader.list(readFinding),
  };
}

/** @type {(buffer: ArrayBuffer) => Packet} */
export function readPacket(buffer) {
  const reader = new Reader(buffer);
  return {
    session: reader.number(),
    bodyCursor: reader.number(),
    queryCursor: reader.number(),
    dim: reader.number(),
    revision: reader.number(),
    tick: reader.number(),
    oldest: reader.number(),
    rows: reader.number(),
    records: new Records(reader.block()),
    queries: reader.list(readQuery),
    firstShape: reader.number(),
    shapes: reader.rest(readShape),
  };
}
