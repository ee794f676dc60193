// One shader pair, compiled for each dimension and kind of piece. There are no vertex buffers: a vertex finds its
// piece, its body and its corner in textures. Positions are relative to the eye. Spheres and capsules are exact:
// a box around each is drawn, and every pixel solves for the surface.

import { TEXTURE_WIDTH } from "./texels.js";

const COMMON = `
precision highp float;
precision highp int;
uniform mat4 projection;
uniform float pixel; // The size of a pixel: in 3D, at distance 1.
`;

const VERTEX = `
uniform highp usampler2D bodies, pieces, corners;
uniform int cornersPerPiece;
uniform uint hiddenLayers;
uniform vec3 eye, layerColours[33], markColours[6];
uniform float dimming;
flat out vec3 colour, a, b;
flat out float radius;
flat out uint slot;
out vec3 place, local;

uvec4 texel(highp usampler2D from, int index) {
  return texelFetch(from, ivec2(index % ${TEXTURE_WIDTH}, index / ${TEXTURE_WIDTH}), 0);
}

vec3 turn(vec4 q, vec3 v) {
  return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

// Corners run counter-clockwise seen from outside. The first face, +z, is all that 2D needs.
vec3 cubeCorner(int index) {
  int face = index / 6, k = index % 6;
  vec3 corner = vec3((22 >> k) & 1, (52 >> k) & 1, 1) * 2.0 - 1.0;
  if (face > 2) corner = vec3(corner.yx, -1);
  return face % 3 == 0 ? corner : face % 3 == 1 ? corner.zxy : corner.yzx;
}

void main() {
  uvec4 piece = texel(pieces, gl_VertexID / cornersPerPiece);
  int index = gl_VertexID % cornersPerPiece, first = int(piece.x) * 4;
  uvec4 head = texel(bodies, first), tail = texel(bodies, first + 3);
  vec4 rotation = uintBitsToFloat(texel(bodies, first + 1)), size = uintBitsToFloat(texel(bodies, first + 2));
  vec3 centre = uintBitsToFloat(head.xyz) - eye;
  uint mark = tail.w >> 8;
  bool hidden = head.w != 0u && (head.w & ~hiddenLayers) == 0u && mark == 0u;
  float least = DIM == 3 ? pixel * length(centre) : pixel;
  slot = piece.x;
  colour = layerColours[tail.w & 127u];
  // A surface may be the whole level, so it is only tinted.
  float tint = (mark == 1u ? 0.6 : 0.9) * (DIM == 3 && (tail.w & 128u) != 0u ? 0.25 : 1.0);
  if (mark == 0u || tint < 0.5) colour = mix(colour, vec3(0.27, 0.31, 0.39), dimming);
  if (mark != 0u) colour = mix(colour, markColours[mark], tint);
  a = b = local = vec3(0);
  radius = 0.0;
  float area;
#if defined(BOX)
  area = 4.0 * size.x * size.y;
  a = max(size.xyz, 0.6 * least);
  local = cubeCorner(index) * a;
  b[(index / 6 + 2) % 3] = 1.0; // The face's axis.
  place = centre + turn(rotation, local);
#elif defined(ROUND)
  a = centre + turn(rotation, size.xyz);
  b = centre + turn(rotation, uintBitsToFloat(tail.xyz));
  radius = max(size.w, 0.9 * least);
  area = radius * (3.14 * radius + 2.0 * distance(a, b));
  vec3 along = a == b ? vec3(1, 0, 0) : normalize(b - a);
  vec3 side = normalize(cross(abs(along.z) < 0.9 ? vec3(0, 0, 1) : vec3(1, 0, 0), along));
  vec3 corner = cubeCorner(index);
  place = (corner.x < 0.0 ? a : b) + mat3(along, side, cross(along, side)) * corner * radius;
#else
  area = (tail.w & 128u) != 0u ? 0.0 : uintBitsToFloat(piece.w) * size.w * size.w;
  hidden = hidden || index >= int(piece.z);
  vec4 corner = uintBitsToFloat(texel(corners, int(piece.y) + index));
  #if DIM == 3
    place = centre + turn(rotation, corner.xyz * size.w);
    local = vec3((ivec3(corner.w) >> ivec3(0, 1, 2)) & 1) * 9.0;
    local[index % 3] += 1.0;
    radius = float(corner.w >= 8.0); // Of a solid.
  #else
    place = centre + turn(rotation, vec3(corner.xy * size.w + corner.zw * pixel * 0.9, 0));
    radius = length(corner.zw);
  #endif
#endif
#if DIM == 2
  place.z = 0.0;
#endif
  gl_Position = projection * vec4(place, 1);
#if DIM == 2
  gl_Position.z = log2(area + 1e-18) / 80.0; // A click picks the smallest body under it.
#endif
  if (hidden) gl_Position = vec4(2, 2, 2, 1);
}
`;

const FRAGMENT = `
uniform vec3 up, light, background, gridOffset;
uniform float haze, gridStep;
uniform vec4 focus; // The centre and radius of a body that must not be hidden; a radius of 0 for none.
uniform float focusBottom;
uniform uint focusSlot;
flat in vec3 colour, a, b;
flat in float radius;
flat in uint slot;
in vec3 place, local;
#ifdef PICK
  out uvec4 result;
#else
  out vec4 result;
#endif

vec3 nearestOnAxis(vec3 point) {
  vec3 axis = b - a;
  return a + axis * clamp(dot(point - a, axis) / max(dot(axis, axis), 1e-30), 0.0, 1.0);
}

// Where a line enters the round that is centred \`offset\` before its start; far away for a miss.
float enter(vec3 offset, vec3 direction) {
  float speed = dot(direction, direction), middle = -dot(offset, direction) / speed;
  vec3 closest = offset + direction * middle;
  float room = radius * radius - dot(closest, closest);
  return room < 0.0 ? 1e30 : middle - sqrt(room / speed);
}

float enterCapsule(vec3 start, vec3 direction) {
  float t = min(enter(start - a, direction), enter(start - b, direction));
  if (a == b) return t;
  vec3 axis = normalize(b - a), offset = start - a;
  float side = enter(offset - axis * dot(offset, axis), direction - axis * dot(direction, axis));
  float along = dot(offset + direction * side, axis);
  return along > 0.0 && along < distance(a, b) ? min(t, side) : t;
}

float least(vec3 v) {
  return min(v.x, min(v.y, v.z));
}

// 1 on a line, falling to 0 a pixel away.
float stroke(float pixels) {
  return 1.0 - smoothstep(0.5, 1.5, pixels);
}

#if DIM == 3
float gridLines(vec3 point, vec3 normal) {
  vec3 cell = (point + gridOffset) / gridStep, width = fwidth(cell) + 1e-9;
  vec3 pixels = abs(fract(cell + 0.5) - 0.5) / width + step(0.8, abs(normal)) * 9.0;
  return stroke(least(pixels) + 0.4) * (1.0 - smoothstep(0.03, 0.2, max(width.x, max(width.y, width.z))));
}

// Whether a point stands before the body in focus. The ground under that body does not count.
bool hidesFocus(vec3 point) {
  if (focus.w == 0.0 || slot == focusSlot || dot(point, up) < focusBottom) return false;
  #ifdef ROUND
    // Nor do its own head and limbs.
    if (max(distance(a, focus.xyz), distance(b, focus.xyz)) < focus.w && radius < focus.w) return false;
  #endif
  float along = dot(point, focus.xyz) / dot(focus.xyz, focus.xyz);
  return along < 1.0 && distance(point, focus.xyz * along) < focus.w * along;
}

vec4 shade(inout vec3 point) {
  float edge = 0.0;
  #ifdef ROUND
    vec3 direction = normalize(point);
    float t = enterCapsule(point, direction);
    if (t > 1e29 || t < -length(point)) discard;
    point += direction * t;
    vec4 clip = projection * vec4(point, 1);
    gl_FragDepth = clip.z / clip.w * 0.5 + 0.5;
    vec3 normal = normalize(point - nearestOnAxis(point));
    edge = pow(1.0 + dot(normal, direction), 3.0);
  #else
    vec3 normal = normalize(cross(dFdx(point), dFdy(point)));
    vec3 width = fwidth(local) + 1e-12;
    #ifdef BOX
      edge = stroke(least((a - abs(local)) / width + b * 1e9) + 0.3) * smoothstep(1.0, 6.0, least(a / width + b * 1e9));
    #else
      edge = mix(0.3, 1.0, radius) * stroke(least(abs(local) / width) + 0.5) * smoothstep(2.0, 14.0, least(1.0 / width));
    #endif
    edge = max(edge, 0.1 * gridLines(point, normal));
  #endif
  float lit = 0.36 + 0.14 * dot(normal, up) + 0.36 * max(dot(normal, light), 0.0) - 0.12 * dot(normal, normalize(point));
  #ifdef ROUND
    lit *= 1.2;
  #elif defined(FACETS)
    lit *= mix(0.78, 1.0, radius); // Surfaces are mostly floors, from which the solids should stand out.
  #endif
  vec3 surface = mix(colour * lit, min(colour * 1.25, 1.0), edge * 0.8);
  return vec4(mix(surface, background, 0.85 * (1.0 - exp(-pow(length(point) * haze, 2.0)))), 1);
}
#else
vec4 shade(inout vec3 point) {
  #if defined(BOX)
    vec2 room = a.xy - abs(local.xy);
    float edge = stroke(min(room.x, room.y) / pixel - 0.3);
  #elif defined(ROUND)
    float depth = (radius - distance(point, nearestOnAxis(point))) / pixel;
    if (depth < 0.0) discard;
    float edge = stroke(depth - 0.6);
  #else
    float edge = radius;
  #endif
  return vec4(colour, mix(0.33, 1.0, edge));
}
#endif

void main() {
  vec3 point = place;
  vec4 shaded = shade(point);
#if DIM == 3 && defined(PICK)
  if (hidesFocus(point)) discard;
#elif DIM == 3
  // One pixel in four stays, so that a wall is seen through and yet seen to be there.
  if (hidesFocus(point) && ((int(gl_FragCoord.x) | int(gl_FragCoord.y)) & 1) == 1) discard;
#endif
#ifdef PICK
  result = uvec4(floatBitsToUint(point), slot + 1u);
#else
  result = shaded;
#endif
}
`;

/** @type {(gl: WebGL2RenderingContext, defines: string[]) => WebGLProgram} */
export function compile(gl, defines) {
  const program = gl.createProgram();
  const header = `#version 300 es\n${defines.map((define) => `#define ${define}\n`).join("")}${COMMON}`;
  for (const type of [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER]) {
    const shader = gl.createShader(type);
    if (!shader) throw new Error("The graphics context was lost.");
    gl.shaderSource(shader, header + (type === gl.VERTEX_SHADER ? VERTEX : FRAGMENT));
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(`Shader: ${gl.getShaderInfoLog(shader)}`);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`Shader: ${gl.getProgramInfoLog(program)}`);
  return program;
}
