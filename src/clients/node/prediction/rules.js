// The rules of movement. The game server and the page both run this file, on engines that give the same bits, so they
// agree exactly. It keeps to + - * /, since browsers may round Math.sin and its kin differently.

/** @import { Batch } from "collided" */
/** @typedef {{x: number, z: number, jump: boolean}} Input One tick's controls; `x` and `z` are -1, 0 or 1. */
/** @typedef {{position: number[], rise: number, grounded: boolean}} State All that carries over between ticks. */

export const TICK_SECONDS = 1 / 60;
export const PLAYER = /** @type {const} */ ({ type: "capsule", a: [0, 0.4, 0], b: [0, 1.4, 0], radius: 0.4 });

const SPEED = 6;
const GRAVITY = 22;
const JUMP_SPEED = 8;
const WALKING = { up: [0, 1, 0], step: 0.35, snap: 0.35 };

/**
 * Adds one tick of a player's movement to the batch. Once that has run, the function returned gives the new state.
 * @type {(batch: Batch, body: number, state: State, input: Input) => () => State}
 */
export function addStep(batch, body, state, { x, z, jump }) {
  const stride = SPEED * TICK_SECONDS * (x !== 0 && z !== 0 ? Math.SQRT1_2 : 1);
  const rise = jump && state.grounded ? JUMP_SPEED : state.rise - GRAVITY * TICK_SECONDS;
  const move = batch.move({ body, by: [x * stride, rise * TICK_SECONDS, z * stride], ...WALKING });
  return () => {
    const { position, grounded, hits } = move.result;
    const stopped = rise < 0 ? grounded : hits.some((hit) => hit.normal[1] < -0.7);
    return { position, rise: stopped ? 0 : rise, grounded };
  };
}

/** @type {(a: State, b: State) => boolean} */
export function sameState(a, b) {
  return a.rise === b.rise && a.grounded === b.grounded && a.position.every((value, i) => value === b.position[i]);
}
