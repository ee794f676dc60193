// The list of recent queries with its filters, and the list of layers.

import { arrange, button, byId, element, setPressed, swatch } from "./dom.js";
import { layerColour } from "./palette.js";
import { colourOf, hasMissed, isClamped, isMotion, isRewound, verdict } from "./verdict.js";
import { number } from "./words.js";

/** @import { Logged } from "./feed.js" */
/** @import { Query } from "./packet.js" */

const MOST_ROWS = 120;

/** @typedef {(query: Query) => boolean} Test */

/** @type {(list: Test, stage?: Test) => {list: Test, stage: Test}} */
const showing = (list, stage = list) => ({ list, stage });

const FILTERS = {
  // Moves come every tick, and would bury the rest of the list.
  queries: showing(
    (query) => !isMotion(query),
    () => true,
  ),
  rewound: showing(isRewound),
  misses: showing(hasMissed),
  moves: showing(isMotion),
};

export class QueryList {
  filter = FILTERS.queries;
  /** @type {Logged[]} The rows in their usual order, newest first. */
  listed = [];
  /** @type {WeakMap<Logged, HTMLElement>} A row is made once, so that it keeps the focus and a click in progress. */
  rows = new WeakMap();
  empty = element("p", "quiet", "Queries appear as they run.");
  divider = element("p", "quiet divider", "Newer, while the rows above hold still:");

  /** @param {{onPick: (query: Logged) => void, onHover: (query: Logged | null) => void, onChange: () => void}} events */
  constructor(events) {
    this.events = events;
    const chips = Object.entries(FILTERS).map(([name, filter]) => {
      const choose = () => {
        this.filter = filter;
        this.listed = [];
        for (const other of chips) setPressed(other, other === chip);
        events.onChange();
      };
      const chip = button("chip", choose, name);
      setPressed(chip, filter === this.filter);
      return chip;
    });
    byId("filters").append(...chips);
    byId("queries").addEventListener("pointerleave", () => {
      events.onHover(null);
      events.onChange();
    });
  }

  revealPicked() {
    byId("queries").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Logged} query */
  rowOf(query) {
    const row =
      this.rows.get(query) ??
      button(
        "query",
        () => this.events.onPick(query),
        swatch(colourOf(query)),
        element("span", "kind", query.kind),
        Object.assign(element("span", "verdict", verdict(query)), { title: verdict(query) }),
        element("span", isClamped(query) ? "rewind clamped" : "rewind", rewindOf(query)),
        element("span", "quiet", Number.isNaN(query.tick) ? `rev. ${query.revision}` : number(query.tick)),
      );
    row.onpointerenter = () => this.events.onHover(query);
    this.rows.set(query, row);
    return row;
  }

  /**
   * While the pointer rests on a row, the rows hold still, so that a click lands on the one that was meant. Queries
   * that arrive meanwhile are listed below them.
   * @type {(queries: Logged[], picked: Query | null) => void}
   */
  render(queries, picked) {
    const list = byId("queries");
    const wanted = new Set(queries);
    const holds =
      matchMedia("(hover: hover)").matches &&
      list.querySelector(".query:hover") !== null &&
      this.listed.some((query) => wanted.has(query));
    if (!holds) this.listed = queries.slice(0, MOST_ROWS);
    const held = new Set(this.listed);
    const firstHeld = queries.findIndex((query) => held.has(query));
    const newer = queries.slice(0, Math.max(firstHeld, 0)).slice(-MOST_ROWS).reverse();
    byId("newer").textContent = firstHeld > 0 ? `${firstHeld} newer below` : "";

    for (const query of [...this.listed, ...newer]) setPressed(this.rowOf(query), query === picked);
    const [above, below] = [this.listed, newer].map((part) => part.map((query) => this.rowOf(query)));
    arrange(list, below.length ? [...above, this.divider, ...below] : above.length ? above : [this.empty]);
  }
}

/** @type {(query: Query) => string} */
function rewindOf(query) {
  if (!isRewound(query)) return "";
  return isClamped(query) ? "clamped" : `−${(query.tick - query.at).toFixed(1)}`;
}

/** @type {(counts: Uint32Array, hidden: number, onToggle: (layer: number) => void) => void} */
export function renderLayers(counts, hidden, onToggle) {
  const list = byId("layers");
  const state = `${counts} ${hidden}`;
  if (list.dataset.state === state) return;
  list.dataset.state = state;
  const rows = [...counts.subarray(0, 32)].flatMap((count, layer) => {
    if (!count) return [];
    const [name, total] = [`0x${(2 ** layer).toString(16)}`, element("span", "quiet", count.toLocaleString("en"))];
    const row = button("layer", () => onToggle(layer), swatch(layerColour(layer)), name, total);
    row.title = "Show or hide this layer";
    setPressed(row, !((hidden >>> layer) & 1));
    return [row];
  });
  list.replaceChildren(...rows);
}
