// Times batches of each size through the Node client, and the same rays in Rapier, in this process.
import rapier from "@dimforge/rapier3d-compat";
import { boxes, castColumns, client, from, measure, to, world } from "./scene.mjs";

const SIZES = [1, 2, 4, 8, 16, 32, 64, 128, 256, 1000];

await rapier.init();
const engine = new rapier.World({ x: 0, y: 0, z: 0 });
for (let i = 0; i < boxes.length; i += 6) {
  const [x, y, z, ...half] = boxes.subarray(i, i + 6);
  engine.createCollider(rapier.ColliderDesc.cuboid(...half).setTranslation(x, y, z));
}
engine.step();

const ray = new rapier.Ray({ x: 0, y: 0, z: 0 }, { x: 0, y: 0, z: 0 });

function castRapier(first, count) {
  let hits = 0;
  for (let i = 3 * first; i < 3 * (first + count); i += 3) {
    ray.origin.x = from[i];
    ray.origin.y = from[i + 1];
    ray.origin.z = from[i + 2];
    ray.dir.x = to[i] - from[i];
    ray.dir.y = to[i + 1] - from[i + 1];
    ray.dir.z = to[i + 2] - from[i + 2];
    if (engine.castRay(ray, 1, true)) hits++;
  }
  return hits;
}

async function castOneByOne(first, count) {
  const batch = world.batch();
  const fields = ["body", "t"];
  for (let i = 3 * first; i < 3 * (first + count); i += 3) {
    batch.ray({ from: [from[i], from[i + 1], from[i + 2]], to: [to[i], to[i + 1], to[i + 2]], fields });
  }
  return (await batch.send()).reduce((hits, result) => hits + result.hits.length, 0);
}

const contenders = { Rapier: castRapier, "typed arrays": castColumns, "one by one": castOneByOne };
const printRow = (...cells) => console.log(cells.map((cell) => `${cell}`.padStart(14)).join(""));
for (const cast of Object.values(contenders)) await measure(cast, 16, 3000);

console.log(`Median microseconds of a batch among ${boxes.length / 6} boxes (Rapier ${rapier.version()}):`);
printRow("rays", ...Object.keys(contenders));
const rows = [];
for (const size of SIZES) {
  const results = [];
  for (const cast of Object.values(contenders)) results.push(await measure(cast, size, Math.min(1000, 64_000 / size)));
  // Rapier works in float32, so it may judge a grazing ray otherwise.
  if (results.some(({ hits }) => Math.abs(hits - results[0].hits) > 2 + hits / 1000)) {
    throw new Error(`the contenders disagree on the hits: ${JSON.stringify(results)}`);
  }
  rows.push(results.map(({ time }) => time));
  printRow(size, ...results.map(({ time }) => time.toFixed(1)));
}
const winsFrom = (column) => SIZES[rows.findLastIndex((row) => row[column] >= row[0]) + 1] ?? "never";
printRow("faster from", "", winsFrom(1), winsFrom(2));
client.close();
