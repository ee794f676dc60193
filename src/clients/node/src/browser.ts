// The package's entry for browsers, where there is no TCP and so only the local engine.
import { Client } from "./client";
import { CollidedError } from "./error";
import { Engine, LOCAL, LocalTransport } from "./local";

export type { Batch, Handle } from "./batch";
export type { Client, LoadSettings, World } from "./client";
export { CollidedError, type ErrorCode } from "./error";
export type * from "./types";

/** Gives a client on an engine of its own, in this page or worker. */
export async function connect(address: "local:"): Promise<Client> {
  if (address !== LOCAL) {
    throw new CollidedError("bad_request", `address: a browser cannot reach a server; expected "${LOCAL}"`);
  }
  return new Client(new LocalTransport(await Engine.create()));
}
