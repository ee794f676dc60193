// What the viewer shows and how it is worked, in Chromium against a real server.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import { browser, colours, findBody, fire, shows, spot, visit } from "./pages.js";
import { ball, bin, box, commit, Gateway, launch, put, serve, until } from "./server.js";

const server = await serve();
after(() => Promise.all([browser.close(), server.stop()]));

const open = (world, steps) =>
  visit(`${server.url}/#world=${world}`, async (page) => {
    await until(async () => (await page.title()).startsWith(world));
    await steps(page);
  });
/** Casts a ray in a world, and gives its row in the list. */
async function listed(page, world, ray, verdict) {
  const row = page.locator(".query", { hasText: verdict }).first();
  await fire(server, world, { op: "ray", ...ray }, () => row.count());
  return row;
}
const focused = (page) => page.evaluate(() => document.activeElement.id);

test("2D: names stay text, layers have colours, and a ray can be dragged", async () => {
  const [world, name] = ['<img src=x onerror="alert(1)">&"', "<b>wall</b>"];
  await server.call("create", { world, dim: 2 });
  await server.batch(
    world,
    { op: "define", name, shape: { type: "box", half: [1, 4] } },
    { op: "put", body: 7, shape: name, layers: 2, owner: 5 },
  );
  await visit(server.url, async (page, requests) => {
    await shows(page, "#summary", "2D · 1 body");
    assert.equal(await page.locator("#worlds").inputValue(), world);
    const [[red, green]] = await colours(page, 1);
    assert.ok(green > red + 30, "layer 0x2 is green");
    await page.mouse.click(...(await spot(page)));
    await shows(page, "#details", /Body 7.*<b>wall<\/b>.*half1, 4.*owner5/);
    assert.equal(await page.locator("#details b, header img[src=x]").count(), 0);

    await page.keyboard.press("r");
    await page.mouse.move(...(await spot(page, -200)));
    await page.mouse.down();
    await page.mouse.move(...(await spot(page, 200)), { steps: 3 });
    await page.mouse.up();
    await shows(page, "#details", /ray: hit 7.*normal-1, 0/);
    await page.fill("#probe-mask", "0x1");
    await shows(page, "#details", "7 hidden by mask");
    await page.fill("#probe-mask", "");
    await page.click("#tool-sweep");
    await page.fill("#probe-size", "0.5");
    await page.fill("#probe-from", "-5, 5");
    await page.fill("#probe-to", "5, 5");
    await shows(page, "#details", "sweep: missed 7 by 0.5");

    await page.click("#tool-look");
    await page.click("#layers button");
    assert.deepEqual(await colours(page, 1), [[0x0e, 0x12, 0x19]]);
    for (const request of requests.filter((sent) => sent.method() !== "GET")) {
      assert.match(request.url(), /\/(v1\/list|view\/frame|view\/probe)$/);
    }
  });
  assert.equal((await server.call("info", { world })).revision, 1);
});

test("3D: picking a rewound shot shows the world at its time, and so does the slider", async () => {
  await server.call("create", { world: "duel", dim: 3, history: 50 });
  await server.batch("duel", { op: "put", body: 1, owner: 9, shape: { type: "sphere", radius: 1 } });
  await server.walk("duel", 0, 20, [0, 0]);
  await open("duel", async (page) => {
    await shows(page, "#time", "tick 20");
    await page.mouse.click(...(await spot(page)));
    await shows(page, "#details", "position20, 0, 0");
    await page.locator("#slider").fill("4");
    await shows(page, "#details", "position4, 0, 0");
    await shows(page, "#source", "from the server's history");
    await page.click("#pause");
    await shows(page, "#details", "position20, 0, 0");

    await (await listed(page, "duel", { from: [9, 0, -5], to: [9, 0, 5], at: 10.25 }, "missed 1 by 0.25")).click();
    await shows(page, "#time", "tick 10.25");
    await shows(page, "#details", "The gap at the closest was 0.25.");
    await page.click(".query");
    await shows(page, ".query[aria-pressed=true]", "missed 1");
    await page.click("button.finding");
    await page.mouse.click(...(await spot(page, 40, 20)));
    await shows(page, "#details", "position10.25, 0, 0");
  });
});

test("a paused picture is the tick that it names, and a gap in the record is marked", async () => {
  await server.create("pause", { dim: 2, history: 5 }, ball(1, [0, 0]), commit(51));
  await server.batch("pause", { op: "set", body: 1, position: [15, 0] });
  await open("pause", async (page) => {
    await shows(page, "#time", /^after tick 51$/);
    await findBody(page, "1");
    await shows(page, "#details", "position15, 0");
    await page.keyboard.press("Space");
    await shows(page, "#time", /^tick 51$/);
    await shows(page, "#details", "position0, 0");

    await server.walk("pause", 52, 100);
    await page.keyboard.press("r");
    await page.fill("#probe-from", "-5, 0");
    await page.fill("#probe-to", "5, 0");
    await shows(page, "#probe-problem", "The server no longer has the world as it is shown here");
    await page.keyboard.press("Escape");
    await page.keyboard.press("Space");
    await shows(page, "#time", "tick 100");
    await findBody(page, "1");
    await page.locator("#slider").fill("60");
    await shows(page, "#source", "nothing is on record between 51 and 95");
    assert.deepEqual([await page.textContent("#time"), await page.locator(".gap").count()], ["tick 51", 1]);
    await shows(page, "#details", "position0, 0");
    await page.keyboard.press("ArrowRight");
    await shows(page, "#details", "position95, 0");
  });
});

test("a missed body shows through a wall", async () => {
  // A closed room, so that no place of the camera has a clear view.
  const walls = [0, 1, 2].flatMap((axis) =>
    [-4, 4].map((side) => {
      const along = (value, rest) => [0, 1, 2].map((i) => (i === axis ? value : rest));
      return box(20 + axis * 10 + side, along(side, 0), along(0.1, 4));
    }),
  );
  await server.create("room", { dim: 3 }, ball(1, [0, 0, 0], { owner: 1 }), ...walls);
  await open("room", async (page) => {
    await shows(page, "#summary", "7 bodies");
    await (await listed(page, "room", { from: [-3, 1.2, 0], to: [9, 1.2, 0] }, "missed 1 by 0.2")).click();
    // Only the body's shaded red is this dark: the ray and its label are brighter.
    const isBody = ([red, green]) => red > 90 && red < 235 && red > 1.8 * green;
    await until(async () => (await colours(page, 240)).filter(isBody).length > 2000);
  });
});

test("the ray's form says what is wrong, and shows no answer meanwhile", async () => {
  await server.create("form", { dim: 2 }, ball(1, [0, 0]));
  await open("form", async (page) => {
    await shows(page, "#summary", "1 body");
    await page.keyboard.press("s");
    await page.selectOption("#probe-shape", "capsule");
    const good = { from: "[-5, 3]", to: "5 3", mask: "all", size: "0.5", length: "2" };
    for (const [field, value] of Object.entries(good)) await page.fill(`#probe-${field}`, value);
    for (const [field, value, problem] of [
      ["to", "5, 3, 1", "to: expected 2 numbers"],
      ["from", "1e30, 0", /from: expected numbers from -1e\+\d+ to/],
      ["mask", "0x100000000", "mask: expected all, or a whole number"],
      ["size", "0", "radius: expected a number above 0"],
      ["length", "long", "length: expected a number"],
    ]) {
      await shows(page, "#details", "sweep: missed 1 by 0.5");
      assert.equal(await page.textContent("#probe-problem"), "");
      await page.fill(`#probe-${field}`, value);
      await shows(page, "#probe-problem", problem);
      await shows(page, "#inspector", /Cast\s*$/);
      await page.fill(`#probe-${field}`, good[field]);
    }
    await page.keyboard.press("Enter");
    await page.keyboard.press("Space");
    await shows(page, "#mode", "live");
    assert.equal(await focused(page), "probe-length");
    await page.keyboard.press("Escape");
    await page.locator("#probe").waitFor({ state: "hidden" });
  });
});

test("bodies are found by label, by kin and by a click on the smallest", async () => {
  const points = [
    [-1, -1],
    [1, -1],
    [0, 1],
  ];
  const bodies = [put(1, [0, 0], { type: "hull", points }, { label: "Spike", material: 4 }), box(2, [0, 0], [9, 9])];
  await server.create("kin", { dim: 2 }, ...bodies, ball(3, [5, 5], { parent: 1, label: "<i>tip</i>" }));
  await open("kin", async (page) => {
    await shows(page, "#summary", "3 bodies");
    await page.mouse.click(...(await spot(page)));
    await shows(page, "#details", /Body 1labelSpike.*material4children3 <i>tip<\/i>/);
    await page.click("#details .link");
    await shows(page, "#details", /Body 3.*world_position5, 5.*parent1 Spike/);
    await page.keyboard.press("/");
    await page.keyboard.type("spi");
    await page.keyboard.press("Enter");
    await shows(page, "#details", "Body 1");
    await page.keyboard.type("rs");
    await shows(page, "#found", "No body has that id or label.");
    await page.keyboard.press("Escape");
    assert.deepEqual([await page.inputValue("#search"), await page.getAttribute("#stage", "data-tool")], ["", "look"]);
  });
});

test("the list takes queries under a resting pointer, keys, and a phone's width", async () => {
  await server.create("list", { dim: 2 }, ball(1, [5, 0]));
  await open("list", async (page) => {
    await shows(page, "#summary", "1 body");
    await (await listed(page, "list", { from: [0, 0], to: [9, 0] }, "hit 1")).hover();
    await listed(page, "list", { from: [0, 2], to: [9, 2] }, "missed 1 by 1");
    assert.match(await page.textContent(".query:hover"), /hit 1/);
    await page.hover("h1");
    await shows(page, ".query:first-child", "missed 1 by 1");

    const misses = page.locator(".chip", { hasText: "misses" });
    await misses.press("Space");
    assert.equal(await misses.getAttribute("aria-pressed"), "true");
    await shows(page, "#mode", "live");
    await page.click("#frame");
    await page.keyboard.press("Space");
    await shows(page, "#mode", "paused");
    await page.press(".query", "Enter");
    await shows(page, "#details", "ray: missed 1 by 1");
    assert.equal(await page.locator(".query:focus").count(), 1);

    await page.setViewportSize({ width: 360, height: 640 });
    assert.ok((await page.locator("#queries").boundingBox()).height > 200);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });
});

test("100,000 bodies and 250,000 triangles in 2,500 meshes take four draw calls", async () => {
  const count = 100_000;
  const place = (i) => [(i % 400) * 3, 0, Math.floor(i / 400) * 3];
  const body = bin(Uint32Array.from({ length: count }, (_, i) => i + 1));
  const position = bin(new Float32Array(Array.from({ length: count }, (_, i) => place(i)).flat()));
  const meshes = Array.from({ length: 2500 }, (_, i) => {
    const triangles = i % 2 ? 150 : 50;
    const vertices = bin(Float32Array.from({ length: (triangles + 2) * 3 }, (_, k) => [k / 99, 2, k % 2][k % 3]));
    const indices = bin(Uint32Array.from({ length: triangles * 3 }, (_, k) => Math.floor(k / 3) + (k % 3)));
    return { op: "put", body: count + 1 + i, position: place(i * 40), shape: { type: "mesh", vertices, indices } };
  });
  await server.call("create", { world: "large", dim: 3 });
  await server.batch(
    "large",
    { op: "put", count, body, position, shape: { type: "box", half: [1, 1, 1] } },
    { op: "set", body: 1, shape: { type: "sphere", radius: 1 } },
    ...meshes,
  );
  await open("large", async (page) => {
    await shows(page, "#summary", "102,500 bodies · 250,000 triangles");
    await page.locator('body[data-draw-calls="4"]').waitFor();
  });
});

test("a world opens the way up that its level has, and keeps its own turn", async () => {
  const level = fileURLToPath(new URL("../../tools/import/samples/cave.tmx", import.meta.url));
  const demo = await launch(["demo", "--view", level], /(http:\/\/\S+)\//);
  try {
    await new Gateway(demo.found).create("plain", { dim: 2 }, ball(1, [0, 0]));
    await visit(`${demo.found}/#world=level`, async (page) => {
      const isFlipped = async () => {
        await shows(page, "#summary", "2D");
        return (await page.getAttribute("#flip", "aria-pressed")) === "true";
      };
      const choose = async (world) => {
        await page.selectOption("#worlds", world);
        await until(async () => (await page.title()).startsWith(world));
        return isFlipped();
      };
      assert.deepEqual([await isFlipped(), await choose("demo"), await choose("plain")], [true, true, false]);
      await page.click("#flip");
      await page.reload();
      assert.deepEqual([await isFlipped(), await choose("level")], [true, true]);
      await page.click("#flip");
      assert.deepEqual([await choose("plain"), await choose("level")], [true, false]);
    });
  } finally {
    await demo.stop();
  }
});

test("demo --view serves a match with rewound shots", async () => {
  const demo = await launch(["demo", "--view"], /(http:\/\/\S+)/);
  try {
    await visit(demo.found, async (page) => {
      await page.locator(".chip", { hasText: "rewound" }).click();
      await until(async () => (await page.locator(".query").count()) > 0);
      await shows(page, "#time", /tick \d+/);
    });
  } finally {
    await demo.stop();
  }
});

test("the demo's match is not played under the floor", async () => {
  // A slab with a face left inside it, as level editors leave them.
  const quad = (...corners) => `${corners.map((corner) => `v ${corner.join(" ")}\n`).join("")}f -4 -3 -2 -1\n`;
  const floor = (y) => quad([-20, y, -20], [-20, y, 20], [20, y, 20], [20, y, -20]);
  const rim = [
    [-20, -20],
    [-20, 20],
    [20, 20],
    [20, -20],
  ];
  const sides = rim.map(([x, z], i) => {
    const [nextX, nextZ] = rim[(i + 1) % 4];
    return quad([x, -9, z], [nextX, -9, nextZ], [nextX, 0, nextZ], [x, 0, z]);
  });
  const folder = mkdtempSync(join(tmpdir(), "collided-"));
  writeFileSync(join(folder, "slab.obj"), [floor(0), floor(-8), ...sides].join(""));
  const demo = await launch(["demo", "--view", join(folder, "slab.obj")], /(http:\/\/\S+)\//);
  try {
    const [{ bodies }] = await new Gateway(demo.found).batch("demo", { op: "scan" });
    const heights = bodies.filter(({ label }) => /trunk/.test(label)).map(({ position }) => position[1]);
    assert.ok(heights.length === 10 && heights.some((y) => y > -0.01), String(heights));
  } finally {
    await demo.stop();
    rmSync(folder, { recursive: true });
  }
});
