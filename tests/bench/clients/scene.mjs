// What rays.mjs and rapier.mjs share. Both take the server's address and the folder that `compare` has written.
import { readFileSync } from "node:fs";
import { connect } from "../../../src/clients/node/dist/index.js";

const [address, folder] = process.argv.slice(2);
const read = (name) => new Float32Array(new Uint8Array(readFileSync(`${folder}/${name}`)).buffer);

export const [boxes, from, to] = ["boxes", "from", "to"].map(read);
export const client = await connect(address);
export const world = await client.open("bench");

export async function castColumns(first, count) {
  const batch = world.batch();
  const [start, end] = [3 * first, 3 * (first + count)];
  const rays = batch.ray({
    count,
    from: from.subarray(start, end),
    to: to.subarray(start, end),
    fields: ["body", "t"],
  });
  await batch.send();
  const { body } = rays.result;
  let hits = 0;
  for (let i = 0; i < count; i++) hits += body[i] === 0 ? 0 : 1;
  return hits;
}

/** The median microseconds of `cast(first, size)`, which returns its hits or a promise of them, and the hits in all. */
export async function measure(cast, size, batches) {
  const times = [];
  let hits = 0;
  for (let i = 0; i < batches; i++) {
    const first = (i % Math.floor(from.length / 3 / size)) * size;
    const began = performance.now();
    const found = cast(first, size);
    hits += typeof found === "number" ? found : await found;
    times.push(performance.now() - began);
  }
  return { time: 1000 * times.sort((a, b) => a - b)[batches >> 1], hits };
}
