// One world, followed: its frames, its recent queries, and the picture on show. A scene and the name of what it shows
// only ever change together, so the picture is always the time that it names.

import { Scene } from "./scene.js";
import { Timeline } from "./timeline.js";
import { isRewound, stagedFindings, timeSeen } from "./verdict.js";

/** @import { Header, Packet, Parts, Query } from "./packet.js" */
/** @import { Frame } from "./timeline.js" */
/** @typedef {Query & {scene: Scene, clock: number}} Logged Its shapes and labels are those of `scene`. */

/**
 * @typedef {object} Picture
 * @property {Scene} scene
 * @property {"tick" | "after tick" | "revision"} unit "after tick" holds writes that no commit has.
 * @property {number} time
 * @property {Frame | null} frame The frame that it equals, if any.
 * @property {"present" | "history" | "recorded" | "nearest"} source "nearest" is not the time that was asked for.
 * @property {boolean} patched The bodies that a query marks are where the query saw them, and not at `time`.
 */

/** Of each kind, so that a flood of moves does not push out the shots. */
const MOST_QUERIES = 1000;

export class Feed {
  timeline = new Timeline();
  /** The latest session's. */
  scene = new Scene(3);
  /** @type {Map<string, Logged[]>} */
  queries = new Map();
  /** @type {Header | null} The latest frame's. */
  header = null;
  /** The earliest tick that the server kept when it last answered. */
  oldest = Infinity;
  /** How many query rows have run while the page watched, and how many of them it was sent. */
  rows = 0;
  sampled = 0;
  /** @type {Picture | null} */
  picture = null;

  /**
   * @param {string} world
   * @param {<Route extends keyof Parts>(route: Route, params: object) => Promise<Packet<Route>>} view
   */
  constructor(world, view) {
    this.world = world;
    this.view = view;
  }

  /** How far the page has got, for the server to send the rest. */
  get cursor() {
    return {
      world: this.world,
      session: this.header?.session ?? 0,
      revision: this.header?.revision ?? -1,
      bodies: this.header?.bodyCursor ?? 0,
      queries: this.header?.queryCursor ?? 0,
      labels: this.scene.labelCursor,
      shapes: Math.max(this.scene.shapes.length, 1),
    };
  }

  /** @param {Header} header */
  sharesSession(header) {
    return header.session === this.header?.session;
  }

  /** @param {Header} header A world that was put back to an older state counts as another. */
  isReplacedBy(header) {
    return this.header !== null && (header.epoch !== this.header.epoch || header.revision < this.header.revision);
  }

  fetchFrame() {
    return this.view("frame", this.cursor);
  }

  /**
   * Records a frame, and returns whether it had news. One of the same session changes the scene, so the past must not
   * be on show. One of a new session leaves the picture alone.
   * @type {(packet: Packet<"frame">, afterGap: boolean) => boolean}
   */
  accept(packet, afterGap) {
    const { header, queries } = packet;
    const before = this.sharesSession(header) ? this.header : null;
    const clock = performance.now();
    if (!before) this.scene = new Scene(header.dim);
    this.header = header;
    this.oldest = header.oldest;
    this.rows += header.rows - (before?.rows ?? 0);
    this.sampled += queries.length;
    this.scene.learn(packet.additions);
    if (header.revision === before?.revision && !queries.length) return false;

    const firstScene = this.timeline.frames[0]?.scene;
    this.timeline.record(this.scene, packet, clock, afterGap);
    if (firstScene !== this.timeline.frames[0].scene) this.forgetQueriesWithoutFrames();
    for (const query of queries) {
      const key = `${query.kind} ${isRewound(query)}`;
      const list = this.queries.get(key) ?? [];
      this.queries.set(key, list);
      if (list.push({ ...query, scene: this.scene, clock }) > MOST_QUERIES) list.shift();
    }
    return true;
  }

  forgetQueriesWithoutFrames() {
    const scenes = new Set(this.timeline.frames.map(({ scene }) => scene));
    for (const [key, list] of this.queries)
      this.queries.set(
        key,
        list.filter(({ scene }) => scenes.has(scene)),
      );
  }

  /** @type {(wanted: (query: Logged) => boolean) => Logged[]} Newest first. */
  recent(wanted) {
    const all = [...this.queries.values()].flatMap((list) => list.filter(wanted));
    return all.sort((a, b) => a.clock - b.clock || a.revision - b.revision).reverse();
  }

  /** The earliest time that can be shown. */
  get earliest() {
    const recorded = this.timeline.timed[0]?.[this.timeline.unit] ?? NaN;
    return Math.min(this.oldest, recorded);
  }

  /** The stretches that neither the page nor the server has, each as the times on either side. */
  get gaps() {
    const spans = this.timeline.gaps.map(([before, after]) => [before, Math.min(this.oldest, after)]);
    return spans.filter(([before, after]) => after - before > 1);
  }

  /** @type {(time: number, direction: number) => number} The next whole time that can be shown, or else `time`. */
  stepFrom(time, direction) {
    const { timed, unit, latest } = this.timeline;
    const next = direction > 0 ? Math.floor(time) + 1 : Math.ceil(time) - 1;
    const times = [...timed.map((frame) => frame[unit]), Math.max(next, this.oldest)];
    const ahead = times.filter((other) => (other - time) * direction > 0 && other <= latest);
    return ahead.length ? direction * Math.min(...ahead.map((other) => other * direction)) : time;
  }

  /** @type {(frame: Frame, source: Picture["source"], asCommitted: boolean) => Picture} */
  showFrame(frame, source, asCommitted) {
    const { scene, tick, revision, commit } = frame;
    const differs = !commit || commit.count > 0;
    const rewinds = asCommitted && commit !== null && differs;
    this.timeline.show(frame);
    if (rewinds) this.timeline.lay(scene, commit);
    const unit = Number.isNaN(tick) ? "revision" : differs && !rewinds ? "after tick" : "tick";
    const time = unit === "revision" ? revision : tick;
    return (this.picture = { scene, unit, time, frame: rewinds ? null : frame, source, patched: false });
  }

  showPresent() {
    const frame = this.timeline.frames.at(-1);
    if (frame) this.showFrame(frame, "present", false);
  }

  /** @type {(time: number, scene?: Scene) => void} Shows the nearest frame. `showHistory` may then do better. */
  showTime(time, scene) {
    const { unit } = this.timeline;
    const frame = this.timeline.nearest(unit, time, scene);
    if (frame) this.showFrame(frame, frame[unit] === time ? "recorded" : "nearest", true);
  }

  /** @param {Logged} query Shows what it saw, as nearly as the frames allow. */
  showQuery(query) {
    const time = timeSeen(query);
    const frame = this.timeline.nearest("writes", query.writes, query.scene);
    if (!Number.isNaN(time)) this.showTime(time, query.scene);
    else if (frame) this.showFrame(frame, frame.writes === query.writes ? "recorded" : "nearest", false);
    const { picture } = this;
    if (picture?.scene !== query.scene) return;
    if (picture.source === "recorded" && (Number.isNaN(time) || picture.unit === "tick")) return;
    const marked = stagedFindings(query);
    picture.source = "nearest";
    picture.patched = query.exact && marked.length > 0;
    if (picture.patched) for (const { record } of marked) this.timeline.lay(query.scene, record);
  }

  /** @param {number} time Shows it from the server's history, if that has it and nothing else is shown meanwhile. */
  async showHistory(time) {
    const { picture, scene } = this;
    const isOnShow = picture?.unit === "tick" && picture.time === time && !picture.patched;
    if (isOnShow || !(time >= this.oldest)) return;
    const packet = await this.view("past", { ...this.cursor, at: time });
    if (!this.learn(packet) || !packet.kept || picture !== this.picture) return;
    this.timeline.lift();
    this.timeline.lay(scene, packet.changes);
    this.picture = { scene, unit: "tick", time, frame: null, source: "history", patched: false };
  }

  /** @param {Packet<"past" | "probe">} packet Takes in its shapes and labels. False if it is of another session. */
  learn({ header, additions }) {
    if (!this.sharesSession(header)) return false;
    this.oldest = header.oldest;
    this.scene.learn(additions);
    return true;
  }

  /**
   * Casts the user's own query into the picture on show. Null if the server no longer has that state of the world.
   * @type {(params: object) => Promise<Logged | null>}
   */
  async probe(params) {
    const { picture, scene } = this;
    const live = picture?.source === "present";
    const at = !live && picture?.unit === "tick" && picture.time >= this.oldest ? picture.time : undefined;
    const packet = await this.view("probe", { ...this.cursor, ...params, at });
    if (!this.learn(packet)) return null;
    const { query } = packet;
    const frame = picture?.frame;
    const unchanged = frame?.revision === query.revision || (frame?.scene === scene && frame.writes === query.writes);
    return live || (at === undefined ? unchanged : query.at === at) ? { ...query, scene, clock: 0 } : null;
  }
}
