// The viewer in Chromium, against a real server. CHROMIUM names another browser than the one on the path.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

import { bin, launch, serve, until } from "./server.js";

/** @import { Page } from "playwright-core" */

const executablePath = process.env.CHROMIUM ?? String(execFileSync("sh", ["-c", "command -v chromium"])).trim();
const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });
const server = await serve();
after(() => Promise.all([browser.close(), server.stop()]));

/**
 * Runs `steps` on a page, which must stay free of errors and load nothing from elsewhere.
 * @type {(url: string, steps: (page: Page, posts: Set<string>) => Promise<void>) => Promise<void>}
 */
async function visit(url, steps) {
  const page = await browser.newPage({ viewport: { width: 1000, height: 560 } });
  /** @type {string[]} */
  const problems = [];
  const posts = new Set();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("console", (line) => /INVALID_|Content Security/.test(line.text()) && problems.push(line.text()));
  page.on("request", (request) => {
    const { origin, pathname } = new URL(request.url());
    if (origin !== new URL(url).origin) problems.push(request.url());
    if (request.method() !== "GET") posts.add(pathname);
  });
  // Counts the draw calls since the last clear, which are one frame's.
  await page.addInitScript(() => {
    const gl = WebGL2RenderingContext.prototype;
    const { clear, drawArrays } = gl;
    let calls = 0;
    gl.clear = function (...args) {
      calls = 0;
      clear.apply(this, args);
    };
    gl.drawArrays = function (...args) {
      document.body.dataset.drawCalls = String(++calls);
      drawArrays.apply(this, args);
    };
  });
  try {
    await page.goto(url);
    await steps(page, posts);
    assert.deepEqual(problems, []);
  } finally {
    await page.close();
  }
}

/** @type {(page: Page, selector: string, text: string | RegExp) => Promise<void>} */
const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

/** @type {(page: Page, dx?: number, dy?: number) => Promise<[number, number]>} From the middle of the stage. */
async function spot(page, dx = 0, dy = 0) {
  const box = await page.locator("#stage").boundingBox();
  assert.ok(box);
  return [box.x + box.width / 2 + dx, box.y + box.height / 2 + dy];
}

/** @type {(page: Page, dx?: number, dy?: number) => Promise<number[]>} Red, green and blue. */
async function colourAt(page, dx = 0, dy = 0) {
  const [x, y] = await spot(page, dx, dy);
  const image = await page.screenshot({ clip: { x, y, width: 1, height: 1 } });
  return page.evaluate(
    async (bytes) => {
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      context?.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0);
      return [...(context?.getImageData(0, 0, 1, 1).data.slice(0, 3) ?? [])];
    },
    [...image],
  );
}

test("2D: names stay text, layers have colours, and a ray can be dragged", async () => {
  const [world, name] = ['<img src=x onerror="alert(1)">&"', "<b>wall</b>"];
  await server.call("create", { world, dim: 2 });
  await server.batch(
    world,
    { op: "define", name, shape: { type: "box", half: [1, 4] } },
    { op: "put", body: 7, shape: name, layers: 2, owner: 5 },
  );
  await visit(server.url, async (page, posts) => {
    await shows(page, "#summary", "2D · 1 body");
    assert.equal(await page.locator("#worlds").inputValue(), world);
    const [red, green] = await colourAt(page);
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
    assert.deepEqual(await colourAt(page), [0x0e, 0x12, 0x19]);
    assert.deepEqual([...posts].sort(), ["/v1/list", "/view/frame", "/view/probe"]);
  });
  assert.equal((await server.call("info", { world })).revision, 1);
});

test("3D: picking a rewound shot shows the world at its time, and so does the slider", async () => {
  await server.call("create", { world: "duel", dim: 3, history: 50 });
  await server.batch("duel", { op: "put", body: 1, owner: 9, shape: { type: "sphere", radius: 1 } });
  for (let tick = 0; tick <= 20; tick++) {
    await server.batch("duel", { op: "set", body: 1, position: [tick, 0, 0] }, { op: "commit", tick });
  }
  await visit(`${server.url}/#world=duel`, async (page) => {
    await shows(page, "#time", "tick 20");
    await page.mouse.click(...(await spot(page)));
    await shows(page, "#details", "position20, 0, 0");
    await page.locator("#slider").fill("4");
    await shows(page, "#details", "position4, 0, 0");
    await shows(page, "#source", "from the server's history");
    await page.click("#pause");
    await shows(page, "#details", "position20, 0, 0");

    await server.batch("duel", { op: "ray", from: [9, 0, -5], to: [9, 0, 5], at: 10.25 });
    await page.locator(".query", { hasText: "missed 1 by 0.25" }).click();
    await shows(page, "#time", "tick 10.25");
    await shows(page, "#details", "The gap at the closest was 0.25.");
    await page.click(".query");
    await shows(page, ".query[aria-pressed=true]", "missed 1");
    await page.click("button.finding");
    await page.mouse.click(...(await spot(page, 40, 20)));
    await shows(page, "#details", "position10.25, 0, 0");
  });
});

test("100,000 bodies and 250,000 triangles in 2,500 meshes take four draw calls", async () => {
  const count = 100_000;
  const place = (/** @type {number} */ i) => [(i % 400) * 3, 0, Math.floor(i / 400) * 3];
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
  await visit(`${server.url}/#world=large`, async (page) => {
    await shows(page, "#summary", "102,500 bodies · 250,000 triangles");
    await page.locator("body[data-draw-calls]").waitFor();
    assert.equal(await page.getAttribute("body", "data-draw-calls"), "4");
  });
});

test("a server with a token asks for it", async () => {
  const folder = mkdtempSync(join(tmpdir(), "collided-"));
  writeFileSync(join(folder, "token"), "sesame\n", { mode: 0o600 });
  const guarded = await serve(["--token-file", join(folder, "token")], "sesame");
  try {
    await guarded.call("create", { world: "secret", dim: 2 });
    await visit(guarded.url, async (page) => {
      await page.fill("#token", "sesame");
      assert.equal(await page.locator("#worlds option").count(), 0);
      await page.keyboard.press("Enter");
      await shows(page, "#summary", "2D · 0 bodies");
    });
  } finally {
    await guarded.stop();
    rmSync(folder, { recursive: true });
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
