// Written by proto/generate from proto/schema.yaml. Do not edit.
import type { Numbers, Rotation, Table, Vector } from "./values";

interface Box {
  type: "box";
  half: Vector;
}

interface Sphere {
  type: "sphere" | "circle";
  radius: number | Numbers;
}

interface Capsule {
  type: "capsule";
  a: Vector;
  b: Vector;
  radius: number | Numbers;
}

interface Hull {
  type: "hull";
  points: Table;
}

interface Mesh {
  type: "mesh";
  vertices: Table;
  indices: Table;
  /** One for each triangle or segment. */
  materials?: Numbers;
}

interface Heightfield {
  type: "heightfield";
  rows: number;
  columns: number;
  heights: Table;
  cell: Numbers;
  holes?: Numbers;
  /** One for each cell. */
  materials?: Numbers;
}

interface Compound {
  type: "compound";
  parts: readonly Part[];
}

interface Part {
  shape: Convex | string;
  position?: Vector;
  rotation?: Rotation;
  /** Without one, the part has its body's. */
  material?: number;
}

export type Convex = Box | Sphere | Capsule | Hull;
/** A string is a name given to `define`. */
export type Shape = string | Convex | Mesh | Heightfield | Compound;

export interface RayOp {
  from: Vector;
  to: Vector;
  mode?: "closest" | "all" | "any";
  /** Whether a solid that it starts in is a hit. */
  inside?: boolean;
  /** Whether a solid that it only runs along is a hit. */
  graze?: boolean;
  mask?: number;
  ignore?: number | Numbers;
  ignore_owner?: number | Numbers;
  /** The tick to rewind to, which may have a fraction. */
  at?: number;
  limit?: number;
  /** The hit fields wanted. */
  fields?: readonly (keyof RayHit)[];
  /** The start is an offset from this body. */
  from_body?: number;
  /** The end is an offset from this body. */
  to_body?: number;
}

export interface RayHit {
  body: number;
  owner: number;
  part: number;
  t: number;
  point: number[];
  normal: number[];
  inside: boolean;
  back: boolean;
  exit: number;
  exit_normal: number[];
  material: number;
}

export interface SweepOp {
  shape: Convex | string;
  from: Vector;
  to: Vector;
  rotation?: Rotation;
  mode?: "closest" | "all" | "any";
  /** Whether a solid that it starts in is a hit. */
  inside?: boolean;
  mask?: number;
  ignore?: number | Numbers;
  ignore_owner?: number | Numbers;
  /** The tick to rewind to, which may have a fraction. */
  at?: number;
  limit?: number;
  /** The hit fields wanted. */
  fields?: readonly (keyof SweepHit)[];
  /** The start is an offset from this body. */
  from_body?: number;
  /** The end is an offset from this body. */
  to_body?: number;
  /** The tick at which it reaches `to`, while the bodies move on from `at`. */
  until?: number;
}

export interface SweepHit {
  body: number;
  owner: number;
  part: number;
  t: number;
  point: number[];
  normal: number[];
  inside: boolean;
  depth: number;
  material: number;
}

export interface OverlapOp {
  /** None is a point. */
  shape?: Convex | string;
  position: Vector;
  rotation?: Rotation;
  mask?: number;
  ignore?: number | Numbers;
  ignore_owner?: number | Numbers;
  /** The tick to rewind to, which may have a fraction. */
  at?: number;
  limit?: number;
  /** The hit fields wanted. */
  fields?: readonly (keyof OverlapHit)[];
  /** The start is an offset from this body. */
  from_body?: number;
}

export interface OverlapHit {
  body: number;
  owner: number;
  part: number;
  normal: number[];
  depth: number;
  material: number;
}

export interface NearestOp {
  position: Vector;
  within: number;
  mask?: number;
  ignore?: number | Numbers;
  ignore_owner?: number | Numbers;
  /** The tick to rewind to, which may have a fraction. */
  at?: number;
  limit?: number;
  /** The hit fields wanted. */
  fields?: readonly (keyof NearestHit)[];
  /** The start is an offset from this body. */
  from_body?: number;
  /** The layers that hide a body from the position. */
  sight?: number;
}

export interface NearestHit {
  body: number;
  owner: number;
  part: number;
  distance: number;
  point: number[];
  material: number;
}

export interface DefineOp {
  name: string;
  shape: Shape;
}

export interface UndefineOp {
  name: string;
}

export interface PutOp {
  body: number;
  shape: Shape;
  position?: Vector;
  rotation?: Rotation;
  scale?: number;
  layers?: number;
  owner?: number;
  /** Blocks only a mover that comes from the side that this points to. */
  one_way?: Vector;
  one_way_margin?: number;
  /** Rewind does not interpolate across it. */
  teleport?: boolean;
  /** The position and rotation are in this body's frame. */
  parent?: number;
  /** Comes back in each hit on the body. */
  material?: number;
  /** For people and tools. */
  label?: string;
}

export interface SetOp {
  body: number;
  shape?: Shape;
  position?: Vector;
  rotation?: Rotation;
  layers?: number;
  /** Rewind does not interpolate across it. */
  teleport?: boolean;
  scale?: number;
  owner?: number;
  one_way?: Vector;
  one_way_margin?: number;
  /** Without a pose, the body stays where it is in the world. */
  parent?: number;
  material?: number;
  label?: string;
}

export interface RemoveOp {
  body: number;
}

export interface MoveOp {
  body: number;
  to?: Vector;
  by?: Vector;
  mask?: number;
  ignore?: number | Numbers;
  ignore_owner?: number | Numbers;
  touch?: number;
  cross?: number;
  bounce?: number;
  up?: Vector;
  max_slope?: number;
  step?: number;
  snap?: number;
  /** Only asks, and leaves the body where it is. */
  dry?: boolean;
  /** The hit fields wanted. */
  fields?: readonly (keyof MoveHit)[];
  /** The mover first takes this shape, if there is room for it. */
  shape?: Convex | string;
}

export interface MoveHit {
  body: number;
  owner: number;
  part: number;
  response: "slide" | "touch" | "cross" | "bounce";
  where: number[];
  point: number[];
  normal: number[];
  inside: boolean;
  depth: number;
  material: number;
  ends_inside: boolean;
}

export interface MoveRow {
  position: number[];
  grounded: boolean;
  ground: number;
  ground_normal: number[];
  stuck: boolean;
  resized: boolean;
}

export interface PushOp {
  body: number;
  position?: Vector;
  rotation?: Rotation;
  /** The layers of the bodies that it carries and pushes. */
  movers: number;
  /** Without it, nobody is carried. */
  up?: Vector;
  max_slope?: number;
  /** The highest ledge that a pushed body is shoved over. */
  step?: number;
  mask?: number;
  ignore?: number | Numbers;
  /** Only asks, and leaves every body where it is. */
  dry?: boolean;
  /** The hit fields wanted. */
  fields?: readonly (keyof PushHit)[];
}

export interface PushHit {
  body: number;
  owner: number;
  position: number[];
  carried: boolean;
  stuck: boolean;
}

export interface CommitOp {
  tick: number;
}

export interface GetOp {
  body: number | Numbers;
  at?: number;
}

export interface ScanOp {
  after?: number;
  limit?: number;
}

export interface ShapesOp {
  after?: string;
  limit?: number;
}

export interface ExportOp {
  cursor?: string;
}

export type ColumnKey =
  | "from"
  | "to"
  | "mask"
  | "ignore"
  | "ignore_owner"
  | "at"
  | "from_body"
  | "to_body"
  | "rotation"
  | "until"
  | "position"
  | "within"
  | "sight"
  | "body"
  | "scale"
  | "layers"
  | "owner"
  | "teleport"
  | "parent"
  | "material"
  | "by"
  | "movers";

/** The typed array of each field's column. */
export interface FieldColumns {
  body: Float64Array;
  owner: Float64Array;
  part: Uint32Array;
  t: Float64Array;
  point: Float64Array;
  normal: Float64Array;
  inside: Uint8Array;
  back: Uint8Array;
  exit: Float64Array;
  exit_normal: Float64Array;
  depth: Float64Array;
  distance: Float64Array;
  response: Uint8Array;
  where: Float64Array;
  at: Float64Array;
  position: Float64Array;
  grounded: Uint8Array;
  ground: Float64Array;
  ground_normal: Float64Array;
  stuck: Uint8Array;
  material: Uint16Array;
  ends_inside: Uint8Array;
  resized: Uint8Array;
  until: Float64Array;
  carried: Uint8Array;
}
