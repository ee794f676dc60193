// Converts between the caller's arrays and the protocol's bins. The server infers a column's number type from its
// length, so a wrong type or length would be misread there and has to be caught here.
import { CollidedError } from "./error";
import { BULK, COLUMNS, RESULTS } from "./schema";
import type { Fields } from "./types";

type Whole = "id" | "bits" | "index" | "uint16" | "flag" | "response";
/** How the values of a key lie in a bin. */
export type Kind = Whole | "time" | "number" | "vector" | "rotation" | "float32";
type List = ArrayLike<unknown>;
/** The settings of a world that decide how its values are sent. */
export type Space = { dim: number; tolerance: number };

const WHOLE: Partial<Record<Kind, [low: number, high: number]>> = {
  id: [0, Number.MAX_SAFE_INTEGER],
  bits: [-(2 ** 31), 2 ** 32 - 1],
  index: [0, 2 ** 32 - 1],
  uint16: [0, 2 ** 16 - 1],
  flag: [0, 1],
};

export function widthOf(kind: Kind, dim: number): number {
  if (kind === "rotation") return dim === 3 ? 4 : 1;
  return kind === "vector" ? dim : 1;
}

export function isList(value: unknown): value is List {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
}

function refuse(key: string, problem: string): never {
  throw new CollidedError("bad_request", `${key}: ${problem}`);
}

/** Joins rows, which must be `width` long, or all as long as the first. */
export function flatten(key: string, rows: List, width?: number): List {
  if (!isList(rows[0])) return rows;
  const length = width ?? rows[0].length;
  const flat: unknown[] = [];
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    if (!isList(row) || row.length !== length) refuse(key, `expected ${length} numbers in row ${i}`);
    for (let j = 0; j < length; j++) flat.push(row[j]);
  }
  return flat;
}

function checked(key: string, kind: Kind, values: List): ArrayLike<number> {
  const range = WHOLE[kind];
  const numbers = new Array<number>(values.length);
  for (let i = 0; i < values.length; i++) {
    let value = values[i];
    if (typeof value === "bigint" || (kind === "flag" && typeof value === "boolean")) value = Number(value);
    if (typeof value !== "number") refuse(key, `expected a number at index ${i}, got ${typeof value}`);
    if (range && !(Number.isInteger(value) && value >= range[0] && value <= range[1])) {
      refuse(key, `expected a whole number from ${range[0]} to ${range[1]} at index ${i}, got ${values[i]}`);
    }
    numbers[i] = value + 0; // msgpackr sends -0 as 0, and a column must say the same.
  }
  return numbers;
}

function converted(key: string, kind: Kind, values: List): ArrayBufferView {
  const floats = values instanceof Float32Array || values instanceof Float64Array;
  const numbers = floats && !WHOLE[kind] ? values : checked(key, kind, values);
  if (kind === "flag") return new Uint8Array(numbers);
  if (kind === "bits" || kind === "index") return new Uint32Array(numbers);
  if (kind === "uint16") return new Uint16Array(numbers);
  if (kind === "id") {
    const halves = new Uint32Array(2 * numbers.length);
    for (let i = 0; i < numbers.length; i++) {
      halves[2 * i] = numbers[i];
      halves[2 * i + 1] = numbers[i] / 2 ** 32;
    }
    return halves;
  }
  const narrow = kind === "float32" || (kind !== "time" && values instanceof Float32Array);
  return narrow ? new Float32Array(numbers) : new Float64Array(numbers);
}

/** A copy of the values as the bin that the key takes. */
export function toBin(key: string, kind: Kind, values: List): Uint8Array {
  return new Uint8Array(converted(key, kind, values).buffer);
}

/** A shape's array as a bin, or as a flat list if float32 is too coarse for it. The server then keeps it as float64. */
function bulk(key: string, kind: Kind, values: List, tolerance: number): unknown {
  if (kind !== "float32" || values instanceof Float32Array) return toBin(key, kind, values);
  const numbers = values instanceof Float64Array ? values : Float64Array.from(checked(key, kind, values));
  const moved = numbers.some((value) => Math.abs(value - Math.fround(value)) > tolerance / 2);
  return moved ? Array.from(numbers) : toBin(key, kind, numbers);
}

function column(key: string, kind: Kind, list: List, dim: number, count: number): unknown {
  // A plain list to ignore could as well be meant for every row; the server refuses it and says so.
  if (key.startsWith("ignore") && Array.isArray(list)) return [...list];
  const width = widthOf(kind, dim);
  const values = flatten(key, list, width);
  if (values.length === count * width) return toBin(key, kind, values);
  if (width > 1 && list.length === width && values === list) return Array.from(values);
  return refuse(key, `expected ${count * width} numbers for ${count} rows, got ${values.length}`);
}

/** A Set, an ArrayBuffer or a promise has no keys to list, and the server would read it as an empty list. */
function prepareObject(key: string, value: object, space: Space, count?: number): Fields {
  const kind = Object.prototype.toString.call(value);
  if (kind !== "[object Object]") refuse(key, `expected an array or a plain object, got ${kind}`);
  return prepare(value as Fields, space, count);
}

function copy(key: string, value: unknown, space: Space): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => copy(key, item, space));
  return isList(value) ? Array.from(value) : prepareObject(key, value, space);
}

function grouped(flat: List, width: number): unknown[][] {
  const values = Array.from(flat);
  return Array.from({ length: Math.ceil(values.length / width) }, (_, i) => values.slice(i * width, (i + 1) * width));
}

/** An op or shape as it goes on the wire. It shares nothing with `fields`, whose arrays the caller may reuse. */
export function prepare(fields: Fields, space: Space, count?: number): Fields {
  const { dim } = space;
  const prepared: Fields = {};
  for (const key in fields) {
    const value = fields[key];
    if (value === undefined || value === null) continue;
    if (typeof value !== "object") {
      prepared[key] = value;
    } else if (!isList(value)) {
      prepared[key] = prepareObject(key, value, space, count);
    } else {
      const bulkKind = BULK.get(key);
      const kind = count === undefined ? undefined : COLUMNS.get(key);
      const width = key === "heights" ? Number(fields.columns) || undefined : dim;
      if (bulkKind) prepared[key] = bulk(key, bulkKind, flatten(key, value, width), space.tolerance);
      else if (kind) prepared[key] = column(key, kind, value, dim, count as number);
      else if (key === "points" && !isList(value[0])) prepared[key] = grouped(value, dim);
      else prepared[key] = copy(key, value, space);
    }
  }
  return prepared;
}

function fromBin(kind: Kind, bin: Uint8Array): ArrayBufferView {
  const bytes = new Uint8Array(bin); // A bin is not aligned.
  if (kind === "flag" || kind === "response") return bytes;
  if (kind === "uint16") return new Uint16Array(bytes.buffer);
  if (kind === "index") return new Uint32Array(bytes.buffer);
  if (kind === "float32") return new Float32Array(bytes.buffer);
  const numbers = new Float64Array(bytes.buffer);
  if (kind === "id") {
    const halves = new Uint32Array(bytes.buffer);
    for (let i = 0; i < numbers.length; i++) numbers[i] = halves[2 * i] + halves[2 * i + 1] * 2 ** 32;
  }
  return numbers;
}

/** Replaces the bins in a result by typed arrays. */
export function unpackBins(result: Fields): Fields {
  for (const key in result) {
    const value = result[key];
    const kind = RESULTS.get(key);
    if (value instanceof Uint8Array) result[key] = kind ? fromBin(kind, value) : value;
    else if (key === "shape" && typeof value === "object") unpackBins(value as Fields);
    else if (key === "bodies" || key === "shapes") (value as Fields[]).forEach(unpackBins);
  }
  return result;
}
