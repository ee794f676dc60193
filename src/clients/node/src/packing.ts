// Packs a run of like ops into one op with columns, which the server reads many times faster, and splits that op's
// result into what each of them would have got alone.
import { flatten, isList, toBin, unpackBins, widthOf } from "./columns";
import { CollidedError, type Failure } from "./error";
import { COLUMNS, MISSING_KEYS, OPS, RESPONSES, RESULTS } from "./schema";
import type { Fields } from "./types";

const SHORTEST_RUN = 4;

/** An op on the wire, and the caller's ops that it stands for. */
export interface Run {
  wire: Fields;
  ops: Fields[];
}

function isMap(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !isList(value);
}

function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isMap(a) || !isMap(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => equal(a[key], b[key]));
}

/** Whether two ops, or two shapes, differ only in what can be a column. */
function alike(a: Fields, b: Fields): boolean {
  let keys = 0;
  for (const key in a) {
    const mine = a[key];
    const theirs = b[key];
    keys++;
    if (mine === theirs) continue;
    if (theirs === undefined) return false;
    if (COLUMNS.has(key)) continue;
    if (!(isMap(mine) && isMap(theirs) ? alike(mine, theirs) : equal(mine, theirs))) return false;
  }
  return keys === Object.keys(b).length;
}

/** Undefined if a value does not have the form of its column. */
function merge(rows: Fields[], dim: number): Fields | undefined {
  const merged = { ...rows[0] };
  for (const key in merged) {
    const kind = COLUMNS.get(key);
    if (!kind && !isMap(merged[key])) continue;
    const values = rows.map((row) => row[key]);
    if (kind) {
      const width = widthOf(kind, dim);
      if (isList(values[0]) !== width > 1) return undefined;
      if (kind === "flag" && values.some((value) => typeof value !== "boolean")) return undefined;
      merged[key] = toBin(key, kind, flatten(key, values, width));
    } else if (!values.every((value) => equal(value, values[0]))) {
      merged[key] = merge(values as Fields[], dim);
      if (!merged[key]) return undefined;
    }
  }
  return merged;
}

function packRun(ops: Fields[], dim: number): Fields | undefined {
  // `missing` could not tell which of two removals of one body came too late.
  if (ops[0].op === "remove" && new Set(ops.map((op) => Number(op.body))).size < ops.length) return undefined;
  try {
    const wire = merge(ops, dim);
    if (!wire) return undefined;
    // Only `body` tells a miss from a hit.
    if (Array.isArray(wire.fields) && !wire.fields.includes("body")) wire.fields = [...wire.fields, "body"];
    wire.count = ops.length;
    return wire;
  } catch (error) {
    if (error instanceof CollidedError) return undefined; // Sent plain, it gets the server's own verdict.
    throw error;
  }
}

export function pack(ops: Fields[], dim: number): Run[] {
  const runs: Run[] = [];
  for (let start = 0, end = 1; start < ops.length; start = end++) {
    const first = ops[start];
    if (OPS.get(first.op)?.count && first.count === undefined) {
      while (end < ops.length && alike(first, ops[end])) end++;
    }
    const like = ops.slice(start, end);
    const wire = like.length >= SHORTEST_RUN ? packRun(like, dim) : undefined;
    if (wire) runs.push({ wire, ops: like });
    else for (const op of like) runs.push({ wire: op, ops: [op] });
  }
  return runs;
}

/** Gives `target[i][key]` the column's row i. */
function spread(targets: (Fields | undefined)[], key: string, column: ArrayLike<number>, dim: number): void {
  const kind = RESULTS.get(key);
  for (let i = 0; i < targets.length; i++) {
    const target = targets[i];
    if (!target) continue;
    if (key === "response") target[key] = RESPONSES[column[i]];
    else if (kind === "flag") target[key] = column[i] !== 0;
    else if (kind !== "vector") target[key] = column[i];
    else if (dim === 2) target[key] = [column[2 * i], column[2 * i + 1]];
    else target[key] = [column[3 * i], column[3 * i + 1], column[3 * i + 2]];
  }
}

function splitHits(ops: Fields[], columns: Record<string, ArrayLike<number>>, rows: Fields[], dim: number): void {
  const { offsets, body } = columns;
  const wanted = ops[0].fields as string[] | undefined;
  const hits: (Fields | undefined)[] = [];
  for (let i = 0; i < body.length; i++) hits.push(offsets || body[i] !== 0 ? {} : undefined);
  for (const key in columns) {
    if (key === "offsets" || !RESULTS.has(key)) continue;
    if (OPS.get(ops[0].op)?.row.includes(key)) spread(rows, key, columns[key], dim);
    else if (!wanted || wanted.includes(key)) spread(hits, key, columns[key], dim);
  }
  rows.forEach((row, i) => {
    row.hits = offsets ? hits.slice(offsets[i], offsets[i + 1]) : hits[i] ? [hits[i]] : [];
  });
}

function splitRun(ops: Fields[], result: Fields, dim: number): Fields[] {
  if (result.error) return ops.map(() => ({ error: result.error }));
  const rows: Fields[] = ops.map(() => ({}));
  if (result.body) splitHits(ops, result as Record<string, ArrayLike<number>>, rows, dim);
  if (result.missing) {
    const missing = new Set(result.missing as number[]);
    rows.forEach((row, i) => {
      const named = missing.size === 0 ? [] : [...new Set(MISSING_KEYS.map((key) => Number(ops[i][key])))];
      row.missing = named.filter((id) => missing.has(id));
      if (missing.has(Number(ops[i].body))) delete row.position;
    });
  }
  return rows;
}

/** An error that counts ops as the caller does. */
function renumbered(failure: Failure, op: number, packed: boolean): Failure {
  const message = failure.message.replace(/^ops\[\d+\]/, `ops[${op}]`);
  return { ...failure, op, row: packed ? undefined : failure.row, message };
}

/** One result for each of the caller's ops. `results` has one for each run, or for each op if they went plain. */
export function split(runs: Run[], results: Fields[], dim: number): Fields[] {
  results.forEach(unpackBins);
  if (results.length !== runs.length) return results;
  const all: Fields[] = [];
  runs.forEach(({ ops }, i) => {
    for (const row of ops.length > 1 ? splitRun(ops, results[i], dim) : [results[i]]) {
      if (row.error) row.error = renumbered(row.error as Failure, all.length, ops.length > 1);
      all.push(row);
    }
  });
  return all;
}
