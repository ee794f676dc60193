// The player's side: reads the keys, predicts each tick at once, and sends the input over a link with added lag.
import { connect } from "collided";
import { Predictor } from "./predictor.js";
import { TICK_SECONDS } from "./rules.js";
import { View } from "./view.js";

/** After a stall, such as a hidden tab, the time beyond this many ticks is dropped. */
const MOST_TICKS_A_FRAME = 15;
/** Two seconds of inputs. With that many unconfirmed, the game waits instead of running ever further ahead. */
const MOST_PENDING = 120;

/** @type {(id: string) => HTMLInputElement} */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {(deliver: (text: string) => void) => (text: string) => void} Delays messages by half the lag, in order. */
function lagged(deliver) {
  let previous = Promise.resolve();
  return (text) => {
    const due = new Promise((resolve) => setTimeout(resolve, element("lag").valueAsNumber / 2));
    previous = previous.then(() => due).then(() => deliver(text));
  };
}

/** @type {Set<string>} */
const keys = new Set();
addEventListener("keydown", (event) => keys.add(event.code));
addEventListener("keyup", (event) => keys.delete(event.code));
addEventListener("blur", () => keys.clear());
element("lag").addEventListener("pointerup", () => element("lag").blur()); // Or the arrow keys would move it.

function readInput() {
  const held = (/** @type {string[]} */ ...codes) => Number(codes.some((code) => keys.has(code)));
  const x = held("KeyD", "ArrowRight") - held("KeyA", "ArrowLeft");
  return { x, z: held("KeyS", "ArrowDown") - held("KeyW", "ArrowUp"), jump: keys.has("Space") };
}

const engine = await connect("local:");
const world = await engine.load("match", await (await fetch("level.collided")).arrayBuffer());
const scan = world.batch();
const level = scan.scan();
scan.sendSync();
const view = new View(/** @type {HTMLCanvasElement} */ (document.querySelector("canvas")), level.result.bodies);

/** @type {Predictor | undefined} */
let predictor;
/** @type {WebSocket} */
const socket = new WebSocket(`ws://${location.host}/`);
const send = lagged((text) => socket.readyState === WebSocket.OPEN && socket.send(text));
const receive = lagged((text) => {
  const message = JSON.parse(text);
  if (predictor) {
    predictor.reconcile(message);
    view.showPlayers(message.players, predictor.body);
  } else {
    predictor = new Predictor(world, message.body, message.state);
  }
});
socket.onmessage = ({ data }) => receive(data);
socket.onclose = ({ reason }) => {
  element("notice").textContent = `Disconnected: ${reason || "the game server has gone"}. Reload to play again.`;
};

let owed = 0;
let last = performance.now();
requestAnimationFrame(function frame(now) {
  requestAnimationFrame(frame);
  owed = Math.min(owed + (now - last) / 1000 / TICK_SECONDS, MOST_TICKS_A_FRAME);
  last = now;
  if (!predictor || socket.readyState !== WebSocket.OPEN || predictor.pending.length >= MOST_PENDING) return;
  for (; owed >= 1; owed--) {
    const input = readInput();
    predictor.predict(input);
    send(JSON.stringify(input));
  }
  view.draw(predictor.state.position);
  element("lag-shown").value = `${element("lag").value} ms`;
  element("corrections").value = String(predictor.corrections);
  element("confirmed").value = String(predictor.confirmed);
  element("pending").value = String(predictor.pending.length);
  element("position").value = predictor.state.position.map((value) => value.toFixed(2)).join(" ");
});
