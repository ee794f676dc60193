// Numbers, bodies and findings, put into words.

import { COLOUR, MARK } from "./palette.js";
import { TYPE } from "./records.js";

/** @import { Finding, Query } from "./packet.js" */
/** @import { Body } from "./records.js" */
/** @import { Vector } from "./vector.js" */

/** @type {(value: number, digits?: number) => string} Whole digits are never rounded away. */
export function number(value, digits = 6) {
  const whole = Math.floor(Math.log10(Math.abs(value) || 1)) + 1;
  return String(Number(value.toPrecision(Math.min(Math.max(digits, whole + 2), 17))));
}

/** @type {(value: Vector, dim: number) => string} */
export const vector = (value, dim) =>
  value
    .slice(0, dim)
    .map((x) => number(Math.abs(x) < 1e-12 ? 0 : x))
    .join(", ");

/** @type {(mask: number) => string} */
export const bits = (mask) => (mask === 0xffffffff ? "all" : `0x${mask.toString(16)}`);

/** @type {(count: number, one: string, many?: string) => string} */
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** @type {(body: Body, dim: number) => string} */
export function shapeName({ type }, dim) {
  return type === TYPE.sphere && dim === 2 ? "circle" : Object.keys(TYPE)[type];
}

/** @type {(finding: Finding) => boolean} Whether the query would have hit the body but for one of its options. */
export const isHidden = ({ reason, own }) =>
  !own && ["mask", "ignore", "ignore_owner", "inside", "graze"].includes(reason);

/** @type {(query: Query) => boolean} */
const hitSomebody = ({ findings }) => findings.some(({ reason, body }) => reason === "hit" && body.owner);

/** @type {(query: Query) => Finding | undefined} The near miss that matters: for a shot, that of somebody's body. */
export function nearMiss(query) {
  const { findings, at, hitCount } = query;
  const near = findings.filter(({ reason }) => reason === "near");
  const owned = near.find(({ body }) => body.owner);
  if (hitCount) return hitSomebody(query) ? undefined : owned;
  return (!Number.isNaN(at) && owned) || near[0];
}

/** @type {(query: Query) => Finding | undefined} A shot that hits the wall behind its target has missed too. */
export function causeOfMiss(query) {
  if (hitSomebody(query)) return undefined;
  const [hidden, near] = [query.findings.filter(isHidden), nearMiss(query)];
  // A shot often crosses its own shooter, who was somewhere else at the time that it is rewound to.
  const telling = hidden.find(({ reason }) => reason !== "ignore_owner" || !near?.body.owner);
  return telling ?? near;
}

/** @type {(query: Query) => boolean} */
export const isClamped = ({ asked, at }) => !Number.isNaN(at) && asked !== at;

/** @type {(finding: Finding) => number} */
export function markOf({ reason, own }) {
  if (own) return MARK.none;
  return reason === "hit" ? MARK.hit : reason === "near" ? MARK.miss : MARK.hidden;
}

/** @type {(query: Query) => string} */
export function colourOf(query) {
  if (query.kind === "move") return COLOUR.move;
  const cause = causeOfMiss(query);
  if (cause && isHidden(cause)) return COLOUR.hidden;
  return query.hitCount && !cause ? COLOUR.hit : COLOUR.miss;
}

/** @type {(finding: Finding) => string} A few words for a label. */
export function tag({ reason, gap }) {
  if (reason === "near") return gap > 0 ? `missed by ${number(gap, 3)}` : "only touched";
  if (reason === "hit" || reason === "behind") return reason;
  return reason === "changed" ? "in the way now" : `hidden by ${reason}`;
}

/** @type {(query: Query) => string} */
export function verdict(query) {
  const { hits, hitCount } = query;
  if (query.kind === "move") {
    return `body ${query.shape?.id}${hitCount ? `, ${hits.map((hit) => hit.response).join(", ")}` : ""}`;
  }
  const parts = hitCount ? [`hit ${hits[0].body}${hitCount > 1 ? ` and ${hitCount - 1} more` : ""}`] : [];
  const cause = causeOfMiss(query);
  if (cause?.reason === "near" && cause.gap > 0) parts.unshift(`missed ${cause.body.id} by ${number(cause.gap, 3)}`);
  else if (cause) parts.unshift(`${cause.body.id} ${tag(cause)}`);
  return parts.join(", ") || "missed";
}

/** @type {(finding: Finding, query: Query) => string} */
export function reasonFor({ reason, body, gap }, query) {
  switch (reason) {
    case "hit":
      return "Hit.";
    case "mask":
      return `Its layers, ${bits(body.layers)}, share no bit with the mask, ${bits(query.mask)}.`;
    case "ignore":
      return "The query names it in ignore.";
    case "ignore_owner":
      return `The query names its owner, ${body.owner}, in ignore_owner.`;
    case "inside":
      return "The query starts in it, and has inside: false.";
    case "graze":
      return "The ray only meets its surface, and has graze: false.";
    case "behind":
      return "It is in the way too, but the query had stopped at its last hit.";
    case "changed":
      return "It is in the way now, but the world has been written to since the query ran.";
    case "near":
      if (query.kind === "nearest") return `It is ${number(gap, 4)} beyond within.`;
      return gap > 0 ? `The gap at the closest was ${number(gap, 4)}.` : "It was touched, but not entered.";
  }
}

/** @type {(query: Query) => string[]} What else the user should know. */
export function caveats(query) {
  const notes = [];
  if (isClamped(query)) {
    const why = query.asked < query.at ? "is older than the world's history" : "is after the latest commit";
    notes.push(`at ${number(query.asked)} ${why}, so it was clamped to ${number(query.at)}.`);
  }
  if (!query.exact) notes.push("The world changed before it could be examined: the hits are exact, the rest is later.");
  if (!query.complete) notes.push("There was too much along the way to examine it all.");
  return notes;
}
