// Which way up a world is shown: as the user last turned it in this browser, or else as its level states.

/** @import { Header } from "./packet.js" */

/** @type {(world: string, header: Header) => string} */
const keyOf = (world, { dim }) => `collided flipped ${dim}D ${world}`;

/** @type {(header: Header) => boolean} */
const levelIsFlipped = ({ dim, up: [, y, z] }) => (dim === 2 ? y < 0 : z > Math.abs(y));

/** @type {(world: string, header: Header) => boolean} Flipped is y down in 2D, and z up in 3D. */
export function isFlipped(world, header) {
  const chosen = localStorage.getItem(keyOf(world, header));
  return chosen === null ? levelIsFlipped(header) : chosen === "true";
}

/** @type {(world: string, header: Header, flipped: boolean) => void} */
export function setFlipped(world, header, flipped) {
  if (flipped === levelIsFlipped(header)) localStorage.removeItem(keyOf(world, header));
  else localStorage.setItem(keyOf(world, header), String(flipped));
}
