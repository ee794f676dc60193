// What a client hands to its transport: a server's session, or an engine in this process.
import { Packr } from "msgpackr";
import type { Fields } from "./types";

export interface Request {
  method: string;
  /** A map, or one that is packed already. */
  params: Fields | Uint8Array;
  /** read: may run twice. write: a batch to guard by revision. once: must not be resent if it may have run. */
  kind: "read" | "write" | "once";
  /** The ops unpacked. A refused batch is sent again as these, so that the error names the caller's op. */
  plain?: Fields[];
}

export interface Transport {
  send(request: Request, lane: Lane): Promise<Fields>;
  /** Only an engine in this process has it. */
  sendSync?(request: Request): Fields;
  close(): void;
}

/** What the client knows of one world, and the order of the requests to it. */
export class Lane {
  /** Where to ask next; undefined for the next of the client's addresses. */
  address?: string;
  /** The node last known to hold the world. */
  holder?: string;
  revision = 0;
  /** Others write here too, so a guarded write would mostly be refused. */
  contended = false;
  private running = 0;
  private writing = false;
  private readonly queue: { writes: boolean; start: () => void }[] = [];

  /** Returns a promise if the request has to wait its turn. */
  enter(writes: boolean): Promise<void> | undefined {
    if (this.queue.length === 0 && this.admit(writes)) return undefined;
    return new Promise((start) => this.queue.push({ writes, start }));
  }

  leave(): void {
    this.running--;
    while (this.queue.length > 0 && this.admit(this.queue[0].writes)) this.queue.shift()?.start();
  }

  private admit(writes: boolean): boolean {
    if (this.running > 0 && (writes || this.writing)) return false;
    this.running++;
    this.writing = writes;
    return true;
  }
}

export const packer = new Packr({ useRecords: false });

export function concat(pieces: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

export function packRequest(id: number, method: string, params: Fields | Uint8Array): Uint8Array {
  if (!(params instanceof Uint8Array)) return packer.pack([0, id, method, [params]]);
  return concat([packer.pack([0, id, method, [null]]).subarray(0, -1), params]);
}
