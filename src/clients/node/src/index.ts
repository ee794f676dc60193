import { Batch } from "./batch";
import type { Options } from "./link";
import { Lane, Session } from "./session";
import type { Fields, WorldInfo, WorldSettings } from "./types";

export type { Handle } from "./batch";
export { CollidedError, type ErrorCode } from "./error";
export type * from "./types";
export type { Batch, Client, Options, World };

/** One world. Once it is dropped or replaced, its batches fail with `no_world` or `stale_epoch`. */
class World {
  readonly name: string;
  readonly dim: 2 | 3;
  readonly epoch: number;
  /** False if the world was opened or reused, and so may hold bodies already. */
  readonly created: boolean;

  /** @internal */
  constructor(
    private readonly session: Session,
    private readonly lane: Lane,
    info: Fields,
  ) {
    this.name = info.world as string;
    this.dim = info.dim as 2 | 3;
    this.epoch = info.epoch as number;
    this.created = info.created === true;
  }

  batch(): Batch {
    return new Batch(this, (request) => this.session.send(request, this.lane));
  }
}

class Client {
  /** @internal */
  constructor(private readonly session: Session) {}

  create(name: string, settings: WorldSettings): Promise<World> {
    return this.world("create", { ...settings, world: name });
  }

  /** A world that exists already. */
  open(name: string): Promise<World> {
    return this.world("info", { world: name });
  }

  info(name: string): Promise<WorldInfo> {
    return this.call("info", { world: name });
  }

  list(page: { after?: string; limit?: number } = {}): Promise<{ worlds: WorldInfo[]; more: boolean }> {
    return this.call("list", page);
  }

  async drop(name: string): Promise<void> {
    await this.call("drop", { world: name });
  }

  /** Any method of the protocol, with its params and result as they are on the wire. */
  call<Result = Fields>(method: string, params: Fields = {}): Promise<Result> {
    return this.send(method, params, new Lane()) as Promise<Result>;
  }

  /** Requests that are still under way fail with `closed`. */
  close(): void {
    this.session.close();
  }

  private async world(method: string, params: Fields): Promise<World> {
    const lane = new Lane();
    return new World(this.session, lane, await this.send(method, params, lane));
  }

  private send(method: string, params: Fields, lane: Lane): Promise<Fields> {
    const repeatable =
      ["hello", "info", "list", "status"].includes(method) || (method === "create" && params.reuse === true);
    return this.session.send({ method, params, kind: repeatable ? "read" : "once" }, lane);
  }
}

/** Connects to a server at HOST:PORT, or to the first that answers of a cluster's nodes. */
export async function connect(
  address: string | readonly string[] = "127.0.0.1:7420",
  options: Options = {},
): Promise<Client> {
  const session = new Session(Array.isArray(address) ? [...address] : [address as string], options);
  try {
    await session.open();
  } catch (error) {
    session.close();
    throw error;
  }
  return new Client(session);
}
