import { prepare, type Space } from "./columns";
import { CollidedError, errorOf, type Failure } from "./error";
import { OpMethods } from "./methods";
import { pack, type Run, split } from "./packing";
import type { Lane, Request, Transport } from "./request";
import { OPS } from "./schema";
import type * as T from "./types";

/** What `add` and the ops' methods return: the place where the op's result will be. */
export interface Handle<Result> {
  /** Throws until the batch is answered, and if the batch or this query failed. */
  readonly result: Result;
}

interface Answer {
  results?: T.Fields[];
  error?: unknown;
}

class Slot<Result> implements Handle<Result> {
  constructor(
    private readonly answer: Answer,
    private readonly index: number,
  ) {}

  get result(): Result {
    const { results, error } = this.answer;
    if (!results) throw error ?? new Error("the batch has no answer yet: await its send() first");
    const result = results[this.index];
    if (result.error) throw errorOf(result.error as Failure);
    return result as Result;
  }
}

/** A tick's writes and queries. They run in the order added, and apply whole or not at all. */
export class Batch extends OpMethods {
  private readonly ops: T.Fields[] = [];
  private readonly answer: Answer = {};
  private writes = false;
  private sent = false;

  /** @internal */
  constructor(
    private readonly world: { name: string; epoch: number } & Space,
    private readonly transport: Transport,
    private readonly lane: Lane,
  ) {
    super();
  }

  /** Adds any op of the protocol. Its arrays are copied, and may be reused at once. */
  add(op: { op: string; [key: string]: unknown }): Handle<T.Fields> {
    return this.append(op.op, op);
  }

  /** Resolves to one result per op. Several batches may be under way at once; they take effect in the order sent. */
  async send(): Promise<T.Fields[]> {
    const runs = this.seal();
    try {
      return this.answered(runs, await this.transport.send(this.request(runs), this.lane));
    } catch (error) {
      this.answer.error = error;
      throw error;
    }
  }

  /** Runs the batch at once, and returns one result per op. Only for a world of `connect("local:")`. */
  sendSync(): T.Fields[] {
    if (!this.transport.sendSync) throw new Error('sendSync() needs connect("local:"): await send() for a server');
    const runs = this.seal();
    try {
      return this.answered(runs, this.transport.sendSync(this.request(runs)));
    } catch (error) {
      this.answer.error = error;
      throw error;
    }
  }

  private seal(): Run[] {
    this.expectUnsent();
    this.sent = true;
    return pack(this.ops, this.world.dim);
  }

  private request(runs: Run[]): Request {
    return {
      method: "batch",
      params: { world: this.world.name, epoch: this.world.epoch, ops: runs.map((run) => run.wire) },
      kind: this.writes ? "write" : "read",
      plain: runs.length < this.ops.length ? this.ops : undefined,
    };
  }

  private answered(runs: Run[], reply: T.Fields): T.Fields[] {
    this.answer.results = split(runs, reply.results as T.Fields[], this.world.dim);
    return this.answer.results;
  }

  private expectUnsent(): void {
    if (this.sent) throw new Error("the batch has been sent: start another with world.batch()");
  }

  protected append<Result>(name: string, op: object): Handle<Result> {
    this.expectUnsent();
    const index = this.ops.length;
    const fields = op as T.Fields;
    try {
      const prepared = prepare(fields, this.world, typeof fields.count === "number" ? fields.count : undefined);
      prepared.op = name;
      this.ops.push(prepared);
    } catch (error) {
      if (error instanceof CollidedError) throw new CollidedError(error.code, `ops[${index}].${error.message}`, index);
      throw error;
    }
    const form = OPS.get(name);
    this.writes ||= !form || (form.writes && !(form.dry && fields.dry === true));
    return new Slot(this.answer, index);
  }
}
