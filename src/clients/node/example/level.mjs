// Makes a match's world, of a generated level or of one that was imported, and tells where things go in it.
import { FIXTURES, NAMES } from "./fixtures.mjs";
import { STANDING } from "./player.mjs";
import { FIRST_WALL, STEEL, TICK_RATE, WALLS, WOOD } from "./rules.mjs";
import { add, distance, scale, seededRandom, UP, ZERO } from "./vector.mjs";

/** @import { Client, World } from "collided" */
/** @import { Sites } from "./fixtures.mjs" */
/** @import { Vector } from "./vector.mjs" */

/**
 * @typedef {object} Level
 * @property {World} world
 * @property {Vector[]} spawns
 * @property {Sites} sites
 * @property {number} bottom Whoever falls below this height dies.
 * @property {Set<number>} wood The materials that bullets go through.
 */

// The history is also the most lag that a player can claim. The ttl cleans up after a game server that crashes.
const SETTINGS = { history: TICK_RATE / 4, ttl: 60 };
/** How far below the lowest ground a fall ends. */
const DROP = 10;
/** No level is expected to reach further from its origin. */
const FAR = 1e5;
/** How many places are tried in an imported level. */
const PROBES = 1000;
/** Spawns are within this distance of one place, so that the players of a large level meet. */
const ARENA_RADIUS = 25;

/** The lowest and the highest corner of each box. */
const BOXES = {
  floor: [-20, -1, -20, 20, 0, 20],
  "north wall": [-20, 0, -21, 20, 9, -20],
  "south wall": [-20, 0, 20, 20, 9, 21],
  "west wall": [-21, 0, -20, -20, 9, 20],
  "east wall": [20, 0, -20, 21, 9, 20],
  balcony: [-20, 0, -20, -12, 3, -4],
  "left of the door": [2, 0, -8.3, 9, 3, -7.7],
  "right of the door": [11, 0, -8.3, 20, 3, -7.7],
  "low roof": [-6, 1.4, 8, -2, 1.9, 12],
  ...Object.fromEntries(
    Array.from({ length: 12 }, (_, i) => [`stair ${i + 1}`, [-20, 0, 1.5 - i / 2, -16, (i + 1) / 4, 2 - i / 2]]),
  ),
};

/**
 * A yard with stairs and a lift up to a balcony, a doorway, and a roof to crouch under.
 * @param {Client} client
 * @param {string} name
 * @returns {Promise<Level>}
 */
export async function generateLevel(client, name) {
  const world = await client.create(name, { dim: 3, ...SETTINGS });
  const batch = world.batch();
  Object.entries(BOXES).forEach(([label, corners], i) => {
    const [low, high] = [corners.slice(0, 3), corners.slice(3)];
    const half = scale(add(high, low, -1), 0.5);
    batch.put({ body: FIRST_WALL + i, label, shape: { type: "box", half }, position: add(low, half), material: STEEL });
  });
  await batch.send();
  const spawns = Array.from({ length: 16 }, (_, i) => [6 * Math.cos(i * 2.4), 0, 6 * Math.sin(i * 2.4)]);
  const sites = {
    turntable: [10, 0, 10],
    lift: [-10.5, 0, -10],
    door: [10, 0, -8],
    woodPanel: [0, 0, -3],
    steelPanel: [0, 0, 3],
    jumpPad: [14, 0, 0],
    healingPad: [-12, 0, 12],
  };
  return { world, spawns, sites, bottom: -DROP, wood: new Set([WOOD]) };
}

/**
 * The level's lowest and highest corner, found by closing in on it with a wide plate from each side.
 * @param {World} world
 */
async function findBounds(world) {
  const batch = world.batch();
  const sweeps = [-FAR, FAR].map((start) =>
    [0, 1, 2].map((axis) => {
      const half = ZERO.map((_, i) => (i === axis ? 1 : FAR));
      const from = ZERO.map((_, i) => (i === axis ? start : 0));
      return batch.sweep({ shape: { type: "box", half }, from, to: scale(from, -1), mask: WALLS });
    }),
  );
  await batch.send();
  if (!sweeps[0][0].result.hits.length) throw new Error(`the level has no body on layer ${WALLS}`);
  return sweeps.map((side) => side.map((sweep, axis) => sweep.result.hits[0].point[axis]));
}

/**
 * Points of level ground, on every storey.
 * @param {World} world
 * @param {Vector} low
 * @param {Vector} high
 */
async function findGround(world, low, high) {
  const [batch, random] = [world.batch(), seededRandom(1)];
  const rays = Array.from({ length: PROBES }, () => {
    const [x, , z] = low.map((least, axis) => least + random() * (high[axis] - least));
    return batch.ray({ from: [x, high[1] + 1, z], to: [x, low[1] - 1, z], mode: "all", mask: WALLS });
  });
  await batch.send();
  return rays
    .flatMap((ray) => ray.result.hits.filter((hit) => hit.normal[1] > 0.95 && !hit.back))
    .map((hit) => hit.point);
}

/**
 * A copy of a 3D world in metres with y up, as `collided import` makes it. A fixture that finds no room is left out.
 * @param {Client} client
 * @param {string} name
 * @param {string} source The world to copy.
 * @param {number[]} wood Those of its materials that bullets go through.
 * @returns {Promise<Level>}
 */
export async function copyLevel(client, name, source, wood = []) {
  if ((await client.info(source)).dim !== 3) throw new Error(`the world "${source}" is 2D, and this game is 3D`);
  const world = await client.create(name, { from: source, ...SETTINGS });
  const [low, high] = await findBounds(world);
  const ground = await findGround(world, low, high);

  // Each place is tried a little above the ground, which need not be quite flat.
  const batch = world.batch();
  const rooms = NAMES.map((fixture) => ({ room: FIXTURES[fixture].half, ...FIXTURES[fixture] }).room);
  const places = ground.map((point) => {
    const above = { position: add(point, UP, 0.1), mask: WALLS, limit: 1 };
    const fixtures = rooms.map((half) =>
      batch.overlap({ ...above, shape: { type: "box", half }, position: add(above.position, UP, half[1]) }),
    );
    return { point, fixtures, player: batch.overlap({ ...above, shape: STANDING.shape }) };
  });
  await batch.send();

  let free = places.filter((place) => !place.player.result.hits.length);
  if (!free.length) throw new Error(`the world "${source}" has no ground to stand on: is it in metres, with y up?`);
  // The arena is around the place that has the most others near it.
  /** @type {(centre: Vector) => typeof free} */
  const around = (centre) => free.filter(({ point }) => distance(point, centre) < ARENA_RADIUS);
  free = free.map(({ point }) => around(point)).reduce((best, near) => (near.length > best.length ? near : best));

  /** @type {Sites} */
  const sites = {};
  NAMES.forEach((fixture, i) => {
    const site = free.find((place) => !place.fixtures[i].result.hits.length)?.point;
    const others = free.filter(({ point }) => site && distance(point, site) > 2 * Math.hypot(...rooms[i]));
    if (!others.length) return;
    sites[fixture] = site;
    free = others;
  });
  return {
    world,
    spawns: free.map(({ point }) => point),
    sites,
    bottom: low[1] - DROP,
    wood: new Set([WOOD, ...wood]),
  };
}
