// The numbers and types that the parts of the game share.

/** @import { Vector } from "./vector.mjs" */

export const TICK_RATE = 60;
export const DT = 1 / TICK_RATE;
export const GRAVITY = 20;

// Layers. An imported level has the low bits, so the game's own start above them.
export const WALLS = 1;
export const PLAYERS = 1 << 16;
export const HITBOXES = 1 << 17;
export const GRENADES = 1 << 18;
export const TRIGGERS = 1 << 19;

// Materials. An imported level's are numbered from 1.
export const WOOD = 60001;
export const STEEL = 60002;
export const FLESH = 60003;
export const SKULL = 60004;

// Body ids. A player's number is below 1000, and is the id of their capsule and the owner of all their bodies.
export const FIRST_HITBOX = 1000;
export const FIRST_FIXTURE = 10_000;
export const FIRST_WALL = 20_000;
export const FIRST_GRENADE = 100_000;

/**
 * @typedef {object} Input What a player's client sends for one tick.
 * @property {number} player
 * @property {number} [heading] Radians about y, from +z. It holds until the next input, as `run` and `crouch` do.
 * @property {boolean} [run]
 * @property {boolean} [crouch]
 * @property {boolean} [jump]
 * @property {Attack} [attack]
 */

/**
 * @typedef {object} Attack
 * @property {"rifle" | "bolt" | "grenade"} weapon
 * @property {Vector} aim The point under the crosshair.
 * @property {number} seen The tick that was on the player's screen, with its fraction.
 */

/**
 * @typedef {object} Event Something that happened to a player in a tick.
 * @property {string} kind
 * @property {number} player
 * @property {number} [by] Who caused it.
 * @property {number} [damage]
 * @property {number} [at] The tick at which it was judged, if that is in the past.
 */

/** @typedef {(event: Event) => void} Report */

/**
 * Each part of the game adds its ops to the tick's batch, and returns one of these to take in their results.
 * @typedef {(report: Report) => void} Reader
 */
