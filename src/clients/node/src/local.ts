// The engine in this process, as WebAssembly. It takes the same messages as a server.
import { Unpackr } from "msgpackr";
import { CollidedError, errorOf, type Failure } from "./error";
import { packRequest, type Request, type Transport } from "./request";
import type { Fields } from "./types";
import { WASM_BASE64 } from "./wasm";

export const LOCAL = "local:";

/** Room for a tick's request. A larger one gets a block of its own, which is freed after the call. */
const INBOX_BYTES = 1 << 16;
const SIZE_BYTES = 4;

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): number;
  free(block: number): void;
  collided_engine_new(): number;
  collided_engine_call(engine: number, request: number, size: number, replySize: number): number;
}

// The C library's formatting code refers to its standard error, which the engine never uses.
const ENOSYS = () => 52;
const IMPORTS = { wasi_snapshot_preview1: { fd_close: ENOSYS, fd_seek: ENOSYS, fd_write: ENOSYS } };

const unpacker = new Unpackr({ useRecords: false, int64AsType: "number" });
let compiled: Promise<WebAssembly.Module> | undefined;

async function compile(): Promise<WebAssembly.Module> {
  if (!WASM_BASE64) {
    const remedy = 'pack it again with the tools that "npm pack" names in its warning';
    throw new CollidedError("no_engine", `this package was built without the engine: ${remedy}`);
  }
  const text = atob(WASM_BASE64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return WebAssembly.compile(bytes).catch((error) => {
    throw new CollidedError("no_engine", `the engine needs WebAssembly with SIMD: ${error.message}`);
  });
}

/** Bytes in, bytes out. Each engine has a memory of its own, which the garbage collector frees. */
export class Engine {
  private readonly engine: number;
  private readonly inbox: number;
  private readonly replySize: number;
  private heap: Uint8Array;

  private constructor(private readonly wasm: Exports) {
    wasm._initialize();
    this.engine = wasm.collided_engine_new();
    this.inbox = wasm.malloc(INBOX_BYTES);
    this.replySize = wasm.malloc(SIZE_BYTES);
    if (!this.engine || !this.inbox || !this.replySize) throw new CollidedError("no_memory", "out of memory");
    this.heap = new Uint8Array(wasm.memory.buffer);
  }

  static async create(): Promise<Engine> {
    compiled ??= compile();
    return new Engine((await WebAssembly.instantiate(await compiled, IMPORTS)).exports as unknown as Exports);
  }

  call(request: Uint8Array): Uint8Array {
    // WebAssembly returns its pointers as signed numbers.
    const block = (request.length <= INBOX_BYTES ? this.inbox : this.wasm.malloc(request.length)) >>> 0;
    if (!block) throw new CollidedError("no_memory", `there is no memory for a request of ${request.length} bytes`);
    this.memory().set(request, block);
    const reply = this.wasm.collided_engine_call(this.engine, block, request.length, this.replySize) >>> 0;
    if (block !== this.inbox) this.wasm.free(block);
    const heap = this.memory();
    const at = this.replySize;
    return heap.slice(reply, reply + (heap[at] | (heap[at + 1] << 8) | (heap[at + 2] << 16) | (heap[at + 3] << 24)));
  }

  /** Growing the memory empties the views on it. */
  private memory(): Uint8Array {
    if (this.heap.length === 0) this.heap = new Uint8Array(this.wasm.memory.buffer);
    return this.heap;
  }
}

export class LocalTransport implements Transport {
  constructor(private engine: Engine | undefined) {}

  async send(request: Request): Promise<Fields> {
    return this.sendSync(request);
  }

  sendSync({ method, params, plain }: Request): Fields {
    if (!this.engine) throw new CollidedError("closed", "the client is closed");
    const reply = unpacker.unpack(this.engine.call(packRequest(1, method, params)));
    const [, , error, result] = reply as [number, number, Failure | null, Fields];
    if (!error) return result;
    if (error.op === undefined || !plain) throw errorOf(error);
    return this.sendSync({ method, params: { ...params, ops: plain }, kind: "once" });
  }

  close(): void {
    this.engine = undefined;
  }
}
