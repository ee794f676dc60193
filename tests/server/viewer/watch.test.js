// The viewer's routes against a real server, read by the viewer's own code, without a browser.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Feed } from "../../../src/server/viewer/page/feed.js";
import { readPacket } from "../../../src/server/viewer/page/packet.js";
import { caveats, verdict } from "../../../src/server/viewer/page/words.js";
import { bin, serve, until } from "./server.js";

const server = await serve();
after(() => server.stop());

/** @type {(route: string, feed: Feed, params?: object) => Promise<import("../../../src/server/viewer/page/packet.js").Packet>} */
async function view(route, feed, params = {}) {
  return readPacket(await (await server.post(`view/${route}`, { ...feed.cursor, ...params })).arrayBuffer());
}

/** @param {Feed} feed */
async function poll(feed) {
  const packet = await view("frame", feed);
  feed.accept(packet);
  return packet;
}

/** @type {(world: string, settings: object, ...ops: object[]) => Promise<Feed>} */
async function watched(world, settings, ...ops) {
  await server.call("create", { world, ...settings });
  await server.batch(world, ...ops);
  const feed = new Feed(world);
  await poll(feed);
  return feed;
}

/** @type {(feed: Feed, op: object) => Promise<import("../../../src/server/viewer/page/packet.js").Query>} */
async function sampled(feed, op) {
  /** @type {import("../../../src/server/viewer/page/packet.js").Query[]} */
  let queries = [];
  // On a starved machine the sampler may think itself too costly, and let a query pass.
  await until(async () => {
    await server.batch(feed.world, op);
    queries = (await poll(feed)).queries;
    return queries.length > 0;
  });
  return queries[0];
}

/** @type {(actual: number, expected: number) => void} */
const near = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-5, `${actual} is not ${expected}`);
/** @type {(body: number, position: number[], rest?: object) => object} */
const ball = (body, position, rest) => ({ op: "put", body, position, shape: { type: "sphere", radius: 1 }, ...rest });
/** @type {(feed: Feed) => Map<number, number[] | undefined>} */
const shown = ({ scene }) => new Map([...scene.slots.keys()].map((id) => [id, scene.body(id)?.position.slice(0, 2)]));
/** @type {(bodies: {body: number, position: number[]}[]) => Map<number, number[]>} */
const byId = (bodies) => new Map(bodies.map(({ body, position }) => [body, position]));

test("an update holds only what changed", async () => {
  const ids = Uint32Array.from({ length: 5000 }, (_, i) => i + 1);
  const feed = await watched("delta", { dim: 2 }, ball(0, [0, 0], { count: ids.length, body: bin(ids) }));
  assert.equal(feed.scene.slots.size, 5000);
  assert.equal((await poll(feed)).records.count, 0);
  await server.batch(
    "delta",
    { op: "set", body: 7, position: [3, 4] },
    { op: "set", body: 8, position: [0, 0] },
    { op: "remove", body: 9 },
  );
  assert.equal((await poll(feed)).records.count, 2);
  assert.deepEqual([feed.scene.body(7)?.position, feed.scene.body(9)], [[3, 4, 0], null]);
});

test("viewers at different paces follow random writes, and can go back to every tick", async () => {
  let seed = 1;
  const random = (/** @type {number} */ bound) => (seed = (seed * 48271) % 2147483647) % bound;
  const [eager, slow] = [await watched("random", { dim: 2, history: 100 }), new Feed("random")];
  const states = [];
  for (let tick = 0; tick < 40; tick++) {
    const ops = Array.from({ length: 8 }, () => {
      const [body, position] = [random(30) + 1, [random(100), random(100)]];
      return [ball(body, position), { op: "set", body, position }, { op: "remove", body }][random(3)];
    });
    states.push(byId((await server.batch("random", ...ops, { op: "commit", tick }, { op: "scan" })).at(-1).bodies));
    for (const feed of tick % 7 ? [eager] : [eager, slow]) {
      await poll(feed);
      assert.deepEqual(shown(feed), states[tick]);
    }
  }
  for (const [tick, state] of states.entries()) {
    eager.timeline.show(tick);
    assert.deepEqual(shown(eager), state);
    slow.timeline.lift();
    slow.timeline.lay((await view("past", slow, { at: tick })).records);
    assert.deepEqual(shown(slow), state);
  }
});

test("history shows a body that was removed before anyone watched", async () => {
  const ops = [ball(1, [5, 6]), { op: "commit", tick: 1 }, { op: "remove", body: 1 }, { op: "commit", tick: 2 }];
  const feed = await watched("departed", { dim: 2, history: 9 }, ...ops);
  feed.timeline.lay((await view("past", feed, { at: 1 })).records);
  assert.deepEqual(shown(feed), new Map([[1, [5, 6]]]));
});

test("more changes than are worth listing are all found", async () => {
  const feed = await watched("flood", { dim: 2 }, ball(1, [0, 0]), ball(2, [0, 0]));
  const body = bin(Uint32Array.from({ length: 9000 }, (_, i) => i + 2));
  await server.batch("flood", ball(0, [1, 1], { count: 9000, body }), { op: "remove", count: 9000, body });
  await server.batch("flood", { op: "set", body: 1, position: [2, 2] });
  await poll(feed);
  assert.deepEqual(shown(feed), new Map([[1, [2, 2]]]));
});

test("a replaced world starts afresh", async () => {
  const feed = await watched("replaced", { dim: 2 }, ball(1, [0, 0]));
  await server.call("create", { world: "replaced", dim: 3, replace: true });
  await poll(feed);
  assert.deepEqual([feed.scene.dim, feed.scene.slots.size], [3, 0]);
});

test("every shape arrives once, with its bounds", async () => {
  const points = [0, 1, 2, 3, 4, 5, 6, 7].map((i) => [i & 1, i & 2, i & 4]);
  const shapes = [
    { type: "hull", points },
    { type: "mesh", vertices: [0, 0, 0, 1, 0, 0, 0, 2, 4], indices: [0, 1, 2] },
    { type: "heightfield", rows: 3, columns: 2, cell: [1, 2], heights: [0, 0, 2, 2, 9, 9], holes: [1] },
    { type: "compound", parts: [{ shape: { type: "hull", points }, position: [1, 0, 0] }] },
  ];
  const feed = await watched("shapes", { dim: 3 }, ...shapes.map((shape, i) => ({ op: "put", body: i + 1, shape })));
  const highs = shapes.map((_, i) => feed.scene.bounds([i + 1])?.high.join());
  assert.deepEqual(highs, ["1,2,4", "1,2,4", "1,2,2", "2,2,4"]);
  await server.batch("shapes", { op: "set", body: 2, position: [1, 1, 1] });
  assert.equal((await poll(feed)).shapes.length, 0);
});

test("a miss names the nearest body and the gap", async () => {
  const feed = await watched("near", { dim: 3 }, ball(1, [5, 1.25, 0]), ball(2, [7, 0, 3]));
  const path = { from: [0, 0, 0], to: [10, 0, 0] };
  const ray = await sampled(feed, { op: "ray", ...path });
  assert.equal(verdict(ray), "missed 1 by 0.25");
  ray.findings[0].point.forEach((value, i) => near(value, [5, 0.25, 0][i]));
  const tetrahedron = [
    [0, 0.2, 0],
    [0.1, 0, 0],
    [-0.1, 0, 0.1],
    [-0.1, 0, -0.1],
  ];
  for (const [shape, gap] of [
    [{ type: "box", half: [0.1, 0.1, 0.1] }, 0.15],
    [{ type: "hull", points: tetrahedron }, 0.05],
  ]) {
    assert.equal(verdict(await sampled(feed, { op: "sweep", shape, ...path })), `missed 1 by ${gap}`);
  }
  assert.equal(verdict(await sampled(feed, { op: "overlap", position: [5, 0, 0] })), "missed 1 by 0.25");
  assert.equal(verdict(await sampled(feed, { op: "nearest", position: [5, 0, 0], within: 0.2 })), "missed 1 by 0.05");
});

test("a miss names the option that hid a body", async () => {
  const box = { op: "put", body: 2, position: [5, 9], shape: { type: "box", half: [1, 1] } };
  const feed = await watched("hidden", { dim: 2 }, ball(1, [5, 0], { layers: 4, owner: 77 }), box);
  for (const [options, expected] of [
    [{}, "hit 1"],
    [{ mask: 3 }, "1 hidden by mask"],
    [{ ignore: 1 }, "1 hidden by ignore"],
    [{ ignore: [9, 1] }, "1 hidden by ignore"],
    [{ ignore_owner: 77 }, "1 hidden by ignore_owner"],
    [{ from: [5, 0], inside: false }, "1 hidden by inside"],
    [{ from: [0, 8], to: [10, 8], graze: false }, "2 hidden by graze"],
    [{ from: [5, 0], to: [5, 7.5], ignore_owner: 77 }, "missed 2 by 0.5"],
  ]) {
    assert.equal(verdict(await sampled(feed, { op: "ray", from: [0, 0], to: [10, 0], ...Object(options) })), expected);
  }
});

test("a rewound shot is explained at its own time, and a clamped one says so", async () => {
  const feed = await watched("rewind", { dim: 2, history: 2 }, ball(1, [5, 0], { owner: 1 }), ball(2, [12, 0]));
  for (let tick = 1; tick <= 5; tick++) {
    await server.batch("rewind", { op: "set", body: 1, position: [5, tick - 2] }, { op: "commit", tick });
  }
  const shot = { op: "ray", from: [0, 0], to: [20, 0] };
  const late = await sampled(feed, { ...shot, at: 3.5 });
  assert.deepEqual([verdict(late), caveats(late)], ["missed 1 by 0.5, hit 2", []]);
  assert.deepEqual([late.findings[1].body.position, late.findings[1].since?.position].map(String), [
    "5,1.5,0",
    "5,3,0",
  ]);
  const old = await sampled(feed, { ...shot, at: 2 });
  assert.deepEqual(caveats(old), ["at 2 is older than the world's history, so it was clamped to 3."]);
});

test("an explanation says so when the world had changed", async () => {
  const feed = await watched("changed", { dim: 2 }, ball(1, [5, 5]));
  await server.batch("changed", { op: "ray", from: [0, 0], to: [9, 0] }, { op: "set", body: 1, position: [5, 0] });
  const [query] = (await poll(feed)).queries;
  assert.deepEqual([query.exact, query.hitCount, query.findings[0].reason], [false, 0, "changed"]);
});

test("a move comes with its path and its contacts", async () => {
  const wall = { op: "put", body: 2, position: [6, 0], shape: { type: "box", half: [1, 50] } };
  const feed = await watched("move", { dim: 2 }, ball(1, [0, 0]), wall);
  const move = await sampled(feed, { op: "move", body: 1, by: [8, 8], dry: true });
  assert.equal(verdict(move), "body 1, slide");
  [...move.end, ...move.hits[0].normal].forEach((value, i) => near(value, [4, 8, 0, -1, 0, 0][i]));
});

test("a shot is not crowded out by a flood of rays", async () => {
  const feed = await watched("busy", { dim: 2 }, ball(1, [5, 0]));
  const flood = { op: "ray", count: 20000, from: [0, 9], to: [9, 9], fields: ["body"] };
  await server.batch("busy", flood, { op: "ray", from: [0, 0], to: [9, 0] });
  const { queries, rows } = await poll(feed);
  assert.deepEqual([rows, queries.length < 200, queries.filter((query) => query.hitCount).length], [20001, true, 1]);
});

test("watching ends by itself, writes nothing, and keeps no world alive", async () => {
  const feed = await watched("idle", { dim: 2 }, ball(1, [5, 0]));
  const [probe] = (await view("probe", feed, { from: [0, 0, 0], to: [8, 0, 0], shape: "box", size: 1 })).queries;
  near(probe.hits[0].t, 3 / 8);
  assert.equal((await server.call("info", { world: "idle" })).revision, 1);
  const mortal = await watched("mortal", { dim: 2, ttl: 2 });
  await until(() =>
    poll(mortal).then(
      () => false,
      (error) => /no_world/.test(error.message),
    ),
  );
  await until(async () => (await server.metric("watched_worlds")) === 0);
});
