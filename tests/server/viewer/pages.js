// Pages in Chromium. CHROMIUM names another browser than the one on the path.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

import { until } from "./server.js";

const executablePath = process.env.CHROMIUM ?? String(execFileSync("sh", ["-c", "command -v chromium"])).trim();
// The rule gives loopback a name that the server does not know as its own.
const args = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP viewer.test 127.0.0.1"];
export const browser = await chromium.launch({ executablePath, args });
const VIEWPORT = { width: 900, height: 560 };
// One page serves all visits, since a browser without a graphics card takes seconds to set up another.
const page = await browser.newPage({ viewport: VIEWPORT, ignoreHTTPSErrors: true });
const problems = [];
const requests = [];
page.setDefaultTimeout(60_000);
page.on("pageerror", (error) => problems.push(String(error)));
page.on("console", (line) => /INVALID_|Content Security/.test(line.text()) && problems.push(line.text()));
page.on("request", (request) => requests.push(request));
// Counts the draw calls since the last clear, which are one frame's.
await page.addInitScript(() => {
  const gl = WebGL2RenderingContext.prototype;
  const { clear, drawArrays } = gl;
  let calls = 0;
  gl.clear = function (...args) {
    calls = 0;
    clear.apply(this, args);
  };
  gl.drawArrays = function (mode, first, count) {
    document.body.dataset.drawCalls = String(++calls);
    // Without a graphics card, all the corners of the largest world would take many seconds.
    drawArrays.call(this, mode, first, Math.min(count, 30_000));
  };
});

/** Runs `steps` on the page, which must stay free of errors and load nothing from elsewhere. */
export async function visit(url, steps) {
  await page.setViewportSize(VIEWPORT);
  await page.goto(url);
  await page.evaluate(() => {
    for (const start of ["#tool-look", ".chip"]) document.querySelector(start).click();
    document.activeElement.blur();
  });
  problems.length = requests.length = 0;
  await steps(page, requests);
  const elsewhere = requests.map((request) => request.url()).filter((other) => !other.startsWith(new URL(url).origin));
  assert.deepEqual([...problems, ...elsewhere], []);
}

export const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

/** From the middle of the stage. */
export async function spot(page, dx = 0, dy = 0) {
  const box = await page.locator("#stage").boundingBox();
  return [box.x + box.width / 2 + dx, box.y + box.height / 2 + dy];
}

/** The red, green and blue of each pixel in a square around a spot. */
export async function colours(page, size, dx = 0, dy = 0) {
  const [x, y] = await spot(page, dx - (size - 1) / 2, dy - (size - 1) / 2);
  const image = await page.screenshot({ clip: { x, y, width: size, height: size } });
  const read = async ([base64, side]) => {
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    const canvas = new OffscreenCanvas(side, side).getContext("2d");
    canvas.drawImage(await createImageBitmap(new Blob([bytes])), 0, 0);
    return canvas.getImageData(0, 0, side, side).data.join();
  };
  const values = (await page.evaluate(read, [image.toString("base64"), size])).split(",").map(Number);
  return Array.from({ length: size * size }, (_, i) => values.slice(i * 4, i * 4 + 3));
}

/** Runs a query until the page lists it. On a starved machine, a page can stall until the server stops watching. */
export async function fire(server, world, op, isListed) {
  let firedAt = 0;
  await until(async () => {
    if (Date.now() - firedAt > 5000) {
      await server.batch(world, op);
      firedAt = Date.now();
    }
    return isListed();
  });
}

export async function findBody(page, text) {
  await page.fill("#search", text);
  await page.locator("#found button").first().waitFor();
  await page.press("#search", "Enter");
  await page.press("#search", "Escape");
}

/** A tab that Playwright does not manage, since it makes each page of its own believe that it is in front. */
export async function openTab(url) {
  const session = await browser.newBrowserCDPSession();
  const { targetId } = await session.send("Target.createTarget", { url });
  const { sessionId } = await session.send("Target.attachToTarget", { targetId, flatten: false });
  const waiting = [];
  session.on("Target.receivedMessageFromTarget", ({ message }) => {
    const { id, result } = JSON.parse(message);
    waiting[id]?.(result?.result?.value);
  });
  const run = (script, argument) =>
    new Promise((resolve) => {
      const params = { expression: `(${script})(${JSON.stringify(argument)})`, returnByValue: true };
      const message = JSON.stringify({ id: waiting.push(resolve) - 1, method: "Runtime.evaluate", params });
      session.send("Target.sendMessageToTarget", { sessionId, message });
    });
  const text = (selector) => run((wanted) => document.querySelector(wanted)?.textContent ?? "", selector);
  let cover;
  return {
    run,
    text,
    shows: (selector, pattern) =>
      until(async () => pattern.test(await text(selector))).catch(async () =>
        assert.match(await text(selector), pattern),
      ),
    click: (selector) => run((wanted) => document.querySelector(wanted).click(), selector),
    fill: (selector, value) =>
      run(
        ([wanted, typed]) => {
          document.querySelector(wanted).value = typed;
          document.querySelector(wanted).dispatchEvent(new Event("input"));
        },
        [selector, value],
      ),
    async hide() {
      cover = await session.send("Target.createTarget", { url: "about:blank" });
      await until(() => run(() => document.hidden));
    },
    async show() {
      await session.send("Target.closeTarget", cover);
      await session.send("Target.activateTarget", { targetId });
      await until(() => run(() => !document.hidden));
    },
    close: () => session.send("Target.closeTarget", { targetId }),
  };
}
