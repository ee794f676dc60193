// Draws the level and the players with three.js. Nothing here affects the game.
import * as THREE from "three";
import { PLAYER } from "./rules.js";

/** @import { Body } from "collided" */
/** @import { State } from "./rules.js" */

const HEIGHT = PLAYER.b[1] - PLAYER.a[1];
const CAPSULE = new THREE.CapsuleGeometry(PLAYER.radius, HEIGHT).translate(0, PLAYER.a[1] + HEIGHT / 2, 0);
const OTHER = new THREE.MeshLambertMaterial({ color: 0xe0704a });
const GHOST = new THREE.MeshBasicMaterial({ color: 0xffffff, transparent: true, opacity: 0.3 });
const CAMERA_OFFSET = new THREE.Vector3(0, 9, 12);

/** @param {Body} body A box or a heightfield. */
function meshOf({ shape, position, rotation }) {
  let geometry = new THREE.BufferGeometry();
  if (typeof shape === "object" && shape.type === "box") {
    geometry = new THREE.BoxGeometry(.../** @type {number[]} */ (shape.half).map((half) => 2 * half));
  } else if (typeof shape === "object" && shape.type === "heightfield") {
    const [rows, columns, cell] = [shape.rows, shape.columns, /** @type {number[]} */ (shape.cell)];
    geometry = new THREE.PlaneGeometry(1, 1, columns - 1, rows - 1);
    /** @type {Float32Array} */ (shape.heights).forEach((height, i) => {
      geometry.attributes.position.setXYZ(i, (i % columns) * cell[0], height, Math.floor(i / columns) * cell[1]);
    });
  }
  const color = position[1] < 0 ? 0x5d7f63 : 0x9aa3b2;
  const mesh = new THREE.Mesh(geometry, new THREE.MeshLambertMaterial({ color, flatShading: true }));
  mesh.position.fromArray(position);
  mesh.quaternion.fromArray(/** @type {number[]} */ (rotation));
  return mesh;
}

export class View {
  #scene = new THREE.Scene();
  #camera = new THREE.PerspectiveCamera(50, 1, 0.5, 200);
  #me = new THREE.Mesh(CAPSULE, new THREE.MeshLambertMaterial({ color: 0x4aa3ff }));
  #players = new THREE.Group();
  #renderer;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Body[]} level
   */
  constructor(canvas, level) {
    this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    const sun = new THREE.DirectionalLight(0xffffff, 2.2);
    sun.position.set(-3, 5, 2);
    this.#scene.background = new THREE.Color(0x171b22);
    this.#scene.add(sun, new THREE.AmbientLight(0xffffff, 0.7), this.#me, this.#players, ...level.map(meshOf));
    const resize = () => {
      this.#renderer.setSize(innerWidth, innerHeight);
      this.#camera.aspect = innerWidth / innerHeight;
      this.#camera.updateProjectionMatrix();
    };
    addEventListener("resize", resize);
    resize();
  }

  /**
   * Shows everyone where the server last had them, and our own player there as a ghost.
   * @param {[number, State][]} players
   * @param {number} own
   */
  showPlayers(players, own) {
    this.#players.clear();
    for (const [body, { position }] of players) {
      const mesh = new THREE.Mesh(CAPSULE, body === own ? GHOST : OTHER);
      mesh.position.fromArray(position);
      if (body === own) mesh.scale.setScalar(0.98);
      this.#players.add(mesh);
    }
  }

  /** @param {number[]} position Our own player's, as predicted. */
  draw(position) {
    this.#me.position.fromArray(position);
    this.#camera.position.addVectors(this.#me.position, CAMERA_OFFSET);
    this.#camera.lookAt(this.#me.position);
    this.#renderer.render(this.#scene, this.#camera);
  }
}
