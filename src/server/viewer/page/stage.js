// The picture's part of the page: the camera, the two canvases, and what to aim them at.

import { Camera } from "./camera.js";
import { byId, find } from "./dom.js";
import { Overlay } from "./overlay.js";
import { COLOUR, MARK } from "./palette.js";
import { TYPE } from "./records.js";
import { Renderer } from "./renderer.js";
import { include, length, noBounds, subtract } from "./vector.js";
import { headline, isMotion, markOf, stagedFindings } from "./verdict.js";

/** @import { Logged } from "./feed.js" */
/** @import { Finding } from "./packet.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Vector } from "./vector.js" */

/**
 * @typedef {object} Cast What is on the stage.
 * @property {Scene | null} scene
 * @property {number | null} body The picked one.
 * @property {Logged | null} query The picked one.
 * @property {Logged | null} hovered
 * @property {{query: Logged, opacity: number}[]} recent Newest first.
 * @property {Vector[]} handles
 */

export class Stage {
  camera = new Camera();
  canvas = find("scene", HTMLCanvasElement);
  renderer = new Renderer(this.canvas);
  overlay = new Overlay(find("overlay", HTMLCanvasElement), this.camera);
  drawPending = false;

  /**
   * @param {() => Cast} cast
   * @param {(error: unknown) => void} onError
   */
  constructor(cast, onError) {
    this.cast = cast;
    this.onError = onError;
    new ResizeObserver(() => this.resize()).observe(byId("stage"));
    this.resize();
    // Without preventDefault the browser never gives the context back.
    this.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.canvas.addEventListener("webglcontextrestored", () => {
      const { hiddenLayers, cutaway } = this.renderer;
      this.renderer = Object.assign(new Renderer(this.canvas), { hiddenLayers, cutaway });
      this.redraw();
    });
  }

  resize() {
    const { camera } = this;
    [camera.width, camera.height] = [byId("stage").clientWidth || 1, byId("stage").clientHeight || 1];
    for (const layer of [this.canvas, this.overlay.context.canvas]) {
      layer.width = Math.round(camera.width * devicePixelRatio);
      layer.height = Math.round(camera.height * devicePixelRatio);
    }
    this.redraw();
  }

  redraw() {
    if (this.drawPending) return;
    this.drawPending = true;
    requestAnimationFrame(() => {
      this.drawPending = false;
      try {
        this.draw(this.cast());
      } catch (error) {
        this.onError(error);
      }
    });
  }

  /** @param {Cast} cast */
  draw({ scene, body, query, hovered, recent, handles }) {
    const { overlay, renderer } = this;
    const findings = query ? stagedFindings(query) : [];
    const marks = new Map(query && findings.map((finding) => [finding.body.id, markOf(finding, query)]));
    for (const hit of query && isMotion(query) ? query.hits : []) marks.set(hit.body, MARK.hit);
    if (body !== null) marks.set(body, MARK.selected);
    scene?.mark(marks);
    const subject = query && headline(query).find(({ reason, interest }) => reason !== "hit" || interest > 0);
    renderer.focus = body ?? subject?.body.id ?? (query?.mover || null);
    renderer.dimmed = query !== null;
    renderer.draw(scene, this.camera);
    overlay.clear();
    if (!scene) return;
    for (const shown of recent.toReversed()) overlay.query(shown.query, shown.opacity);
    if (hovered && hovered !== query) overlay.query(hovered, 0.9, true);
    if (query) overlay.query(query, 1, true);
    if (query) overlay.findings(query, findings, query.scene);
    for (const handle of handles) overlay.spot(handle, COLOUR.bright, 6, true);
    overlay.compass();
  }

  /** @type {(x: number, y: number) => {id: number, point: Vector} | null} */
  bodyAt(x, y) {
    const { scene } = this.cast();
    return scene && this.renderer.pick(scene, this.camera, x, y);
  }

  /** @type {(x: number, y: number) => Logged | undefined} */
  queryAt(x, y) {
    return this.cast().recent.find(({ query }) => !isMotion(query) && this.overlay.distanceTo(query, x, y) < 4)?.query;
  }

  /** @type {(point: Vector, distance: number) => void} */
  lookAt(point, distance) {
    this.camera.target = point;
    this.camera.distance = distance;
    this.redraw();
  }

  /** @param {Scene} scene False if it has nothing to fit. */
  fitWorld(scene) {
    const bounds = scene.bounds();
    if (!bounds) return false;
    this.camera.reach = length(subtract(bounds.high, bounds.low));
    this.camera.frame(bounds);
    this.redraw();
    return true;
  }

  /** @type {(scene: Scene, id: number) => void} With room around it. */
  fitBody(scene, id) {
    const bounds = scene.bounds([id]);
    if (!bounds) return;
    this.camera.frame(bounds);
    this.lookAt(this.camera.target, this.camera.distance * 3);
  }

  /**
   * Its start and the body of its verdict. The rest of a long ray would only push them away.
   * @type {(scene: Scene, query: Logged) => void}
   */
  fitQuery(scene, query) {
    if (query.missing) return;
    const [subject] = headline(query);
    const met = subject ? [subject.point] : query.hits.map(({ point }) => point);
    const ends = met.length && !isMotion(query) ? met : [...met, query.to];
    const isSolid = subject && subject.body.type !== TYPE.mesh && subject.body.type !== TYPE.heightfield;
    const bounds =
      (isSolid && subject.interest && scene.bounds([subject.body.id])) || scene.bounds([query.mover]) || noBounds();
    const span = Math.max(...ends.map((point) => length(subtract(point, query.from))));
    const room = Math.max(span / 4, this.camera.reach / 100);
    for (const point of [bounds.low, bounds.high, query.from, ...ends].map((point) => [...point])) {
      if (Number.isFinite(point[0])) include(bounds, point, room);
    }
    if (this.camera.dim === 2) bounds.low[2] = bounds.high[2] = 0;
    this.camera.frame(bounds);
    this.redraw();
  }

  /** @type {(scene: Scene, finding: Finding) => void} Comes close enough to see its gap. */
  approach(scene, { point, gap, body }) {
    const bounds = scene.bounds([body.id]);
    const size = bounds ? length(subtract(bounds.high, bounds.low)) : Infinity;
    this.lookAt(point, Math.max(Math.min(size * 3, this.camera.distance / 2), gap * 5));
  }
}
