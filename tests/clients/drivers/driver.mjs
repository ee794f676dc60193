// Runs the commands of driving.py on the Node client.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(new URL("../../../src/clients/node/", import.meta.url));
const { connect, CollidedError } = require("collided");
const { Packr, UnpackrStream } = require("msgpackr");

const worlds = new Map();
let client;

function plain(value) {
  if (ArrayBuffer.isView(value) || Array.isArray(value)) return Array.from(value, plain);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)]));
}

async function caught(action) {
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof CollidedError)) throw error;
    const { code, message, op, row, may_have_applied } = error;
    const keys = Object.entries({ code, message, op, row, may_have_applied });
    return { error: Object.fromEntries(keys.filter(([, value]) => value !== undefined)) };
  }
}

function keep(world) {
  worlds.set(world.name, world);
  return { dim: world.dim, epoch: world.epoch, created: world.created };
}

async function send([name, ops]) {
  const batch = worlds.get(name).batch();
  const handles = ops.map(({ op, ...keys }) => batch[op](keys));
  await batch.send();
  return { results: await Promise.all(handles.map((handle) => caught(() => handle.result))) };
}

const commands = {
  async connect(addresses, { token, timeout, ca }) {
    client?.close();
    const tls = ca === "system" || (ca && { ca: readFileSync(ca) });
    client = await connect(addresses, { token, timeout: timeout && timeout * 1000, tls });
    return {};
  },
  swap_timeout(seconds) {
    const before = client.transport.timeout / 1000;
    client.transport.timeout = seconds * 1000;
    return { timeout: before };
  },
  create: async (name, settings) => keep(await client.create(name, settings)),
  open: async (name) => keep(await client.open(name)),
  load: async (name, path, settings) => keep(await client.load(name, readFileSync(path), settings)),
  export: async (name, path) => writeFileSync(path, await client.export(name)) ?? {},
  info: (name) => client.info(name),
  list: (page) => client.list(page),
  drop: (name) => client.drop(name).then(() => ({})),
  call: (method, params) => client.call(method, params),
  send: (...batches) => Promise.all(batches.map((batch) => caught(() => send(batch)))),
  close: () => client.close() ?? {},
};

const packer = new Packr({ useRecords: false });
const input = process.stdin.pipe(new UnpackrStream({ useRecords: false, int64AsType: "number" }));
for await (const [command, ...values] of input) {
  process.stdout.write(packer.pack(plain(await caught(() => commands[command](...values)))));
}
client?.close();
