// The list of recent queries with its filters, and the list of layers.

import { button, byId, element, setPressed, swatch } from "./dom.js";
import { layerColour } from "./palette.js";
import { causeOfMiss, colourOf, isClamped, number, verdict } from "./words.js";

/** @import { Logged } from "./feed.js" */
/** @import { Query } from "./packet.js" */

const MOST_ROWS = 120;

/** @typedef {(query: Query) => boolean} Test */

/** @type {(list: Test, stage?: Test) => {list: Test, stage: Test}} */
const showing = (list, stage = list) => ({ list, stage });

const FILTERS = {
  // Moves come every tick, and would bury the rest of the list.
  queries: showing(
    ({ kind }) => kind !== "move",
    () => true,
  ),
  rewound: showing(({ at }) => !Number.isNaN(at)),
  misses: showing((query) => query.kind !== "move" && (!query.hitCount || causeOfMiss(query) !== undefined)),
  moves: showing(({ kind }) => kind === "move"),
};

export class QueryList {
  filter = FILTERS.queries;

  /** @param {{onPick: (query: Logged) => void, onHover: (query: Logged | null) => void, onFilter: () => void}} events */
  constructor(events) {
    this.events = events;
    const chips = Object.entries(FILTERS).map(([name, filter]) => {
      const choose = () => {
        this.filter = filter;
        for (const other of chips) setPressed(other, other === chip);
        events.onFilter();
      };
      const chip = button("chip", choose, name);
      setPressed(chip, filter === this.filter);
      return chip;
    });
    byId("filters").append(...chips);
    byId("queries").addEventListener("pointerleave", () => events.onHover(null));
  }

  /** While it is, the rows hold still. */
  get pointedAt() {
    return byId("queries").matches(":hover");
  }

  revealPicked() {
    byId("queries").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  }

  /** @type {(queries: Logged[], picked: Query | null) => void} */
  render(queries, picked) {
    const rows = queries.slice(0, MOST_ROWS).map((query) => {
      const row = button(
        "query",
        () => this.events.onPick(query),
        swatch(colourOf(query)),
        element("span", "kind", query.kind),
        element("span", "verdict", verdict(query)),
        element("span", isClamped(query) ? "rewind clamped" : "rewind", rewindOf(query)),
        element("span", "quiet", number(query.time)),
      );
      row.addEventListener("pointerenter", () => this.events.onHover(query));
      row.title = verdict(query);
      setPressed(row, query === picked);
      return row;
    });
    byId("queries").replaceChildren(...(rows.length ? rows : [element("p", "quiet", "Queries appear as they run.")]));
  }
}

/** @type {(query: Query) => string} */
function rewindOf(query) {
  if (Number.isNaN(query.at)) return "";
  return isClamped(query) ? "clamped" : `−${(query.time - query.at).toFixed(1)}`;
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
