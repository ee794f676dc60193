// What the page says of itself: its state, the time on show, and where that picture comes from.

import { byId, element, fill, find, setPressed } from "./dom.js";
import { modeOf, noticeOf } from "./state.js";
import { number } from "./words.js";

/** @import { Feed, Picture } from "./feed.js" */
/** @import { State } from "./state.js" */

/** @param {State} state */
export function renderState(state) {
  const mode = modeOf(state);
  byId("mode").textContent = byId("mode").dataset.mode = mode;
  byId("pause").textContent = state.paused ? "Go live" : "Pause";
  setPressed(byId("pause"), state.paused);
  fill(byId("notice"), noticeOf(state) ? [element("p", "", noticeOf(state))] : []);

  const login = find("login", HTMLDialogElement);
  if (state.link === "locked" && !login.open) {
    byId("token-problem").textContent = state.trouble;
    login.showModal();
  }
}

/** @type {(picture: Picture, gap: number[] | undefined, state: State) => string} */
function sourceOf({ source, patched }, gap, state) {
  switch (source) {
    case "present":
      return modeOf(state) === "live" ? "" : "the last that was received";
    case "history":
      return "from the server's history";
    case "recorded":
      return "as recorded here";
    case "nearest":
      if (patched) return "the nearest on record; marked bodies are as the query saw them";
      return gap ? `nothing is on record between ${gap[0]} and ${gap[1]}` : "the nearest on record";
  }
}

/** @type {(feed: Feed | null, wanted: number, state: State) => void} `wanted` is the time that was asked for, or NaN. */
export function renderTime(feed, wanted, state) {
  const picture = feed?.picture;
  const slider = find("slider", HTMLInputElement);
  const latest = feed?.timeline.latest ?? NaN;
  const position = Number.isNaN(wanted) ? latest : wanted;
  const earliest = Math.min(feed?.earliest ?? NaN, position);
  const gaps = feed?.gaps ?? [];
  slider.disabled = !(earliest < latest);
  slider.min = String(earliest);
  slider.max = String(latest);
  slider.value = String(position);

  const percent = (/** @type {number} */ span) => `${(100 * span) / (latest - earliest)}%`;
  const marks = gaps.map(([before, after]) => {
    const mark = element("i", "gap");
    Object.assign(mark.style, { left: percent(before - earliest), width: percent(after - before) });
    return mark;
  });
  byId("gaps").replaceChildren(...marks);
  const gap = gaps.find(([before, after]) => before < position && position < after);
  byId("time").textContent = picture ? `${picture.unit} ${number(picture.time)}` : "";
  byId("source").textContent = picture ? sourceOf(picture, gap, state) : "";
}
