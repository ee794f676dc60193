// What the user is looking at: which world and time, and which body or query. It redraws only on a change.

import { Camera } from "./camera.js";
import { byId, find, setPressed } from "./dom.js";
import { describeBody, describeQuery } from "./inspector.js";
import { QueryList, renderLayers } from "./lists.js";
import { Overlay } from "./overlay.js";
import { COLOUR, MARK } from "./palette.js";
import { Probe } from "./probe.js";
import { Renderer } from "./renderer.js";
import { clamp, include, length, noBounds, subtract } from "./vector.js";
import { counted, markOf, nearMiss, number } from "./words.js";

/** @import { Feed, Logged } from "./feed.js" */
/** @import { Finding, Query } from "./packet.js" */
/** @import { Vector } from "./vector.js" */

/** How long a query stays on the stage, in milliseconds. */
const LINGER = { plain: 350, rewound: 1500 };
const MOST_ON_STAGE = 300;
const LIST_INTERVAL = 250;

export class Viewer {
  camera = new Camera();
  renderer = new Renderer(find("scene", HTMLCanvasElement));
  overlay = new Overlay(find("overlay", HTMLCanvasElement), this.camera);
  probe = new Probe(
    this.camera,
    (x, y) => this.bodyAt(x, y)?.point ?? null,
    () => this.runProbe(),
  );
  list = new QueryList({
    onPick: (query) => this.pickQuery(query, true),
    onHover: (query) => {
      this.hovered = query;
      this.redraw();
    },
    onFilter: () => this.refresh(),
  });

  /** @type {Feed | null} */
  feed = null;
  /** @type {number | null} The time on show; null for live. */
  time = null;
  /** Whether that time comes from the server's history. */
  exact = false;
  /** @type {number | null} */
  body = null;
  /** @type {Query | null} */
  query = null;
  /** @type {Query | null} */
  hovered = null;
  framed = false;
  drawPending = false;
  listedAt = 0;
  /** Scrubbing lists what led up to that time; picking a query leaves the list as it is. */
  listedUntil = Infinity;
  probing = { running: false, again: false };

  /** @param {(error: unknown) => void} onError */
  constructor(onError) {
    this.onError = onError;
  }

  /** @param {Feed | null} feed */
  follow(feed) {
    this.feed = feed;
    this.time = this.body = this.query = this.hovered = this.probe.ends = null;
    this.framed = false;
    this.listedUntil = Infinity;
    this.renderer.hiddenLayers = 0;
    this.refresh();
  }

  /** A live frame came in. */
  advance() {
    const { feed } = this;
    if (!feed) return;
    this.camera.dim = feed.scene.dim;
    if (!this.framed && feed.scene.slots.size) this.frameAll();
    if (this.probe.params) this.runProbe();
    this.refresh(performance.now() - this.listedAt > LIST_INTERVAL && !this.list.pointedAt);
  }

  goLive() {
    this.time = this.query = null;
    this.listedUntil = Infinity;
    this.feed?.showLatest();
    this.runProbe();
    this.refresh();
  }

  /** @type {(time: number, query?: Query | null) => void} */
  seek(time, query = null) {
    if (!this.feed?.latest) return;
    this.time = query ? time : clamp(time, this.feed.earliest, this.feed.timeline.latest);
    if (!query) this.listedUntil = this.time;
    this.query = query;
    this.exact = false;
    this.feed.show(this.time, query).then((exact) => {
      this.exact ||= exact;
      this.refresh(false);
    }, this.onError);
    this.runProbe();
    this.refresh();
  }

  togglePause() {
    if (this.time !== null) this.goLive();
    else this.seek(Infinity);
  }

  /** @param {Probe["tool"]} tool */
  chooseTool(tool) {
    this.probe.choose(tool);
    this.query = this.body = null;
    for (const name of ["look", "ray", "sweep"]) setPressed(byId(`tool-${name}`), name === tool);
    byId("stage").dataset.tool = tool;
    this.runProbe();
    this.refresh();
  }

  /** @type {(query: Logged, approach: boolean) => void} */
  pickQuery(query, approach) {
    this.chooseTool("look");
    this.seek(Number.isNaN(query.at) ? query.time : query.at, query);
    this.list.revealPicked();
    if (approach) this.frameQuery(query);
  }

  /** At most one request is under way, and the last change is never dropped. */
  async runProbe() {
    const { probing } = this;
    probing.again = true;
    if (probing.running) return;
    probing.running = true;
    while (probing.again) {
      probing.again = false;
      const { feed, time } = this;
      const { params } = this.probe;
      if (!feed?.latest || !params) break;
      const at = time === null || Number.isNaN(feed.latest.oldest) ? {} : { at: time };
      const query = await feed.probe({ ...params, ...at }).catch(this.onError);
      if (query && feed === this.feed && this.probe.params) [this.query, this.body] = [query, null];
      this.refresh(false);
    }
    probing.running = false;
  }

  /** @type {(x: number, y: number) => {id: number, point: Vector} | null} */
  bodyAt(x, y) {
    return this.feed && this.renderer.pick(this.feed.scene, this.camera, x, y);
  }

  /** @type {(x: number, y: number) => void} */
  click(x, y) {
    const shot = this.onStage().find(({ query }) => query.kind !== "move" && this.overlay.distanceTo(query, x, y) < 4);
    if (shot) return this.pickQuery(shot.query, false);
    this.body = this.bodyAt(x, y)?.id ?? null;
    if (this.body === null && this.probe.tool === "look") this.query = null;
    this.refresh();
  }

  /** @type {(point: Vector, distance: number) => void} */
  lookAt(point, distance) {
    this.camera.target = point;
    this.camera.distance = distance;
    this.redraw();
  }

  frameAll() {
    const bounds = this.feed?.scene.bounds();
    if (!bounds) return;
    this.framed = true;
    this.camera.reach = length(subtract(bounds.high, bounds.low));
    this.camera.frame(bounds);
    this.redraw();
  }

  /** @param {Query} query Its start and the bodies that it met; the rest of a long ray would only push them away. */
  frameQuery(query) {
    const met = [...query.hits, ...this.shownFindings(query)].map(({ point }) => point);
    const bounds = noBounds();
    for (const point of [query.from, ...(met.length ? met : [query.to])])
      include(bounds, point, this.camera.reach / 20);
    if (this.camera.dim === 2) bounds.low[2] = bounds.high[2] = 0;
    this.camera.frame(bounds);
    this.redraw();
  }

  frameSelection() {
    const bounds = this.body === null ? null : this.feed?.scene.bounds([this.body]);
    if (bounds) {
      this.camera.frame(bounds);
      this.lookAt(this.camera.target, this.camera.distance * 3);
    } else if (this.query) this.frameQuery(this.query);
    else this.frameAll();
  }

  /** @type {(query: Query) => Finding[]} The stage shows one near miss at most, and no walls behind walls. */
  shownFindings(query) {
    return query.findings.filter((finding) => {
      if (finding.reason === "near") return finding === nearMiss(query);
      return finding.reason === "behind" ? finding.body.owner !== 0 : !finding.own;
    });
  }

  /** The queries that ran shortly before the time on show. */
  onStage() {
    const { feed } = this;
    if (!feed?.latest || this.query) return [];
    const now = feed.timeline.clockAt(this.time ?? Infinity);
    /** @type {(query: Logged) => number} */
    const age = ({ clock, at }) => (now - clock) / (Number.isNaN(at) ? LINGER.plain : LINGER.rewound);
    const queries = feed.recent((query) => age(query) >= 0 && age(query) < 1 && this.list.filter.stage(query));
    // Of each mover, only the latest move.
    const movers = new Set();
    const shown = queries.filter(
      ({ kind, shape }) => kind !== "move" || (!movers.has(shape?.id) && movers.add(shape?.id)),
    );
    return shown.slice(0, MOST_ON_STAGE).map((query) => ({ query, opacity: 1 - age(query) }));
  }

  redraw() {
    if (this.drawPending) return;
    this.drawPending = true;
    requestAnimationFrame(() => {
      this.drawPending = false;
      try {
        this.draw();
      } catch (error) {
        this.onError(error);
      }
    });
  }

  draw() {
    const { feed, overlay, query, probe } = this;
    const findings = query ? this.shownFindings(query) : [];
    const marks = new Map(findings.map((finding) => [finding.body.id, markOf(finding)]));
    for (const hit of query?.hits ?? []) if (query?.kind === "move") marks.set(hit.body, MARK.hit);
    if (this.body !== null) marks.set(this.body, MARK.selected);
    feed?.scene.mark(marks);
    this.renderer.dimmed = query !== null;
    this.renderer.draw(feed?.scene ?? null, this.camera);
    overlay.clear();
    if (!feed?.latest) return;
    for (const shown of this.onStage().reverse()) overlay.query(shown.query, shown.opacity);
    if (this.hovered && this.hovered !== query) overlay.query(this.hovered, 0.9, true);
    if (query) overlay.query(query, 1, true);
    if (query) overlay.findings(query, findings, feed.scene.shapes);
    for (const end of (probe.tool !== "look" && probe.ends) || []) overlay.spot(end, COLOUR.bright, 6, true);
    overlay.compass();
  }

  /** @param {boolean} withList */
  refresh(withList = true) {
    const { feed, renderer } = this;
    this.redraw();
    this.refreshInspector();
    this.refreshTimeline();
    feed?.scene.settle();
    renderLayers(feed?.scene.layerCounts ?? new Uint32Array(), renderer.hiddenLayers, (layer) => {
      renderer.hiddenLayers ^= 1 << layer;
      this.refresh();
    });
    const scene = feed?.latest ? feed.scene : null;
    const triangles = scene?.dim === 3 && scene.triangles ? ` · ${counted(scene.triangles, "triangle")}` : "";
    byId("summary").textContent = scene
      ? `${scene.dim}D · ${counted(scene.slots.size, "body", "bodies")}${triangles}`
      : "";
    byId("flip").textContent = this.camera.dim === 2 ? "y down" : "z up";
    byId("cutaway").hidden = this.camera.dim === 2;
    byId("stage").dataset.dim = String(this.camera.dim);
    clearTimeout(this.listTimer);
    if (withList) this.refreshList();
    else this.listTimer = setTimeout(() => this.list.pointedAt || this.refreshList(), LIST_INTERVAL);
  }

  refreshList() {
    const { feed } = this;
    const [sampled, rows] = [feed?.sampled ?? 0, feed?.latest?.rows ?? 0];
    const until = this.listedUntil;
    this.listedAt = performance.now();
    this.list.render(feed?.recent((query) => query.time <= until && this.list.filter.list(query)) ?? [], this.query);
    const total = counted(rows, "query", "queries");
    byId("sampled").textContent = sampled < rows ? `a sample of ${total}` : total;
  }

  refreshInspector() {
    const { feed, query } = this;
    const body = this.body === null ? null : feed?.scene.body(this.body);
    const panel = byId("details");
    const { shapes = [], dim = 3 } = feed?.scene ?? {};
    /** @param {Finding} finding */
    const approach = ({ point, gap, body: { id } }) => {
      const bounds = feed?.scene.bounds([id]);
      const size = bounds ? length(subtract(bounds.high, bounds.low)) : Infinity;
      this.lookAt(point, Math.max(Math.min(size * 3, this.camera.distance / 2), gap * 5));
    };
    const nodes = body
      ? describeBody(body, shapes[body.shape], dim)
      : query
        ? describeQuery(query, shapes, dim, this.probe.tool !== "look", approach)
        : [];
    // Left alone while it says the same, so that its text can be selected and its buttons pressed.
    if (panel.textContent !== nodes.map((node) => node.textContent).join("")) panel.replaceChildren(...nodes);
    byId("inspector").hidden = !nodes.length && this.probe.tool === "look";
  }

  refreshTimeline() {
    const { feed, time } = this;
    const slider = find("slider", HTMLInputElement);
    const latest = feed?.timeline.latest ?? NaN;
    const earliest = Math.min(feed?.earliest ?? NaN, time ?? Infinity);
    slider.disabled = !(earliest < latest);
    slider.min = String(earliest);
    slider.max = String(latest);
    slider.value = String(time ?? latest);
    setPressed(byId("pause"), time !== null);
    byId("pause").textContent = time === null ? "Pause" : "Go live";
    byId("time").textContent = feed?.latest ? `${feed.hasTicks ? "tick" : "revision"} ${number(time ?? latest)}` : "";
    const recorded =
      feed && time !== null && time < feed.timeline.earliest ? "the nearest on record" : "as recorded here";
    byId("source").textContent = time === null ? "live" : this.exact ? "from the server's history" : recorded;
    byId("source").className = time === null ? "live" : "quiet";
  }
}
