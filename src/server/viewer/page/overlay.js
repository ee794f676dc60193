// What is drawn over the bodies: queries, their hits and near misses, handles, the axes and a scale.

import { COLOUR, MARK_COLOURS } from "./palette.js";
import { TYPE } from "./records.js";
import { outline } from "./shapes.js";
import { add, dot, length, lerp, step, subtract } from "./vector.js";
import { colourOf, isMotion, isRewound, markOf, tag } from "./verdict.js";
import { number, shortened } from "./words.js";

/** @import { Camera } from "./camera.js" */
/** @import { Finding, Query, Shape } from "./packet.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Body } from "./records.js" */
/** @import { Vector } from "./vector.js" */

const NORMAL_PIXELS = 26;

/** @type {(query: Query) => Vector[]} The way that the query went. */
export function travelled({ kind, mode, from, to, end, hits }) {
  if (kind === "move") return [from, ...hits.map((hit) => hit.where), end];
  if (kind === "push") return [from, end];
  return [from, mode !== "all" && hits.length ? hits[0].where : to];
}

export class Overlay {
  /** @type {{x: number, y: number, width: number}[]} */
  labels = [];

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Camera} camera
   */
  constructor(canvas, camera) {
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.camera = camera;
    this.project = camera.projector();
  }

  clear() {
    const { context, camera } = this;
    context.reset();
    context.scale(context.canvas.width / camera.width, context.canvas.height / camera.height);
    context.lineCap = context.lineJoin = "round";
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    this.project = camera.projector();
    this.labels = [];
  }

  /** @type {(from: Vector, to: Vector) => [Vector, Vector] | null} The part before the eye, on the screen. */
  onScreen(from, to) {
    const [a, b] = [this.project(from), this.project(to)];
    const { near } = this.camera;
    if (a[2] < near && b[2] < near) return null;
    const cut = () => this.project(lerp(from, to, (near - a[2]) / (b[2] - a[2])));
    return [a[2] < near ? cut() : a, b[2] < near ? cut() : b];
  }

  /** @type {(points: Vector[], colour: string, width: number, dashed?: boolean) => void} */
  line(points, colour, width, dashed = false) {
    const { context } = this;
    let span = 0;
    context.beginPath();
    for (let i = 1; i < points.length; i++) {
      const ends = this.onScreen(points[i - 1], points[i]);
      if (!ends) continue;
      if (i === 1 || this.project(points[i - 1])[2] < this.camera.near) context.moveTo(ends[0][0], ends[0][1]);
      context.lineTo(ends[1][0], ends[1][1]);
      span += Math.hypot(ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]);
    }
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.setLineDash(dashed && span < 1e5 ? [4, 5] : []);
    context.stroke();
  }

  /** @type {(point: Vector, colour: string, radius: number, hollow?: boolean) => void} */
  spot(point, colour, radius, hollow = false) {
    const { context } = this;
    const [x, y, depth] = this.project(point);
    if (depth < this.camera.near) return;
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.setLineDash([]);
    context.lineWidth = hollow ? 2 : 1;
    context.fillStyle = hollow ? COLOUR.background : colour;
    context.strokeStyle = hollow ? colour : COLOUR.background;
    context.fill();
    context.stroke();
  }

  /** @type {(point: Vector, normal: Vector, colour: string, size: number) => void} */
  normal(point, normal, colour, size) {
    const tip = step(point, normal, this.camera.pixelAt(this.project(point)[2]) * NORMAL_PIXELS * size);
    const ends = this.onScreen(point, tip);
    if (!ends || !length(normal)) return;
    this.line([point, tip], colour, 1.5);
    const [x, y] = ends[1];
    const angle = Math.atan2(y - ends[0][1], x - ends[0][0]);
    this.context.beginPath();
    for (const turn of [0, 2.4, -2.4]) {
      this.context.lineTo(x + Math.cos(angle + turn) * 4 * size, y + Math.sin(angle + turn) * 4 * size);
    }
    this.context.fillStyle = colour;
    this.context.fill();
  }

  /** @type {(point: Vector, text: string, colour: string) => void} */
  label(point, text, colour) {
    const { context } = this;
    const [anchorX, anchorY, depth] = this.project(point);
    const isOutside = anchorX < 0 || anchorX > this.camera.width || anchorY < 0 || anchorY > this.camera.height;
    if (depth < this.camera.near || isOutside) return;
    const width = context.measureText(text).width + 14;
    const flip = anchorX + 34 + width > this.camera.width;
    const x = flip ? anchorX - 34 - width : anchorX + 34;
    const away = anchorY < 100 ? 1 : -1;
    let y = anchorY + 44 * away;
    while (this.labels.some((o) => x < o.x + o.width && o.x < x + width && Math.abs(o.y - y) < 24)) y += 12 * away;
    this.labels.push({ x, y, width });
    context.setLineDash([]);
    context.lineWidth = 1;
    context.strokeStyle = colour;
    context.fillStyle = `${COLOUR.background}e6`;
    context.beginPath();
    context.moveTo(anchorX, anchorY);
    context.lineTo(flip ? x + width : x, y);
    context.roundRect(x, y - 10, width, 20, 4);
    context.fill();
    context.stroke();
    context.fillStyle = colour;
    context.fillText(text, x + 7, y + 0.5);
  }

  /** @type {(body: Body, hull: Shape | null | undefined, colour: string, dashed?: boolean) => void} */
  ghost(body, hull, colour, dashed = false) {
    for (const loop of outline(body, hull, this.camera.dim, this.camera.back)) {
      this.line([...loop, loop[0]], colour, 1.25, dashed);
    }
  }

  /** @type {(query: Query, position: Vector, colour: string, dashed?: boolean) => void} */
  queryShape({ shape, hull, kind, within }, position, colour, dashed = false) {
    if (!shape) return;
    const reach = kind === "nearest" ? { type: TYPE.sphere, radius: within } : {};
    this.ghost({ ...shape, ...reach, position: add(position, shape.position) }, hull, colour, dashed);
  }

  /** @type {(query: Query, opacity: number, bold?: boolean) => void} */
  query(query, opacity, bold = false) {
    if (query.missing) return;
    const colour = colourOf(query);
    const way = travelled(query);
    const end = way[way.length - 1];
    const strong = bold || isRewound(query);
    this.context.globalAlpha = opacity * (strong ? 1 : 0.6);
    if (bold) this.line(way, COLOUR.background, 5);
    this.line(way, colour, bold ? 2.5 : strong ? 1.75 : 1);
    if (bold) this.line([end, query.to], colour, 1, true);
    if (bold && length(subtract(end, query.from))) this.queryShape(query, query.from, colour, true);
    if (bold || !isMotion(query)) this.queryShape(query, end, colour);
    if (strong || !length(subtract(query.to, query.from))) this.spot(query.from, colour, bold ? 4 : 2.5, true);
    for (const hit of query.hits) {
      this.normal(hit.point, hit.normal, bold ? COLOUR.bright : colour, bold ? 1.4 : 0.6);
      this.spot(hit.point, colour, bold ? 4.5 : 2.5);
    }
    this.context.globalAlpha = 1;
  }

  /** @type {(query: Query, shown: Finding[], scene: Scene) => void} */
  findings(query, shown, scene) {
    for (const finding of shown) {
      const { body, since, point, where, gap } = finding;
      const colour = MARK_COLOURS[markOf(finding, query)];
      if (since && length(subtract(since.position, body.position))) {
        this.ghost(since, scene.shapes[since.shape], COLOUR.quiet, true);
        this.line([body.position, since.position], COLOUR.quiet, 1, true);
      }
      if (finding.reason === "near") {
        if (query.kind === "sweep") this.queryShape(query, where, colour, true);
        this.line([point, step(point, finding.normal, Math.max(gap, 0))], COLOUR.bright, 2.5);
      }
      this.spot(point, colour, 3.5);
    }
    for (const finding of shown) {
      const name = `${finding.body.id} ${shortened(scene.labelOf(finding.body))}`.trim();
      this.label(finding.point, `${name} · ${tag(finding)}`, MARK_COLOURS[markOf(finding, query)]);
    }
  }

  /** @type {(query: Query, x: number, y: number) => number} In pixels. */
  distanceTo(query, x, y) {
    const way = travelled(query);
    const ends = this.onScreen(way[0], way[way.length - 1]);
    if (!ends) return Infinity;
    const [[ax, ay], [bx, by]] = ends;
    const along = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2 || 1);
    const t = Math.min(Math.max(along, 0), 1);
    return Math.hypot(ax + (bx - ax) * t - x, ay + (by - ay) * t - y);
  }

  compass() {
    const { context, camera } = this;
    const [x, y] = [46, camera.height - 46];
    /** @type {(points: number[][], colour: string, text: string, at: number[]) => void} */
    const draw = (points, colour, text, at) => {
      context.strokeStyle = context.fillStyle = colour;
      context.beginPath();
      for (const [dx, dy] of points) context.lineTo(x + dx, y + dy);
      context.stroke();
      context.fillText(text, x + at[0], y + at[1]);
    };
    context.setLineDash([]);
    context.lineWidth = 1.5;
    context.textAlign = "center";
    [COLOUR.miss, COLOUR.hit, COLOUR.move].slice(0, camera.dim).forEach((colour, i) => {
      const axis = /** @type {Vector} */ ([0, 1, 2].map((k) => Number(k === i)));
      const out = (/** @type {number} */ size) => [dot(axis, camera.right) * size, -dot(axis, camera.up) * size];
      draw([out(0), out(24)], colour, "xyz"[i], out(33));
    });
    const pixel = camera.pixelAt(camera.distance);
    const power = 10 ** Math.floor(Math.log10(pixel * 140));
    const size = power * ([5, 2].find((factor) => power * factor <= pixel * 140) ?? 1);
    const [left, right] = [60, 60 + size / pixel];
    const bar = [left, left, right, right].map((dx, i) => [dx, i % 3 ? 24 : 19]);
    draw(bar, COLOUR.quiet, number(size), [(left + right) / 2, 14]);
  }
}
