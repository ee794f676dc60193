// The details of a body or a query.

import { button, element, facts, swatch } from "./dom.js";
import { layerColour, MARK_COLOURS } from "./palette.js";
import { lowestLayer, TYPE } from "./records.js";
import { length, subtract } from "./vector.js";
import * as verdicts from "./verdict.js";
import * as words from "./words.js";

/** @import { Logged } from "./feed.js" */
/** @import { Finding, Hit, Query, Shape } from "./packet.js" */
/** @import { Body } from "./records.js" */
/** @import { Scene } from "./scene.js" */

const MOST_LINKS = 30;

/** @type {(shape: Shape | undefined, dim: number) => string | false} */
function contents(shape, dim) {
  if (!shape || shape.type <= TYPE.capsule) return false;
  if (shape.grid) return `${shape.grid.rows} × ${shape.grid.columns} samples`;
  if (shape.type === TYPE.compound) return words.counted(shape.parts.length, "part");
  if (shape.type === TYPE.hull) return words.counted(shape.vertices.length / dim, "corner");
  return words.counted(shape.indices.length / dim, dim === 3 ? "triangle" : "segment");
}

/** @type {(body: Body, dim: number) => [string, string | false][]} */
function sizes({ type, a, b, radius }, dim) {
  return [
    ["half", type === TYPE.box && words.vector(a, dim)],
    ["a", type === TYPE.capsule && words.vector(a, dim)],
    ["b", type === TYPE.capsule && words.vector(b, dim)],
    ["radius", (type === TYPE.sphere || type === TYPE.capsule) && words.number(radius)],
  ];
}

/** @type {(ids: number[], scene: Scene, onBody: (id: number) => void) => HTMLElement} A button for each body. */
export function bodyLinks(ids, scene, onBody) {
  const links = ids.slice(0, MOST_LINKS).map((id) => {
    const body = scene.body(id);
    return button("link", () => onBody(id), `${id} ${body ? scene.labelOf(body) : ""}`.trim());
  });
  const more = ids.length > MOST_LINKS ? `and ${(ids.length - MOST_LINKS).toLocaleString("en")} more` : "";
  return element("div", "links", ...links, more);
}

/** @type {(body: Body, scene: Scene, onBody: (id: number) => void) => Node[]} */
export function describeBody(body, scene, onBody) {
  const { dim } = scene;
  const shape = scene.shapes[body.shape];
  const children = scene.childrenOf(body.id);
  const [, , z, w] = body.rotation;
  const rotation = dim === 2 ? [2 * Math.atan2(z, w)] : body.rotation;
  // As in `get`, where a child's plain position and rotation are in its parent's frame.
  const frame = body.parent ? "world_" : "";
  return [
    element("h2", "", swatch(layerColour(lowestLayer(body.layers))), `Body ${body.id}`),
    facts([
      ["label", scene.labelOf(body) || false],
      ["shape", words.shapeName(body, dim)],
      ["name", shape?.name || false],
      ["holds", contents(shape, dim)],
      ...sizes(body, dim),
      [`${frame}position`, words.vector(body.position, dim)],
      [`${frame}rotation`, w !== 1 && rotation.map((value) => words.number(value)).join(", ")],
      ["scale", body.scale !== 1 && words.number(body.scale)],
      ["layers", body.layers ? words.bits(body.layers) : "0, so no query can find it"],
      ["material", body.material !== 0 && String(body.material)],
      ["owner", body.owner !== 0 && String(body.owner)],
      ["one_way", length(body.oneWay) > 0 && words.vector(body.oneWay, dim)],
      ["parent", body.parent !== 0 && bodyLinks([body.parent], scene, onBody)],
      ["children", children.length > 0 && bodyLinks(children, scene, onBody)],
    ]),
  ];
}

/** @type {(hit: Hit, query: Query, dim: number) => HTMLElement} */
function describeHit(hit, query, dim) {
  const { kind } = query;
  const isMotion = verdicts.isMotion(query);
  return facts([
    ["body", isMotion && `${hit.body}, ${hit.response}`],
    [kind === "nearest" ? "distance" : "t", !isMotion && kind !== "overlap" && words.number(hit.t)],
    ["part", hit.part > 0 && String(hit.part)],
    ["material", hit.material > 0 && String(hit.material)],
    [kind === "push" ? "position" : "point", kind !== "overlap" && words.vector(hit.point, dim)],
    ["normal", length(hit.normal) > 0 && words.vector(hit.normal, dim)],
    ["inside", hit.inside && "true"],
  ]);
}

/** @type {(query: Query, dim: number) => HTMLElement} */
function describeParameters(query, dim) {
  const { kind, shape, at, tick } = query;
  const travels = kind !== "overlap" && kind !== "nearest";
  const anchored = (/** @type {number} */ body) => (body ? ` (by body ${body})` : "");
  return facts([
    ["at", verdicts.isRewound(query) && `${words.number(at)} (${words.number(tick - at, 4)} back)`],
    ["until", !Number.isNaN(query.until) && words.number(query.until)],
    [travels ? "from" : "position", !query.missing && words.vector(query.from, dim) + anchored(query.fromBody)],
    ["to", travels && !query.missing && words.vector(query.to, dim) + anchored(query.toBody)],
    ["ended at", kind === "move" && words.vector(query.end, dim)],
    ["within", kind === "nearest" && words.number(query.within)],
    ["sight", query.sight !== 0 && words.bits(query.sight)],
    ["shape", kind !== "nearest" && shape !== null && words.shapeName(shape, dim) + (query.resized ? ", new" : "")],
    ...(shape && kind !== "nearest" ? sizes(shape, dim) : []),
    [kind === "push" ? "movers" : "mask", !query.missing && words.bits(query.mask)],
    ["mode", (kind === "ray" || kind === "sweep") && query.mode !== "closest" && query.mode],
  ]);
}

/** @type {(finding: Finding, query: Logged, onClick: () => void) => HTMLElement} */
function describeFinding(finding, query, onClick) {
  const { body, since } = finding;
  const { scene } = query;
  const hit = finding.reason === "hit" && query.hits.find((candidate) => candidate.body === body.id);
  const moved =
    since && verdicts.stagedFindings(query).includes(finding) && length(subtract(since.position, body.position));
  const about = [
    scene.labelOf(body) || scene.shapes[body.shape]?.name || words.shapeName(body, scene.dim),
    body.parent && `child of ${body.parent}`,
    body.owner && `owner ${body.owner}`,
  ];
  return button(
    "finding",
    onClick,
    element("b", "", swatch(MARK_COLOURS[verdicts.markOf(finding, query)]), `Body ${body.id}`),
    element("span", "quiet", ` ${about.filter(Boolean).join(", ")}`),
    hit ? describeHit(hit, query, scene.dim) : element("p", "", verdicts.reasonFor(finding, query)),
    Number.isNaN(query.until) ? "" : element("p", "quiet", `That was at tick ${words.number(finding.at)}.`),
    moved ? element("p", "quiet", `It has since moved ${words.number(moved, 3)} (dashed).`) : "",
  );
}

/**
 * `typed` is for the user's own query, whose parameters are in the form above.
 * @type {(query: Logged, typed: boolean, onFinding: (finding: Finding) => void) => Node[]}
 */
export function describeQuery(query, typed, onFinding) {
  const { dim } = query.scene;
  const unexplained = query.hits.filter((hit) => !query.findings.some(({ body }) => body.id === hit.body));
  const ran = !verdicts.isMotion(query) && !query.missing;
  const nothing = ran && !query.findings.length && !query.hitCount && query.complete;
  return [
    element("h2", "", swatch(verdicts.colourOf(query)), `${query.kind}: ${verdicts.verdict(query)}`),
    ...verdicts.caveats(query).map((note) => element("p", "caveat", note)),
    ...(typed ? [] : [describeParameters(query, dim)]),
    ...verdicts.listedFindings(query).map((finding) => describeFinding(finding, query, () => onFinding(finding))),
    ...unexplained.map((hit) => element("div", "finding", describeHit(hit, query, dim))),
    ...(nothing ? [element("p", "quiet", "No body that it could hit is anywhere near it.")] : []),
  ];
}
