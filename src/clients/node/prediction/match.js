// The authoritative game. Players send only their inputs, and collided decides where those take them.
import { addLevel, BOT_START, FIRST_PLAYER, startOf } from "./level.js";
import { addStep, PLAYER, TICK_SECONDS } from "./rules.js";

/** @import { Client, World } from "collided" */
/** @import { Input, State } from "./rules.js" */

const SEATS = 32;
/** Ticks that a player may save up while its inputs are delayed. Without a bound, it could outrun the clock. */
const MOST_CREDIT = 60;
const BOT_TICKS_EACH_WAY = 60;

export class Player {
  /** @type {Input[]} */
  inputs = [];
  confirmed = 0;
  credit = 0;
  placed = false;

  /**
   * @param {number} body
   * @param {number[]} position
   */
  constructor(body, position) {
    this.body = body;
    /** @type {State} */
    this.state = { position, rise: 0, grounded: false };
  }
}

export class Match {
  #bot = new Player(FIRST_PLAYER + SEATS, BOT_START);
  players = new Set([this.#bot]);
  /** @type {number[]} */
  #departed = [];

  /** @param {World} world */
  constructor(world) {
    this.world = world;
  }

  /** @type {(client: Client) => Promise<{match: Match, level: Uint8Array}>} `level` is the world file for the page. */
  static async start(client) {
    const world = await client.create(`prediction-${process.pid}`, { dim: 3, ttl: 60 });
    const batch = world.batch();
    addLevel(batch);
    await batch.send();
    return { match: new Match(world), level: await client.export(world.name) };
  }

  /** @returns {Player | undefined} None if the match is full. */
  join() {
    const taken = new Set([...this.players].map(({ body }) => body - FIRST_PLAYER));
    const seat = Array.from({ length: SEATS }).findIndex((_, i) => !taken.has(i));
    if (seat < 0) return undefined;
    const player = new Player(FIRST_PLAYER + seat, startOf(seat));
    this.players.add(player);
    return player;
  }

  /** @param {Player} player */
  leave(player) {
    this.players.delete(player);
    this.#departed.push(player.body);
  }

  /**
   * Runs the inputs that have arrived, each exactly once and in order, as the page has. That is one batch, and more only
   * while someone catches up, since a step needs the result of the one before.
   * @param {number} seconds Since the last tick.
   */
  async tick(seconds) {
    const bot = this.#bot;
    bot.inputs = [{ x: 1, z: Math.floor(bot.confirmed / BOT_TICKS_EACH_WAY) % 2 ? -1 : 1, jump: false }];
    for (const player of this.players) player.credit = Math.min(player.credit + seconds / TICK_SECONDS, MOST_CREDIT);
    do await this.#step();
    while (this.#ready().length > 0);
  }

  #ready() {
    return [...this.players].filter((player) => player.inputs.length > 0 && player.credit > 0);
  }

  async #step() {
    const batch = this.world.batch();
    for (const body of this.#departed.splice(0)) batch.remove({ body });
    for (const player of this.players) {
      if (!player.placed) batch.put({ body: player.body, shape: PLAYER, position: player.state.position });
      player.placed = true;
    }
    const movers = this.#ready();
    const results = movers.map(({ body, state, inputs }) => addStep(batch, body, state, inputs[0]));
    await batch.send();
    movers.forEach((player, i) => {
      player.state = results[i]();
      player.inputs.shift();
      player.confirmed++;
      player.credit--;
    });
  }
}
