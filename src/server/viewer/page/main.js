// Wires the page's buttons, keys and pointer to the viewer, and starts following.

import { setToken } from "./api.js";
import { attachControls } from "./controls.js";
import { byId, element, find, setPressed } from "./dom.js";
import { chosenWorld, Follower, linkTo } from "./follow.js";
import { Viewer } from "./viewer.js";

/**
 * Whether the focused element has its own use for a key. A field or menu takes all but Escape, and a button takes
 * Space and Enter.
 * @type {(target: EventTarget | null, key: string) => boolean}
 */
function keepsKey(target, key) {
  if (!(target instanceof Element)) return false;
  if (target.closest("dialog")) return true;
  if (target.matches("input:not([type=range]), select")) return key !== "escape";
  return target.matches("button") && key === "space";
}

/** @param {Viewer} viewer */
function bindActions(viewer) {
  const { stage } = viewer;
  /** @type {Record<string, () => void>} By the id of the element, whose `aria-keyshortcuts` names the key. */
  const actions = {
    "tool-look": () => viewer.chooseTool("look"),
    "tool-ray": () => viewer.chooseTool("ray"),
    "tool-sweep": () => viewer.chooseTool("sweep"),
    frame: () => viewer.fit(),
    flip: () => viewer.flip(),
    cutaway: () => {
      setPressed(byId("cutaway"), (stage.renderer.cutaway = !stage.renderer.cutaway));
      stage.redraw();
    },
    search: () => byId("search").focus(),
    pause: () => viewer.togglePause(),
    earlier: () => viewer.step(-1),
    later: () => viewer.step(1),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  addEventListener("keydown", (event) => {
    const { target } = event;
    const key = event.key === " " ? "space" : event.key.toLowerCase();
    if (keepsKey(target, key) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "escape" && target instanceof HTMLElement && target.matches("input, select")) {
      target.blur();
      // Outside the ray's form, leaving the field is all that was meant.
      if (!target.closest("#probe")) return;
    }
    const id = Object.keys(actions).find((name) => byId(name).getAttribute("aria-keyshortcuts")?.toLowerCase() === key);
    if (!id) return;
    event.preventDefault();
    actions[id]();
  });
  // A button that was clicked with the pointer gives up the focus, so that Space still pauses.
  addEventListener(
    "click",
    ({ target, detail }) => detail && target instanceof Element && target.closest("button")?.blur(),
  );
  const slider = find("slider", HTMLInputElement);
  slider.addEventListener("input", () => viewer.seek(Math.round(slider.valueAsNumber)));
}

/** @param {Viewer} viewer */
function bindSearch(viewer) {
  const search = find("search", HTMLInputElement);
  search.addEventListener("input", () => viewer.refreshLists());
  search.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") byId("found").querySelector("button")?.click();
    if (key !== "Escape") return;
    search.value = "";
    viewer.refreshLists();
  });
}

/** @param {Viewer} viewer */
function bindStage(viewer) {
  const { stage, probe } = viewer;
  const { camera } = stage;
  attachControls(byId("overlay"), camera, {
    grab: (x, y) => (probe.tool === "look" ? null : probe.grab(x, y)),
    onClick: (x, y) => viewer.click(x, y),
    onDoubleClick: (x, y) => stage.lookAt(stage.bodyAt(x, y)?.point ?? camera.pointAt(x, y), camera.distance / 2),
    onMove: () => stage.redraw(),
  });
}

/** @param {Viewer} viewer */
function bindWorlds(viewer) {
  const menu = find("worlds", HTMLSelectElement);
  const openChosen = () => {
    const world = chosenWorld();
    document.title = world === null ? "collided" : `${world} · collided`;
    menu.value = world ?? "";
    viewer.open(world);
  };
  // A menu that is worked by keys keeps the focus, to go on to the next world.
  let byPointer = false;
  menu.addEventListener("pointerdown", () => (byPointer = true));
  menu.addEventListener("keydown", () => (byPointer = false));
  menu.addEventListener("change", () => {
    location.hash = linkTo(menu.value);
    if (byPointer) menu.blur();
  });
  addEventListener("hashchange", openChosen);
  openChosen();
}

/** @param {Viewer} viewer The dialog opens again for as long as the server wants a token. */
function bindLogin(viewer) {
  const field = find("token", HTMLInputElement);
  const login = find("login", HTMLDialogElement);
  login.addEventListener("submit", () => {
    setToken(field.value.trim());
    viewer.dispatch({ type: "unlocked" });
  });
  login.addEventListener("close", () => {
    field.value = "";
    viewer.refreshFooter();
  });
}

try {
  const viewer = new Viewer();
  for (const bind of [bindActions, bindSearch, bindStage, bindWorlds, bindLogin]) bind(viewer);
  const noteVisibility = () => viewer.dispatch({ type: document.hidden ? "hidden" : "shown" });
  document.addEventListener("visibilitychange", noteVisibility);
  noteVisibility();
  new Follower(viewer).run();
} catch (error) {
  byId("notice").append(element("p", "", error instanceof Error ? error.message : String(error)));
}
