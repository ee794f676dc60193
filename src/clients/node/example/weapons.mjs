// A rifle that hits at once, bolts that take time to arrive, and grenades. All start from the shooter's head, wherever
// this tick's move has left it.
import { DT, FIRST_GRENADE, GRAVITY, GRENADES, HITBOXES, PLAYERS, SKULL, WALLS } from "./rules.mjs";
import { add, dot, scale, towards, UP, ZERO } from "./vector.mjs";

/** @import { Batch, RayHit } from "collided" */
/** @import { Player } from "./player.mjs" */
/** @import { Attack, Reader } from "./rules.mjs" */
/** @import { Vector } from "./vector.mjs" */

const RIFLE_DAMAGE = 10;
const BOLT_DAMAGE = 30;
const BLAST_DAMAGE = 60;
const HEADSHOT_FACTOR = 3;
/** The share of its damage that a bullet keeps through a wooden surface. */
const THROUGH_WOOD = 0.5;
/** A bullet is spent after this many surfaces. */
const MOST_SURFACES = 4;
const BOLT_SPEED = 60;
const BOLT_TICKS = 120;
const THROW_SPEED = 12;
const FUSE_TICKS = 90;
const BLAST_RADIUS = 5;
/** The share of its speed that a grenade keeps in a bounce. */
const BOUNCINESS = 0.5;

/** @type {(damage: number, hit: { material: number }) => number} */
const damageAt = (damage, { material }) => (material === SKULL ? HEADSHOT_FACTOR * damage : damage);

/**
 * Follows a bullet through wood. Gives what stopped it, if anything did, and the damage that it had left.
 * @param {RayHit[]} hits
 * @param {Set<number>} wood
 */
function pierce(hits, wood) {
  const passed = hits.findIndex((hit) => !wood.has(hit.material));
  return passed < 0 ? undefined : { ...hits[passed], passed, damage: RIFLE_DAMAGE * THROUGH_WOOD ** passed };
}

/**
 * Judges a shot against the world as the shooter saw it. Only players' bodies have an owner.
 * @param {Batch} batch
 * @param {Player} shooter
 * @param {Attack} attack
 * @param {Set<number>} wood The materials that bullets go through.
 * @returns {Reader}
 */
export function fireRifle(batch, { id, head }, { aim, seen }, wood) {
  const path = { from_body: head, from: ZERO, to: aim };
  const rules = { mask: WALLS | HITBOXES, ignore_owner: id, limit: MOST_SURFACES };
  const rewound = batch.ray({ ...path, ...rules, mode: "all", at: seen });
  // A real game casts only the first ray. The second shows what rewinding is worth.
  const present = batch.ray({ ...path, ...rules, mode: "all" });
  return (report) => {
    const hit = pierce(rewound.result.hits, wood);
    if (hit && !hit.owner) return report({ kind: "shot a wall", player: id });
    if (pierce(present.result.hits, wood)?.owner) report({ kind: "would hit without rewind", player: id });
    if (!hit) return report({ kind: "missed", player: id });
    const kind = hit.passed ? "shot through wood" : "shot";
    report({ kind, player: hit.owner, by: id, damage: damageAt(hit.damage, hit), at: seen });
  };
}

/** It is no body: each tick it is one sweep, during which the players move as they did in that tick. */
export class Bolt {
  ticksLeft = BOLT_TICKS;
  /** @type {Vector | undefined} Not known until the move of the tick in which it is fired. */
  position;

  /**
   * @param {Player} shooter
   * @param {Vector} aim
   */
  constructor(shooter, aim) {
    this.shooter = shooter;
    this.velocity = towards(shooter.eye, aim, BOLT_SPEED);
  }

  /**
   * @param {Batch} batch
   * @param {number} tick It has been committed.
   * @returns {Reader}
   */
  fly(batch, tick) {
    const { shooter, position, velocity } = this;
    const anchor = position ? 0 : shooter.head;
    const from = position ?? ZERO;
    const sweep = batch.sweep({
      shape: { type: "sphere", radius: 0.03 },
      from_body: anchor,
      from,
      to_body: anchor,
      to: add(from, velocity, DT),
      at: tick - 1,
      until: tick,
      mask: WALLS | HITBOXES,
      ignore_owner: shooter.id,
    });
    return (report) => {
      const [hit] = sweep.result.hits;
      this.position = add(position ?? shooter.eye, velocity, DT);
      this.ticksLeft = hit ? 0 : this.ticksLeft - 1;
      if (!hit?.owner) return;
      const damage = damageAt(BOLT_DAMAGE, hit);
      report({ kind: "hit by a bolt", player: hit.owner, by: shooter.id, damage, at: tick - 1 });
    };
  }
}

export class Grenade {
  ticksLeft = FUSE_TICKS;

  /**
   * @param {Batch} batch
   * @param {Player} thrower
   * @param {Vector} aim
   * @param {number} number Counts the match's grenades.
   */
  constructor(batch, thrower, aim, number) {
    this.body = FIRST_GRENADE + number;
    this.owner = thrower.id;
    this.velocity = towards(thrower.eye, aim, THROW_SPEED);
    // It is made as a child of the head and then set free, which leaves it where the head is.
    const { body, owner } = this;
    batch.put({ body, owner, parent: thrower.head, shape: { type: "sphere", radius: 0.08 }, layers: GRENADES });
    batch.set({ body, parent: 0 });
  }

  /**
   * @param {Batch} batch
   * @returns {Reader}
   */
  fly(batch) {
    this.velocity = add(this.velocity, UP, -GRAVITY * DT);
    const move = batch.move({ body: this.body, by: scale(this.velocity, DT), mask: WALLS, bounce: WALLS });
    return () => {
      for (const { normal } of move.result.hits) {
        const approach = dot(this.velocity, normal);
        if (approach < 0) this.velocity = scale(add(this.velocity, normal, -2 * approach), BOUNCINESS);
      }
      this.ticksLeft--;
    };
  }

  /**
   * Hurts the players that are near and not behind a wall.
   * @param {Batch} batch
   * @param {number} players How many there are.
   * @returns {Reader}
   */
  explode(batch, players) {
    const centre = { from_body: this.body, position: ZERO };
    const blast = batch.nearest({ ...centre, within: BLAST_RADIUS, mask: PLAYERS, sight: WALLS, limit: players });
    batch.remove({ body: this.body });
    return (report) => {
      for (const { owner, distance } of blast.result.hits) {
        report({
          kind: "blasted",
          player: owner,
          by: this.owner,
          damage: BLAST_DAMAGE * (1 - distance / BLAST_RADIUS),
        });
      }
    };
  }
}
