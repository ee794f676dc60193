// What only the Node client does. The type checker reads this file too, as a user of the package's types.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "../../../src/clients/node/dist/index.js";

/**
 * @param {string} name
 * @param {(world: import("../../../src/clients/node/dist/index.js").World, close: () => void) => Promise<void>} body
 */
function worldTest(name, body) {
  test(name, async () => {
    const client = await connect(process.env.COLLIDED_SERVER);
    try {
      await body(await client.create(name, { dim: 2, history: 4 }), () => client.close());
    } finally {
      client.close();
    }
  });
}

const ball = /** @type {const} */ ({ type: "circle", radius: 1 });
const SMALL = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array];

worldTest("arrays of every number type mean the same", async (world) => {
  /** @type {((values: number[]) => ArrayLike<number> | ArrayLike<bigint>)[]} */
  const makers = [
    ...SMALL.map((Type) => (/** @type {number[]} */ values) => new Type([9, ...values, 9]).subarray(1, -1)),
    ...[BigInt64Array, BigUint64Array].map((Type) => (/** @type {number[]} */ values) => new Type(values.map(BigInt))),
    (values) => Buffer.from(values),
  ];
  for (const of of makers) {
    const batch = world.batch();
    batch.put({ count: 2, body: of([1, 2]), shape: ball, position: of([5, 0, 9, 0]), layers: of([1, 2]) });
    batch.put({ body: 3, shape: { type: "mesh", vertices: of([0, 4, 8, 4]), indices: of([0, 1]) } });
    batch.commit({ tick: makers.indexOf(of) });
    const rays = batch.ray({ count: 3, from: of([0, 0]), to: of([16, 0, 16, 0, 8, 8]), ignore: of([0, 1, 0]) });
    const ray = batch.ray({ from: of([0, 0]), to: of([16, 0]), ignore: of([1, 3]) });
    await batch.send();
    assert.deepEqual(rays.result.body, Float64Array.of(1, 2, 3));
    assert.deepEqual(rays.result.t, Float64Array.of(0.25, 0.5, 0.5));
    assert.deepEqual(rays.result.inside, new Uint8Array(3));
    assert.deepEqual(ray.result.hits[0].point, [8, 0]);
  }
});

worldTest("a push, a projectile and a line of sight are typed", async (world) => {
  const batch = world.batch();
  batch.put({ body: 1, shape: ball, material: 7, label: "door" });
  batch.put({ body: 2, shape: ball, position: [3, 0], layers: 2 });
  const pushed = batch.push({ body: 1, position: [2, 0], movers: 2 });
  const asked = batch.push({ count: 1, body: [1], position: [3, 0], movers: 2, dry: true });
  batch.commit({ tick: 1 });
  const flight = batch.sweep({ shape: ball, from: [-9, 0], to: [0, 0], to_body: 2, at: 1, until: 2 });
  const seen = batch.nearest({ position: [-9, 0], within: 20, mask: 2, sight: 1 });
  await batch.send();
  assert.deepEqual([pushed.result.hits[0].position, pushed.result.missing.length], [[4, 0], 0]);
  assert.deepEqual(asked.result.carried, Uint8Array.of(0));
  assert.deepEqual([flight.result.hits[0].material, flight.result.until, seen.result.hits], [7, 1, []]);
  // @ts-expect-error
  assert.equal(pushed.result.hits[0].t, undefined);
});

worldTest("an array may be reused as soon as its op is added", async (world) => {
  const batch = world.batch();
  const [position, positions] = [[1, 0], Float32Array.of(2, 0)];
  batch.put({ body: 1, shape: ball, position, rotation: undefined });
  batch.put({ count: 1, body: 2, shape: ball, position: positions });
  position[0] = positions[0] = 99;
  const scan = batch.scan();
  await batch.send();
  const xs = scan.result.bodies.map((body) => body.position[0]);
  assert.deepEqual(xs, [1, 2]);
});

worldTest("a collection that is not an array is refused, and not taken for an empty one", async (world) => {
  for (const ignore of [new Set([1]), new Map([[1, 1]]).keys(), Uint32Array.of(1).buffer, Promise.resolve([1])]) {
    const ray = { op: "ray", from: [0, 0], to: [1, 0], ignore };
    assert.throws(() => world.batch().add(ray), {
      code: "bad_request",
      message: /^ops\[0\].ignore: expected an array/,
    });
  }
});

test("options that would go unnoticed are refused", async () => {
  // @ts-expect-error
  await assert.rejects(connect(process.env.COLLIDED_SERVER, { TLS: true }), /unknown key "TLS"/);
  // @ts-expect-error
  await assert.rejects(connect(process.env.COLLIDED_SERVER, 7420), /options: expected an object/);
});

worldTest("a batch is sent once, and a handle says why it has no result", async (world) => {
  const batch = world.batch();
  const put = batch.put({ body: 1, shape: "rock" });
  assert.throws(() => put.result, /no answer yet/);
  await assert.rejects(batch.send(), { name: "CollidedError", code: "no_shape", op: 0 });
  assert.throws(() => put.result, { code: "no_shape" });
  assert.throws(() => batch.scan(), /has been sent/);
  await assert.rejects(batch.send(), /has been sent/);
});

worldTest("closing fails what is under way", async (world, close) => {
  const sent = [1, 2].map((body) => {
    const batch = world.batch();
    batch.put({ body, shape: ball });
    return batch.send();
  });
  close();
  await Promise.all(sent.map((promise) => assert.rejects(promise, { code: "closed" })));
});

worldTest("only a local engine runs a batch synchronously", async (world) => {
  assert.throws(() => world.batch().sendSync(), /needs connect\("local:"\)/);
  const local = await (await connect("local:")).create("local", { dim: 2 });
  const [first, second, refused] = [local.batch(), local.batch(), local.batch()];
  first.put({ body: 1, shape: ball });
  const earlier = first.ray({ count: 1, from: [-2, 0], to: [2, 0] });
  const sent = first.send();
  const later = second.move({ body: 1, by: [3, 0] });
  assert.equal(second.sendSync().length, 1);
  assert.deepEqual(later.result.position, [3, 0]);
  await sent;
  assert.deepEqual(earlier.result.t, Float64Array.of(0.25));
  const put = refused.put({ body: 2, shape: "rock" });
  assert.throws(() => refused.sendSync(), { code: "no_shape", op: 0 });
  assert.throws(() => put.result, { code: "no_shape" });
});
