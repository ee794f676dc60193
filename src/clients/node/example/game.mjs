// An authoritative shooter in which a whole tick is one batch. Ops run in order and each sees the ones before it, so
// nothing in a tick has to wait for a result: hitboxes follow their player, and shots start from a body.
import { Fixtures } from "./fixtures.mjs";
import { Player } from "./player.mjs";
import { Bolt, fireRifle, Grenade } from "./weapons.mjs";

/** @import { Batch } from "collided" */
/** @import { Level } from "./level.mjs" */
/** @import { Attack, Event, Input, Reader } from "./rules.mjs" */
/** @import { Vector } from "./vector.mjs" */

/**
 * @typedef {object} Snapshot What the players' clients are sent.
 * @property {number} tick
 * @property {Map<number, { born: number, feet: Vector, chest: Vector }>} players
 */

/** Past this an aim is no place in a level, and might have the whole tick's batch refused. */
const FURTHEST_AIM = 1e6;

/** @type {(attack: Attack) => boolean} */
const isSound = ({ aim, seen }) => Number.isFinite(seen) && aim.length === 3 && Math.hypot(...aim) < FURTHEST_AIM;

export class Game {
  tick = 0;
  spawned = 0;
  thrown = 0;
  /** @type {Bolt[]} */
  bolts = [];
  /** @type {Grenade[]} */
  grenades = [];

  /**
   * @param {Level} level
   * @param {number[]} players Their numbers, from 1 to 999.
   */
  constructor(level, players) {
    this.level = level;
    this.fixtures = new Fixtures(level.sites);
    this.players = new Map(players.map((id) => [id, new Player(id)]));
  }

  async start() {
    const batch = this.level.world.batch();
    this.fixtures.put(batch);
    for (const player of this.players.values()) this.spawn(batch, player);
    batch.commit({ tick: this.tick });
    await batch.send();
  }

  /**
   * Plays one tick, in one round trip.
   * @param {Input[]} inputs What has arrived since the last tick.
   * @returns {Promise<{ snapshot: Snapshot, events: Event[] }>}
   */
  async step(inputs) {
    const tick = ++this.tick;
    const players = [...this.players.values()];
    const batch = this.level.world.batch();

    for (const player of players) if (player.health <= 0) this.spawn(batch, player);

    // Everything moves: first what carries and pushes the players, and then they themselves.
    const readers = [this.fixtures.move(batch, tick)];
    for (const input of inputs) this.players.get(input.player)?.steer(input);
    for (const player of players) player.pose(batch);
    readers.push(...players.map((player) => player.move(batch)));

    // This is the state that the snapshot shows, and that later shots are rewound to.
    batch.commit({ tick });

    for (const { player, attack } of inputs) {
      const attacker = this.players.get(player);
      if (attacker && attack && isSound(attack)) readers.push(...this.attack(batch, attacker, attack));
    }
    readers.push(...this.bolts.map((bolt) => bolt.fly(batch, tick)));
    readers.push(
      ...this.grenades.map((each) => (each.ticksLeft ? each.fly(batch) : each.explode(batch, players.length))),
    );
    this.grenades = this.grenades.filter((grenade) => grenade.ticksLeft > 0);
    readers.push(this.fixtures.lookAhead(batch, tick));

    await batch.send();
    const events = this.takeIn(readers);
    this.bolts = this.bolts.filter((bolt) => bolt.ticksLeft > 0);
    const seen = new Map(
      players.map(({ id, born, feet, chestPosition }) => [id, { born, feet, chest: chestPosition }]),
    );
    return { snapshot: { tick, players: seen }, events };
  }

  /**
   * @param {Batch} batch
   * @param {Player} player
   */
  spawn(batch, player) {
    const { spawns } = this.level;
    player.spawn(batch, spawns[this.spawned++ % spawns.length], this.tick);
  }

  /**
   * @param {Batch} batch
   * @param {Player} attacker
   * @param {Attack} attack
   * @returns {Reader[]}
   */
  attack(batch, attacker, attack) {
    if (attack.weapon === "rifle") return [fireRifle(batch, attacker, attack, this.level.wood)];
    if (attack.weapon === "bolt") this.bolts.push(new Bolt(attacker, attack.aim));
    else this.grenades.push(new Grenade(batch, attacker, attack.aim, this.thrown++));
    return [];
  }

  /**
   * Reads the batch's results, and applies the damage. The dead spawn again in the next tick.
   * @param {Reader[]} readers
   */
  takeIn(readers) {
    /** @type {Event[]} */
    const events = [];
    /** @param {Event} event */
    const report = (event) => {
      events.push(event);
      const player = this.players.get(event.player);
      if (!player || !event.damage || player.health <= 0) return;
      if ((event.at ?? this.tick) < player.born) return; // It hit their last life.
      player.health -= event.damage;
      if (player.health <= 0) events.push({ kind: "died", player: player.id, by: event.by });
    };
    for (const read of readers) read(report);
    for (const player of this.players.values()) {
      if (player.health > 0) this.fixtures.trigger(player, report);
      if (player.feet[1] < this.level.bottom) report({ kind: "fell", player: player.id, damage: Infinity });
    }
    return events;
  }
}
