/** The server's codes, then the client's own. A later server may add more. */
export type ErrorCode =
  | "bad_request"
  | "unknown_method"
  | "unauthorized"
  | "no_world"
  | "exists"
  | "no_shape"
  | "no_history"
  | "stale_tick"
  | "stale_epoch"
  | "stale_revision"
  | "too_large"
  | "timeout"
  | "no_memory"
  | "storage"
  | "moved"
  | "unavailable"
  | "unreachable"
  | "no_reply"
  | "reply_lost"
  | "closed"
  | "no_engine"
  | (string & {});

/** An error as the server sends it. */
export interface Failure {
  code: ErrorCode;
  message: string;
  op?: number;
  row?: number;
  address?: string;
  may_have_applied?: boolean;
}

export class CollidedError extends Error {
  override readonly name = "CollidedError";
  /** False if the request is known to have changed nothing. */
  may_have_applied = false;

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** The index of the op at fault, in the order added. */
    readonly op?: number,
    /** The index of its row, if the op has a `count`. */
    readonly row?: number,
  ) {
    super(message);
  }
}

export function errorOf(failure: Failure): CollidedError {
  return new CollidedError(failure.code, failure.message, failure.op, failure.row);
}
