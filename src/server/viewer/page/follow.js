// The one loop that keeps the page current. The state decides what it asks for, and each answer or failure changes the
// state in turn.

import { Failure, listWorlds, status } from "./api.js";
import { element, find } from "./dom.js";
import { mayAsk, modeOf } from "./state.js";
import { afterIdle, changeOf } from "./tasks.js";

/** @import { Feed } from "./feed.js" */
/** @import { Viewer } from "./viewer.js" */

/** In milliseconds. */
const WAIT = {
  /** Between two frames, at least. With the round trip, that is about as many as a screen shows. */
  frame: 14,
  /** Between two requests while paused, and after a failure. The server stops watching after three times as long. */
  idle: 1000,
  /** Between two frames of a world in which nothing happens, at most; and of a very busy one. */
  quiet: 200,
  busy: 500,
  /** For an answer, before the page says that there is none. */
  answer: 2000,
  /** Between two looks at the list of worlds. */
  list: 3000,
  /** Before the news of a replaced world is taken down. */
  news: 10_000,
};
/** The most changed bodies to take in a millisecond: a busy world is shown at fewer frames a second. */
const BODIES_PER_MILLISECOND = 50;

export const chosenWorld = () => new URLSearchParams(location.hash.slice(1)).get("world");
/** @type {(world: string) => string} */
export const linkTo = (world) => `#${new URLSearchParams({ world })}`;

async function refreshWorlds() {
  const menu = find("worlds", HTMLSelectElement);
  const names = await listWorlds();
  const chosen = chosenWorld();
  if (chosen === null && names.length) location.replace(linkTo(names[0]));
  if (chosen === null && !names.length)
    throw new Failure("missing", "The server has no worlds yet. The first will appear here.");
  if (chosen !== null && !names.includes(chosen)) names.unshift(chosen);
  if (names.length === menu.length && names.every((name, i) => menu.options[i].value === name)) return;
  menu.replaceChildren(...names.map((name) => Object.assign(element("option", "", name), { value: name })));
  menu.value = chosen ?? names[0];
}

export class Follower {
  listedAt = -Infinity;
  /** How many frames running had no news. */
  quiet = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  newsTimer;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
  }

  async run() {
    const { viewer } = this;
    for (;;) {
      const { feed } = viewer;
      let wait = WAIT.idle;
      if (mayAsk(viewer.state)) {
        const cancel = afterIdle(WAIT.answer, () => viewer.dispatch({ type: "waited" }));
        try {
          wait = await this.ask(feed);
        } catch (error) {
          if (feed === viewer.feed) viewer.report(error);
        }
        cancel();
      }
      if (feed === viewer.feed) await changeOf(viewer, Math.max(wait, WAIT.frame));
    }
  }

  /** @type {(feed: Feed | null) => Promise<number>} Resolves to how long to wait before asking again. */
  async ask(feed) {
    const { viewer } = this;
    if (!feed || performance.now() - this.listedAt > WAIT.list) {
      await refreshWorlds();
      this.listedAt = performance.now();
    }
    if (!feed) return WAIT.idle;
    if (viewer.state.paused) {
      const header = await status(feed.world);
      if (feed !== viewer.feed || !viewer.state.paused) return 0;
      if (feed.sharesSession(header)) {
        feed.oldest = header.oldest;
        viewer.dispatch({ type: "answered" });
        viewer.refreshFooter();
        return WAIT.idle;
      }
    }
    const packet = await feed.fetchFrame();
    // A paused page takes only the first frame of a new session, which it needs to ask about the past.
    if (feed !== viewer.feed || (viewer.state.paused && feed.sharesSession(packet.header))) return 0;
    if (feed.isReplacedBy(packet.header)) this.replace(feed.world);
    const hasNews = viewer.feed?.accept(packet, modeOf(viewer.state) !== "live");
    if (hasNews) viewer.advance();
    viewer.dispatch({ type: "answered" });
    this.quiet = hasNews ? 0 : this.quiet + 1;
    return Math.min(packet.changes.count / BODIES_PER_MILLISECOND, WAIT.busy) + Math.min(this.quiet * 5, WAIT.quiet);
  }

  /** @param {string} world */
  replace(world) {
    const { viewer } = this;
    viewer.open(world);
    viewer.dispatch({ type: "replaced" });
    clearTimeout(this.newsTimer);
    this.newsTimer = setTimeout(() => viewer.dispatch({ type: "noticed" }), WAIT.news);
  }
}
