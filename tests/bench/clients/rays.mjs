// The Node contender of `compare`: prints the median microseconds of a batch, and the hits in all.
import { castColumns, client, measure } from "./scene.mjs";

await measure(castColumns, 100, 4000); // Lets the compiler warm up, as it has in a game server.
const { time, hits } = await measure(castColumns, 1000, 1000);
console.log(`${time} ${hits}`);
client.close();
