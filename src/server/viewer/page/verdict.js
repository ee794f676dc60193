// What a query's findings come to, in a headline, a colour and a sentence for each.

import { COLOUR, MARK } from "./palette.js";
import { length, subtract } from "./vector.js";
import { bits, number } from "./words.js";

/** @import { Finding, Query } from "./packet.js" */

/** @type {(query: Query) => boolean} A move or a push, which has no findings. */
export const isMotion = ({ kind }) => kind === "move" || kind === "push";
/** @type {(query: Query) => boolean} */
export const isRewound = ({ asked }) => !Number.isNaN(asked);
/** @type {(query: Query) => boolean} */
export const isClamped = (query) => isRewound(query) && query.asked !== query.at;
/** @type {(finding: Finding) => boolean} Left out by name, so on purpose: never the cause of a miss. */
export const isIgnored = ({ reason }) => reason === "ignore" || reason === "ignore_owner";
/** @type {(finding: Finding) => boolean} Whether the query would have hit the body but for an option, or its layers. */
const isHidden = ({ reason }) => ["mask", "no layers", "sight", "inside", "graze"].includes(reason);

/**
 * How likely a finding is to be what the user wants to know. Among bodies of like interest, one that was in the way
 * and hidden comes before one that was hit or passed. One that the query starts in may be the shooter, and comes
 * before scenery only.
 * @type {(finding: Finding) => number}
 */
function weight(finding) {
  if (!isHidden(finding)) return finding.interest;
  return (finding.startsIn ? 0 : finding.interest) + 0.5;
}

/** @type {(findings: Finding[]) => Finding[]} The weightiest first, then the nearest, then in the order met. */
const ranked = (findings) => findings.toSorted((a, b) => weight(b) - weight(a) || a.gap - b.gap);

/**
 * Whether a target was in line, but the query stopped before it: at cover, or in a body that it started in, such as
 * the shooter's own. A hit on anything else with an owner is a shot that landed, whoever stood behind.
 * @type {(finding: Finding, query: Query) => boolean}
 */
function isShielded({ reason, interest, where, body }, query) {
  /** @type {(hit: Finding) => boolean} */
  const shields = (hit) =>
    length(subtract(hit.where, query.from)) < length(subtract(where, query.from)) &&
    (hit.body.owner ? hit.startsIn && hit.body.owner !== body.owner : hit.startsIn || hit.interest < interest);
  return reason === "behind" && interest > 0 && query.findings.filter((hit) => hit.reason === "hit").every(shields);
}

/** @type {WeakMap<Query, Finding[]>} */
const headlines = new WeakMap();

/**
 * At most a hit, a hidden body, a near miss and a shielded target. The first is the verdict.
 * @type {(query: Query) => Finding[]}
 */
export function headline(query) {
  let found = headlines.get(query);
  if (found) return found;
  const findings = ranked(query.findings);
  const hit = findings.find(({ reason }) => reason === "hit");
  const hidden = findings.find(isHidden);
  const near = findings.find(({ reason }) => reason === "near");
  // A near miss is news if it is more of a target than the others, or if there is nothing else to tell.
  const rival = Math.max(hit?.interest ?? 0, hidden ? weight(hidden) : 0);
  const isNews = near && (near.interest > rival || (!query.hitCount && !hidden));
  found = ranked([hit, hidden, isNews ? near : undefined].filter((finding) => finding !== undefined));
  const shielded = findings.find((finding) => isShielded(finding, query));
  if (shielded) {
    const likelier = found.filter((finding) => finding !== hit && weight(finding) >= shielded.interest);
    found = [...new Set([...likelier, shielded, ...found])];
  }
  headlines.set(query, found);
  return found;
}

/** @type {(query: Query) => boolean} A shot that passes its target and hits the wall behind has missed too. */
export const hasMissed = (query) =>
  !isMotion(query) && (!query.hitCount || (headline(query)[0]?.reason ?? "hit") !== "hit");

/** @type {(query: Query) => number} The time to show it at: with `until`, that of its verdict. NaN for the present. */
export const timeSeen = (query) => (Number.isNaN(query.until) ? query.at : (headline(query)[0]?.at ?? query.at));

/** @type {(query: Query) => Finding[]} All of them, in the order to read them. */
export function listedFindings(query) {
  const rest = ranked(query.findings);
  return [...new Set([...headline(query), ...rest.filter((finding) => !isIgnored(finding)), ...rest])];
}

/** @type {(query: Query) => Finding[]} The headline's, the other hits, and targets that were hidden or behind a hit. */
export function stagedFindings(query) {
  const inTheWay = (/** @type {Finding} */ finding) =>
    finding.reason === "hit" || (finding.interest > 0 && (isHidden(finding) || finding.reason === "behind"));
  return [...new Set([...headline(query), ...query.findings.filter(inTheWay)])];
}

/** @type {(finding: Finding, query: Query) => number} */
export function markOf(finding, query) {
  if (isHidden(finding)) return MARK.hidden;
  if (finding.reason === "hit") return MARK.hit;
  return finding.reason === "near" || headline(query).includes(finding) ? MARK.miss : MARK.aside;
}

/** @type {(query: Query) => string} */
export function colourOf(query) {
  if (isMotion(query)) return COLOUR.move;
  if (!hasMissed(query)) return COLOUR.hit;
  return headline(query).slice(0, 1).some(isHidden) ? COLOUR.hidden : COLOUR.miss;
}

/** @type {(finding: Finding) => string} A few words, to follow the body's id. */
export function tag({ reason, gap }) {
  if (reason === "near") return gap > 0 ? `missed by ${number(gap, 3)}` : "only touched";
  if (reason === "hit" || reason === "behind") return reason;
  return reason === "no layers" ? "has no layers" : `hidden by ${reason}`;
}

/** @type {(query: Query) => string} */
function motionVerdict({ kind, mover, hits, stuck, resizeRefused }) {
  const met = hits.map(({ body, response }) => (kind === "push" ? `${body} ${response}` : response));
  const events = [...met, resizeRefused && "no room for its shape", stuck && "stuck"];
  return [`body ${mover}`, ...events].filter(Boolean).join(", ");
}

/** @type {(query: Query) => string} */
export function verdict(query) {
  if (isMotion(query)) return motionVerdict(query);
  if (query.missing) return `there is no body ${query.missing}`;
  const more = query.hitCount > 1 ? ` and ${query.hitCount - 1} more` : "";
  const parts = headline(query).map((finding) => {
    const { id } = finding.body;
    if (finding.reason === "hit") return `hit ${id}${finding.startsIn ? " from inside" : ""}${more}`;
    if (finding.reason === "behind") return `stopped short of ${id}`;
    return finding.reason === "near" && finding.gap > 0
      ? `missed ${id} by ${number(finding.gap, 3)}`
      : `${id} ${tag(finding)}`;
  });
  // A body that has gone since has no finding.
  if (query.hitCount && !query.findings.some(({ reason }) => reason === "hit")) {
    parts.push(`hit ${query.hits[0].body}${more}`);
  }
  return parts.join(", ") || "missed";
}

/** As a share of the path. The server finds a sweep's closest approach to a tenth of this. */
const END_OF_PATH = 1e-5;

/** @type {(where: Finding["where"], query: Query) => boolean} */
const isAtEnd = (where, { from, to }) => length(subtract(to, where)) < END_OF_PATH * length(subtract(to, from));

/** @type {(finding: Finding, query: Query) => string} */
export function reasonFor({ reason, body, gap, blocker, startsIn, where }, query) {
  const start = startsIn ? "The query starts in it. " : "";
  switch (reason) {
    case "hit":
      return "Hit.";
    case "ignore":
      return "Ignored: the query names it in ignore.";
    case "ignore_owner":
      return `Ignored: the query names its owner, ${body.owner}, in ignore_owner.`;
    case "mask":
      return `${start}Its layers, ${bits(body.layers)}, share no bit with the mask, ${bits(query.mask)}.`;
    case "no layers":
      return `${start}It has layers: 0, so no query can find it.`;
    case "sight":
      return `It is within reach, but body ${blocker} matches sight and stands before it.`;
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
      if (gap <= 0) return "It was touched, but not entered.";
      if (query.kind !== "overlap" && isAtEnd(where, query))
        return `The ${query.kind} ended ${number(gap, 4)} from it, and was still closing in.`;
      return `The gap at the closest was ${number(gap, 4)}.`;
  }
}

/** @type {(query: Query) => string[]} What else the user should know. */
export function caveats(query) {
  const notes = [];
  if (query.missing) {
    const key = query.missing === query.fromBody ? "from_body" : "to_body";
    notes.push(`${key} names body ${query.missing}, which did not exist, so the query missed without running.`);
  }
  if (isClamped(query)) {
    const why = query.asked < query.at ? "is older than the world's history" : "is after the latest commit";
    notes.push(`at ${number(query.asked)} ${why}, so it was clamped to ${number(query.at)}.`);
  }
  if (!query.exact) notes.push("The world changed before it could be examined: the hits are exact, the rest is later.");
  if (!query.complete) notes.push("There was too much along the way to examine it all.");
  return notes;
}
