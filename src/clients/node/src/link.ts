// One connection: says hello, pipelines requests, and matches the replies, which come in order.
import * as net from "node:net";
import * as tls from "node:tls";
import { UnpackrStream } from "msgpackr";
import { CollidedError, type Failure } from "./error";
import { packRequest, type Request } from "./request";
import type { Fields } from "./types";

export interface Options {
  token?: string;
  /** Milliseconds that a request may take, with its retries. Default: 15,000. */
  timeout?: number;
  /** For a server behind a TLS proxy: true, or settings such as `ca`. */
  tls?: boolean | tls.ConnectionOptions;
}

/** What came of a request: the server's answer, or the reason that the connection ended first. */
export interface Outcome {
  error?: Failure;
  result?: Fields;
  lost?: string;
  sent?: boolean;
  timedOut?: boolean;
}

interface Exchange {
  id: number;
  bytes: Uint8Array;
  timer: NodeJS.Timeout;
  done: (outcome: Outcome) => void;
}

const TIMED_OUT = "timed out";

export function parseAddress(address: string): { host: string; port: number } {
  const match = /^(?:\[([^\]]+)\]|([^:/\s[\]]+))(?::(\d{1,5}))?$/.exec(address);
  const port = Number(match?.[3] ?? 7420);
  // A port alone would be looked up as an IPv4 address.
  if (typeof address !== "string" || !match || /^\d+$/.test(address) || port < 1 || port > 65535) {
    throw new CollidedError("bad_request", `address: expected HOST:PORT, got "${address}"`);
  }
  return { host: match[1] ?? match[2], port };
}

/** A misspelt `tls` must not send the token in the clear, nor a port in this place go unnoticed. */
export function checkOptions(options: Options): void {
  if (typeof options !== "object") {
    throw new CollidedError("bad_request", `options: expected an object, got a ${typeof options}`);
  }
  const unknown = Object.keys(options).find((key) => !["token", "timeout", "tls"].includes(key));
  if (unknown) {
    throw new CollidedError("bad_request", `options: unknown key "${unknown}"; expected one of token, timeout, tls`);
  }
}

function dial(address: string, secure: Options["tls"]): net.Socket {
  const { host, port } = parseAddress(address);
  if (!secure) return net.connect({ host, port });
  const servername = net.isIP(host) ? undefined : host;
  return tls.connect({ servername, ...(secure === true ? {} : secure), host, port });
}

export class Link {
  ended = false;
  private readonly socket: net.Socket;
  private readonly waiting = new Map<number, Exchange>();
  private lastId = 0;
  /** Until hello is answered, requests are held back, so that they are known not to have run. */
  private ready = false;
  private messageLimit = Infinity;

  constructor(
    private readonly address: string,
    options: Options,
    helloTime: number,
  ) {
    const unpacker = new UnpackrStream({ useRecords: false, int64AsType: "number", maxIncompleteBufferSize: 2 ** 31 });
    unpacker.on("data", (message) => this.receive(message));
    unpacker.on("error", () => this.end("the reply is not MessagePack"));
    this.socket = dial(address, options.tls).setNoDelay(true).setKeepAlive(true, 10_000);
    this.socket.on("data", (bytes) => unpacker.write(bytes));
    this.socket.on("error", (error: NodeJS.ErrnoException) => this.end(error.message || `${error.code}`));
    this.socket.on("end", () => this.end("the server closed the connection"));
    const token = options.token === undefined ? {} : { token: options.token };
    this.socket.write(this.enqueue("hello", token, helloTime, (outcome) => this.greeted(outcome)).bytes);
  }

  /** If no reply comes within `time`, the connection ends, since all later replies are stuck behind that one. */
  request(method: string, params: Request["params"], time: number): Promise<Outcome> {
    return new Promise((done) => {
      const exchange = this.enqueue(method, params, time, done);
      if (this.ready) this.write(exchange);
    });
  }

  end(reason: string, error?: Failure): void {
    if (this.ended) return;
    this.ended = true;
    this.socket.destroy();
    const outcome = error
      ? { error }
      : { lost: `${this.address}: ${reason}`, sent: this.ready, timedOut: reason === TIMED_OUT };
    for (const exchange of this.waiting.values()) this.finish(exchange, outcome);
  }

  private enqueue(method: string, params: Request["params"], time: number, done: Exchange["done"]): Exchange {
    this.lastId = (this.lastId % 0xffffffff) + 1;
    const id = this.lastId;
    const bytes = packRequest(id, method, params);
    // Timers run before sockets are read: after a long stall of this process, the reply may be there already.
    const timer = setTimeout(() => setImmediate(() => this.waiting.has(id) && this.end(TIMED_OUT)), time);
    const exchange = { id, bytes, timer, done };
    this.waiting.set(id, exchange);
    return exchange;
  }

  private write(exchange: Exchange): void {
    const size = exchange.bytes.length;
    if (size <= this.messageLimit) {
      this.socket.write(exchange.bytes);
    } else {
      // The server would hang up on it, and on every request behind it.
      const message = `the request has ${size} bytes, and the server's limit is ${this.messageLimit}`;
      this.finish(exchange, { error: { code: "too_large", message } });
    }
  }

  private finish(exchange: Exchange, outcome: Outcome): void {
    this.waiting.delete(exchange.id);
    clearTimeout(exchange.timer);
    exchange.done(outcome);
  }

  private greeted({ error, result }: Outcome): void {
    if (error) this.end(error.message, error.code === "unauthorized" ? error : undefined);
    if (!result) return;
    this.ready = true;
    this.messageLimit = (result.limits as Record<string, number> | undefined)?.message_bytes ?? Infinity;
    for (const exchange of this.waiting.values()) this.write(exchange);
  }

  private receive(message: unknown): void {
    const [kind, id, error, result] = Array.isArray(message) ? message : [];
    if (kind === 2) return;
    // Id 0 answers the oldest request, when the server could not read it.
    const exchange = id === 0 && error ? this.waiting.values().next().value : this.waiting.get(id);
    if (kind === 1 && exchange && (error || result)) this.finish(exchange, error ? { error } : { result });
    else this.end("the reply is not collided's");
  }
}
