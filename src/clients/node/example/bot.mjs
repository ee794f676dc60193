// Stands in for a player's client. It runs from place to place, and aims perfectly at what it sees, which is late by
// its lag.
import { TICK_RATE } from "./rules.mjs";
import { add, seededRandom } from "./vector.mjs";

/** @import { Snapshot } from "./game.mjs" */
/** @import { Attack, Input } from "./rules.mjs" */
/** @import { Vector } from "./vector.mjs" */

/** How often it does each thing, on average, in a second. */
const RATES = { newGoal: 0.25, jump: 0.3, changeStance: 0.2, rifle: 4, bolt: 0.5, grenade: 0.1 };
const WEAPONS = /** @type {const} */ (["rifle", "bolt", "grenade"]);

export class Bot {
  crouch = false;
  /** @type {Vector | undefined} */
  goal;

  /**
   * @param {number} player
   * @param {number} lag Milliseconds from a tick to the arrival of the input that answers it.
   * @param {Vector[]} places Where it likes to go.
   */
  constructor(player, lag, places) {
    this.player = player;
    this.lag = lag;
    this.places = places;
    this.random = seededRandom(player);
  }

  /** @param {number} rate */
  happens(rate) {
    return this.random() < rate / TICK_RATE;
  }

  /**
   * @template Item
   * @param {Item[]} items
   */
  pick(items) {
    return items[Math.floor(this.random() * items.length)];
  }

  /**
   * The input that reaches the server now.
   * @param {Snapshot[]} snapshots The latest ones, oldest first.
   * @returns {Input}
   */
  play(snapshots) {
    const { player } = this;
    const self = snapshots.at(-1)?.players.get(player);
    if (!self) return { player };
    if (!this.goal || this.happens(RATES.newGoal)) this.goal = this.pick(this.places);
    if (this.happens(this.crouch ? 5 * RATES.changeStance : RATES.changeStance)) this.crouch = !this.crouch;
    const [x, , z] = add(this.goal, self.feet, -1);
    const steering = { heading: Math.atan2(x, z), run: Math.hypot(x, z) > 0.5, crouch: this.crouch };
    return { player, ...steering, jump: this.happens(RATES.jump), attack: this.attack(snapshots) };
  }

  /**
   * @param {Snapshot[]} snapshots
   * @returns {Attack | undefined}
   */
  attack(snapshots) {
    const weapon = WEAPONS.find((each) => this.happens(RATES[each]));
    const index = snapshots.length - 1 - (this.lag * TICK_RATE) / 1000;
    if (!weapon || index < 0) return undefined;

    // Like a game's client, it draws the others between two snapshots.
    const [earlier, later, fraction] = [snapshots[Math.floor(index)], snapshots[Math.ceil(index)], index % 1];
    const [target, from] = this.pick([...earlier.players].filter(([player]) => player !== this.player));
    const to = later.players.get(target);
    const aim = to?.born === from.born ? add(from.chest, add(to.chest, from.chest, -1), fraction) : from.chest;
    return { weapon, aim, seen: earlier.tick + fraction };
  }
}
