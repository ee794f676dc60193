// A walled yard. From west to east along its middle: stairs, a terrace, a ramp down, and rolling ground.

/** @import { Batch, PutOp } from "collided" */

const [HALF_LENGTH, HALF_WIDTH] = [22, 12];
const [STEPS, RISER, TREAD] = [8, 0.25, 0.6];
const TERRACE_HEIGHT = STEPS * RISER;

/** @type {(low: number[], high: number[]) => Omit<PutOp, "body">} */
function block(low, high) {
  const half = low.map((value, i) => (high[i] - value) / 2);
  return { shape: { type: "box", half }, position: low.map((value, i) => value + half[i]) };
}

/** @type {(top: number, foot: number) => Omit<PutOp, "body">} A slab from the terrace's edge at x = top to the floor. */
function ramp(top, foot) {
  const [angle, thickness] = [Math.atan2(TERRACE_HEIGHT, foot - top), 0.2];
  return {
    shape: { type: "box", half: [Math.hypot(TERRACE_HEIGHT, foot - top) / 2, thickness, 3] },
    position: [(top + foot) / 2 - thickness * Math.sin(angle), TERRACE_HEIGHT / 2 - thickness * Math.cos(angle), 0],
    rotation: [0, 0, -Math.sin(angle / 2), Math.cos(angle / 2)],
  };
}

/** @type {() => Omit<PutOp, "body">} */
function hills() {
  const size = 25;
  const heights = Array.from({ length: size * size }, (_, i) => {
    const [u, v] = [i % size, Math.floor(i / size)].map((sample) => (Math.PI * sample) / (size - 1));
    return 1.6 * Math.sin(u) * Math.sin(v) * (0.7 + 0.3 * Math.cos(4 * u) * Math.cos(3 * v - 1));
  });
  return {
    shape: { type: "heightfield", rows: size, columns: size, heights, cell: [0.5, 0.5] },
    position: [6, -0.1, -6],
  };
}

/** @param {Batch} batch */
export function addLevel(batch) {
  const [x, z] = [HALF_LENGTH, HALF_WIDTH];
  const parts = [
    block([-x, -1, -z], [x, 0, z]),
    ...[-x - 1, x].map((west) => block([west, -1, -z - 1], [west + 1, 2, z + 1])),
    ...[-z - 1, z].map((north) => block([-x, -1, north], [x, 2, north + 1])),
    ...Array.from({ length: STEPS }, (_, i) =>
      block([-8 - (STEPS - i) * TREAD, i * RISER, -3], [-8, (i + 1) * RISER, 3]),
    ),
    block([-8, 0, -3], [-2, TERRACE_HEIGHT, 3]),
    ramp(-2, 4),
    hills(),
    ...[1, 2, 3].map((i) => block([3 * i - 20, 0, -9], [3 * i - 18, 0.4 * i, -7])),
  ];
  parts.forEach((part, i) => batch.put({ ...part, body: i + 1 }));
}

export const FIRST_PLAYER = 1000;
export const BOT_START = [HALF_LENGTH - 0.5, 0, 0.5 - HALF_WIDTH];

/** @type {(seat: number) => number[]} */
export const startOf = (seat) => [-17 - 1.2 * Math.floor(seat / 8), 0, 1.2 * (seat % 8)];
