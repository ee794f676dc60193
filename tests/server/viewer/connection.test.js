// What the viewer says when its tab, its server, its world or a proxy in between changes under it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { browser, fire, openTab, shows, spot, visit } from "./pages.js";
import { ball, serve, until } from "./server.js";

const folder = mkdtempSync(join(tmpdir(), "collided-"));
const server = await serve();
after(async () => {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(folder, { recursive: true });
});

const hasNoNotice = (page) => page.locator("#notice").waitFor({ state: "hidden" });

/** HAProxy with the HTTP part of the shipped configuration, on a socket that is opened here. */
async function proxyFor(address) {
  const pem = join(folder, "collided.pem");
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", pem];
  execFileSync("openssl", ["req", "-x509", "-subj", "/CN=localhost", ...key, "-out", pem], { stdio: "ignore" });
  const shipped = readFileSync(new URL("../../../deploy/haproxy/haproxy.cfg", import.meta.url), "utf8");
  const section = shipped.slice(shipped.indexOf("listen collided-http"));
  const local = section.replace(":7444", "fd@3").replace("/etc/haproxy", folder).replace("127.0.0.1:7421", address);
  writeFileSync(
    join(folder, "haproxy.cfg"),
    `global\n maxconn 100\ndefaults\n timeout connect 5s\n retries 0\n${local}`,
  );
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  const stdio = ["ignore", "ignore", "ignore", listener._handle.fd];
  const child = spawn("/usr/sbin/haproxy", ["-db", "-f", join(folder, "haproxy.cfg")], { stdio });
  listener.close();
  process.once("exit", () => child.kill());
  return { url: `https://127.0.0.1:${port}`, stop: () => child.kill() };
}

test("a hidden tab stops the watching, and comes back with its record and the right past", async () => {
  await server.create("tabs", { dim: 2, history: 30 }, ball(1, [0, 0]));
  await server.walk("tabs", 1, 10);
  const tab = await openTab(`${server.url}/#world=tabs`);
  const hideDuring = async (first, last) => {
    await tab.hide();
    await until(async () => (await server.metric("watched_worlds")) === 0);
    await server.walk("tabs", first, last);
    await tab.show();
  };
  await tab.shows("#time", /^tick 10$/);
  await fire(server, "tabs", { op: "ray", from: [8, -5], to: [8, 5], at: 10 }, () => tab.text(".query"));

  await hideDuring(11, 100);
  await tab.shows("#time", /^tick 100$/);
  await tab.click(".query");
  await tab.shows("#time", /^tick 10$/);
  await tab.shows("#details", /missed 1 by 1/);
  assert.equal(await tab.run(() => document.querySelectorAll(".gap").length), 1);

  await tab.fill("#search", "1");
  await tab.click("#found button");
  await hideDuring(101, 110);
  await tab.shows("#details", /position10, 0/);
  await tab.fill("#slider", "90");
  await tab.shows("#time", /^tick 90$/);
  await tab.shows("#details", /position90, 0/);
  await tab.shows("#mode", /paused/);
  await tab.close();
});

test("a replaced world is announced and fitted, also while paused, and so is a dropped one", async () => {
  await server.create("swap", { dim: 2 }, ball(1, [0, 0]));
  await visit(`${server.url}/#world=swap`, async (page) => {
    await shows(page, "#summary", "2D · 1 body");
    await page.click("#pause");
    await server.create("swap", { dim: 3, replace: true }, ball(2, [900, 0, 0]));
    await shows(page, "#notice", "The world was replaced");
    await shows(page, "#summary", "3D · 1 body");
    await shows(page, "#mode", "live");
    await page.mouse.click(...(await spot(page)));
    await shows(page, "#details", "Body 2");
    await server.call("drop", { world: "swap" });
    await shows(page, "#mode", "no such world");
    await shows(page, "#source", "the last that was received");
  });
});

test("behind HAProxy: a wrong token, a frozen server, a dead one, and its return", async () => {
  writeFileSync(join(folder, "token"), "sesame\n", { mode: 0o600 });
  const start = async (address) => {
    const started = await serve(["--token-file", join(folder, "token")], { token: "sesame", address });
    await started.create("secret", { dim: 2 }, ball(1, [0, 0]));
    return started;
  };
  // On an address of its own, where no other test takes its port while it is down.
  let guarded = await start("127.0.0.2:0");
  const proxy = await proxyFor(guarded.address);
  try {
    await visit(proxy.url, async (page) => {
      await page.fill("#token", "barley");
      await page.keyboard.press("Enter");
      await shows(page, "#token-problem", "That is not this server's token.");
      // The browser tells of the dialog's closing with its next frame, which may come after the refusal.
      await until(async () => (await page.inputValue("#token")) === "");
      assert.equal(await page.locator("#worlds option").count(), 0);
      await page.keyboard.press("Escape");
      await page.fill("#token", "sesame");
      await page.keyboard.press("Enter");
      await shows(page, "#mode", "live");

      guarded.child.kill("SIGSTOP");
      await shows(page, "#mode", "no answer");
      await page.click("#pause");
      guarded.child.kill("SIGCONT");
      await shows(page, "#mode", "paused");
      await hasNoNotice(page);

      await guarded.stop();
      await shows(page, "#notice", /A proxy answered “50[23][^”]*” in the server's place/);
      await shows(page, "#mode", "disconnected");
      guarded = await start(guarded.address);
      await shows(page, "#notice", "The world was replaced");
      await shows(page, "#mode", "live");

      proxy.stop();
      await shows(page, "#notice", "The server cannot be reached");
    });
  } finally {
    proxy.stop();
    await guarded.stop();
  }
});

test("a refused Host is not taken for a missing token", async () => {
  await visit(server.url.replace("127.0.0.1", "viewer.test"), async (page) => {
    await shows(page, "#notice", /Host: .*viewer\.test.* is not this server's name/);
    assert.equal(await page.locator("#token").isVisible(), false);
  });
});
