// The details of a body or a query.

import { button, element, facts, swatch } from "./dom.js";
import { layerColour, MARK_COLOURS } from "./palette.js";
import { lowestLayer, TYPE } from "./records.js";
import { length, subtract } from "./vector.js";
import * as words from "./words.js";

/** @import { Finding, Hit, Query, Shape } from "./packet.js" */
/** @import { Body } from "./records.js" */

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

/** @type {(body: Body, shape: Shape | undefined, dim: number) => Node[]} */
export function describeBody(body, shape, dim) {
  const [, , z, w] = body.rotation;
  const rotation = dim === 2 ? [2 * Math.atan2(z, w)] : body.rotation;
  return [
    element("h2", "", swatch(layerColour(lowestLayer(body.layers))), `Body ${body.id}`),
    facts([
      ["shape", words.shapeName(body, dim)],
      ["name", shape?.name || false],
      ["holds", contents(shape, dim)],
      ...sizes(body, dim),
      ["position", words.vector(body.position, dim)],
      ["rotation", w !== 1 && rotation.map((value) => words.number(value)).join(", ")],
      ["scale", body.scale !== 1 && words.number(body.scale)],
      ["layers", words.bits(body.layers)],
      ["owner", body.owner !== 0 && String(body.owner)],
      ["one_way", length(body.oneWay) > 0 && words.vector(body.oneWay, dim)],
    ]),
  ];
}

/** @type {(hit: Hit, query: Query, dim: number) => HTMLElement} */
function describeHit(hit, { kind }, dim) {
  return facts([
    ["response", kind === "move" && `${hit.response}, body ${hit.body}`],
    [kind === "nearest" ? "distance" : "t", kind !== "move" && kind !== "overlap" && words.number(hit.t)],
    ["part", hit.part > 0 && String(hit.part)],
    ["point", kind !== "overlap" && words.vector(hit.point, dim)],
    ["normal", length(hit.normal) > 0 && words.vector(hit.normal, dim)],
    ["inside", hit.inside && "true"],
  ]);
}

/** @type {(query: Query, dim: number) => HTMLElement} */
function describeParameters(query, dim) {
  const { kind, shape } = query;
  const travels = kind !== "overlap" && kind !== "nearest";
  return facts([
    ["at", !Number.isNaN(query.at) && `${words.number(query.at)} (${words.number(query.time - query.at, 4)} back)`],
    [travels ? "from" : "position", words.vector(query.from, dim)],
    ["to", travels && words.vector(query.to, dim)],
    ["ended at", kind === "move" && words.vector(query.end, dim)],
    ["within", kind === "nearest" && words.number(query.within)],
    ["shape", kind !== "nearest" && shape !== null && words.shapeName(shape, dim)],
    ...(shape && kind !== "nearest" ? sizes(shape, dim) : []),
    ["mask", words.bits(query.mask)],
    ["mode", (kind === "ray" || kind === "sweep") && query.mode !== "closest" && query.mode],
  ]);
}

/**
 * `typed` is for the user's own query, whose parameters are in the form above.
 * @type {(query: Query, shapes: Shape[], dim: number, typed: boolean, onFinding: (finding: Finding) => void) => Node[]}
 */
export function describeQuery(query, shapes, dim, typed, onFinding) {
  const cause = words.causeOfMiss(query);
  const rank = (/** @type {Finding} */ finding) => (finding === cause ? -1 : Number(finding.own));
  const findings = query.findings
    .toSorted((a, b) => rank(a) - rank(b))
    .map((finding) => {
      const { body } = finding;
      const hit = query.hits.find((candidate) => candidate.body === body.id);
      const moved =
        finding.since && (finding === cause || finding.reason === "hit")
          ? length(subtract(finding.since.position, body.position))
          : 0;
      const name = shapes[body.shape]?.name || words.shapeName(body, dim);
      return button(
        "finding",
        () => onFinding(finding),
        element("b", "", swatch(MARK_COLOURS[words.markOf(finding)]), `Body ${body.id}`),
        element("span", "quiet", ` ${name}${body.owner ? `, owner ${body.owner}` : ""}`),
        hit && finding.reason === "hit"
          ? describeHit(hit, query, dim)
          : element("p", "", words.reasonFor(finding, query)),
        moved ? element("p", "quiet", `It has since moved ${words.number(moved, 3)} (dashed).`) : "",
      );
    });
  const unexplained = query.hits.filter((hit) => !query.findings.some(({ body }) => body.id === hit.body));
  const nothing = query.kind !== "move" && !query.findings.length && !query.hitCount && query.complete;
  return [
    element("h2", "", swatch(words.colourOf(query)), `${query.kind}: ${words.verdict(query)}`),
    ...words.caveats(query).map((note) => element("p", "caveat", note)),
    ...(typed ? [] : [describeParameters(query, dim)]),
    ...findings,
    ...unexplained.map((hit) => element("div", "finding", describeHit(hit, query, dim))),
    ...(nothing ? [element("p", "quiet", "No body is anywhere near it.")] : []),
  ];
}
