import { Batch } from "./batch";
import { Lane, type Request, type Transport } from "./request";
import type { Fields, WorldInfo, WorldSettings } from "./types";
import { exportWorld, loadWorld } from "./world-file";

const READS = new Set(["hello", "info", "list", "status"]);

/** What is left out is as in the file. */
export type LoadSettings = Pick<WorldSettings, "history" | "durable" | "ttl" | "replace">;

/** One world. Once it is dropped or replaced, its batches fail with `no_world` or `stale_epoch`. */
export class World {
  readonly name: string;
  readonly dim: 2 | 3;
  readonly tolerance: number;
  readonly epoch: number;
  /** False if the world was opened or reused, and so may hold bodies already. */
  readonly created: boolean;

  /** @internal */
  constructor(
    private readonly transport: Transport,
    private readonly lane: Lane,
    info: Fields,
  ) {
    this.name = info.world as string;
    this.dim = info.dim as 2 | 3;
    this.tolerance = info.tolerance as number;
    this.epoch = info.epoch as number;
    this.created = info.created === true;
  }

  batch(): Batch {
    return new Batch(this, this.transport, this.lane);
  }
}

export class Client {
  /** True for an engine in this process. */
  readonly local: boolean;

  /** @internal */
  constructor(private readonly transport: Transport) {
    this.local = transport.sendSync !== undefined;
  }

  create(name: string, settings: WorldSettings): Promise<World> {
    return this.world("create", { ...settings, world: name });
  }

  /** A world that exists already. */
  open(name: string): Promise<World> {
    return this.world("info", { world: name });
  }

  /** Creates a world from a world file, whole or not at all. */
  async load(name: string, file: Uint8Array | ArrayBuffer, settings: LoadSettings = {}): Promise<World> {
    const lane = new Lane();
    const bytes = file instanceof ArrayBuffer ? new Uint8Array(file) : file;
    const info = await loadWorld(this.caller(lane), this.local, bytes, { ...settings, world: name });
    return new World(this.transport, lane, info);
  }

  /** A world as a world file, as of one moment. */
  export(name: string): Promise<Uint8Array> {
    return exportWorld(this.caller(new Lane()), this.local, name);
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
    return this.caller(new Lane())(method, params) as Promise<Result>;
  }

  /** Requests that are still under way fail with `closed`. */
  close(): void {
    this.transport.close();
  }

  private async world(method: string, params: Fields): Promise<World> {
    const lane = new Lane();
    return new World(this.transport, lane, await this.caller(lane)(method, params));
  }

  private caller(lane: Lane): (method: string, params: Request["params"]) => Promise<Fields> {
    return (method, params) => {
      const repeatable = READS.has(method) || (method === "create" && (params as Fields).reuse === true);
      return this.transport.send({ method, params, kind: repeatable ? "read" : "once" }, lane);
    };
  }
}
