// local.mjs TRIANGLES: times the WebAssembly engine beside Rapier's, both in this process, on one mesh. The file holds
// nine float32 for each triangle, in metres with +y up.
import { readFileSync, statSync } from "node:fs";
import rapier from "@dimforge/rapier3d-compat";
import { connect } from "../../../src/clients/node/dist/index.js";

const [RAYS, BATCHES, WALKS, STEPS, ROUNDS] = [1000, 20, 20, 100, 15];
const [STRIDE, FALL, RADIUS, HALF_HEIGHT, STEP] = [0.1, 0.02, 0.4, 0.5, 0.35];

const vertices = new Float32Array(new Uint8Array(readFileSync(process.argv[2])).buffer);
const indices = Uint32Array.from({ length: vertices.length / 3 }, (_, i) => i);

const world = await (await connect("local:")).create("bench", { dim: 3 });
function run(name, op) {
  const batch = world.batch();
  batch[name](op);
  return batch.sendSync()[0];
}
const capsule = { type: "capsule", a: [0, -HALF_HEIGHT, 0], b: [0, HALF_HEIGHT, 0], radius: RADIUS };
run("put", { body: 1, shape: { type: "mesh", vertices, indices } });

await rapier.init();
const peer = new rapier.World({ x: 0, y: 0, z: 0 });
peer.createCollider(rapier.ColliderDesc.trimesh(vertices, indices));
peer.step();

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

/** The centre of a character that stands freely on a level triangle. */
function standingPlace() {
  for (let tries = 0; tries < 100_000; tries++) {
    const at = 9 * Math.floor((random() * vertices.length) / 9);
    const [x, y, z] = [0, 1, 2].map(
      (axis) => (vertices[at + axis] + vertices[at + axis + 3] + vertices[at + axis + 6]) / 3,
    );
    const position = [x, y + HALF_HEIGHT + RADIUS + 0.05, z];
    const floor = run("ray", { from: position, to: [x, y - 0.1, z] }).hits[0];
    if (floor?.normal[1] > 0.95 && !floor.back && !run("overlap", { shape: capsule, position }).hits.length)
      return position;
  }
  throw new Error("the level has no floor that faces +y");
}

// Shots from standing places, 5 to 50 m long and mostly level.
const places = Array.from({ length: 500 }, standingPlace);
const shots = Array.from({ length: BATCHES }, () => {
  const [from, to] = [new Float32Array(3 * RAYS), new Float32Array(3 * RAYS)];
  for (let i = 0; i < RAYS; i++) {
    const [start, angle, length] = [
      places[Math.floor(random() * places.length)],
      2 * Math.PI * random(),
      5 + 45 * random(),
    ];
    const heading = [Math.cos(angle), 0.4 * (random() - 0.5), Math.sin(angle)];
    from.set(start, 3 * i);
    to.set(
      start.map((value, axis) => value + length * heading[axis]),
      3 * i,
    );
  }
  return { from, to };
});
// Walks along a gentle curve, which lead into walls and over steps.
const walks = places.slice(0, WALKS).map((start) => {
  const [angle, turn] = [2 * Math.PI * random(), 0.04 * (random() - 0.5)];
  const stride = (_, i) => [STRIDE * Math.cos(angle + turn * i), -FALL, STRIDE * Math.sin(angle + turn * i)];
  return { start, strides: Array.from({ length: STEPS }, stride) };
});

// Each contender returns a total by which the two can be seen to have done the same work.

function castCollided() {
  let hits = 0;
  for (const { from, to } of shots) {
    const { body } = run("ray", { count: RAYS, from, to, mask: 1, fields: ["body", "t"] });
    for (let i = 0; i < RAYS; i++) hits += body[i] === 0 ? 0 : 1;
  }
  return hits;
}

const ray = new rapier.Ray({ x: 0, y: 0, z: 0 }, { x: 0, y: 0, z: 0 });
function castRapier() {
  let hits = 0;
  for (const { from, to } of shots) {
    for (let i = 0; i < 3 * RAYS; i += 3) {
      ray.origin.x = from[i];
      ray.origin.y = from[i + 1];
      ray.origin.z = from[i + 2];
      ray.dir.x = to[i] - from[i];
      ray.dir.y = to[i + 1] - from[i + 1];
      ray.dir.z = to[i + 2] - from[i + 2];
      if (peer.castRay(ray, 1, true)) hits++;
    }
  }
  return hits;
}

/** The metres that the walks cover, given a function that puts the character somewhere and one that moves it. */
function walk(place, move) {
  let metres = 0;
  for (const { start, strides } of walks) {
    place(start);
    let [x, , z] = start;
    for (const by of strides) {
      const position = move(by);
      metres += Math.hypot(position[0] - x, position[2] - z);
      [x, , z] = position;
    }
  }
  return metres;
}

const walkCollided = () =>
  walk(
    (position) => run("put", { body: 2, shape: capsule, position, layers: 2 }),
    (by) => run("move", { body: 2, by, up: [0, 1, 0], step: STEP, snap: STEP }).position,
  );

function compare(what, count, ours, theirs, tolerance) {
  const rounds = Array.from({ length: ROUNDS }, () =>
    [ours, theirs].map((contender) => {
      const began = performance.now();
      const total = contender();
      return { total, time: (1000 * (performance.now() - began)) / count };
    }),
  );
  const [mine, other] = rounds[0].map(({ total }) => total);
  if (Math.abs(mine - other) > tolerance * mine) throw new Error(`${what}: the totals are ${mine} and ${other}`);
  const median = (pick) => rounds.map(pick).sort((a, b) => a - b)[ROUNDS >> 1];
  const times = [0, 1].map((side) => median((round) => round[side].time).toFixed(1));
  const ratio = median(([a, b]) => b.time / a.time).toFixed(2);
  console.log(`  ${what}: collided ${times[0]} us, Rapier ${times[1]} us, ${ratio}x as fast`);
}

const size = statSync(new URL("../../../src/clients/node/dist/engine.wasm", import.meta.url)).size;
console.log(
  `In this process, on ${indices.length / 3} triangles (Rapier ${rapier.version()}; our module: ${size} bytes):`,
);
compare("1,000 rays", BATCHES, castCollided, castRapier, 0.002);

const character = peer.createCollider(rapier.ColliderDesc.capsule(HALF_HEIGHT, RADIUS));
const controller = peer.createCharacterController(0.01);
controller.enableAutostep(STEP, 0.1, false);
controller.enableSnapToGround(STEP);
peer.step();
const walkRapier = () =>
  walk(
    ([x, y, z]) => character.setTranslation({ x, y, z }),
    ([x, y, z]) => {
      controller.computeColliderMovement(character, { x, y, z });
      const [was, by] = [character.translation(), controller.computedMovement()];
      const now = { x: was.x + by.x, y: was.y + by.y, z: was.z + by.z };
      character.setTranslation(now);
      return [now.x, now.y, now.z];
    },
  );
compare("One character's move", WALKS * STEPS, walkCollided, walkRapier, 0.15);
