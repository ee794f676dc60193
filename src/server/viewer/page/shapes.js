// Turns hulls, meshes, heightfields and compounds into triangles, and convex shapes into outlines.

import { TYPE, toWorld } from "./records.js";
import { across, add, cornersOf, dot, length, scale, step, subtract, unit } from "./vector.js";

/** @import { Shape } from "./packet.js" */
/** @import { Body } from "./records.js" */
/** @import { Vector } from "./vector.js" */

const AROUND = 16;
const BOX_FACES = [
  [0, 4, 6, 2],
  [1, 3, 7, 5],
  [0, 1, 5, 4],
  [2, 6, 7, 3],
  [0, 2, 3, 1],
  [4, 5, 7, 6],
];

/** @type {(shape: Shape, index: number, dim: number) => Vector} */
const vertex = ({ vertices }, index, dim) => [
  vertices[index * dim],
  vertices[index * dim + 1],
  dim === 3 ? vertices[index * dim + 2] : 0,
];

/** @type {(shape: Shape, dim: number) => Generator<Vector[]>} */
function* facets(shape, dim) {
  for (let i = 0; i < shape.indices.length; i += dim) {
    yield Array.from(shape.indices.subarray(i, i + dim), (index) => vertex(shape, index, dim));
  }
}

/** @type {(hull: Shape, dim: number) => Generator<Vector[]>} */
function* hullFaces(hull, dim) {
  for (let i = 0; i < hull.indices.length; i += 1 + hull.indices[i]) {
    yield Array.from(hull.indices.subarray(i + 1, i + 1 + hull.indices[i]), (index) => vertex(hull, index, dim));
  }
}

/** @type {(shape: Shape) => Generator<Vector[]>} */
function* terrain({ grid, vertices, indices }) {
  if (!grid) return;
  const holes = new Set(indices);
  /** @type {(row: number, column: number) => Vector} */
  const sample = (row, column) => [column * grid.cellX, vertices[row * grid.columns + column], row * grid.cellZ];
  for (let row = 0; row + 1 < grid.rows; row++) {
    for (let column = 0; column + 1 < grid.columns; column++) {
      if (holes.has(row * (grid.columns - 1) + column)) continue;
      yield [sample(row, column), sample(row + 1, column), sample(row + 1, column + 1), sample(row, column + 1)];
    }
  }
}

/** @type {(body: Body) => Vector} */
const axisOf = (body) => (length(subtract(body.b, body.a)) ? unit(subtract(body.b, body.a)) : [0, 1, 0]);

/**
 * The rim of a capsule in the plane of its axis and `side`.
 * @type {(body: Body, side: Vector) => Vector[]}
 */
function rim(body, side) {
  const axis = axisOf(body);
  return Array.from({ length: AROUND * 2 + 2 }, (_, i) => {
    const angle = (Math.PI * (i > AROUND ? i - 1 : i)) / AROUND;
    const out = step(scale(side, Math.cos(angle)), axis, Math.sin(angle));
    return step(i > AROUND ? body.a : body.b, out, body.radius);
  });
}

/** @type {(body: Body) => Vector[][]} */
function roundFaces(body) {
  const [u, v] = across(axisOf(body));
  const meridians = Array.from({ length: AROUND }, (_, i) => {
    const angle = (2 * Math.PI * i) / AROUND;
    const loop = rim(body, step(scale(u, Math.cos(angle)), v, Math.sin(angle)));
    const [south, north] = [loop.slice(1.5 * AROUND + 1), loop.slice(0, AROUND / 2 + 1)];
    return [...south.filter((_, k) => k % 2 === 0), ...north.filter((_, k) => k % 2 === 0)];
  });
  return meridians.flatMap((line, i) => {
    const next = meridians[(i + 1) % AROUND];
    return line.slice(1).map((_, k) => [line[k], next[k], next[k + 1], line[k + 1]]);
  });
}

/**
 * The faces of a convex body, in its own frame. In 2D there is one.
 * @type {(body: Body, hull: Shape | null | undefined, dim: number) => Vector[][]}
 */
function convexFaces(body, hull, dim) {
  if (body.type === TYPE.box) {
    const corners = cornersOf({ low: scale(body.a, -1), high: body.a });
    return (dim === 3 ? BOX_FACES : [BOX_FACES[5]]).map((face) => face.map((i) => corners[i]));
  }
  if (body.type <= TYPE.capsule) return dim === 3 ? roundFaces(body) : [rim(body, across(axisOf(body))[0])];
  return hull && body.type === TYPE.hull ? [...hullFaces(hull, dim)] : [];
}

/**
 * Closed loops in the world that trace a convex body. A sphere or capsule is traced as seen from `towards`.
 * @type {(body: Body, hull: Shape | null | undefined, dim: number, towards: Vector) => Vector[][]}
 */
export function outline(body, hull, dim, towards) {
  if (body.type !== TYPE.sphere && body.type !== TYPE.capsule) {
    return convexFaces(body, hull, dim).map((face) => face.map((point) => toWorld(body, point)));
  }
  const [a, b] = [toWorld(body, body.a), toWorld(body, body.b)];
  const [u, v] = across(towards);
  const reach = subtract(b, a);
  const start = Math.atan2(dot(reach, v), dot(reach, u));
  return [
    Array.from({ length: AROUND * 2 + 2 }, (_, i) => {
      const angle = start + Math.PI * ((i > AROUND ? i - 1 : i) / AROUND - 0.5);
      return step(
        i > AROUND ? a : b,
        add(scale(u, Math.cos(angle)), scale(v, Math.sin(angle))),
        body.radius * body.scale,
      );
    }),
  ];
}

/** @type {(shape: Shape, shapes: Shape[], dim: number) => Iterable<Vector[]>} */
function faces(shape, shapes, dim) {
  if (shape.type === TYPE.heightfield) return terrain(shape);
  if (shape.type === TYPE.hull) return hullFaces(shape, dim);
  if (shape.type !== TYPE.compound) return facets(shape, dim);
  return shape.parts.flatMap((part) =>
    convexFaces(part, shapes[part.shape], dim).map((face) => face.map((point) => toWorld(part, point))),
  );
}

/**
 * Calls `emit` with each corner of a shape's triangles. In 3D, bit i of `w` hides the edge across from corner i,
 * and 8 marks a solid.
 * In 2D a line is two triangles of no width, whose corners are pushed apart on the screen along (z, w).
 * @type {(shape: Shape, shapes: Shape[], dim: number, emit: (x: number, y: number, z: number, w: number) => void) => void}
 */
export function tessellate(shape, shapes, dim, emit) {
  const solid = dim === 3 && (shape.type === TYPE.hull || shape.type === TYPE.compound) ? 8 : 0;
  const diagonals = shape.type === TYPE.heightfield;
  for (const face of faces(shape, shapes, dim)) {
    for (let i = 1; i + 1 < face.length; i++) {
      const inner = dim === 2 || diagonals ? 0 : (i + 2 < face.length ? 2 : 0) | (i > 1 ? 4 : 0);
      for (const corner of [face[0], face[i], face[i + 1]]) emit(...corner, inner | solid);
    }
    for (let i = face.length === 2 ? 1 : 0; dim === 2 && i < face.length; i++) {
      const [a, b] = [face[i], face[(i + 1) % face.length]];
      const [x, y] = unit(subtract(b, a));
      [a, b, b, a, b, a].forEach((end, k) => {
        const side = k === 2 || k > 3 ? 1 : -1;
        emit(end[0], end[1], y * side, -x * side);
      });
    }
  }
}
