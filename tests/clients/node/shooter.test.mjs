// The example shooter, played by scripted inputs on its generated level.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "../../../src/clients/node/dist/index.js";
import { Bot } from "../../../src/clients/node/example/bot.mjs";
import { Game } from "../../../src/clients/node/example/game.mjs";
import { generateLevel } from "../../../src/clients/node/example/level.mjs";

/** @import { Client } from "../../../src/clients/node/dist/index.js" */
/** @import { Snapshot } from "../../../src/clients/node/example/game.mjs" */
/** @import { Attack, Event, Input } from "../../../src/clients/node/example/rules.mjs" */

const [SOUTH, EAST, NORTH] = [0, Math.PI / 2, Math.PI];

class Match {
  /** @type {Event[]} */
  events = [];
  /** @type {Snapshot[]} */
  snapshots = [];

  /** @param {Game} game */
  constructor(game) {
    this.game = game;
  }

  /**
   * The inputs arrive in the first of these ticks.
   * @param {number} ticks
   * @param {Input[]} inputs
   */
  async play(ticks, ...inputs) {
    for (let i = 0; i < ticks; i++) {
      const { snapshot, events } = await this.game.step(i ? [] : inputs);
      this.snapshots.push(snapshot);
      this.events.push(...events);
    }
  }

  /** @type {(weapon: Attack["weapon"], aim: number[], seen?: number) => Input} */
  attack = (weapon, aim, seen = this.game.tick) => ({ player: 1, attack: { weapon, aim, seen } });

  /** @param {number} id */
  player(id = 1) {
    return this.game.players.get(id) ?? assert.fail();
  }

  /** @param {string} kind */
  victims(kind) {
    return this.events.filter((event) => event.kind === kind).map((event) => event.player);
  }
}

/**
 * @param {string} name
 * @param {number[][]} spawns Those of players 1, 2 and so on.
 * @param {(match: Match, client: Client) => Promise<void>} body
 */
function matchTest(name, spawns, body) {
  test(name, async () => {
    const client = await connect(process.env.COLLIDED_SERVER);
    try {
      const players = spawns.map((_, i) => i + 1);
      const game = new Game({ ...(await generateLevel(client, name)), spawns }, players);
      await game.start();
      await body(new Match(game), client);
    } finally {
      client.close();
    }
  });
}

/** @type {(actual: number[], expected: number[], slack?: number) => void} */
function assertNear(actual, expected, slack = 0.01) {
  assert.ok(Math.hypot(...expected.map((x, i) => x - actual[i])) < slack, `${actual} is not ${expected}`);
}

const RING = Array.from({ length: 16 }, (_, i) => [6 * Math.cos(i * 2.4), 0, 6 * Math.sin(i * 2.4)]);

matchTest("each tick of 16 players is one request", RING, async (match, client) => {
  const count = async () => /** @type {Record<string, number>} */ ((await client.call("status")).requests);
  const bots = RING.map((_, i) => new Bot(i + 1, 50, Object.values(match.game.level.sites)));
  const before = await count();
  for (let tick = 0; tick < 300; tick++) await match.play(1, ...bots.map((bot) => bot.play(match.snapshots)));
  assert.deepEqual(await count(), { ...before, batch: before.batch + 300, status: before.status + 1 });
  for (const kind of ["shot", "shot through wood", "hit by a bolt", "blasted", "died"]) {
    assert.ok(match.victims(kind).length, kind);
  }
});

matchTest("a jump comes down again, and stairs lead to the balcony", [[-18, 0, 4]], async (match) => {
  await match.play(1);
  await match.play(21, { player: 1, jump: true });
  assertNear(match.player().feet, [-18, 7 ** 2 / 40, 4], 0.1);
  await match.play(25);
  await match.play(100, { player: 1, heading: NORTH, run: true });
  assertNear(match.player().feet, [-18, 3, -6], 0.3);
});

matchTest("only a crouch fits under the roof, and there is no standing up there", [[-4, 0, 7]], async (match) => {
  await match.play(20, { player: 1, heading: SOUTH, run: true });
  assert.ok(match.player().feet[2] < 8);
  await match.play(40, { player: 1, run: true, crouch: true });
  await match.play(2, { player: 1, run: true });
  assertNear(match.player().eye, [-4, 1.05, 9.75], 0.2);
  await match.play(60);
  assertNear([match.player().eye[1]], [1.65]);
});

const RIDERS = [
  [-10.1, 0.2, -10],
  [-10.9, 0.2, -10],
  [11.5, 0.2, 10],
  [-10.5, 0, -7],
];

matchTest("the lift and the platform carry their riders, and the lift crushes", RIDERS, async (match) => {
  await match.play(240);
  assertNear(match.player(1).feet, [-10.1, 3, -10]);
  assertNear(match.player(2).feet, [-10.9, 3, -10]);
  assertNear(match.player(3).feet, [10 + 1.5 * Math.cos(4), 0.2, 10 - 1.5 * Math.sin(4)]);
  match.game.level.spawns = [[0, 0, 0]];
  await match.play(30, { player: 4, heading: NORTH, run: true });
  await match.play(100, { player: 4 });
  assert.deepEqual([match.victims("crushed"), match.victims("died")], [[4], [4]]);
});

matchTest("the door pushes a player aside, and waits rather than crush", [[10.2, 0, -6]], async (match) => {
  await match.play(20);
  await match.play(20, { player: 1, heading: NORTH, run: true });
  await match.play(120, { player: 1 });
  assertNear(match.player().feet, [9.4, 0, -8], 0.15);
  assert.ok(match.victims("pushed").length && match.victims("held the door").length);
  assert.deepEqual(match.victims("crushed"), []);
});

const BEHIND_PANELS = [
  [0, 0, 0],
  [0, 0, -5],
  [0, 0, 5],
  [5, 0, 0],
];

matchTest("a shot goes through wood and not steel, and finds the head", BEHIND_PANELS, async (match) => {
  for (const aim of [match.player(2).chestPosition, match.player(3).chestPosition, match.player(4).eye]) {
    await match.play(1, match.attack("rifle", aim));
  }
  const healths = [2, 3, 4].map((id) => match.player(id).health);
  assert.deepEqual(healths, [95, 100, 70]);
});

const RUNNER = [
  [-10, 0, 0],
  [8, 0, -3],
];

matchTest("a shot is judged at the time that the shooter saw", RUNNER, async (match) => {
  await match.play(20, { player: 2, heading: SOUTH, run: true });
  const aim = match.player(2).eye;
  await match.play(10);
  await match.play(1, match.attack("rifle", aim, 20), match.attack("rifle", aim, 30));
  assert.deepEqual([match.victims("shot"), match.victims("missed")], [[2], [1]]);
});

matchTest("a shot at a player's last life does not hurt the next", RUNNER, async (match) => {
  const aim = match.player(2).eye;
  match.game.level.spawns = [[0, 0, 15]];
  match.player(2).health = 0;
  await match.play(3);
  await match.play(1, match.attack("rifle", aim, 0.5));
  assert.deepEqual([match.victims("shot"), match.player(2).health], [[2], 100]);
});

matchTest("a bolt meets a runner's head between two ticks", RUNNER, async (match) => {
  await match.play(12, { player: 2, heading: SOUTH, run: true });
  // It flies 18 m in 18 ticks, and by then the runner has come to z = 0.
  await match.play(25, match.attack("bolt", [8, 1.65, 0]), match.attack("bolt", match.player(2).eye));
  assert.deepEqual([match.victims("hit by a bolt"), match.player(2).health], [[2], 10]);
});

const AROUND_A_PANEL = [
  [0, 0, 1.5],
  [1, 0, 4],
  [2.5, 0, 1],
];

matchTest("a grenade bounces, and spares whoever is behind cover", AROUND_A_PANEL, async (match) => {
  await match.play(92, match.attack("grenade", [0, 0, 1.5]));
  assert.deepEqual(match.victims("blasted"), [1, 3]);
  assert.deepEqual(match.game.grenades, []);
});

const BEFORE_PADS = [
  [-15, 0, 12],
  [12, 0, 0],
];

matchTest("triggers heal and launch", BEFORE_PADS, async (match) => {
  match.player(1).health = 50;
  await match.play(60, ...[1, 2].map((player) => ({ player, heading: EAST, run: true })));
  const kinds = match.events.map(({ kind, player }) => `${player} ${kind}`).sort();
  assert.deepEqual(kinds, ["1 began healing", "1 stopped healing", "2 launched"]);
  // The pad and the capsule are 3.8 m wide together.
  assertNear([match.player(1).health], [50 + (20 * 3.8) / 6], 0.5);
  const heights = match.snapshots.map(({ players }) => players.get(2)?.feet[1] ?? 0);
  assertNear([Math.max(...heights)], [12 ** 2 / 40], 0.15);
});

matchTest("one player's nonsense does not cost the others their tick", RUNNER, async (match) => {
  const attacks = [
    match.attack("rifle", [NaN, 0, 0]),
    match.attack("bolt", [1e300, 0, 0]),
    match.attack("rifle", [0, 0, 0], NaN),
  ];
  await match.play(10, { player: 1, heading: NaN, run: true }, ...attacks, { player: 99 }, { player: 2, run: true });
  assertNear(match.player(2).feet, [8, 0, -2]);
});
