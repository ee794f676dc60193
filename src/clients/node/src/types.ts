// The protocol's ops and results. Keys are spelled as on the wire, so that its reference applies unchanged.

/** An array of any number type. */
export type Numbers = ArrayLike<number> | ArrayLike<bigint>;
/** Numbers, flat or grouped in rows. */
export type Table = Numbers | readonly Numbers[];
export type Vector = Numbers;
/** Radians in 2D, a quaternion [x, y, z, w] in 3D. */
export type Rotation = number | Numbers;

export type Convex =
  | { type: "box"; half: Vector }
  | { type: "sphere" | "circle"; radius: number | Numbers }
  | { type: "capsule"; a: Vector; b: Vector; radius: number | Numbers }
  | { type: "hull"; points: Table };

/** A string is a name given to `define`. */
export type Shape =
  | string
  | Convex
  | { type: "mesh"; vertices: Table; indices: Table }
  | { type: "heightfield"; rows: number; columns: number; heights: Table; cell: Numbers; holes?: Numbers }
  | { type: "compound"; parts: readonly { shape: Convex | string; position?: Vector; rotation?: Rotation }[] };

export interface SetOp {
  body: number;
  shape?: Shape;
  position?: Vector;
  rotation?: Rotation;
  layers?: number;
  teleport?: boolean;
}

export interface PutOp extends SetOp {
  shape: Shape;
  scale?: number;
  owner?: number;
  one_way?: Vector;
  one_way_margin?: number;
}

interface Filter<Found> {
  mask?: number;
  ignore?: number | Numbers;
  ignore_owner?: number | Numbers;
  /** The hit fields wanted; the others are absent. */
  fields?: readonly (keyof Found)[];
}

interface Query<Found> extends Filter<Found> {
  limit?: number;
  /** The tick to rewind to, which may have a fraction. */
  at?: number;
}

interface Cast<Found> extends Query<Found> {
  from: Vector;
  to: Vector;
  mode?: "closest" | "all" | "any";
  inside?: boolean;
}

export interface RayOp extends Cast<RayHit> {
  graze?: boolean;
}

export interface SweepOp extends Cast<SweepHit> {
  shape: Convex | string;
  rotation?: Rotation;
}

export interface OverlapOp extends Query<OverlapHit> {
  position: Vector;
  shape?: Convex | string;
  rotation?: Rotation;
}

export interface NearestOp extends Query<NearestHit> {
  position: Vector;
  within: number;
}

export interface MoveOp extends Filter<MoveHit> {
  body: number;
  to?: Vector;
  by?: Vector;
  touch?: number;
  cross?: number;
  bounce?: number;
  dry?: boolean;
  up?: Vector;
  max_slope?: number;
  step?: number;
  snap?: number;
}

interface Hit {
  body: number;
  owner: number;
  part: number;
}

interface Contact extends Hit {
  point: number[];
  normal: number[];
  inside: boolean;
}

export interface RayHit extends Contact {
  t: number;
  back: boolean;
  exit: number;
  exit_normal: number[];
}

export interface SweepHit extends Contact {
  t: number;
  depth: number;
}

export interface OverlapHit extends Hit {
  normal: number[];
  depth: number;
}

export interface NearestHit extends Hit {
  distance: number;
  point: number[];
}

export interface MoveHit extends Contact {
  response: "slide" | "touch" | "cross" | "bounce";
  where: number[];
  depth: number;
}

export interface Hits<Found> {
  hits: Found[];
  /** The time that a rewound query used. */
  at?: number;
}

export interface Missing {
  missing: number[];
}

interface Mover {
  /** Absent if the body is missing. */
  position: number[];
  grounded: boolean;
  ground: number;
  ground_normal: number[];
  stuck: boolean;
}

export interface Moved extends Mover, Missing {
  hits: MoveHit[];
}

export interface Body extends PutOp {
  position: number[];
  rotation: number | number[];
  scale: number;
  layers: number;
  owner: number;
}

type ColumnKey =
  | ("body" | "owner" | "ignore" | "ignore_owner" | "layers" | "mask" | "teleport")
  | ("at" | "position" | "rotation" | "scale" | "from" | "to" | "by" | "within");

/** An op that stands for `count` rows. An array with a value for each row is a column; other values hold for all. */
export type Rows<Op> = { count: number } & { [Key in keyof Op]: Key extends ColumnKey ? Op[Key] | Table : Op[Key] };

/** One typed array per field, vectors interleaved. Ids are in a Float64Array, which holds each of them exactly. */
export type Columns<Found> = {
  [Key in keyof Found]: Found[Key] extends boolean | string
    ? Uint8Array
    : Key extends "part"
      ? Uint32Array
      : Float64Array;
} & {
  /** Row i's hits are offsets[i] up to offsets[i + 1]. Absent for `closest` and `any`, where body 0 is a miss. */
  offsets: Uint32Array;
  at?: Float64Array;
};

export type MovedColumns = Columns<Mover & MoveHit> & Missing;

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
