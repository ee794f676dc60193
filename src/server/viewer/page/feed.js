// One world, followed: its bodies, its recent past and its recent queries.

import { view } from "./api.js";
import { Scene } from "./scene.js";
import { Timeline } from "./timeline.js";

/** @import { Packet, Query } from "./packet.js" */
/** @typedef {Query & {clock: number}} Logged */

/** Of each kind, so that a flood of moves does not push out the shots. */
const MOST_QUERIES = 1000;

export class Feed {
  scene = new Scene(3);
  timeline = new Timeline(this.scene);
  /** @type {Map<string, Logged[]>} */
  queries = new Map();
  /** @type {Packet | null} */
  latest = null;
  sampled = 0;
  /** Counts what was asked to be shown, so that a late answer can tell that it is no longer wanted. */
  showing = 0;

  /** @param {string} world */
  constructor(world) {
    this.world = world;
  }

  get cursor() {
    return {
      world: this.world,
      session: this.latest?.session ?? 0,
      bodies: this.latest?.bodyCursor ?? 0,
      queries: this.latest?.queryCursor ?? 0,
      shapes: Math.max(this.scene.shapes.length, 1),
    };
  }

  get hasTicks() {
    return !Number.isNaN(this.latest?.tick ?? NaN);
  }

  /** The earliest time that can be shown. */
  get earliest() {
    const kept = this.latest?.oldest ?? NaN;
    return Number.isNaN(kept) ? this.timeline.earliest : Math.min(kept, this.timeline.earliest);
  }

  /** @param {Packet} packet */
  accept(packet) {
    const { latest } = this;
    const clock = performance.now();
    const time = Number.isNaN(packet.tick) ? packet.revision : packet.tick;
    if (packet.session !== latest?.session) {
      this.scene = new Scene(packet.dim);
      this.timeline = new Timeline(this.scene);
      this.queries.clear();
      this.sampled = 0;
    }
    this.showing++;
    this.latest = packet;
    this.scene.addShapes(packet.firstShape, packet.shapes);
    const changed = time !== this.timeline.latest || packet.records.count > 0 || packet.queries.length > 0;
    if (changed) this.timeline.record(time, clock, packet.records);
    for (const query of packet.queries) {
      const key = `${query.kind} ${Number.isNaN(query.at)}`;
      const list = this.queries.get(key) ?? [];
      this.queries.set(key, list);
      if (list.push({ ...query, clock }) > MOST_QUERIES) list.shift();
    }
    this.sampled += packet.queries.length;
    return changed;
  }

  /** @type {(wanted: (query: Logged) => boolean) => Logged[]} Newest first. */
  recent(wanted) {
    const all = [...this.queries.values()].flatMap((list) => list.filter(wanted));
    return all.sort((a, b) => a.clock - b.clock || a.time - b.time).reverse();
  }

  /**
   * Shows a time at once from the page's own frames, and then exactly, if the server still keeps it. The bodies
   * that `query` met are exact either way. Resolves to whether the server's answer is on show.
   * @type {(time: number, query: Query | null) => Promise<boolean>}
   */
  async show(time, query) {
    const turn = ++this.showing;
    const layFindings = () => query?.exact && query.findings.forEach(({ record }) => this.timeline.lay(record));
    this.timeline.show(time);
    layFindings();
    // The latest frame may hold writes that no commit has, and a query without `at` saw those too.
    const committed = query ? !Number.isNaN(query.at) : time < this.timeline.latest;
    if (!committed || !(time >= (this.latest?.oldest ?? NaN))) return false;
    const packet = await view("past", { ...this.cursor, at: time });
    if (turn !== this.showing || !this.learn(packet) || !(time >= packet.oldest)) return false;
    this.timeline.lift();
    this.timeline.lay(packet.records);
    layFindings();
    return true;
  }

  showLatest() {
    this.showing++;
    this.timeline.lift();
  }

  /** @param {Packet} packet Takes in its shapes. False if it is of another session. */
  learn(packet) {
    if (packet.session !== this.latest?.session) return false;
    this.scene.addShapes(packet.firstShape, packet.shapes);
    return true;
  }

  /** @param {object} params */
  async probe(params) {
    const packet = await view("probe", { ...this.cursor, ...params });
    return this.learn(packet) ? packet.queries[0] : null;
  }
}
