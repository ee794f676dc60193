// Requests to the server. None of them writes.

import { readPacket, readStatus } from "./packet.js";

/** @import { Header, Packet, Parts } from "./packet.js" */
/** @import { Link } from "./state.js" */

const TOKEN = "collided token";
/** In the menu. Any other can be named in the address. */
const MOST_WORLDS = 5000;
/** A connection that has died without a word is given up after this long. A large world's first frame must fit. */
const TIMEOUT_MILLISECONDS = 120_000;

/** A request that got no good answer. The message is for the user. */
export class Failure extends Error {
  /**
   * @param {Link} link
   * @param {string} message
   */
  constructor(link, message) {
    super(message);
    this.link = link;
  }
}

/** @param {string} token Kept for this tab only. */
export function setToken(token) {
  sessionStorage.setItem(TOKEN, token);
}

/** @type {(response: Response, body: ArrayBuffer, hadToken: boolean) => Failure} */
function failureOf(response, body, hadToken) {
  /** @type {{code?: unknown, message?: unknown} | null} */
  let error = null;
  try {
    error = JSON.parse(new TextDecoder().decode(body));
  } catch {
    // The server's errors are all JSON.
  }
  if (typeof error?.code !== "string" || typeof error.message !== "string") {
    const status = `${response.status} ${response.statusText}`.trim();
    return new Failure("unreachable", `A proxy answered “${status}” in the server's place. Trying again…`);
  }
  if (response.status === 401) return new Failure("locked", hadToken ? "That is not this server's token." : "");
  if (error.code === "no_world") return new Failure("missing", "The server has no such world, or no longer has it.");
  return new Failure("refused", `The server refused: ${error.message}`);
}

/** @type {(path: string, params: object, type: string) => Promise<ArrayBuffer>} `type` is that of a good answer. */
async function post(path, params, type) {
  const headers = new Headers({ "Content-Type": "application/json" });
  const token = sessionStorage.getItem(TOKEN);
  // A header holds bytes, one to a character.
  if (token) headers.set("Authorization", `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`);
  const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
  const unreachable = () => Promise.reject(new Failure("unreachable", "The server cannot be reached. Trying again…"));
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(params), signal }).catch(
    unreachable,
  );
  const body = await response.arrayBuffer().catch(unreachable);
  if (!response.ok || !response.headers.get("Content-Type")?.startsWith(type)) throw failureOf(response, body, !!token);
  return body;
}

/** @returns {Promise<string[]>} */
export async function listWorlds() {
  /** @type {string[]} */
  const names = [];
  for (let more = true; more; ) {
    const body = await post("v1/list", { after: names.at(-1) }, "application/json");
    /** @type {{worlds: {world: string}[], more: boolean}} */
    const page = JSON.parse(new TextDecoder().decode(body));
    names.push(...page.worlds.map(({ world }) => world));
    more = page.more && names.length < MOST_WORLDS;
  }
  return names;
}

/** @type {<Route extends keyof Parts>(route: Route, params: object) => Promise<Packet<Route>>} */
export async function view(route, params) {
  return readPacket(route, await post(`view/${route}`, params, "application/octet-stream"));
}

/** @type {(world: string) => Promise<Header>} Asking also keeps the world watched. */
export async function status(world) {
  return readStatus(await post("view/status", { world }, "application/octet-stream"));
}
