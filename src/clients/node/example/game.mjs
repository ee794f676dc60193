// An authoritative top-down shooter. Each tick is one batch: the shots, the moves, and a commit to rewind to.

/** @import { Client, World } from "collided" */
/** @typedef {{ aim: number[], seen: number }} Shot The point aimed at, and the tick that was on the player's screen. */
/** @typedef {{ player: number, heading: number, shot?: Shot }} Input */
/** @typedef {{ tick: number, positions: Map<number, number[]> }} Snapshot */
/** @typedef {{ player: number, blocked: boolean, hit: boolean, hitWithoutRewind: boolean }} Verdict */

export const TICK_RATE = 60;
const SPEED = 6;
const WALLS = 1;
const PLAYERS = 2;

/** Centre and half size of each wall: the border, and four pillars. */
const LEVEL = [
  [0, 16, 17, 1],
  [0, -16, 17, 1],
  [16, 0, 1, 17],
  [-16, 0, 1, 17],
  [7, 7, 1, 2],
  [-7, 7, 2, 1],
  [7, -7, 2, 1],
  [-7, -7, 1, 2],
];

export class Game {
  tick = 0;
  /** @type {Map<number, number[]>} */
  positions = new Map();
  /** @type {Map<number, number>} */
  headings = new Map();

  /** @param {World} world */
  constructor(world) {
    this.world = world;
  }

  /**
   * @param {Client} client
   * @param {string} name
   * @param {number[]} players Their ids, below 1000.
   */
  static async start(client, name, players) {
    // History is also the most lag that a player can claim. The ttl cleans up after a game server that crashes.
    const game = new Game(await client.create(name, { dim: 2, history: TICK_RATE / 4, ttl: 60 }));
    const batch = game.world.batch();
    LEVEL.forEach(([x, y, ...half], i) => {
      batch.put({ body: 1000 + i, shape: { type: "box", half }, position: [x, y], layers: WALLS });
    });
    players.forEach((body, i) => {
      const angle = (2 * Math.PI * i) / players.length;
      const position = [4 * Math.cos(angle), 4 * Math.sin(angle)];
      game.positions.set(body, position);
      batch.put({ body, shape: { type: "circle", radius: 0.4 }, position, layers: PLAYERS });
    });
    batch.commit({ tick: game.tick });
    await batch.send();
    return game;
  }

  /**
   * @param {Input[]} inputs What has arrived since the last tick.
   * @returns {Promise<{ snapshot: Snapshot, verdicts: Verdict[] }>}
   */
  async step(inputs) {
    const batch = this.world.batch();
    const shots = [];
    for (const { player, heading, shot } of inputs) {
      const from = this.positions.get(player);
      if (!from) continue;
      this.headings.set(player, heading);
      if (!shot) continue;
      const ray = { from, to: shot.aim, ignore: player };
      // A real game casts only the first of these; the second shows what rewinding is worth.
      shots.push({ player, rewound: batch.ray({ ...ray, at: shot.seen }), present: batch.ray(ray) });
    }
    const moves = [...this.headings].map(([body, heading]) => {
      const by = [(Math.cos(heading) * SPEED) / TICK_RATE, (Math.sin(heading) * SPEED) / TICK_RATE];
      return { body, move: batch.move({ body, by, mask: WALLS | PLAYERS }) };
    });
    batch.commit({ tick: ++this.tick });
    await batch.send();

    for (const { body, move } of moves) this.positions.set(body, move.result.position);
    const verdicts = shots.map(({ player, rewound, present }) => {
      const body = rewound.result.hits[0]?.body;
      const hit = this.positions.has(body);
      const hitWithoutRewind = this.positions.has(present.result.hits[0]?.body);
      return { player, blocked: body !== undefined && !hit, hit, hitWithoutRewind };
    });
    return { snapshot: { tick: this.tick, positions: new Map(this.positions) }, verdicts };
  }
}
