import { connect as connectLocal } from "./browser";
import { Client } from "./client";
import { checkOptions, type Options } from "./link";
import { LOCAL } from "./local";
import { Session } from "./session";

export * from "./browser";
export type { Options };

/**
 * Connects to a server at HOST:PORT, or to the first that answers of a cluster's nodes. The address "local:" gives an
 * engine of its own in this process instead.
 */
export async function connect(
  address: string | readonly string[] = "127.0.0.1:7420",
  options: Options = {},
): Promise<Client> {
  checkOptions(options);
  const addresses: string[] = Array.isArray(address) ? [...address] : [address];
  if (addresses.length === 1 && addresses[0] === LOCAL) return connectLocal(LOCAL);
  const session = new Session(addresses, options);
  try {
    await session.open();
  } catch (error) {
    session.close();
    throw error;
  }
  return new Client(session);
}
