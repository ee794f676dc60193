// A player is a capsule that moves, with hitboxes that follow it as its children.
import { DT, FIRST_HITBOX, FLESH, GRAVITY, HITBOXES, PLAYERS, SKULL, TRIGGERS, WALLS } from "./rules.mjs";
import { add, turnAboutY, UP } from "./vector.mjs";

/** @import { Batch, Convex, MoveHit } from "collided" */
/** @import { Input, Reader } from "./rules.mjs" */
/** @import { Vector } from "./vector.mjs" */

const RADIUS = 0.4;
export const STEP = 0.35;
const JUMP_SPEED = 7;
const NECK = 0.45;
export const FULL_HEALTH = 100;

/** @type {(height: number) => Convex} Its feet are at its position, so they stay put when its height changes. */
const capsule = (height) => ({ type: "capsule", a: [0, RADIUS, 0], b: [0, height - RADIUS, 0], radius: RADIUS });

export const STANDING = { shape: capsule(1.8), chest: 1.2, speed: 6 };
const CROUCHED = { shape: capsule(1.2), chest: 0.6, speed: 3 };

export class Player {
  health = FULL_HEALTH;
  /** The tick in which they last spawned. A client does not interpolate between two lives. */
  born = 0;
  heading = 0;
  running = false;
  crouching = false;
  grounded = false;
  /** Metres a second, upwards. */
  rising = 0;
  /** That of the capsule. The hitboxes take it a tick later, since there may be no room to stand up. */
  stance = STANDING;
  posed = STANDING;
  /** @type {Vector} */
  feet = [];
  /** @type {MoveHit[]} The triggers that the last move touched. */
  triggers = [];

  /** @param {number} id */
  constructor(id) {
    this.id = id;
    this.legs = FIRST_HITBOX + 3 * id;
    this.chest = this.legs + 1;
    this.head = this.legs + 2;
  }

  get chestPosition() {
    return add(this.feet, UP, this.posed.chest);
  }

  get eye() {
    return add(this.chestPosition, UP, NECK);
  }

  /**
   * @param {Batch} batch
   * @param {Vector} feet
   * @param {number} born
   */
  spawn(batch, feet, born) {
    const { id, legs, chest, head } = this;
    Object.assign(this, { feet, born, health: FULL_HEALTH, rising: 0, stance: STANDING, posed: STANDING });
    // Without `teleport`, a rewound shot could hit them anywhere between their two lives.
    batch.put({ body: id, owner: id, shape: STANDING.shape, position: feet, layers: PLAYERS, teleport: true });

    /** @type {(body: number, parent: number, height: number, shape: Convex, material: number) => void} */
    const hitbox = (body, parent, height, shape, material) => {
      batch.put({ body, parent, position: [0, height, 0], shape, material, owner: id, layers: HITBOXES });
    };
    hitbox(legs, id, 0.45, { type: "box", half: [0.2, 0.45, 0.12] }, FLESH);
    hitbox(chest, id, STANDING.chest, { type: "box", half: [0.28, 0.3, 0.15] }, FLESH);
    hitbox(head, chest, NECK, { type: "sphere", radius: 0.15 }, SKULL);
  }

  /** @param {Input} input */
  steer({ heading = this.heading, run = false, crouch = false, jump = false }) {
    // One number that is not finite would have the whole tick's batch refused.
    if (Number.isFinite(heading)) this.heading = heading;
    this.running = run;
    this.crouching = crouch;
    if (jump && this.grounded) this.rising = JUMP_SPEED;
  }

  /**
   * Turns the player, and raises or lowers the chest. The other hitboxes follow.
   * @param {Batch} batch
   */
  pose(batch) {
    batch.set({ body: this.id, rotation: turnAboutY(this.heading) });
    if (this.posed !== this.stance) batch.set({ body: this.chest, position: [0, this.stance.chest, 0] });
    this.posed = this.stance;
  }

  /**
   * @param {Batch} batch
   * @returns {Reader}
   */
  move(batch) {
    const wanted = this.crouching ? CROUCHED : STANDING;
    const speed = this.running ? this.stance.speed : 0;
    this.rising -= GRAVITY * DT;
    const move = batch.move({
      body: this.id,
      by: [Math.sin(this.heading) * speed * DT, this.rising * DT, Math.cos(this.heading) * speed * DT],
      shape: wanted === this.stance ? undefined : wanted.shape,
      mask: WALLS | PLAYERS,
      cross: TRIGGERS,
      up: UP,
      step: STEP,
      snap: STEP,
    });
    return () => {
      const { position, grounded, resized, hits } = move.result;
      const bumped = hits.some((hit) => hit.response === "slide" && hit.normal[1] < -0.7);
      if (this.rising < 0 ? grounded : bumped) this.rising = 0;
      if (resized) this.stance = wanted;
      this.feet = position;
      this.grounded = grounded;
      this.triggers = hits.filter((hit) => hit.response === "cross");
    };
  }
}
