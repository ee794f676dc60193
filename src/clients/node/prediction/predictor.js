// Moves the player at once in a local world, and reconciles that with what the server says later.
import { addStep, PLAYER, sameState } from "./rules.js";

/** @import { World } from "collided" */
/** @import { Input, State } from "./rules.js" */
/** @typedef {{confirmed: number, players: [number, State][]}} Snapshot `confirmed` counts the inputs that have run. */

export class Predictor {
  /** @type {{input: Input, after: State}[]} The inputs that the server has yet to confirm, and what we made of each. */
  pending = [];
  confirmed = 0;
  corrections = 0;
  /** @type {number[]} */
  #others = [];

  /**
   * @param {World} world
   * @param {number} body
   * @param {State} state
   */
  constructor(world, body, state) {
    this.world = world;
    this.body = body;
    this.state = state;
    this.#reset(state);
  }

  /** @param {Input} input */
  predict(input) {
    const batch = this.world.batch();
    const next = addStep(batch, this.body, this.state, input);
    batch.sendSync();
    this.state = next();
    this.pending.push({ input, after: this.state });
  }

  /** @param {Snapshot} snapshot */
  reconcile({ confirmed, players }) {
    const others = new Map(players);
    const truth = others.get(this.body);
    others.delete(this.body);
    this.#placeOthers(others);

    const predicted = this.pending.splice(0, confirmed - this.confirmed).at(-1)?.after;
    this.confirmed = confirmed;
    if (!truth || !predicted || sameState(predicted, truth)) return;
    this.corrections++;
    this.#reset(truth);
    for (const { input } of this.pending.splice(0)) this.predict(input);
  }

  /** @param {State} state */
  #reset(state) {
    const batch = this.world.batch();
    batch.put({ body: this.body, shape: PLAYER, position: state.position });
    batch.sendSync();
    this.state = state;
  }

  /**
   * Other players stand where they were last seen. They have moved on since, so running into one is mispredicted.
   * @param {Map<number, State>} others
   */
  #placeOthers(others) {
    const batch = this.world.batch();
    for (const body of this.#others) if (!others.has(body)) batch.remove({ body });
    for (const [body, { position }] of others) batch.put({ body, shape: PLAYER, position });
    batch.sendSync();
    this.#others = [...others.keys()];
  }
}
