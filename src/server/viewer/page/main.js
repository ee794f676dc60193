// Wires the page up, and keeps the list of worlds and the chosen world current.

import { hold, listWorlds, Refusal, setToken, view } from "./api.js";
import { attachControls } from "./controls.js";
import { byId, element, find, setPressed } from "./dom.js";
import { Feed } from "./feed.js";
import { Renderer } from "./renderer.js";
import { Viewer } from "./viewer.js";

/** The most changed bodies to take in a millisecond: a busy world is shown at fewer frames a second. */
const BODIES_PER_MILLISECOND = 50;
const worlds = find("worlds", HTMLSelectElement);
const login = find("login", HTMLDialogElement);

/** @type {(milliseconds: number) => Promise<void>} */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
/** @type {() => Promise<number>} Never while the tab is hidden, so that the server stops watching. */
const nextPaint = () => new Promise(requestAnimationFrame);
const chosenWorld = () => new URLSearchParams(location.hash.slice(1)).get("world");
/** @type {(world: string) => string} */
const linkTo = (world) => `#${new URLSearchParams({ world })}`;

/** @param {string} text */
function notify(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
}

/** @param {unknown} error */
function report(error) {
  if (error instanceof Refusal && error.code === "unauthorized") {
    if (!login.open) login.showModal();
  } else if (error instanceof TypeError && /fetch|load|network/i.test(error.message)) {
    notify("The server does not answer. Trying again…");
  } else {
    notify(error instanceof Error ? error.message : String(error));
  }
}

async function refreshWorlds() {
  const names = (await listWorlds()).map(({ world }) => world);
  const chosen = chosenWorld();
  if (chosen === null && names.length) location.replace(linkTo(names[0]));
  if (chosen === null && !names.length) notify("The server has no worlds yet. The first will appear here.");
  if (chosen !== null && !names.includes(chosen)) names.unshift(chosen);
  if (names.length === worlds.length && names.every((name, i) => worlds.options[i].value === name)) return;
  worlds.replaceChildren(...names.map((name) => Object.assign(element("option", "", name), { value: name })));
  worlds.value = chosen ?? names[0];
}

/** @type {(viewer: Viewer, feed: Feed) => Promise<void>} Runs until another world is chosen. */
async function follow(viewer, feed) {
  for (let heldAt = 0, quiet = 0; viewer.feed === feed; await nextPaint()) {
    try {
      if (viewer.time === null) {
        const packet = await view("frame", feed.cursor);
        if (viewer.feed !== feed || viewer.time !== null) continue;
        notify("");
        quiet = feed.accept(packet) ? 0 : quiet + 1;
        if (!quiet) viewer.advance();
        await sleep(Math.min(packet.records.count / BODIES_PER_MILLISECOND, 500) + Math.min(quiet * 5, 200));
      } else if (performance.now() - heldAt > 1000) {
        heldAt = performance.now();
        await hold(feed.world);
      }
    } catch (error) {
      if (viewer.feed === feed) report(error);
      await sleep(1000);
    }
  }
}

/** @param {Viewer} viewer */
function openChosenWorld(viewer) {
  const world = chosenWorld();
  const feed = world === null ? null : new Feed(world);
  document.title = world === null ? "collided" : `${world} · collided`;
  worlds.value = world ?? "";
  viewer.follow(feed);
  if (feed) follow(viewer, feed);
}

/** @param {Viewer} viewer */
function bindActions(viewer) {
  const { camera } = viewer;
  const stepBy = (/** @type {number} */ ticks) => () =>
    viewer.seek(Math.round(viewer.time ?? viewer.feed?.timeline.latest ?? 0) + ticks);
  /** @type {Record<string, () => void>} By the id of the button, whose `aria-keyshortcuts` names the key. */
  const actions = {
    "tool-look": () => viewer.chooseTool("look"),
    "tool-ray": () => viewer.chooseTool("ray"),
    "tool-sweep": () => viewer.chooseTool("sweep"),
    frame: () => viewer.frameSelection(),
    flip: () => {
      setPressed(byId("flip"), (camera.flipped = !camera.flipped));
      viewer.redraw();
    },
    cutaway: () => {
      setPressed(byId("cutaway"), (viewer.renderer.cutaway = !viewer.renderer.cutaway));
      viewer.redraw();
    },
    pause: () => viewer.togglePause(),
    earlier: stepBy(-1),
    later: stepBy(1),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.matches("input:not([type=range]), select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key === " " ? "space" : event.key.toLowerCase();
    const id = Object.keys(actions).find((name) => byId(name).getAttribute("aria-keyshortcuts")?.toLowerCase() === key);
    if (!id) return;
    event.preventDefault();
    actions[id]();
  });
  const slider = find("slider", HTMLInputElement);
  slider.addEventListener("input", () => viewer.seek(Math.round(slider.valueAsNumber)));
}

/** @param {Viewer} viewer */
function bindStage(viewer) {
  const { camera, probe } = viewer;
  const stage = byId("overlay");
  const canvas = find("scene", HTMLCanvasElement);
  attachControls(stage, camera, {
    grab: (x, y) => (probe.tool === "look" ? null : probe.grab(x, y)),
    onClick: (x, y) => viewer.click(x, y),
    onDoubleClick: (x, y) => viewer.lookAt(viewer.bodyAt(x, y)?.point ?? camera.pointAt(x, y), camera.distance / 2),
    onMove: () => viewer.redraw(),
  });
  const resize = () => {
    [camera.width, camera.height] = [stage.clientWidth || 1, stage.clientHeight || 1];
    for (const layer of [canvas, find("overlay", HTMLCanvasElement)]) {
      layer.width = Math.round(camera.width * devicePixelRatio);
      layer.height = Math.round(camera.height * devicePixelRatio);
    }
    viewer.redraw();
  };
  new ResizeObserver(resize).observe(stage);
  resize();
  // Without preventDefault the browser never gives the context back.
  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextrestored", () => {
    viewer.renderer = new Renderer(canvas);
    viewer.refresh();
  });
}

async function start() {
  const viewer = new Viewer(report);
  bindActions(viewer);
  bindStage(viewer);
  worlds.addEventListener("change", () => {
    location.hash = linkTo(worlds.value);
    worlds.blur();
  });
  login.addEventListener("close", () => setToken(find("token", HTMLInputElement).value.trim()));
  addEventListener("hashchange", () => openChosenWorld(viewer));
  openChosenWorld(viewer);
  for (;;) {
    await refreshWorlds().catch(report);
    await sleep(chosenWorld() === null ? 500 : 3000);
    await nextPaint();
  }
}

start().catch(report);
