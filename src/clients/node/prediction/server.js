// node server.js COLLIDED_ADDRESS [PORT]: serves the page on loopback, and runs the match for those who open it.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "collided";
import { WebSocketServer } from "ws";
import { Match } from "./match.js";
import { TICK_SECONDS } from "./rules.js";

/** @import { WebSocket } from "ws" */
/** @import { Player } from "./match.js" */

/** Ten seconds of play. A page that is further ahead than this, or as far behind with its reading, is dropped. */
const MOST_INPUTS = 600;
const MOST_UNSENT_BYTES = 4 << 20;

const [address, port = "8080"] = process.argv.slice(2);
const { match, level } = await Match.start(await connect(address));

/** @type {(type: string, path: string) => {type: string, bytes: Uint8Array}} */
const read = (type, path) => ({ type, bytes: readFileSync(new URL(path, import.meta.url)) });
const files = new Map([
  ["/", read("text/html; charset=utf-8", "index.html")],
  ["/level.collided", { type: "application/octet-stream", bytes: level }],
]);
const libraries = ["collided/dist/browser.mjs", "three/build/three.module.js", "three/build/three.core.js"];
for (const path of ["page.js", "predictor.js", "rules.js", "view.js", ...libraries.map((l) => `node_modules/${l}`)]) {
  files.set(`/${path}`, read("text/javascript", path));
}

const http = createServer((request, response) => {
  const file = files.get(request.url ?? "");
  response.writeHead(file ? 200 : 404, { "Content-Type": file?.type ?? "text/plain" }).end(file?.bytes);
});

/** @type {(text: string) => import("./rules.js").Input | undefined} */
function parseInput(text) {
  try {
    const { x, z, jump } = JSON.parse(text);
    return [x, z].every((axis) => [-1, 0, 1].includes(axis)) ? { x, z, jump: jump === true } : undefined;
  } catch {
    return undefined;
  }
}

/** @type {Map<WebSocket, Player>} */
const sockets = new Map();
new WebSocketServer({ server: http, maxPayload: 256 }).on("connection", (socket, { headers }) => {
  socket.on("error", () => socket.terminate());
  if (headers.origin !== `http://${headers.host}`) return socket.close(1008, "this page is not the game's");
  const player = match.join();
  if (!player) return socket.close(1013, "the match is full");
  sockets.set(socket, player);
  socket.send(JSON.stringify({ body: player.body, state: player.state }));
  socket.on("message", (data) => {
    const input = parseInput(String(data));
    if (input && player.inputs.length < MOST_INPUTS) player.inputs.push(input);
    else socket.close(1008, "bad input, or too much of it");
  });
  socket.on("close", () => {
    sockets.delete(socket);
    match.leave(player);
  });
});

await once(http.listen(Number(port), "127.0.0.1"), "listening");
console.log(`play at http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (http.address()).port}/`);

for (let last = performance.now(); ; ) {
  await sleep(Math.max(0, last + 1000 * TICK_SECONDS - performance.now()));
  const now = performance.now();
  await match.tick((now - last) / 1000);
  last = now;
  // JSON keeps every bit of a number. Rounding a position to save bytes would make each snapshot a correction.
  const players = [...match.players].map(({ body, state }) => [body, state]);
  for (const [socket, { confirmed }] of sockets) {
    if (socket.bufferedAmount > MOST_UNSENT_BYTES) socket.terminate();
    else socket.send(JSON.stringify({ confirmed, players }));
  }
}
