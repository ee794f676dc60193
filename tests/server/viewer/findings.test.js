// What the viewer says of a query, against a real server and without a browser.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { COLOUR, MARK } from "../../../src/server/viewer/page/palette.js";
import { caveats, colourOf, markOf, reasonFor, timeSeen, verdict } from "../../../src/server/viewer/page/verdict.js";
import { near, poll, sampled, watched } from "./feeds.js";
import { ball, bin, box, commit, put, serve } from "./server.js";

const server = await serve();
after(() => server.stop());

const SHOT = { op: "ray", from: [0, 0], to: [30, 0] };
const WALL = box(9, [21, 0], [1, 20]);
const judged = (query) => [verdict(query), Object.keys(COLOUR).find((name) => COLOUR[name] === colourOf(query))];
const reasons = (query) => Object.fromEntries(query.findings.map(({ body, reason }) => [body.id, reason]));

test("a miss names the nearest body and the gap", async () => {
  const feed = await watched(server, "near", { dim: 3 }, ball(1, [5, 1.25, 0]), ball(2, [7, 0, 3]));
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
  const bodies = [ball(1, [5, 0], { layers: 4 }), box(2, [5, 9], [1, 1])];
  const feed = await watched(server, "hidden", { dim: 2 }, ...bodies);
  for (const [options, expected] of [
    [{}, "hit 1"],
    [{ mask: 3 }, "1 hidden by mask"],
    [{ from: [5, 0] }, "hit 1 from inside"],
    [{ from: [5, 0], inside: false }, "1 hidden by inside"],
    [{ from: [0, 8], to: [10, 8], graze: false }, "2 hidden by graze"],
  ]) {
    assert.equal(verdict(await sampled(feed, { ...SHOT, ...options })), expected);
  }
});

test("a body that the query ignores is listed, and is never the cause", async () => {
  const shooter = ball(1, [2, 0], { layers: 2, owner: 77 });
  const feed = await watched(server, "ignored", { dim: 2 }, shooter, ball(2, [10, 1.5], { owner: 5 }));
  for (const filter of [{ ignore: 1 }, { ignore: [8, 1] }, { ignore_owner: 77 }, { ignore_owner: [3, 77] }]) {
    for (const rest of [{}, { mask: 1 }, { mask: 1, from: [2, 0] }, { from: [2, 0], inside: false }]) {
      const query = await sampled(feed, { ...SHOT, ...filter, ...rest });
      assert.deepEqual([...judged(query), reasons(query)[1]], ["missed 2 by 0.5", "miss", Object.keys(filter)[0]]);
    }
  }
  await server.batch("ignored", { op: "remove", body: 2 });
  assert.equal(verdict(await sampled(feed, { ...SHOT, ignore: [1], mask: 1 })), "missed");
  assert.equal(verdict(await sampled(feed, { ...SHOT, from: [0, 1.5], to: [9, 1.5], ignore: [1] })), "missed");
});

test("a shot that passes a player and hits the wall has missed, whatever else is near", async () => {
  const crates = Array.from({ length: 40 }, (_, i) => box(100 + i, [0.5 * i + 0.3, -0.21], [0.2, 0.2]));
  const segments = 6000;
  const vertices = bin(Float32Array.from({ length: 2 * segments + 2 }, (_, i) => (i % 2 ? -0.1 : (10 * i) / segments)));
  const indices = bin(Uint32Array.from({ length: 2 * segments }, (_, i) => (i + 1) >> 1));
  const clutters = {
    bare: [],
    crates,
    "owned crates": crates.map((crate) => ({ ...crate, owner: crate.body })),
    "fine floor": [put(50, [0, 0], { type: "mesh", vertices, indices })],
  };
  for (const [name, clutter] of Object.entries(clutters)) {
    const feed = await watched(server, name, { dim: 2 }, WALL, ball(1, [19, 1.3], { owner: 1 }), ...clutter);
    for (const x of [0, 17.5]) {
      const query = await sampled(feed, { ...SHOT, from: [x, 0] });
      assert.deepEqual(judged(query), ["missed 1 by 0.3, hit 9", "miss"], `${name}, from ${x}`);
    }
  }
});

test("without an owner, a player is what is round or moves", async () => {
  const feed = await watched(server, "unowned", { dim: 2 }, WALL, box(1, [10, 1.3], [1, 1]));
  const still = await sampled(feed, SHOT);
  assert.deepEqual([...judged(still), reasons(still)[1]], ["hit 9", "hit", "near"]);
  assert.equal(
    verdict(await sampled(feed, { op: "set", body: 1, position: [11, 1.3] }, SHOT)),
    "missed 1 by 0.3, hit 9",
  );
  assert.equal(verdict(await sampled(feed, ball(2, [5, -1.2]), SHOT)), "missed 2 by 0.2, hit 9");
  // Once the game is seen to use owners, the ball is scenery.
  assert.equal(verdict(await sampled(feed, ball(3, [0, 50], { owner: 1 }), SHOT)), "missed 1 by 0.3, hit 9");
});

test("a player far off the aim, or behind the muzzle, was not missed", async () => {
  const players = [ball(1, [10, 6], { owner: 1 }), ball(2, [-1.1, 0], { owner: 2 })];
  const feed = await watched(server, "unaimed", { dim: 2 }, WALL, ...players);
  assert.deepEqual(judged(await sampled(feed, SHOT)), ["hit 9", "hit"]);
});

test("a shot that cover or the shooter's own body stops before its target has missed", async () => {
  const [shooter, gun] = [ball(1, [0, 0], { owner: 1 }), ball(4, [2, 0], { owner: 1 })];
  const bodies = [WALL, shooter, gun, box(2, [6, 0], [1, 1]), ball(3, [12, 0], { owner: 3 })];
  const feed = await watched(server, "cover", { dim: 2 }, ...bodies);
  const shot = { ...SHOT, ignore_owner: 1 };
  for (const [op, expected] of [
    [shot, ["stopped short of 3, hit 2", "miss"]],
    [{ ...shot, op: "sweep", shape: { type: "sphere", radius: 0.1 } }, ["stopped short of 3, hit 2", "miss"]],
    [SHOT, ["stopped short of 3, hit 1 from inside", "miss"]],
    [{ ...shot, to: [9, 0] }, ["hit 2", "hit"]],
    [{ ...shot, mode: "all", limit: 2 }, ["hit 3 and 1 more", "hit"]],
    [{ ...SHOT, from: [15, 0], to: [-5, 0] }, ["hit 3", "hit"]],
  ]) {
    const query = await sampled(feed, op);
    const target = query.findings.find(({ body }) => body.id === 3);
    assert.deepEqual(judged(query), expected);
    if (expected[1] === "miss") assert.equal(markOf(target, query), MARK.miss);
  }
  // Either may have been the target.
  const between = await sampled(feed, ball(5, [3, 1.2], { owner: 5 }), shot);
  assert.equal(verdict(between), "missed 5 by 0.2, stopped short of 3, hit 2");
});

test("a shot that is too short says so", async () => {
  const feed = await watched(server, "short", { dim: 2 }, ball(1, [10, 0]));
  for (const [op, expected] of [
    [{ ...SHOT, to: [8, 0] }, "The ray ended 1 from it, and was still closing in."],
    [
      { ...SHOT, op: "sweep", shape: { type: "sphere", radius: 0.5 }, to: [8, 0] },
      "The sweep ended 0.5 from it, and was still closing in.",
    ],
    [{ ...SHOT, from: [0, 2], to: [11, 2] }, "The gap at the closest was 1."],
    [{ op: "overlap", position: [8, 0] }, "The gap at the closest was 1."],
  ]) {
    const query = await sampled(feed, op);
    assert.equal(reasonFor(query.findings[0], query), expected);
  }
});

test("a masked body on the way to a hit is in the headline", async () => {
  const feed = await watched(server, "masked", { dim: 2 }, WALL, ball(1, [5, 0], { layers: 2, owner: 1 }));
  const shots = [
    { ...SHOT, mask: 1 },
    { ...SHOT, mask: 1, from: [5, 0] },
  ];
  for (const shot of shots) assert.deepEqual(judged(await sampled(feed, shot)), ["1 hidden by mask, hit 9", "hidden"]);
  await server.batch("masked", ball(2, [15, 0], { owner: 2 }));
  assert.deepEqual(judged(await sampled(feed, shots[0])), ["1 hidden by mask, hit 2", "hidden"]);
  // It may be the shooter, left out by the mask on purpose.
  assert.deepEqual(judged(await sampled(feed, shots[1])), ["hit 2, 1 hidden by mask", "hit"]);
});

test("masked crates do not crowd out a masked player", async () => {
  const crates = Array.from({ length: 60 }, (_, i) => box(100 + i, [1 + i / 5, 0], [0.05, 0.05], { layers: 2 }));
  const feed = await watched(server, "crowd", { dim: 2 }, WALL, ball(1, [17, 0], { layers: 2, owner: 1 }), ...crates);
  assert.equal(verdict(await sampled(feed, { ...SHOT, mask: 1 })), "1 hidden by mask, hit 9");
});

test("a body with no layers is explained, of any shape and at any time", async () => {
  const fence = put(2, [5, 8], { type: "mesh", vertices: [0, -1, 0, 1], indices: [0, 1] }, { layers: 0 });
  const feed = await watched(server, "unlayered", { dim: 2, history: 9 }, WALL, fence, ball(1, [5, 0]));
  const unlayered = await sampled(feed, { op: "set", body: 1, layers: 0 }, SHOT);
  assert.deepEqual(judged(unlayered), ["1 has no layers, hit 9", "hidden"]);
  assert.equal(verdict(await sampled(feed, { ...SHOT, from: [0, 8], to: [9, 8] })), "2 has no layers");
  assert.equal(verdict(await sampled(feed, { op: "overlap", position: [5, 0] })), "1 has no layers");
  await server.batch("unlayered", commit(1), { op: "set", body: 1, layers: 1 }, commit(2));
  assert.equal(verdict(await sampled(feed, { ...SHOT, at: 1 })), "1 has no layers, hit 9");
  assert.equal(verdict(await sampled(feed, { ...SHOT, at: 2 })), "hit 1");
});

test("a rewound shot is explained at its own time, and a clamped one says so", async () => {
  const feed = await watched(server, "rewind", { dim: 2, history: 2 }, ball(1, [5, 0], { owner: 1 }), ball(2, [12, 0]));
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
  const feed = await watched(server, "changed", { dim: 2 }, ball(1, [5, 5]));
  await server.batch("changed", { op: "ray", from: [0, 0], to: [9, 0] }, { op: "set", body: 1, position: [5, 0] });
  const [query] = (await poll(feed)).queries;
  assert.deepEqual([query.exact, query.hitCount, query.findings[0].reason], [false, 0, "changed"]);
});

test("a query straight after a commit is explained exactly, whatever follows it", async () => {
  const feed = await watched(server, "committed", { dim: 2, history: 9 }, ball(1, [5, 5]));
  await server.batch("committed", commit(1), SHOT, { op: "set", body: 1, position: [5, 0] });
  const [query] = (await poll(feed)).queries;
  assert.deepEqual([verdict(query), caveats(query), timeSeen(query)], ["missed 1 by 4", [], 1]);
});

test("findings have labels, materials and parents, and queries their anchors", async () => {
  const head = ball(2, [0, 3], { parent: 1, label: "héad", material: 7 });
  const feed = await watched(server, "family", { dim: 2 }, ball(1, [10, 0]), head, ball(3, [0, 3]));
  const query = await sampled(feed, { op: "ray", from_body: 3, to_body: 2, from: [0, 0], to: [0, 0], ignore: 3 });
  const { body } = query.findings[0];
  assert.deepEqual([verdict(query), query.hits[0].material, query.fromBody, query.toBody], ["hit 2", 7, 3, 2]);
  assert.deepEqual([feed.scene.labelOf(body), body.material, body.parent, query.to], ["héad", 7, 1, [10, 3, 0]]);
  const lost = await sampled(feed, { ...SHOT, to_body: 99 });
  assert.deepEqual([verdict(lost), lost.findings], ["there is no body 99", []]);
  assert.match(caveats(lost)[0], /^to_body names body 99/);
});

test("a body out of sight names what hid it", async () => {
  const feed = await watched(server, "sight", { dim: 2 }, ball(1, [8, 0], { layers: 2 }), box(2, [4, 0], [1, 3]));
  const query = await sampled(feed, { op: "nearest", position: [0, 0], within: 20, mask: 2, sight: 1 });
  assert.match(verdict(query), /^1 hidden by sight/);
  const finding = query.findings.find(({ body }) => body.id === 1);
  assert.match(reasonFor(finding, query), /body 2 matches sight/);
});

test("a sweep with until is measured against bodies as they move", async () => {
  const feed = await watched(server, "until", { dim: 2, history: 9 }, ball(1, [10, -10], { owner: 1 }), commit(0));
  await server.batch("until", { op: "set", body: 1, position: [10, 10] }, commit(4));
  const sweep = { op: "sweep", shape: { type: "sphere", radius: 0.5 }, at: 0, until: 4 };
  const hit = await sampled(feed, { ...sweep, from: [0, 0], to: [20, 0] });
  assert.equal(verdict(hit), "hit 1");
  near(hit.findings[0].body.position[1], -1.5 / Math.SQRT2);
  // Their centres are nearest at t = 0.6, when they are (2, 2) apart.
  const miss = await sampled(feed, { ...sweep, from: [-4, 0], to: [16, 0] });
  near(miss.findings[0].gap, 2 * Math.SQRT2 - 1.5);
  near(timeSeen(miss), 2.4);
  near(miss.findings[0].body.position[1], 2);
});

test("a move comes with its path and its contacts", async () => {
  const wall = { op: "put", body: 2, position: [6, 0], shape: { type: "box", half: [1, 50] } };
  const feed = await watched(server, "move", { dim: 2 }, ball(1, [0, 0]), wall);
  const move = await sampled(feed, { op: "move", body: 1, by: [8, 8], dry: true });
  assert.equal(verdict(move), "body 1, slide");
  [...move.end, ...move.hits[0].normal].forEach((value, i) => near(value, [4, 8, 0, -1, 0, 0][i]));
});

test("a move shows the shape that it took, or that there was no room", async () => {
  const feed = await watched(server, "crouch", { dim: 2 }, ball(1, [0, 0]), box(2, [0, 3], [9, 1]));
  const move = (radius) => ({ op: "move", body: 1, by: [1, 0], shape: { type: "sphere", radius }, dry: true });
  const [small, large] = [await sampled(feed, move(0.5)), await sampled(feed, move(3))];
  assert.deepEqual([verdict(small), small.shape.radius], ["body 1", 0.5]);
  assert.deepEqual([verdict(large), large.shape.radius], ["body 1, no room for its shape", 1]);
});

test("a push names whom it carried, pushed and crushed, and moves them in the picture", async () => {
  const riders = [ball(2, [0, 2]), ball(3, [5, 0]), ball(4, [-5, 0])].map((op) => ({ ...op, layers: 2 }));
  const bodies = [box(1, [0, 0], [3, 1]), box(9, [-7, 0], [1, 9]), ...riders];
  const feed = await watched(server, "push", { dim: 2 }, ...bodies);
  const push = (x, rest) => ({ op: "push", body: 1, position: [x, 0], movers: 2, up: [0, 1], ...rest });
  assert.equal(verdict(await sampled(feed, push(-2, { dry: true }))), "body 1, 2 carried, 4 stuck");
  assert.equal(verdict(await sampled(feed, ...bodies, push(2))), "body 1, 2 carried, 3 pushed");
  [2, 6].forEach((x, i) => assert.ok(Math.abs(feed.scene.body(2 + i).position[0] - x) < 1e-3));
});

test("a shot is not crowded out by a flood of rays", async () => {
  const feed = await watched(server, "busy", { dim: 2 }, ball(1, [5, 0]));
  const flood = { op: "ray", count: 20000, from: [0, 9], to: [9, 9], fields: ["body"] };
  await server.batch("busy", flood, { op: "ray", from: [0, 0], to: [9, 0] });
  const { queries, header } = await poll(feed);
  assert.deepEqual(
    [header.rows, queries.length < 200, queries.filter((query) => query.hitCount).length],
    [20001, true, 1],
  );
});
