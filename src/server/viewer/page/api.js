// Requests to the server. None of them writes.

import { readPacket } from "./packet.js";

const TOKEN = "collided token";
/** In the menu. Any other can be named in the address. */
const MOST_WORLDS = 5000;

export class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** @param {string} token Kept for this tab only. */
export function setToken(token) {
  sessionStorage.setItem(TOKEN, token);
}

/** @type {(path: string, params: object) => Promise<Response>} */
async function post(path, params) {
  const headers = new Headers({ "Content-Type": "application/json" });
  const token = sessionStorage.getItem(TOKEN);
  // A header holds bytes, one to a character.
  if (token) headers.set("Authorization", `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`);
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(params) });
  if (response.status === 401 && token !== sessionStorage.getItem(TOKEN)) return post(path, params);
  if (!response.ok) throw new Refusal(await response.json());
  return response;
}

/** @returns {Promise<{world: string, dim: number, bodies: number}[]>} */
export async function listWorlds() {
  const worlds = [];
  for (let more = true; more; ) {
    /** @type {{worlds: {world: string, dim: number, bodies: number}[], more: boolean}} */
    const page = await (await post("v1/list", { after: worlds.at(-1)?.world })).json();
    worlds.push(...page.worlds);
    more = page.more && worlds.length < MOST_WORLDS;
  }
  return worlds;
}

/** @type {(route: "frame" | "past" | "probe", params: object) => Promise<import("./packet.js").Packet>} */
export async function view(route, params) {
  return readPacket(await (await post(`view/${route}`, params)).arrayBuffer());
}

/** @param {string} world Keeps it watched while the page is paused. */
export async function hold(world) {
  await post("view/frame", { world, hold: true });
}
