// Colours that the scene, the overlay and the panels share.

const LAYERS = ["#7186a8", "#4cc9b0", "#b08cf0", "#e0a458", "#5aa9f5", "#e07bb0", "#9cc95c", "#c9b8a0"];

/** @type {(layer: number) => string} Layer 32 stands for none. */
export const layerColour = (layer) => (layer === 32 ? "#555c68" : LAYERS[(layer + (layer >> 3)) % LAYERS.length]);

export const COLOUR = {
  background: "#0e1219",
  hit: "#5ee08a",
  miss: "#ff6b6b",
  hidden: "#ffc24b",
  move: "#6cc4ff",
  quiet: "#8d9ab0",
  bright: "#ffffff",
};

/** How a body is lit up; the index into MARK_COLOURS. */
export const MARK = { none: 0, selected: 1, hit: 2, miss: 3, hidden: 4, aside: 5 };
export const MARK_COLOURS = [COLOUR.quiet, COLOUR.bright, COLOUR.hit, COLOUR.miss, COLOUR.hidden, COLOUR.quiet];

/** @type {(colour: string) => number[]} */
export const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16) / 255);
