// Pointer input on the stage: orbit, pan, zoom, pinch, click, and drags that a tool takes for itself.

/** @import { Camera } from "./camera.js" */
/** @import { Drag } from "./probe.js" */

const CLICK_PIXELS = 4;

/**
 * @param {HTMLElement} stage
 * @param {Camera} camera
 * @param {{grab: (x: number, y: number) => Drag | null, onClick: Drag, onDoubleClick: Drag, onMove: () => void}} events
 */
export function attachControls(stage, camera, events) {
  /** @type {Map<number, [number, number]>} */
  const pointers = new Map();
  /** @type {Drag | null} */
  let drag = null;
  let travel = 0;

  stage.addEventListener("pointerdown", (event) => {
    stage.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    const plain = event.button === 0 && !event.shiftKey && !event.altKey && pointers.size === 1;
    drag = plain ? events.grab(event.offsetX, event.offsetY) : null;
    travel = plain ? 0 : Infinity;
  });
  stage.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const [x, y] = [event.offsetX, event.offsetY];
    const [dx, dy] = [x - last[0], y - last[1]];
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    pointers.set(event.pointerId, [x, y]);
    travel += Math.hypot(dx, dy);
    if (travel < CLICK_PIXELS) return;
    if (drag) drag(x, y);
    else if (other) {
      const apart = (/** @type {number[]} */ point) => Math.hypot(point[0] - other[0], point[1] - other[1]) || 1;
      camera.zoom(apart(last) / apart([x, y]), other[0], other[1]);
    } else if (camera.dim === 2 || event.shiftKey || !(event.buttons & 1)) camera.pan(dx, dy);
    else camera.orbit(dx, dy);
    events.onMove();
  });
  stage.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travel < CLICK_PIXELS) events.onClick(event.offsetX, event.offsetY);
  });
  stage.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  stage.addEventListener("dblclick", (event) => events.onDoubleClick(event.offsetX, event.offsetY));
  stage.addEventListener("contextmenu", (event) => event.preventDefault());
  stage.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      camera.zoom(Math.exp((event.deltaY * (event.deltaMode ? 30 : 1)) / 700), event.offsetX, event.offsetY);
      events.onMove();
    },
    { passive: false },
  );
}
