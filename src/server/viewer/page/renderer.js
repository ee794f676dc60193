// Draws a scene in at most four calls, and tells what is under a pixel.

import { COLOUR, channels, layerColour, MARK_COLOURS } from "./palette.js";
import { TYPE } from "./records.js";
import { CLUSTER } from "./scene.js";
import { compile } from "./shaders.js";
import { TEXTURE_WIDTH } from "./texels.js";
import { add, dot, length, lerp, step, subtract, unit } from "./vector.js";

/** @import { Camera } from "./camera.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Texels } from "./texels.js" */
/** @import { Vector } from "./vector.js" */

const LAYER_COLOURS = Array.from({ length: 33 }, (_, layer) => channels(layerColour(layer))).flat();
const PASSES = /** @type {const} */ (["large", "small", "box", "round"]);

/** The window on a body in focus is this many times as wide as the body. */
const WINDOW_SCALE = 1.5;

/**
 * Relative to the eye. Null for a body that is no solid, or too large to need a window.
 * @type {(scene: Scene, id: number | null, camera: Camera) => {slot: number, sphere: number[], bottom: number} | null}
 */
function focusOf(scene, id, camera) {
  if (id === null) return null;
  const [slot, bounds, type] = [scene.slots.get(id), scene.bounds([id]), scene.body(id)?.type];
  if (slot === undefined || !bounds || type === TYPE.mesh || type === TYPE.heightfield) return null;
  const [centre, size] = [subtract(lerp(bounds.low, bounds.high, 0.5), camera.eye), subtract(bounds.high, bounds.low)];
  const radius = (length(size) / 2) * WINDOW_SCALE;
  const up = camera.upright([0, 1, 0]);
  if (radius > length(centre) / 2) return null;
  return { slot, sphere: [...centre, radius], bottom: dot(centre, up) - 0.48 * dot(size, up) };
}

export class Renderer {
  hiddenLayers = 0;
  /** Leaves out the backs of triangles, to look into a room from outside. */
  cutaway = false;
  /** Greys the bodies that are not marked. */
  dimmed = false;
  /** @type {number | null} A body to show through whatever stands before it. */
  focus = null;
  /** @type {Map<string, WebGLProgram>} */
  programs = new Map();
  /** @type {Map<string, {texture: WebGLTexture, source: Uint32Array | null}>} */
  textures = new Map();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false });
    if (!gl) throw new Error("This browser has no WebGL 2, which the viewer needs.");
    this.gl = gl;
    this.pickTarget = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.pickTarget);
    for (const [format, attachment] of [
      [gl.RGBA32UI, gl.COLOR_ATTACHMENT0],
      [gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT],
    ]) {
      const buffer = gl.createRenderbuffer();
      gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
      gl.renderbufferStorage(gl.RENDERBUFFER, format, 1, 1);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, attachment, gl.RENDERBUFFER, buffer);
    }
  }

  /** @type {(scene: Scene | null, camera: Camera) => void} */
  draw(scene, camera) {
    const { gl } = this;
    const [red, green, blue] = channels(COLOUR.background);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clearColor(red, green, blue, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    if (scene) this.drawPasses(scene, camera, null);
  }

  /** @type {(scene: Scene, camera: Camera, x: number, y: number) => {id: number, point: Vector} | null} */
  pick(scene, camera, x, y) {
    const { gl } = this;
    const found = new Uint32Array(4);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.pickTarget);
    gl.viewport(0, 0, 1, 1);
    gl.clearBufferuiv(gl.COLOR, 0, found);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.drawPasses(scene, camera, [x, y]);
    gl.readPixels(0, 0, 1, 1, gl.RGBA_INTEGER, gl.UNSIGNED_INT, found);
    const offset = new Float32Array(found.buffer);
    if (!found[3]) return null;
    return { id: scene.records.id(found[3] - 1), point: add(camera.eye, [offset[0], offset[1], offset[2]]) };
  }

  /** @type {(scene: Scene, camera: Camera, pick: [number, number] | null) => void} */
  drawPasses(scene, camera, pick) {
    const { gl } = this;
    /** @type {(feature: number, on: boolean) => void} */
    const toggle = (feature, on) => (on ? gl.enable(feature) : gl.disable(feature));
    scene.settle();
    toggle(gl.DEPTH_TEST, scene.dim === 3 || pick !== null);
    toggle(gl.BLEND, scene.dim === 2 && !pick);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    this.bind(0, "bodies", scene.bodies);
    this.bind(1, "corners", scene.corners);
    for (const pass of PASSES) {
      if (!scene.pieces[pass].count) continue;
      const solid = pass === "box" || pass === "round";
      const corners = solid ? (scene.dim === 3 ? 36 : 6) : CLUSTER[pass] * 3;
      const defines = [`DIM ${scene.dim}`, solid ? pass.toUpperCase() : "FACETS", ...(pick ? ["PICK"] : [])];
      const program = this.programs.get(String(defines)) ?? compile(gl, defines);
      this.programs.set(String(defines), program);
      gl.useProgram(program);
      this.bind(2, pass, scene.pieces[pass]);
      this.setUniforms(program, scene, camera, pick);
      gl.uniform1i(gl.getUniformLocation(program, "cornersPerPiece"), corners);
      toggle(gl.CULL_FACE, scene.dim === 3 && (solid || this.cutaway));
      gl.cullFace(pass === "round" ? gl.FRONT : gl.BACK);
      gl.drawArrays(gl.TRIANGLES, 0, scene.pieces[pass].count * corners);
    }
  }

  /** @type {(program: WebGLProgram, scene: Scene, camera: Camera, pick: [number, number] | null) => void} */
  setUniforms(program, scene, camera, pick) {
    const { gl } = this;
    const at = (/** @type {string} */ name) => gl.getUniformLocation(program, name);
    const { gridStep } = camera;
    ["bodies", "corners", "pieces"].forEach((name, index) => gl.uniform1i(at(name), index));
    gl.uniformMatrix4fv(at("projection"), false, camera.projection(pick));
    gl.uniform1f(at("pixel"), camera.pixelAt(1) * (pick && scene.dim === 2 ? 4 : 1));
    gl.uniform1ui(at("hiddenLayers"), this.hiddenLayers >>> 0);
    gl.uniform3fv(at("eye"), subtract(camera.eye, scene.origin ?? [0, 0, 0]));
    gl.uniform3fv(at("layerColours"), LAYER_COLOURS);
    gl.uniform3fv(at("markColours"), MARK_COLOURS.flatMap(channels));
    gl.uniform1f(at("dimming"), this.dimmed ? 0.55 : 0);
    gl.uniform3fv(at("up"), camera.upright([0, 1, 0]));
    gl.uniform3fv(at("light"), unit(step(camera.upright([0.3, 0.9, 0.5]), camera.right, -0.35)));
    gl.uniform3fv(at("background"), channels(COLOUR.background));
    gl.uniform1f(at("haze"), 1 / (camera.distance * 2 + camera.reach));
    gl.uniform1f(at("gridStep"), gridStep);
    gl.uniform3fv(
      at("gridOffset"),
      camera.eye.map((value) => value % gridStep),
    );
    const focus = focusOf(scene, this.focus, camera);
    gl.uniform4fv(at("focus"), focus?.sphere ?? [0, 0, 0, 0]);
    gl.uniform1f(at("focusBottom"), focus?.bottom ?? 0);
    gl.uniform1ui(at("focusSlot"), focus?.slot ?? 0);
  }

  /**
   * Binds an array's texture, sending the rows that changed.
   * @type {(index: number, name: string, texels: Texels) => void}
   */
  bind(index, name, texels) {
    const { gl } = this;
    const entry = this.textures.get(name) ?? { texture: gl.createTexture(), source: null };
    const { words } = texels;
    const format = /** @type {const} */ ([gl.RGBA_INTEGER, gl.UNSIGNED_INT]);
    this.textures.set(name, entry);
    gl.activeTexture(gl.TEXTURE0 + index);
    gl.bindTexture(gl.TEXTURE_2D, entry.texture);
    if (entry.source !== words) {
      const rows = words.length / 4 / TEXTURE_WIDTH;
      if (rows > gl.getParameter(gl.MAX_TEXTURE_SIZE))
        throw new Error("The world is too large for this graphics card.");
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32UI, TEXTURE_WIDTH, rows, 0, ...format, words);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
      entry.source = words;
    } else if (texels.staleTo > texels.staleFrom) {
      const first = Math.floor(texels.staleFrom / TEXTURE_WIDTH);
      const rows = Math.ceil(texels.staleTo / TEXTURE_WIDTH) - first;
      gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, first, TEXTURE_WIDTH, rows, ...format, words, first * TEXTURE_WIDTH * 4);
    }
    texels.staleFrom = Infinity;
    texels.staleTo = 0;
  }
}
