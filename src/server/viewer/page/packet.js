// Reads what the viewer's routes answer. The writers are http/view.c and, in viewer/, sample.c and catalog.c.

import { Records, TYPE } from "./records.js";

/** @import { Body } from "./records.js" */
/** @import { Vector } from "./vector.js" */

const UTF8 = new TextDecoder();
const KINDS = /** @type {const} */ (["ray", "sweep", "overlap", "nearest", "move", "push"]);
const MODES = /** @type {const} */ (["closest", "any", "all"]);
const RESPONSES = /** @type {const} */ (["slide", "touch", "cross", "bounce", "pushed", "carried", "stuck"]);
const REASONS = /** @type {const} */ ([
  "hit",
  "ignore",
  "ignore_owner",
  "mask",
  "no layers",
  "sight",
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
 * @property {number} material
 * @property {number} t For `nearest`, the distance.
 * @property {Vector} point
 * @property {Vector} normal
 * @property {Vector} where The position of the query's shape at the hit.
 * @property {boolean} inside
 * @property {typeof RESPONSES[number]} response
 *
 * @typedef {object} Finding A body that a query hit, or what kept it from hitting it.
 * @property {typeof REASONS[number]} reason
 * @property {number} interest How much it looks like a target, from 0 for scenery to 3. See sample.h.
 * @property {boolean} startsIn Whether the ray or sweep starts in it.
 * @property {number} blocker The body that hid it from `sight`.
 * @property {number} at The time at which the query met it; NaN if that is no time in the world's history.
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
 * @property {number} tick The world's latest when it ran; NaN for none.
 * @property {number} revision The world's, before the query's batch.
 * @property {number} writes As in a header.
 * @property {Vector} from
 * @property {Vector} to
 * @property {number} mover The body of a move or push, or 0.
 * @property {Vector} end Where a mover ended.
 * @property {number} within
 * @property {number} mask
 * @property {number} asked The `at` that was given; NaN for none.
 * @property {number} at The time that it saw. Without `at`: the latest tick if nothing was written since, or NaN.
 * @property {number} until NaN for none.
 * @property {number} sight
 * @property {number} fromBody
 * @property {number} toBody
 * @property {number} missing One of those two that did not exist, or 0.
 * @property {boolean} stuck
 * @property {boolean} resized
 * @property {boolean} resizeRefused The mover had no room for its new shape.
 * @property {boolean} exact Whether the findings come from the very state that the query saw.
 * @property {boolean} complete False if the search for findings ran out of time.
 * @property {Body | null} shape What is swept or moved.
 * @property {Shape | null} hull
 * @property {number} hitCount
 * @property {Hit[]} hits The first few.
 * @property {Finding[]} findings
 *
 * @typedef {object} Header The state of the world that a packet speaks of.
 * @property {number} session One spell of watching by the server. Cursors, keys and `writes` hold only within it.
 * @property {number} bodyCursor
 * @property {number} queryCursor
 * @property {number} epoch Changes when the world is replaced.
 * @property {number} dim
 * @property {number} revision
 * @property {number} writes Rises with every write to a body, also within a batch.
 * @property {number} tick The latest; NaN if nothing was committed.
 * @property {number} oldest The earliest tick that the server keeps; Infinity for none.
 * @property {Vector} up As the level states it; zero if it does not.
 * @property {number} rows How many query rows have run in the session, sampled or not.
 *
 * @typedef {object} Additions The labels and shapes that the page lacked.
 * @property {[number, string][]} labels With their keys.
 * @property {number} labelCursor
 * @property {number} firstShape
 * @property {Shape[]} shapes
 *
 * @typedef {object} Parts What each route has of its own.
 * @property {{changes: Records, commit: Records | null, queries: Query[]}} frame `commit` leads back to the latest
 *   tick, if that is known.
 * @property {{changes: Records, kept: boolean}} past
 * @property {{query: Query}} probe
 */

/**
 * @template {keyof Parts} Route
 * @typedef {{header: Header, additions: Additions} & Parts[Route]} Packet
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

  flag() {
    return this.number() !== 0;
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

  text() {
    return UTF8.decode(this.block());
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
    name: reader.text(),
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
    material: reader.number(),
    t: reader.number(),
    point: reader.vector(),
    normal: reader.vector(),
    where: reader.vector(),
    inside: reader.flag(),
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
    interest: reader.number(),
    startsIn: reader.flag(),
    blocker: reader.number(),
    at: reader.number(),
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
    tick: reader.number(),
    revision: reader.number(),
    writes: reader.number(),
    from: reader.vector(),
    to: reader.vector(),
    mover: reader.number(),
    end: reader.vector(),
    within: reader.number(),
    mask: reader.number(),
    asked: reader.number(),
    at: reader.number(),
    until: reader.number(),
    sight: reader.number(),
    fromBody: reader.number(),
    toBody: reader.number(),
    missing: reader.number(),
    stuck: reader.flag(),
    resized: reader.flag(),
    resizeRefused: reader.flag(),
    exact: reader.flag(),
    complete: reader.flag(),
    shape: readBodies(reader)[0] ?? null,
    hull: reader.list(readShape)[0] ?? null,
    hitCount: reader.number(),
    hits: reader.list(readHit),
    findings: reader.list(readFinding),
  };
}

/** @type {(reader: Reader) => number} */
function readOldest(reader) {
  const oldest = reader.number();
  return Number.isNaN(oldest) ? Infinity : oldest;
}

/** @type {(reader: Reader) => Header} */
function readHeader(reader) {
  return {
    session: reader.number(),
    bodyCursor: reader.number(),
    queryCursor: reader.number(),
    epoch: reader.number(),
    dim: reader.number(),
    revision: reader.number(),
    writes: reader.number(),
    tick: reader.number(),
    oldest: readOldest(reader),
    up: reader.vector(),
    rows: reader.number(),
  };
}

/** @type {(reader: Reader) => Additions} A label's key is where its text starts among all the labels' blocks. */
function readAdditions(reader) {
  const offset = reader.number();
  const labels = new Reader(reader.block());
  return {
    labels: labels.rest(() => [offset + (labels.next + 1) * 8, labels.text()]),
    labelCursor: offset + labels.buffer.byteLength,
    firstShape: reader.number(),
    shapes: reader.rest(readShape),
  };
}

/** @type {{[Route in keyof Parts]: (reader: Reader) => Parts[Route]}} */
const PARTS = {
  frame(reader) {
    const [changes, commit] = [new Records(reader.block()), new Records(reader.block())];
    return { changes, commit: reader.flag() ? commit : null, queries: reader.list(readQuery) };
  },
  past: (reader) => ({ changes: new Records(reader.block()), kept: reader.flag() }),
  probe: (reader) => ({ query: readQuery(reader) }),
};

/** @type {(buffer: ArrayBuffer) => Header} */
export const readStatus = (buffer) => readHeader(new Reader(buffer));

/** @type {<Route extends keyof Parts>(route: Route, buffer: ArrayBuffer) => Packet<Route>} */
export function readPacket(route, buffer) {
  const reader = new Reader(buffer);
  const [header, own, additions] = [readHeader(reader), PARTS[route](reader), readAdditions(reader)];
  return Object.assign({ header, additions }, own);
}
