// Written by proto/generate from proto/schema.yaml. Do not edit.
import type { Handle } from "./batch";
import type * as T from "./types";

/** A batch's method for each op. */
export abstract class OpMethods {
  protected abstract append<Result>(name: string, op: object): Handle<Result>;

  ray(op: T.Rows<T.RayOp>): Handle<T.Columns<T.RayHit>>;
  ray(op: T.RayOp): Handle<T.Hits<T.RayHit>>;
  ray(op: object): Handle<unknown> {
    return this.append("ray", op);
  }

  sweep(op: T.Rows<T.SweepOp>): Handle<T.Columns<T.SweepHit>>;
  sweep(op: T.SweepOp): Handle<T.Hits<T.SweepHit>>;
  sweep(op: object): Handle<unknown> {
    return this.append("sweep", op);
  }

  overlap(op: T.Rows<T.OverlapOp>): Handle<T.Columns<T.OverlapHit>>;
  overlap(op: T.OverlapOp): Handle<T.Hits<T.OverlapHit>>;
  overlap(op: object): Handle<unknown> {
    return this.append("overlap", op);
  }

  nearest(op: T.Rows<T.NearestOp>): Handle<T.Columns<T.NearestHit>>;
  nearest(op: T.NearestOp): Handle<T.Hits<T.NearestHit>>;
  nearest(op: object): Handle<unknown> {
    return this.append("nearest", op);
  }

  define(op: T.DefineOp): Handle<T.Empty> {
    return this.append("define", op);
  }

  undefine(op: T.UndefineOp): Handle<T.Empty> {
    return this.append("undefine", op);
  }

  put(op: T.PutOp | T.Rows<T.PutOp>): Handle<T.Empty> {
    return this.append("put", op);
  }

  set(op: T.SetOp | T.Rows<T.SetOp>): Handle<T.Returned<"missing">> {
    return this.append("set", op);
  }

  remove(op: T.RemoveOp | T.Rows<T.RemoveOp>): Handle<T.Returned<"missing">> {
    return this.append("remove", op);
  }

  move(op: T.Rows<T.MoveOp>): Handle<T.Columns<T.MoveHit & T.MoveRow> & T.Returned<"missing">>;
  move(op: T.MoveOp): Handle<T.Hits<T.MoveHit> & T.MoveRow & T.Returned<"missing">>;
  move(op: object): Handle<unknown> {
    return this.append("move", op);
  }

  push(op: T.Rows<T.PushOp>): Handle<T.Columns<T.PushHit> & T.Returned<"missing">>;
  push(op: T.PushOp): Handle<T.Hits<T.PushHit> & T.Returned<"missing">>;
  push(op: object): Handle<unknown> {
    return this.append("push", op);
  }

  commit(op: T.CommitOp): Handle<T.Empty> {
    return this.append("commit", op);
  }

  get(op: T.GetOp): Handle<T.Returned<"bodies" | "at">> {
    return this.append("get", op);
  }

  scan(op: T.ScanOp = {}): Handle<T.Returned<"bodies" | "more">> {
    return this.append("scan", op);
  }

  shapes(op: T.ShapesOp = {}): Handle<T.Returned<"shapes" | "more">> {
    return this.append("shapes", op);
  }

  export(op: T.ExportOp = {}): Handle<T.Returned<"data" | "cursor">> {
    return this.append("export", op);
  }
}
