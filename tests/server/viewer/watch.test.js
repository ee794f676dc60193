// The viewer's pictures against a real server, read by the page's own code, without a browser.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { modeOf, nextState, noticeOf, START } from "../../../src/server/viewer/page/state.js";
import { feedOf, near, poll, sampled, watched } from "./feeds.js";
import { ball, bin, commit, ids, serve, until } from "./server.js";

const server = await serve();
after(() => server.stop());

const shown = ({ picture: { scene } }) =>
  new Map([...scene.slots.keys()].map((id) => [id, scene.body(id).position.slice(0, 2)]));
const byId = (bodies) => new Map(bodies.map(({ body, position }) => [body, position]));
/** The picture's name and source, and where it has body 1 along x. */
const seen = ({ picture: { unit, time, source, scene } }) => `${unit} ${time}, ${source}: ${scene.body(1).position[0]}`;

async function seek(feed, time) {
  feed.showTime(time);
  await feed.showHistory(time);
  return feed;
}

test("an update holds only what changed", async () => {
  const ids = Uint32Array.from({ length: 5000 }, (_, i) => i + 1);
  const feed = await watched(server, "delta", { dim: 2 }, ball(0, [0, 0], { count: ids.length, body: bin(ids) }));
  assert.equal(feed.scene.slots.size, 5000);
  assert.equal((await poll(feed)).changes.count, 0);
  await server.batch(
    "delta",
    { op: "set", body: 7, position: [3, 4] },
    { op: "set", body: 8, position: [0, 0] },
    { op: "remove", body: 9 },
  );
  assert.equal((await poll(feed)).changes.count, 2);
  assert.deepEqual([feed.scene.body(7)?.position, feed.scene.body(9)], [[3, 4, 0], null]);
});

test("viewers at different paces follow random writes, and can go back to every tick", async () => {
  let seed = 1;
  const random = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
  const writes = () =>
    Array.from({ length: random(3) * 4 }, () => {
      const [body, position] = [random(30) + 1, [random(3), random(3)]];
      return [ball(body, position), { op: "set", body, position }, { op: "remove", body }][random(3)];
    });
  const [eager, slow] = [await watched(server, "random", { dim: 2, history: 100 }), feedOf(server, "random")];
  const states = [];
  for (let tick = 0; tick < 40; tick++) {
    const results = await server.batch("random", ...writes(), commit(tick), { op: "scan" }, ...writes(), {
      op: "scan",
    });
    const [committed, present] = results.filter(({ bodies }) => bodies).map(({ bodies }) => byId(bodies));
    states.push(committed);
    for (const feed of tick % 7 ? [eager] : [eager, slow]) {
      await poll(feed);
      assert.deepEqual(shown(feed), present);
    }
  }
  for (const [tick, state] of states.entries()) {
    eager.showTime(tick);
    assert.deepEqual([eager.picture.unit, eager.picture.time, shown(eager)], ["tick", tick, state]);
    assert.deepEqual(shown(await seek(slow, tick)), state);
  }
});

test("writes since a commit are not shown as that tick", async () => {
  const ops = [ball(1, [0, 0]), commit(51), { op: "set", body: 1, position: [15, 0] }];
  const kept = await watched(server, "kept", { dim: 2, history: 9 }, ...ops);
  assert.equal(seen(kept), "after tick 51, present: 15");
  assert.equal(seen(await seek(kept, 51)), "tick 51, recorded: 0");
  const unkept = await watched(server, "unkept", { dim: 2 }, ...ops);
  assert.equal(seen(await seek(unkept, 51)), "after tick 51, recorded: 15");
  await server.batch("unkept", commit(52));
  await poll(unkept);
  assert.equal(seen(unkept), "tick 52, present: 15");
});

test("a frame never mixes two batches", async () => {
  const count = 3000;
  const body = ids(count);
  const feed = await watched(server, "movers", { dim: 2 }, ball(0, [0, 0], { count, body }));
  let running = true;
  const writers = [1, 2, 3].map(async (writer) => {
    for (let x = writer; running; x += 3) await server.batch("movers", { op: "set", count, body, position: [x, 0] });
  });
  try {
    for (let frames = 0; frames < 12; ) {
      frames += Number((await poll(feed)).changes.count > 0);
      const xs = new Set(Array.from({ length: count / 100 }, (_, i) => feed.scene.body(100 * i + 1).position[0]));
      assert.equal(xs.size, 1);
    }
  } finally {
    running = false;
    await Promise.all(writers);
  }
});

test("nothing is made up for a gap, and steps go over it", async () => {
  const feed = await watched(server, "gap", { dim: 2, history: 5 }, ball(1, [0, 0]));
  for (const [first, last] of [
    [1, 9],
    [10, 10],
    [11, 50],
  ]) {
    await server.walk("gap", first, last);
    await poll(feed, first === 11);
  }
  assert.deepEqual(feed.gaps, [[10, 45]]);
  assert.equal(seen(await seek(feed, 20)), "tick 10, nearest: 10");
  assert.equal(seen(await seek(feed, 46.5)), "tick 46.5, history: 46.5");
  const steps = [
    [10, 1],
    [45, -1],
    [46.5, 1],
    [46.5, -1],
    [50, 1],
    [9, -1],
  ];
  assert.deepEqual(
    steps.map(([time, direction]) => feed.stepFrom(time, direction)),
    [45, 10, 47, 46, 50, 9],
  );
});

test("revisions leave the slider at the first commit, and their queries can still be shown", async () => {
  const feed = await watched(server, "units", { dim: 2 }, ball(1, [7, 0]));
  const query = await sampled(feed, { op: "ray", from: [0, 0], to: [9, 0] });
  assert.equal(seen(feed), "revision 1, present: 7");
  await server.walk("units", 1000, 1000);
  await poll(feed);
  assert.deepEqual([feed.timeline.unit, feed.earliest], ["tick", 1000]);
  feed.showQuery(query);
  assert.equal(seen(feed), "revision 1, recorded: 7");
});

test("a query between two frames is shown with its own bodies, and says so", async () => {
  const feed = await watched(server, "between", { dim: 2 }, ball(1, [0, 5]));
  const to = (x) => ({ op: "set", body: 1, position: [x, 5] });
  const query = await sampled(feed, to(3), { op: "ray", from: [0, 0], to: [9, 0] });
  feed.showQuery(query);
  assert.deepEqual([feed.picture.source, feed.picture.patched], ["recorded", false]);
  feed.showQuery({ ...query, writes: 0.4 });
  assert.deepEqual([seen(feed), feed.picture.patched], ["revision 1, nearest: 3", true]);
});

test("the user's ray is answered only for the picture on show", async () => {
  const feed = await watched(server, "own", { dim: 2, history: 3 }, ball(1, [0, 0]));
  const ray = { from: [-8, 0, 0], to: [92, 0, 0] };
  await server.walk("own", 1, 1);
  await poll(feed);
  await server.walk("own", 2, 3);
  await seek(feed, 1);
  near((await feed.probe(ray)).hits[0].point[0], 0);
  await server.walk("own", 4, 9);
  assert.deepEqual([await feed.probe(ray), await feed.probe(ray)], [null, null]);
  await poll(feed);
  near((await feed.probe(ray)).hits[0].point[0], 8);

  const still = await seek(await watched(server, "still", { dim: 2 }, ball(1, [0, 0])), 1);
  assert.equal((await still.probe(ray)).hitCount, 1);
  await server.batch("still", { op: "set", body: 1, position: [0, 9] });
  assert.equal(await still.probe(ray), null);
});

test("history shows a body that was removed before anyone watched", async () => {
  const ops = [ball(1, [5, 6]), commit(1), { op: "remove", body: 1 }, commit(2)];
  const feed = await watched(server, "departed", { dim: 2, history: 9 }, ...ops);
  assert.deepEqual(shown(await seek(feed, 1)), new Map([[1, [5, 6]]]));
});

test("more changes than are worth listing are all found", async () => {
  const feed = await watched(server, "flood", { dim: 2 }, ball(1, [0, 0]), ball(2, [0, 0]));
  const body = bin(Uint32Array.from({ length: 9000 }, (_, i) => i + 2));
  await server.batch("flood", ball(0, [1, 1], { count: 9000, body }), { op: "remove", count: 9000, body });
  await server.batch("flood", { op: "set", body: 1, position: [2, 2] });
  await poll(feed);
  assert.deepEqual(shown(feed), new Map([[1, [2, 2]]]));
});

test("every shape arrives once, with its bounds", async () => {
  const points = [0, 1, 2, 3, 4, 5, 6, 7].map((i) => [i & 1, i & 2, i & 4]);
  const shapes = [
    { type: "hull", points },
    { type: "mesh", vertices: [0, 0, 0, 1, 0, 0, 0, 2, 4], indices: [0, 1, 2] },
    { type: "heightfield", rows: 3, columns: 2, cell: [1, 2], heights: [0, 0, 2, 2, 9, 9], holes: [1] },
    { type: "compound", parts: [{ shape: { type: "hull", points }, position: [1, 0, 0] }] },
  ];
  const feed = await watched(
    server,
    "shapes",
    { dim: 3 },
    ...shapes.map((shape, i) => ({ op: "put", body: i + 1, shape })),
  );
  const highs = shapes.map((_, i) => feed.scene.bounds([i + 1])?.high.join());
  assert.deepEqual(highs, ["1,2,4", "1,2,4", "1,2,2", "2,2,4"]);
  await server.batch("shapes", { op: "set", body: 2, position: [1, 1, 1] });
  assert.equal((await poll(feed)).additions.shapes.length, 0);
});

test("every label arrives once, and children follow their parents", async () => {
  const bodies = [ball(1, [0, 0], { label: "Trunk" }), ball(2, [0, 2], { label: "head", parent: 1 })];
  const feed = await watched(server, "labels", { dim: 2 }, ...bodies);
  const ops = [{ op: "set", body: 1, position: [4, 0] }, ball(3, [0, 0], { label: "head" })];
  await server.batch("labels", ...ops, ball(4, [0, 0], { label: "tree trunk 2" }));
  assert.deepEqual(
    (await poll(feed)).additions.labels.map(([, label]) => label),
    ["tree trunk 2"],
  );
  const { scene } = feed;
  assert.deepEqual(
    ["TRUNK", "head", "2", "x"].map((text) => scene.search(text)),
    [[1, 4], [2, 3], [2, 4], []],
  );
  assert.deepEqual([scene.childrenOf(1), scene.body(2).position], [[2], [4, 2, 0]]);
});

test("the page is live only while frames arrive", () => {
  const after = (...types) => types.reduce((state, type) => nextState(state, type.type ? type : { type }), START);
  const down = { type: "failed", link: "unreachable", trouble: "Down." };
  for (const [events, mode, notice] of [
    [[], "connecting", ""],
    [["answered"], "live", ""],
    [["answered", "waited"], "no answer", "The server is not answering. Still waiting…"],
    [["answered", "paused", down, "waited", "resumed"], "disconnected", "Down."],
    [["answered", "paused", down, "answered"], "paused", ""],
    [["answered", "paused", "resumed"], "connecting", ""],
    [["answered", "hidden"], "hidden", ""],
    [["answered", "hidden", "shown"], "connecting", ""],
    [["paused", "replaced", "answered"], "live", "The world was replaced. This is the new one."],
    [["replaced", "answered", "noticed"], "live", ""],
  ]) {
    assert.deepEqual([modeOf(after(...events)), noticeOf(after(...events))], [mode, notice]);
  }
});

test("watching ends by itself, writes nothing, and keeps no world alive", async () => {
  const feed = await watched(server, "idle", { dim: 2 }, ball(1, [5, 0]));
  near((await feed.probe({ from: [0, 0, 0], to: [8, 0, 0], shape: 2, size: 1 })).hits[0].t, 3 / 8);
  assert.equal((await server.call("info", { world: "idle" })).revision, 1);
  const mortal = await watched(server, "mortal", { dim: 2, ttl: 4 });
  await until(() =>
    poll(mortal).then(
      () => false,
      (error) => /no_world/.test(error.message),
    ),
  );
  await until(async () => (await server.metric("watched_worlds")) === 0);
});
