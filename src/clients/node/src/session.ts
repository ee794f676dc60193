// Gets a request to the node that holds its world, in order and at most once.
//
// A batch that writes carries the world's revision, so of all its copies only one can apply. For that revision to be
// known, and for a resend not to overtake anything, a write has its world's lane to itself; queries share it.
import { setTimeout as sleep } from "node:timers/promises";
import { CollidedError, errorOf } from "./error";
import { Link, type Options, type Outcome, parseAddress } from "./link";
import type { Lane, Request, Transport } from "./request";
import type { Fields } from "./types";

const HELLO_TIME = 2000;
const LONGEST_PAUSE = 500;
/** Timers fire a little early, and a retry with no time left would turn a sure refusal into an unknown outcome. */
const SHORTEST_RETRY = 5;
const REPLY_LOST = "the reply was lost, and the world has changed since, by this batch or by another";

/** One request's tries. */
class Attempts {
  /** What to report if time runs out. */
  failure?: CollidedError;
  setbacks = 0;
  private guarded: boolean;
  /** A copy went out, and nothing tells what came of it. */
  private mayHaveRun = false;

  constructor(
    private readonly request: Request,
    private readonly lane: Lane,
  ) {
    this.guarded = request.kind === "write" && !lane.contended;
  }

  params(): Request["params"] {
    return this.guarded ? { ...this.request.params, revision: this.lane.revision } : this.request.params;
  }

  /** Returns the error that ends the request, or nothing if it is to be sent again. */
  judge({ error, lost, sent }: Outcome): CollidedError | undefined {
    const { request, lane } = this;
    if (!error) {
      this.mayHaveRun ||= sent === true;
      // A node that cannot be reached must not hide the reason that another one gave.
      if (!sent && this.failure?.code === "unavailable") return this.setBack(this.failure);
      return this.setBack(this.unanswered(`${lost}`));
    }
    if (error.code === "moved" && error.address) {
      lane.address = lane.holder = error.address;
      return this.setBack(this.unanswered(error.message));
    }
    if (error.code === "unavailable") {
      this.mayHaveRun ||= error.may_have_applied !== false;
      return this.setBack(errorOf(error));
    }
    if (error.code === "stale_revision" && this.guarded) {
      this.guarded = false;
      if (!this.mayHaveRun) return undefined; // Another writer came first, and this batch has not run.
      lane.revision++;
      return new CollidedError("reply_lost", REPLY_LOST);
    }
    if (error.op === undefined || !request.plain) return errorOf(error);
    request.params = { ...request.params, ops: request.plain };
    request.plain = undefined;
    return undefined;
  }

  /** Adds to the request's final error whether it may have changed anything. */
  conclude(error: CollidedError): CollidedError {
    error.may_have_applied = this.mayHaveRun && (this.request.kind !== "read" || this.request.method === "create");
    return error;
  }

  private unanswered(reason: string): CollidedError {
    return new CollidedError(this.mayHaveRun ? "no_reply" : "unreachable", reason);
  }

  private setBack(failure: CollidedError): CollidedError | undefined {
    this.failure = failure;
    this.setbacks++;
    return this.guarded || this.request.kind === "read" || !this.mayHaveRun ? undefined : failure;
  }
}

export class Session implements Transport {
  private readonly links = new Map<string, Link>();
  private readonly timeout: number;
  private current = 0;
  private closed = false;

  constructor(
    private readonly addresses: readonly string[],
    private readonly options: Options,
  ) {
    this.timeout = Math.min(options.timeout ?? 15_000, 2 ** 31 - 1);
    if (!(this.timeout > 0)) throw new CollidedError("bad_request", "timeout: expected milliseconds above 0");
    if (addresses.length === 0) throw new CollidedError("bad_request", "address: expected at least one");
    addresses.forEach(parseAddress);
  }

  /** Tries each address once. */
  async open(): Promise<void> {
    const reasons: string[] = [];
    for (const address of this.addresses) {
      const { error, lost } = await this.exchange(address, "hello", { token: this.options.token }, this.timeout);
      if (error) throw errorOf(error);
      if (!lost) return;
      reasons.push(lost);
      this.avoid(address);
    }
    throw new CollidedError("unreachable", reasons.join("; "));
  }

  async send(request: Request, lane: Lane): Promise<Fields> {
    const deadline = performance.now() + this.timeout;
    const turn = lane.enter(request.kind !== "read");
    if (turn) await turn;
    try {
      const result = await this.deliver(request, lane, deadline);
      if (typeof result.revision === "number") {
        if (request.kind === "write") lane.contended = result.revision > lane.revision + 1;
        lane.revision = result.revision;
      }
      return result;
    } finally {
      lane.leave();
    }
  }

  close(): void {
    this.closed = true;
    for (const link of this.links.values()) link.end("closed");
  }

  private async deliver(request: Request, lane: Lane, deadline: number): Promise<Fields> {
    const attempts = new Attempts(request, lane);
    while (!this.closed) {
      const left = deadline - performance.now();
      if (left <= (attempts.setbacks > 0 ? SHORTEST_RETRY : 0)) {
        throw attempts.conclude(
          attempts.failure ?? new CollidedError("unreachable", "timed out behind earlier requests"),
        );
      }
      lane.address ??= this.addresses[this.current];
      const address = lane.address;
      const outcome = await this.exchange(address, request.method, attempts.params(), left);
      if (outcome.result) {
        lane.holder = address;
        return outcome.result;
      }
      // One dropped connection says little about a node, so it is asked once more at once.
      const dropped = outcome.sent && !outcome.timedOut && attempts.setbacks === 0;
      if (!dropped && (outcome.lost || outcome.error?.code === "unavailable")) {
        this.avoid(address);
        // The holder gets every other try: while the cluster's database is down, no other node can name it.
        if (lane.address === address) lane.address = address === lane.holder ? undefined : lane.holder;
      }
      const error = attempts.judge(outcome);
      if (this.closed) break;
      if (error) throw attempts.conclude(error);
      if (attempts.setbacks > 1) {
        await sleep(Math.max(0, Math.min(2.5 * 2 ** attempts.setbacks, LONGEST_PAUSE, deadline - performance.now())));
      }
    }
    throw attempts.conclude(new CollidedError("closed", "the client is closed"));
  }

  private exchange(address: string, method: string, params: Request["params"], left: number): Promise<Outcome> {
    // A silent node is given up early only if there is another one to ask.
    const alone = this.addresses.length === 1 && address === this.addresses[0];
    let link = this.links.get(address);
    if (!link || link.ended) {
      for (const [known, { ended }] of this.links) if (ended) this.links.delete(known);
      link = new Link(address, this.options, alone ? this.timeout : HELLO_TIME);
      this.links.set(address, link);
    }
    return link.request(method, params, Math.ceil(alone ? left : Math.min(left, this.timeout / 3)));
  }

  private avoid(address: string): void {
    if (this.addresses[this.current] === address) this.current = (this.current + 1) % this.addresses.length;
  }
}
