// A real server for the tests, spoken to through its gateway.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Runs the program until it prints a line that matches, and gives that line's first group.
 * @type {(args: string[], line: RegExp) => Promise<{found: string, stop: () => Promise<void>}>}
 */
export async function launch(args, line) {
  const child = spawn(process.env.COLLIDED_PROGRAM ?? "collided", args, { stdio: ["ignore", "pipe", "inherit"] });
  const exit = once(child, "exit");
  process.on("exit", () => child.kill());
  const stop = async () => {
    child.kill();
    assert.deepEqual(await exit, [0, null]);
  };
  for await (const text of createInterface(child.stdout)) {
    const found = line.exec(text)?.[1];
    if (found) return { found, stop };
  }
  throw new Error(`collided ${args[0]} did not start`);
}

/** @type {(flags?: string[], token?: string) => Promise<Server>} */
export async function serve(flags = [], token = "") {
  const args = ["serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", ...flags];
  const { found, stop } = await launch(args, /^http on (.*)/);
  return new Server(`http://${found}`, token, stop);
}

export class Server {
  /**
   * @param {string} url
   * @param {string} token
   * @param {() => Promise<void>} stop
   */
  constructor(url, token, stop) {
    this.url = url;
    this.headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
    this.stop = stop;
  }

  /** @type {(path: string, params: object) => Promise<Response>} */
  async post(path, params) {
    const { url, headers } = this;
    const response = await fetch(`${url}/${path}`, { method: "POST", headers, body: JSON.stringify(params) });
    if (!response.ok) assert.fail(await response.text());
    return response;
  }

  /** @type {(method: string, params: object) => Promise<any>} */
  async call(method, params) {
    return (await this.post(`v1/${method}`, params)).json();
  }

  /** @type {(world: string, ...ops: object[]) => Promise<any[]>} */
  async batch(world, ...ops) {
    return (await this.call("batch", { world, ops })).results;
  }

  /** @type {(name: string) => Promise<number>} */
  async metric(name) {
    const text = await (await fetch(`${this.url}/metrics`, { headers: this.headers })).text();
    return Number(new RegExp(`^collided_${name} (.*)`, "m").exec(text)?.[1]);
  }
}

/** @type {(values: ArrayBufferView) => {$bin: string}} */
export const bin = (values) => ({ $bin: Buffer.from(values.buffer).toString("base64") });

/** @type {(condition: () => Promise<boolean>) => Promise<void>} */
export async function until(condition) {
  for (const deadline = Date.now() + 60_000; !(await condition()); await sleep(50)) {
    assert.ok(Date.now() < deadline, `never true: ${condition}`);
  }
}
