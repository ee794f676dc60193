// What the game adds to any level: a lift, a turning platform, a door, panels to hide behind, and triggers.
import { FULL_HEALTH, STEP } from "./player.mjs";
import { DT, FIRST_FIXTURE, GRENADES, PLAYERS, STEEL, TRIGGERS, WALLS, WOOD } from "./rules.mjs";
import { add, turnAboutY, UP } from "./vector.mjs";

/** @import { Batch, Handle, PushHit, PushOp } from "collided" */
/** @import { Player } from "./player.mjs" */
/** @import { Reader, Report } from "./rules.mjs" */
/** @import { Vector } from "./vector.mjs" */
/** @typedef {keyof typeof FIXTURES} Name */
/** @typedef {Partial<Record<Name, Vector>>} Sites The point of the floor under each fixture that the level has. */

/** `room` is half the size of the space that a fixture needs, and is that of its box if it is left out. */
export const FIXTURES = {
  turntable: { half: [2, 0.1, 2], room: [2.9, 1, 2.9], material: STEEL },
  lift: { half: [1.5, 0.1, 1.5], room: [1.5, 2.5, 1.5], material: STEEL },
  door: { half: [1, 1.5, 0.1], room: [3, 1.5, 1], material: STEEL },
  woodPanel: { half: [1.5, 1, 0.05], material: WOOD },
  steelPanel: { half: [1.5, 1, 0.05], material: STEEL },
  jumpPad: { half: [1, 0.25, 1], layers: TRIGGERS },
  healingPad: { half: [1.5, 1, 1.5], layers: TRIGGERS },
};
export const NAMES = /** @type {Name[]} */ (Object.keys(FIXTURES));

const LIFT_RISE = 2.8;
const LIFT_SECONDS = 8;
const TURN_SPEED = 1;
const DOOR_SPEED = 8;
/** It stays open for this many, and then shut. */
const DOOR_SECONDS = 2;
const LAUNCH_SPEED = 12;
const HEALING_A_SECOND = 20;

/** @type {(name: Name) => number} */
const bodyOf = (name) => FIRST_FIXTURE + NAMES.indexOf(name);

/** @type {(name: Name, site: Vector) => Vector} */
const restingPlace = (name, site) => add(site, UP, FIXTURES[name].half[1]);

const PASSENGERS = { movers: PLAYERS | GRENADES, mask: WALLS, up: UP, step: STEP };

export class Fixtures {
  /** How far the door is open, in metres. */
  opening = 0;

  /** @param {Sites} sites */
  constructor(sites) {
    this.sites = sites;
  }

  /** @param {Batch} batch */
  put(batch) {
    for (const name of NAMES) {
      const site = this.sites[name];
      if (!site) continue;
      const { half, material, layers } = { material: 0, layers: WALLS, ...FIXTURES[name] };
      const position = restingPlace(name, site);
      batch.put({ body: bodyOf(name), label: name, shape: { type: "box", half }, position, material, layers });
    }
  }

  /**
   * Moves the door, the lift and the turning platform. They carry their riders, and push or crush whoever is in the way.
   * @param {Batch} batch
   * @param {number} tick
   * @returns {Reader}
   */
  move(batch, tick) {
    const { door, lift, turntable } = this.sites;
    const seconds = tick * DT;
    /** @type {Handle<{ hits: PushHit[] }>[]} */
    const pushes = [];
    if (door) pushes.push(batch.push(this.doorPush(door, this.opening)));
    if (lift) {
      // It waits at the bottom and at the top.
      const height = LIFT_RISE * Math.min(Math.max(0.5 - Math.cos((2 * Math.PI * seconds) / LIFT_SECONDS), 0), 1);
      const position = add(restingPlace("lift", lift), UP, height);
      pushes.push(batch.push({ body: bodyOf("lift"), position, ...PASSENGERS }));
    }
    if (turntable) {
      pushes.push(batch.push({ body: bodyOf("turntable"), rotation: turnAboutY(TURN_SPEED * seconds), ...PASSENGERS }));
    }
    return (report) => {
      for (const { body, owner, carried, stuck } of pushes.flatMap((push) => push.result.hits)) {
        if (body !== owner) continue; // It is a grenade.
        if (stuck) report({ kind: "crushed", player: owner, damage: Infinity });
        else report({ kind: carried ? "carried" : "pushed", player: owner });
      }
    };
  }

  /**
   * Asks whether the door's next step would crush anybody, and if so has it wait. This comes after a tick's moves, and
   * the door is the first to move in the next tick, so the answer still holds then.
   * @param {Batch} batch
   * @param {number} tick
   * @returns {Reader}
   */
  lookAhead(batch, tick) {
    if (!this.sites.door) return () => {};
    const opens = Math.floor((tick * DT) / DOOR_SECONDS) % 2 === 0;
    const next = Math.min(Math.max(this.opening + (opens ? 1 : -1) * DOOR_SPEED * DT, 0), 2 * FIXTURES.door.half[0]);
    const asked = batch.push({ ...this.doorPush(this.sites.door, next), dry: true });
    return (report) => {
      const caught = asked.result.hits.find((hit) => hit.stuck && hit.body === hit.owner);
      if (caught) report({ kind: "held the door", player: caught.owner });
      else this.opening = next;
    };
  }

  /**
   * @param {Vector} site
   * @param {number} opening
   * @returns {PushOp}
   */
  doorPush(site, opening) {
    return { body: bodyOf("door"), position: add(restingPlace("door", site), [opening, 0, 0]), ...PASSENGERS };
  }

  /**
   * Acts on the triggers that a player's move touched.
   * @param {Player} player
   * @param {Report} report
   */
  trigger(player, report) {
    for (const { body, inside, ends_inside } of player.triggers) {
      // A move that did not start inside has entered, or passed right through.
      if (body === bodyOf("jumpPad") && !inside) {
        player.rising = LAUNCH_SPEED;
        report({ kind: "launched", player: player.id });
      }
      if (body !== bodyOf("healingPad")) continue;
      if (ends_inside) player.health = Math.min(player.health + HEALING_A_SECOND * DT, FULL_HEALTH);
      if (inside !== ends_inside) report({ kind: inside ? "stopped healing" : "began healing", player: player.id });
    }
  }
}
