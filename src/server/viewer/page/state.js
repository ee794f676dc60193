// The page's state, and every way in which it changes. What the footer and the notice say follows from it alone, and
// so does what the page asks the server for.

/**
 * @typedef {"connecting" | "connected" | "silent" | "unreachable" | "refused" | "locked" | "missing"} Link
 *   How the last request went. `silent`: it has not been answered yet, and should have been. `locked`: the server
 *   wants a token. `missing`: it has no such world.
 *
 * @typedef {object} State
 * @property {Link} link
 * @property {string} trouble What is wrong with the link, in a sentence.
 * @property {boolean} hidden The tab is out of sight. The page then asks for nothing, so the server stops watching.
 * @property {boolean} paused The page shows one moment. It asks only how the world is, and records nothing.
 * @property {boolean} replaced The world has just been replaced by another of its name.
 * @property {string} fault What keeps the page itself from working.
 *
 * @typedef {{type: "opened" | "answered" | "waited" | "unlocked" | "hidden" | "shown" | "paused" | "resumed"}
 *   | {type: "replaced" | "noticed"}
 *   | {type: "failed", link: Link, trouble: string}
 *   | {type: "broke", fault: string}} Event
 */

/** @type {State} */
export const START = { link: "connecting", trouble: "", hidden: false, paused: false, replaced: false, fault: "" };

/** @type {(state: State) => Link} After a spell without frames, the page is not live until it has a new one. */
const reconnecting = ({ link }) => (link === "connected" ? "connecting" : link);

/** @type {(state: State, event: Event) => State} */
export function nextState(state, event) {
  switch (event.type) {
    case "opened":
      return { ...START, hidden: state.hidden };
    case "answered":
      return { ...state, link: "connected", trouble: "" };
    case "waited":
      if (state.link !== "connected" && state.link !== "connecting") return state;
      return { ...state, link: "silent", trouble: "The server is not answering. Still waiting…" };
    case "failed":
      return { ...state, link: event.link, trouble: event.trouble };
    case "unlocked":
      return { ...state, link: "connecting", trouble: "" };
    case "hidden":
      return { ...state, hidden: true };
    case "shown":
      return { ...state, hidden: false, link: reconnecting(state) };
    case "paused":
      return { ...state, paused: true };
    case "resumed":
      return { ...state, paused: false, link: reconnecting(state) };
    case "replaced":
      return { ...state, paused: false, replaced: true };
    case "noticed":
      return { ...state, replaced: false };
    case "broke":
      return { ...state, fault: event.fault };
  }
}

/** @type {Record<Exclude<Link, "connected">, string>} */
const LINK_WORDS = {
  connecting: "connecting",
  silent: "no answer",
  unreachable: "disconnected",
  refused: "refused",
  locked: "needs a token",
  missing: "no such world",
};

/** @type {(state: State) => string} The footer's word for it. Only "live" means that the picture is the present. */
export function modeOf({ link, hidden, paused }) {
  if (link !== "connected") return LINK_WORDS[link];
  return hidden ? "hidden" : paused ? "paused" : "live";
}

/** @type {(state: State) => boolean} */
export const mayAsk = ({ link, hidden }) => !hidden && link !== "locked";

/** @type {(state: State) => string} Empty if all is well. A locked page has its own dialog. */
export function noticeOf({ link, trouble, replaced, fault }) {
  if (fault) return fault;
  if (trouble && link !== "locked") return trouble;
  return replaced ? "The world was replaced. This is the new one." : "";
}
