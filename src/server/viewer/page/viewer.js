// What the user is looking at: which world and time, and which body or query. It redraws only on a change.

import { Failure, view } from "./api.js";
import { byId, element, fill, find, setPressed } from "./dom.js";
import { Feed } from "./feed.js";
import { renderState, renderTime } from "./footer.js";
import { bodyLinks, describeBody, describeQuery } from "./inspector.js";
import { QueryList, renderLayers } from "./lists.js";
import { Probe } from "./probe.js";
import { Stage } from "./stage.js";
import { nextState, START } from "./state.js";
import { oneAtATime } from "./tasks.js";
import { isFlipped, setFlipped } from "./upright.js";
import { clamp } from "./vector.js";
import { isMotion, isRewound, timeSeen } from "./verdict.js";
import { counted } from "./words.js";

/** @import { Logged } from "./feed.js" */
/** @import { Event } from "./state.js" */

/** How long a query stays on the stage, in milliseconds. */
const LINGER = { plain: 350, rewound: 1500 };
const MOST_ON_STAGE = 300;
/** The lists are redrawn no more often than this, in milliseconds, so that they can be read. */
const LIST_INTERVAL = 250;

/** It tells of each change of `state` by a "change" event. */
export class Viewer extends EventTarget {
  state = START;
  /** @type {Feed | null} */
  feed = null;
  /** While paused, the time that was asked for. NaN if that has no place on the slider. */
  time = NaN;
  /** @type {number | null} */
  body = null;
  /** @type {Logged | null} A query that was picked, or with a tool the user's own. */
  query = null;
  /** @type {Logged | null} */
  hovered = null;
  /** Scrubbing lists what led up to that time; picking a query leaves the list as it is. */
  listedUntil = Infinity;
  fitted = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  listTimer;

  stage = new Stage(
    () => this.cast(),
    (error) => this.report(error),
  );
  probe = new Probe(
    this.stage.camera,
    (x, y) => this.stage.bodyAt(x, y)?.point ?? null,
    () => this.castProbe(),
  );
  list = new QueryList({
    onPick: (query) => this.pickQuery(query, true),
    onHover: (query) => {
      this.hovered = query;
      this.stage.redraw();
    },
    onChange: () => this.refresh(),
  });

  get scene() {
    return this.feed?.picture?.scene ?? null;
  }

  /** @param {Event} event */
  dispatch(event) {
    const before = JSON.stringify(this.state);
    this.state = nextState(this.state, event);
    if (JSON.stringify(this.state) === before) return;
    this.refreshFooter();
    this.dispatchEvent(new CustomEvent("change"));
  }

  /** @param {unknown} error */
  report(error) {
    if (error instanceof Failure) this.dispatch({ type: "failed", link: error.link, trouble: error.message });
    else this.dispatch({ type: "broke", fault: error instanceof Error ? error.message : String(error) });
  }

  /** @param {string | null} world Starts afresh on it. */
  open(world) {
    this.feed = world === null ? null : new Feed(world, view);
    this.body = this.query = this.hovered = null;
    this.time = NaN;
    this.listedUntil = Infinity;
    this.fitted = false;
    this.stage.renderer.hiddenLayers = 0;
    this.probe.clear();
    this.dispatch({ type: "opened" });
    this.refresh();
  }

  /** The feed has taken in a frame with news. While paused, that is the first of a new session. */
  advance() {
    const { feed, stage } = this;
    if (!feed?.header) return;
    if (!this.state.paused) feed.showPresent();
    stage.camera.dim = feed.header.dim;
    stage.camera.flipped = isFlipped(feed.world, feed.header);
    this.fitted ||= stage.fitWorld(feed.scene);
    this.showHistory();
    this.castProbe();
    this.refresh(true);
  }

  goLive() {
    this.time = NaN;
    this.query = null;
    this.listedUntil = Infinity;
    this.feed?.showPresent();
    this.dispatch({ type: "resumed" });
    this.castProbe();
    this.refresh();
  }

  /** @param {number} time */
  seek(time) {
    const { feed } = this;
    if (!feed?.picture) return;
    this.time = this.listedUntil = clamp(time, feed.earliest, feed.timeline.latest);
    this.query = null;
    feed.showTime(this.time);
    this.pause();
  }

  /** @param {number} direction */
  step(direction) {
    const { feed } = this;
    if (feed) this.seek(feed.stepFrom(Number.isNaN(this.time) ? feed.timeline.latest : this.time, direction));
  }

  /** Stays at the picture on show, and asks the server for a better one. */
  pause() {
    this.dispatch({ type: "paused" });
    this.showHistory();
    this.castProbe();
    this.refresh();
  }

  togglePause() {
    if (this.state.paused) this.goLive();
    else this.seek(Infinity);
  }

  showHistory = oneAtATime(async () => {
    const picked = this.probe.tool === "look" ? this.query : null;
    const time = picked ? timeSeen(picked) : this.time;
    const { feed } = this;
    const before = feed?.picture;
    await feed?.showHistory(time).catch((error) => this.report(error));
    if (feed?.picture === before) return;
    this.castProbe();
    this.refresh();
  });

  /** @param {Probe["tool"]} tool */
  chooseTool(tool) {
    const wasPatched = this.feed?.picture?.patched;
    this.probe.choose(tool);
    this.query = this.body = null;
    for (const name of ["look", "ray", "sweep"]) setPressed(byId(`tool-${name}`), name === tool);
    byId("stage").dataset.tool = tool;
    if (wasPatched) this.feed?.showTime(Number.isNaN(this.time) ? this.feed.earliest : this.time);
    this.showHistory();
    this.castProbe();
    this.refresh();
  }

  /** @type {(query: Logged, approach: boolean) => void} */
  pickQuery(query, approach) {
    const { feed } = this;
    if (!feed) return;
    this.chooseTool("look");
    this.query = query;
    feed.showQuery(query);
    const seen = timeSeen(query);
    this.time = Number.isNaN(seen) ? (feed.picture?.frame?.[feed.timeline.unit] ?? NaN) : seen;
    this.pause();
    this.list.revealPicked();
    if (approach) this.fit();
  }

  /** @param {number} id */
  pickBody(id) {
    this.body = id;
    this.fit();
    this.refresh();
  }

  /** An answer stays on show only while it is that of the form and the picture as they are. */
  castProbe = oneAtATime(async () => {
    const { feed, probe } = this;
    if (probe.tool === "look" || !feed?.picture) return;
    const params = probe.read();
    let answer = null;
    try {
      answer = params && (await feed.probe(params));
      const lost = "The server no longer has the world as it is shown here. Go live, or to a later tick.";
      if (params) probe.complain(answer ? "" : lost);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      probe.complain(error.message);
    }
    if (feed !== this.feed || this.probe.tool === "look") return;
    this.query = answer;
    this.refresh(true);
  });

  /** @type {(x: number, y: number) => void} */
  click(x, y) {
    const shot = this.stage.queryAt(x, y);
    if (shot) return this.pickQuery(shot, false);
    this.body = this.stage.bodyAt(x, y)?.id ?? null;
    if (this.body === null && this.probe.tool === "look") this.chooseTool("look");
    this.refresh();
  }

  /** Fits what is picked, or else the world. */
  fit() {
    const { scene, stage } = this;
    if (!scene) return;
    if (this.body !== null && scene.body(this.body)) stage.fitBody(scene, this.body);
    else if (this.query) stage.fitQuery(scene, this.query);
    else stage.fitWorld(scene);
  }

  flip() {
    const { feed, stage } = this;
    if (!feed?.header) return;
    stage.camera.flipped = !stage.camera.flipped;
    setFlipped(feed.world, feed.header, stage.camera.flipped);
    this.castProbe();
    this.refresh();
  }

  /** The queries that ran shortly before the picture on show. */
  recentQueries() {
    const { feed } = this;
    const picture = feed?.picture;
    if (!feed || !picture || this.query) return [];
    const { unit } = feed.timeline;
    const frame = picture.frame ?? feed.timeline.nearest(unit, picture.time);
    if (!frame || feed.timeline.gaps.some(([before, after]) => before < picture.time && picture.time < after))
      return [];
    /** @type {(query: Logged) => number} */
    const age = (query) => (frame.clock - query.clock) / (isRewound(query) ? LINGER.rewound : LINGER.plain);
    const queries = feed.recent((query) => age(query) >= 0 && age(query) < 1 && this.list.filter.stage(query));
    // Of each mover, only the latest move.
    const movers = new Set();
    const shown = queries.filter((query) => !isMotion(query) || (!movers.has(query.mover) && movers.add(query.mover)));
    return shown.slice(0, MOST_ON_STAGE).map((query) => ({ query, opacity: 1 - age(query) }));
  }

  /** @returns {import("./stage.js").Cast} */
  cast() {
    const { scene, body, query, hovered } = this;
    return { scene, body, query, hovered, recent: this.recentQueries(), handles: this.probe.ends ?? [] };
  }

  /** @param {boolean} lazily Whether the lists may wait their turn. */
  refresh(lazily = false) {
    const { scene, stage } = this;
    const { camera, renderer } = stage;
    stage.redraw();
    this.refreshFooter();
    this.refreshInspector();
    scene?.settle();
    renderLayers(scene?.layerCounts ?? new Uint32Array(), renderer.hiddenLayers, (layer) => {
      stage.renderer.hiddenLayers ^= 1 << layer;
      this.refresh();
    });
    const triangles = scene?.dim === 3 && scene.triangles ? ` · ${counted(scene.triangles, "triangle")}` : "";
    const summary = scene ? `${scene.dim}D · ${counted(scene.slots.size, "body", "bodies")}${triangles}` : "";
    byId("summary").textContent = summary;
    byId("flip").textContent = camera.dim === 2 ? "y down" : "z up";
    setPressed(byId("flip"), camera.flipped);
    byId("cutaway").hidden = camera.dim === 2;
    byId("stage").dataset.dim = String(camera.dim);
    if (lazily) this.listTimer ??= setTimeout(() => this.refreshLists(), LIST_INTERVAL);
    else this.refreshLists();
  }

  refreshFooter() {
    renderState(this.state);
    renderTime(this.feed, this.time, this.state);
  }

  refreshLists() {
    const { feed, scene, listedUntil } = this;
    clearTimeout(this.listTimer);
    this.listTimer = undefined;
    const unit = feed?.timeline.unit ?? "tick";
    const queries = feed?.recent((query) => !(query[unit] > listedUntil) && this.list.filter.list(query)) ?? [];
    this.list.render(queries, this.query);
    const total = counted(feed?.rows ?? 0, "query", "queries");
    byId("sampled").textContent = feed && feed.sampled < feed.rows ? `a sample of ${total}` : total;

    const text = find("search", HTMLInputElement).value.trim();
    if (!text || !scene) return fill(byId("found"), []);
    const ids = scene.search(text);
    const none = element("p", "quiet", "No body has that id or label.");
    fill(byId("found"), [ids.length ? bodyLinks(ids, scene, (id) => this.pickBody(id)) : none]);
  }

  refreshInspector() {
    const { scene, query } = this;
    const body = this.body === null ? null : scene?.body(this.body);
    /** @type {Node[]} */
    let nodes = [];
    if (scene && body) nodes = describeBody(body, scene, (id) => this.pickBody(id));
    else if (scene && query)
      nodes = describeQuery(query, this.probe.tool !== "look", (f) => this.stage.approach(scene, f));
    fill(byId("details"), nodes);
    byId("inspector").hidden = !nodes.length && this.probe.tool === "look";
  }
}
