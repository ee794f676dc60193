// Written by proto/generate from proto/schema.yaml. Do not edit.
import type { Kind } from "./columns";

/** The keys of an op, and of its shape, that can be columns. */
export const COLUMNS = new Map<string, Kind>([
  ["from", "vector"],
  ["to", "vector"],
  ["mask", "bits"],
  ["ignore", "id"],
  ["ignore_owner", "id"],
  ["at", "time"],
  ["from_body", "id"],
  ["to_body", "id"],
  ["rotation", "rotation"],
  ["until", "time"],
  ["position", "vector"],
  ["within", "number"],
  ["sight", "bits"],
  ["body", "id"],
  ["scale", "number"],
  ["layers", "bits"],
  ["owner", "id"],
  ["teleport", "flag"],
  ["parent", "id"],
  ["material", "uint16"],
  ["by", "vector"],
  ["movers", "bits"],
  ["half", "vector"],
  ["radius", "number"],
  ["a", "vector"],
  ["b", "vector"],
]);

/** The arrays of a shape that are sent as bins. */
export const BULK = new Map<string, Kind>([
  ["vertices", "float32"],
  ["indices", "index"],
  ["materials", "uint16"],
  ["heights", "float32"],
]);

/** The keys of a result that can be bins. */
export const RESULTS = new Map<string, Kind>([
  ["body", "id"],
  ["owner", "id"],
  ["part", "index"],
  ["t", "number"],
  ["point", "vector"],
  ["normal", "vector"],
  ["inside", "flag"],
  ["back", "flag"],
  ["exit", "number"],
  ["exit_normal", "vector"],
  ["depth", "number"],
  ["distance", "number"],
  ["response", "response"],
  ["where", "vector"],
  ["at", "number"],
  ["position", "vector"],
  ["grounded", "flag"],
  ["ground", "id"],
  ["ground_normal", "vector"],
  ["stuck", "flag"],
  ["material", "uint16"],
  ["ends_inside", "flag"],
  ["resized", "flag"],
  ["until", "number"],
  ["carried", "flag"],
  ["offsets", "index"],
  ["vertices", "float32"],
  ["indices", "index"],
  ["materials", "uint16"],
  ["heights", "float32"],
]);

/** For each op: whether it writes (unless it is `dry`), takes `count`, and which fields are one for a row. */
export const OPS = new Map<unknown, { writes: boolean; dry: boolean; count: boolean; row: string[] }>();
OPS.set("ray", {
  writes: false,
  dry: false,
  count: true,
  row: ["at"],
});
OPS.set("sweep", {
  writes: false,
  dry: false,
  count: true,
  row: ["at", "until"],
});
OPS.set("overlap", {
  writes: false,
  dry: false,
  count: true,
  row: ["at"],
});
OPS.set("nearest", {
  writes: false,
  dry: false,
  count: true,
  row: ["at"],
});
OPS.set("define", {
  writes: true,
  dry: false,
  count: false,
  row: [],
});
OPS.set("undefine", {
  writes: true,
  dry: false,
  count: false,
  row: [],
});
OPS.set("put", {
  writes: true,
  dry: false,
  count: true,
  row: [],
});
OPS.set("set", {
  writes: true,
  dry: false,
  count: true,
  row: [],
});
OPS.set("remove", {
  writes: true,
  dry: false,
  count: true,
  row: [],
});
OPS.set("move", {
  writes: true,
  dry: true,
  count: true,
  row: ["position", "grounded", "ground", "ground_normal", "stuck", "resized"],
});
OPS.set("push", {
  writes: true,
  dry: true,
  count: true,
  row: [],
});
OPS.set("commit", {
  writes: true,
  dry: false,
  count: false,
  row: [],
});
OPS.set("get", {
  writes: false,
  dry: false,
  count: false,
  row: [],
});
OPS.set("scan", {
  writes: false,
  dry: false,
  count: false,
  row: [],
});
OPS.set("shapes", {
  writes: false,
  dry: false,
  count: false,
  row: [],
});
OPS.set("export", {
  writes: false,
  dry: false,
  count: false,
  row: [],
});

/** The keys whose unknown bodies a result lists in `missing`. */
export const MISSING_KEYS = ["body", "from_body", "to_body"];

export const RESPONSES = ["slide", "touch", "cross", "bounce"];
