// A real server for the tests, spoken to through its gateway.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/** Runs the program until it prints a line that matches, and gives that line's first group. */
export async function launch(args, line) {
  const child = spawn(process.env.COLLIDED_PROGRAM ?? "collided", args, { stdio: ["ignore", "pipe", "inherit"] });
  const exit = once(child, "exit");
  process.once("exit", () => child.kill("SIGKILL"));
  const stop = async () => {
    child.kill("SIGCONT");
    child.kill();
    assert.deepEqual(await exit, [0, null]);
  };
  for await (const text of createInterface(child.stdout)) {
    const found = line.exec(text)?.[1];
    if (found) return { found, stop, child };
  }
  throw new Error(`collided ${args[0]} did not start`);
}

export async function serve(flags = [], { token = "", address = "127.0.0.1:0" } = {}) {
  const args = ["serve", "--listen", "127.0.0.1:0", "--http", address, "--query-timeout", "60", ...flags];
  const { found, stop, child } = await launch(args, /^http on (.*)/);
  return Object.assign(new Gateway(`http://${found}`, token), { address: found, stop, child });
}

export class Gateway {
  constructor(url, token = "") {
    this.url = url;
    this.headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
  }

  async post(path, params) {
    const { url, headers } = this;
    const response = await fetch(`${url}/${path}`, { method: "POST", headers, body: JSON.stringify(params) });
    if (!response.ok) assert.fail(await response.text());
    return response;
  }

  async call(method, params) {
    return (await this.post(`v1/${method}`, params)).json();
  }

  async batch(world, ...ops) {
    return (await this.call("batch", { world, ops })).results;
  }

  async create(world, settings, ...ops) {
    await this.call("create", { world, ...settings });
    await this.batch(world, ...ops);
  }

  /** Commits each tick from `first` to `last` with body 1 at x = tick. */
  async walk(world, first, last, rest = [0]) {
    const ticks = Array.from({ length: last - first + 1 }, (_, i) => first + i);
    const step = (tick) => [{ op: "set", body: 1, position: [tick, ...rest] }, commit(tick)];
    await this.batch(world, ...ticks.flatMap(step));
  }

  async metric(name) {
    const text = await (await fetch(`${this.url}/metrics`, { headers: this.headers })).text();
    return Number(new RegExp(`^collided_${name} (.*)`, "m").exec(text)?.[1]);
  }
}

export const bin = (values) => ({ $bin: Buffer.from(values.buffer).toString("base64") });
export const ids = (count, first = 1) => bin(Uint32Array.from({ length: count }, (_, i) => first + i));
export const commit = (tick) => ({ op: "commit", tick });
export const put = (body, position, shape, rest) => ({ op: "put", body, position, shape, ...rest });
export const ball = (body, position, rest) => put(body, position, { type: "sphere", radius: 1 }, rest);
export const box = (body, position, half, rest) => put(body, position, { type: "box", half }, rest);

export async function until(condition) {
  for (const deadline = Date.now() + 60_000; !(await condition()); await sleep(50)) {
    assert.ok(Date.now() < deadline, `never true: ${condition}`);
  }
}
