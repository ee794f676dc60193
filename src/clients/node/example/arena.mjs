// Has 16 bots play game.mjs, and prints what happened. Time is simulated, so the match runs as fast as the server
// answers.
import { randomUUID } from "node:crypto";
import { parseArgs } from "node:util";
import { connect } from "collided";
import { Bot } from "./bot.mjs";
import { Game } from "./game.mjs";
import { copyLevel, generateLevel } from "./level.mjs";
import { TICK_RATE } from "./rules.mjs";

/** @import { Client } from "collided" */
/** @import { Snapshot } from "./game.mjs" */
/** @import { Level } from "./level.mjs" */
/** @import { Event } from "./rules.mjs" */

const USAGE = "node arena.mjs [HOST:PORT] [SECONDS] [--level WORLD] [--wood MATERIAL]...";
const PLAYERS = 16;
const LAGS = [0, 40, 80, 120, 160, 200];

/**
 * @param {Level} level
 * @param {number} seconds
 */
async function play(level, seconds) {
  const places = [...Object.values(level.sites), ...level.spawns.slice(0, PLAYERS)];
  const bots = Array.from({ length: PLAYERS }, (_, i) => new Bot(i + 1, LAGS[i % LAGS.length], places));
  const players = bots.map((bot) => bot.player);
  const game = new Game(level, players);
  await game.start();

  /** @type {Snapshot[]} */
  let snapshots = [];
  /** @type {Event[]} */
  const all = [];
  while (game.tick < seconds * TICK_RATE) {
    const { snapshot, events } = await game.step(bots.map((bot) => bot.play(snapshots)));
    snapshots = [...snapshots.slice(-TICK_RATE), snapshot];
    all.push(...events);
  }
  console.log(`${PLAYERS} players, ${game.tick} ticks`);
  printEvents(all);
  printHitRates(all, bots);
}

/** @param {Event[]} events */
function printEvents(events) {
  for (const kind of [...new Set(events.map((event) => event.kind))].sort()) {
    console.log(`${events.filter((event) => event.kind === kind).length}`.padStart(7), kind);
  }
}

/**
 * Leaves out the shots at walls, which a player would not have fired.
 * @param {Event[]} events
 * @param {Bot[]} bots
 */
function printHitRates(events, bots) {
  /** @param {string[]} cells */
  const printRow = (...cells) => console.log(cells.map((cell, i) => cell.padStart([7, 7, 13, 16][i])).join(""));
  console.log();
  printRow("lag", "shots", "with rewind", "without rewind");
  for (const lag of LAGS) {
    const own = events.filter(({ player, by = player }) => bots[by - 1].lag === lag);
    /** @param {string[]} kinds */
    const count = (...kinds) => own.filter((event) => kinds.includes(event.kind)).length;
    const hits = count("shot", "shot through wood");
    const shots = hits + count("missed");
    const rates = [hits, count("would hit without rewind")].map((part) => Math.round((100 * part) / (shots || 1)));
    printRow(`${lag} ms`, `${shots}`, ...rates.map((rate) => `${rate}%`));
  }
}

/** @type {Client | undefined} */
let client;
try {
  const { values, positionals } = parseArgs({
    options: { level: { type: "string" }, wood: { type: "string", multiple: true } },
    allowPositionals: true,
  });
  const [address = "127.0.0.1:7420", length = "30", ...extra] = positionals;
  const [seconds, ...wood] = [length, ...(values.wood ?? [])].map(Number);
  if (extra.length || !(seconds > 0) || !wood.every(Number.isInteger)) throw new Error(`usage: ${USAGE}`);

  client = await connect(address, { token: process.env.COLLIDED_TOKEN });
  const name = `arena-${randomUUID()}`;
  await play(await (values.level ? copyLevel(client, name, values.level, wood) : generateLevel(client, name)), seconds);
  await client.drop(name);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
} finally {
  client?.close();
}
