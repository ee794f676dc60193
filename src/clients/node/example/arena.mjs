// Plays game.mjs with bots that aim perfectly at what they see, which is late by their lag, and prints their hit rates.
// Time is simulated, so the match runs as fast as the server answers.
//
//     node arena.mjs [HOST:PORT] [SECONDS]
import { randomUUID } from "node:crypto";
import { connect } from "collided";
import { Game, TICK_RATE } from "./game.mjs";

/** @import { Input, Snapshot } from "./game.mjs" */

const LAGS = [0, 40, 80, 120, 160, 200];

class Bot {
  heading = 0;
  score = { shots: 0, hits: 0, hitsWithoutRewind: 0 };

  /**
   * @param {number} player
   * @param {number} lag Milliseconds from a tick to the arrival of the input that answers it.
   */
  constructor(player, lag) {
    this.player = player;
    this.lag = lag;
    this.seed = 7919 * player;
  }

  random() {
    this.seed = (this.seed * 48271) % 2147483647;
    return this.seed / 2147483647;
  }

  /**
   * The input that reaches the server now.
   * @param {Snapshot[]} snapshots The latest ones, oldest first.
   * @returns {Input}
   */
  play(snapshots) {
    if (this.random() < 0.03) this.heading = 2 * Math.PI * this.random();
    const input = { player: this.player, heading: this.heading };
    const index = snapshots.length - 1 - (this.lag * TICK_RATE) / 1000;
    if (index < 0 || this.random() > 0.2) return input;

    // Like a game client, it draws the others between two snapshots.
    const [earlier, later, fraction] = [snapshots[Math.floor(index)], snapshots[Math.ceil(index)], index % 1];
    const others = [...earlier.positions].filter(([player]) => player !== this.player);
    const [target, from] = others[Math.floor(this.random() * others.length)];
    const to = later.positions.get(target) ?? from;
    const aim = from.map((x, axis) => x + (to[axis] - x) * fraction);
    return { ...input, shot: { aim, seen: earlier.tick + fraction } };
  }
}

const [address = "127.0.0.1:7420", seconds = "30"] = process.argv.slice(2);
const client = await connect(address, { token: process.env.COLLIDED_TOKEN });
const bots = LAGS.map((lag, i) => new Bot(i + 1, lag));
const players = bots.map((bot) => bot.player);
const game = await Game.start(client, `arena-${randomUUID()}`, players);

/** @type {Snapshot[]} */
let snapshots = [];
while (game.tick < Number(seconds) * TICK_RATE) {
  const { snapshot, verdicts } = await game.step(bots.map((bot) => bot.play(snapshots)));
  snapshots = [...snapshots.slice(-TICK_RATE), snapshot];
  for (const { player, blocked, hit, hitWithoutRewind } of verdicts) {
    if (blocked) continue; // A player would not have fired at a wall.
    const { score } = bots[player - 1];
    score.shots++;
    score.hits += Number(hit);
    score.hitsWithoutRewind += Number(hitWithoutRewind);
  }
}
await client.drop(game.world.name);
client.close();

/** @param {string[]} cells */
const printRow = (...cells) => console.log(cells.map((cell, i) => cell.padStart([6, 7, 13, 16][i])).join(""));
printRow("lag", "shots", "with rewind", "without rewind");
for (const { lag, score } of bots) {
  const rates = [score.hits, score.hitsWithoutRewind].map((hits) => `${Math.round((100 * hits) / score.shots)}%`);
  printRow(`${lag} ms`, `${score.shots}`, ...rates);
}
