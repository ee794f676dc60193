// The recent past as this page saw it. It reaches further back than the server's history, and exists for worlds
// that have none. The scene holds the latest frame; a past one is laid over it and can be lifted off again.

import { FIELD, Records, TYPE } from "./records.js";

/** @import { Scene } from "./scene.js" */

const MOST_RECORDS = 600_000;
const MOST_FRAMES = 3600;

export class Timeline {
  /** @type {{time: number, clock: number, undo: Records}[]} `undo` leads back to the frame before. */
  frames = [];
  recordCount = 0;
  /** @type {Records[]} What takes the scene back to the latest frame, last first. */
  laid = [];

  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
  }

  /** @type {(time: number, clock: number, changes: Records) => void} */
  record(time, clock, changes) {
    this.lift();
    const undo = this.scene.apply(changes);
    // A world's first commit changes its time from revisions to ticks, which may be smaller.
    if (time < this.latest) [this.frames, this.recordCount] = [[], 0];
    this.frames.push({ time, clock, undo: this.frames.length ? undo : Records.sized(0) });
    this.recordCount += this.frames[this.frames.length - 1].undo.count;
    while (this.frames.length > 2 && (this.recordCount > MOST_RECORDS || this.frames.length > MOST_FRAMES)) {
      this.recordCount -= this.frames.shift()?.undo.count ?? 0;
    }
  }

  get earliest() {
    return this.frames[0]?.time ?? NaN;
  }

  get latest() {
    return this.frames.at(-1)?.time ?? NaN;
  }

  /** @param {number} time The page's clock when it received that time. */
  clockAt(time) {
    return (this.frames.findLast((frame) => frame.time <= time) ?? this.frames[0]).clock;
  }

  /** @param {Records} records */
  lay(records) {
    this.laid.unshift(this.scene.apply(records));
  }

  lift() {
    for (const undo of this.laid.splice(0)) this.scene.apply(undo);
  }

  /** @param {number} time Between two frames, poses are interpolated. */
  show(time) {
    this.lift();
    let index = this.frames.length - 1;
    /** @type {Records | null} */
    let later = null;
    for (; index > 0 && this.frames[index].time > time; index--) {
      this.lay(this.frames[index].undo);
      later = this.laid[0];
    }
    const [before, after] = [this.frames[index], this.frames[index + 1]];
    if (!later || time <= before.time) return;
    const between = new Records(after.undo.words.slice().buffer);
    for (let i = 0; i < between.count; i++) {
      if (between.word(i, FIELD.type) === TYPE.absent || later.word(i, FIELD.type) === TYPE.absent) continue;
      between.blend(i, later, i, (time - before.time) / (after.time - before.time));
    }
    this.lay(between);
  }
}
