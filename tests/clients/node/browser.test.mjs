// The package and the prediction example in Chromium. CHROMIUM names another browser than the one on the path.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import * as vite from "vite";
import { launch } from "../../server/viewer/server.js";

const PACKAGE = fileURLToPath(new URL("../../../src/clients/node", import.meta.url));
const executablePath = process.env.CHROMIUM ?? String(execFileSync("sh", ["-c", "command -v chromium"])).trim();
const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });
after(() => browser.close());

/**
 * Runs `steps` on a page, which must stay free of errors.
 * @type {(url: string, steps: (page: import("playwright-core").Page) => Promise<void>) => Promise<void>}
 */
async function visit(url, steps) {
  const page = await browser.newPage({ viewport: { width: 320, height: 200 } });
  page.setDefaultTimeout(90_000);
  const failure = new Promise((_, reject) => page.on("pageerror", reject));
  await Promise.race([failure, page.goto(url).then(() => steps(page))]);
  await page.close();
}

test("the engine loads through Vite, in development and in a build", async (t) => {
  const root = mkdtempSync(join(tmpdir(), "collided-vite-"));
  t.after(() => rmSync(root, { recursive: true }));
  for (const part of ["package.json", "dist"]) {
    cpSync(join(PACKAGE, part), join(root, "node_modules/collided", part), { recursive: true });
  }
  writeFileSync(join(root, "index.html"), '<script type="module" src="/main.js"></script>');
  writeFileSync(
    join(root, "main.js"),
    `import { connect } from "collided";
    connect("local:").then(async (client) => {
      const batch = (await client.create("page", { dim: 2 })).batch();
      batch.put({ body: 1, shape: { type: "circle", radius: 1 } });
      batch.ray({ from: [-2, 0], to: [2, 0] });
      const refusal = await connect("127.0.0.1:1").catch((error) => error.code);
      document.body.innerHTML = "<output>" + batch.sendSync()[1].hits[0].t + " " + refusal + "</output>";
    });`,
  );
  const place = { host: "127.0.0.1", port: 0 };
  const config = { root, logLevel: /** @type {const} */ ("warn"), server: place, preview: place };
  await vite.build(config);
  for (const start of [async () => (await vite.createServer(config)).listen(), () => vite.preview(config)]) {
    const server = await start();
    t.after(() => server.close());
    await visit(`${server.resolvedUrls?.local[0]}`, async (page) => {
      assert.equal(await page.textContent("output"), "0.25 bad_request");
    });
  }
});

test("at 150 ms of lag, only another player causes a correction", async (t) => {
  const collided = await launch(["serve", "--listen", "127.0.0.1:0", "--query-timeout", "60"], /^listening on (.*)/);
  const game = spawn(process.execPath, [join(PACKAGE, "prediction/server.js"), collided.found, "0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => game.kill() && collided.stop());
  const { value: line } = await createInterface(game.stdout)[Symbol.asyncIterator]().next();

  await visit(line.replace("play at ", ""), async (page) => {
    const number = async (/** @type {string} */ id) => Number(await page.textContent(`#${id}`));
    /** @param {string} condition On the predicted x and y, and the page's counts. */
    const until = (condition) =>
      page.waitForFunction(`{
        const [x, y] = position.value.split(" ").map(parseFloat);
        ${condition};
      }`);
    // The page notes where it has been, since this process may be too slow to see every stretch go by.
    await page.evaluate(`window.path = [];
      window.backlogs = [];
      new MutationObserver(() => {
        path.push(position.value.split(" ").map(Number));
        backlogs.push(Number(pending.value));
      }).observe(position, { childList: true })`);
    assert.equal(await page.inputValue("#lag"), "150");

    await until("x < -16");
    await page.keyboard.down("KeyD");
    await until("x > 21.5");
    await page.keyboard.down("Space");
    await until("y > 0.3");
    await page.keyboard.up("Space");
    await until("y < 0.01");
    await until(`confirmed.value > ${(await number("confirmed")) + (await number("pending"))}`);
    assert.equal(await number("corrections"), 0);

    const path = /** @type {number[][]} */ (await page.evaluate("path"));
    for (const [stretch, west, east] of [
      ["stairs", -12, -9],
      ["ramp", -1, 3],
      ["hills", 9, 15],
    ]) {
      assert.ok(
        path.some(([x, y]) => x > +west && x < +east && y > 0.2 && y < 1.9),
        `never on the ${stretch}`,
      );
    }
    assert.ok(
      path.some(([, y]) => y === 2),
      "never on the terrace",
    );
    // A single frame may follow a stall, in which all inputs were confirmed.
    const backlogs = /** @type {number[]} */ (await page.evaluate("backlogs"));
    assert.ok(backlogs.filter((count) => count >= 5).length > backlogs.length / 2, "the inputs are not lagged");
    console.log(`${await number("confirmed")} inputs confirmed without a correction`);

    await page.keyboard.down("KeyW");
    await until("corrections.value > 0");
  });
});
