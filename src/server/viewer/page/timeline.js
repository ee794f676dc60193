// The frames that this page has received. They reach further back than the server's history, and exist for worlds that
// have none. Each is a state that the world really had: nothing is made up for the time between two.
//
// Each of the server's sessions has a scene, which holds its latest frame. An earlier frame is shown by laying records
// over the scene, which can be lifted off again.

import { Records } from "./records.js";

/** @import { Packet } from "./packet.js" */
/** @import { Scene } from "./scene.js" */

/**
 * @typedef {object} Frame The world between two batches.
 * @property {Scene} scene
 * @property {number} tick The latest commit; NaN for none.
 * @property {number} revision
 * @property {number} writes
 * @property {Records} undo Leads back to the scene's frame before.
 * @property {Records | null} commit Leads back to `tick`; null if that is not known.
 * @property {boolean} afterGap The page was not recording before it.
 * @property {number} clock The page's, when it last got news of this state.
 * @property {number} cost The memory that it holds on to, in records.
 */

/** Some 80 MB, and a minute at 60 frames a second. */
const MOST_RECORDS = 600_000;
const MOST_FRAMES = 3600;
const CORNERS_A_RECORD = 8;

export class Timeline {
  /** @type {Frame[]} */
  frames = [];
  cost = 0;
  /** @type {{scene: Scene, undo: Records}[]} What takes the scenes back to their latest frames, last first. */
  laid = [];

  /** @type {(scene: Scene, packet: Packet<"frame">, clock: number, afterGap: boolean) => void} */
  record(scene, { header: { tick, revision, writes }, changes, commit }, clock, afterGap) {
    const last = this.frames.at(-1);
    const continues = last?.scene === scene;
    if (continues && last.revision === revision) {
      last.clock = clock;
      return;
    }
    // A scene lasts as long as its last frame.
    if (last && !continues) this.charge(last, last.scene.slots.size + last.scene.corners.count / CORNERS_A_RECORD);
    const applied = scene.apply(changes);
    const undo = continues ? applied : Records.sized(0);
    const frame = { scene, tick, revision, writes, undo, commit, afterGap: afterGap || !continues, clock, cost: 0 };
    this.frames.push(frame);
    this.charge(frame, undo.count + (commit?.count ?? 0));
    while (this.frames.length > 2 && (this.cost > MOST_RECORDS || this.frames.length > MOST_FRAMES)) {
      this.cost -= this.frames.shift()?.cost ?? 0;
    }
  }

  /** @type {(frame: Frame, cost: number) => void} */
  charge(frame, cost) {
    frame.cost += cost;
    this.cost += cost;
  }

  /** Time is counted in ticks from the world's first commit on, and until then in revisions. */
  get unit() {
    return Number.isNaN(this.frames.at(-1)?.tick ?? NaN) ? "revision" : "tick";
  }

  /** The frames that have a time in that unit. */
  get timed() {
    const { unit } = this;
    return this.frames.filter((frame) => !Number.isNaN(frame[unit]));
  }

  get latest() {
    return this.frames.at(-1)?.[this.unit] ?? NaN;
  }

  /** The stretches that the page did not record, each as the recorded times on either side. */
  get gaps() {
    const { unit, timed } = this;
    const spans = timed.flatMap((frame, i) => (i && frame.afterGap ? [[timed[i - 1][unit], frame[unit]]] : []));
    return spans.filter(([before, after]) => after - before > 1);
  }

  /**
   * Of frames that are as near, the last one whose commit is known.
   * @type {(measure: "tick" | "revision" | "writes", value: number, scene?: Scene) => Frame | undefined}
   */
  nearest(measure, value, scene) {
    let best;
    let least = Infinity;
    for (const frame of this.frames) {
      const distance = scene && frame.scene !== scene ? NaN : Math.abs(frame[measure] - value);
      if (distance < least || (distance === least && (frame.commit || !best?.commit)))
        [best, least] = [frame, distance];
    }
    return best;
  }

  /** @type {(scene: Scene, records: Records) => void} */
  lay(scene, records) {
    this.laid.unshift({ scene, undo: scene.apply(records) });
  }

  lift() {
    for (const { scene, undo } of this.laid.splice(0)) scene.apply(undo);
  }

  /** @param {Frame} frame Puts its scene in that state. */
  show(frame) {
    this.lift();
    for (let i = this.frames.length - 1; this.frames[i] !== frame; i--) {
      if (this.frames[i].scene === frame.scene) this.lay(frame.scene, this.frames[i].undo);
    }
  }
}
