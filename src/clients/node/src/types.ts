// The protocol's ops and results. Keys are spelled as on the wire, so that its reference applies unchanged.
import type { ColumnKey, FieldColumns, MoveHit, MoveRow, PutOp, Shape } from "./ops";
import type { Table } from "./values";

export type * from "./ops";
export type * from "./values";

export interface Hits<Found> {
  hits: Found[];
  /** The time that a rewound query used. */
  at?: number;
  /** The time at which a sweep with `until` ended. */
  until?: number;
  /** With `from_body` or `to_body`, those of them that do not exist. */
  missing?: number[];
}

/** The keys of results, other than hits and their fields. */
interface ResultKeys {
  missing: number[];
  bodies: Body[];
  shapes: { name: string; shape: Shape }[];
  more: boolean;
  at?: number;
  data: Uint8Array;
  cursor?: string;
}

export type Returned<Key extends keyof ResultKeys> = Pick<ResultKeys, Key>;
export type Empty = Record<string, never>;
export type Missing = Returned<"missing">;

/** `position` is absent if the body is missing. */
export interface Moved extends MoveRow, Missing {
  hits: MoveHit[];
}

export interface Body extends PutOp {
  position: number[];
  rotation: number | number[];
  scale: number;
  layers: number;
  owner: number;
  parent: number;
  material: number;
  label: string;
  /** Only for a child, whose `position` and `rotation` are in its parent's frame. */
  world_position?: number[];
  world_rotation?: number | number[];
}

/** An op that stands for `count` rows. An array with a value for each row is a column; other values hold for all. */
export type Rows<Op> = { count: number } & { [Key in keyof Op]: Key extends ColumnKey ? Op[Key] | Table : Op[Key] };

/** One typed array per field, vectors interleaved. Ids are in a Float64Array, which holds each of them exactly. */
export type Columns<Found> = Pick<FieldColumns, keyof Found & keyof FieldColumns> & {
  /** Row i's hits are offsets[i] up to offsets[i + 1]. Absent for `closest` and `any`, where body 0 is a miss. */
  offsets: Uint32Array;
  at?: Float64Array;
  until?: Float64Array;
  missing?: number[];
};

export type MovedColumns = Columns<MoveRow & MoveHit> & Missing;

export interface WorldSettings {
  dim?: 2 | 3;
  tolerance?: number;
  history?: number;
  durable?: boolean;
  ttl?: number;
  from?: string;
  reuse?: boolean;
  replace?: boolean;
}

export interface WorldInfo {
  world: string;
  dim: 2 | 3;
  tolerance: number;
  history: number;
  durable: boolean;
  epoch: number;
  revision: number;
  bodies: number;
  tick?: number;
}

/** A map on the wire. */
export type Fields = Record<string, unknown>;
