// Loads and exports world files, which docs/durability.md describes: a signature, a version, the settings, the ops that
// build the world, and a CRC-32.
import { Unpackr } from "msgpackr";
import { CollidedError, errorOf, type Failure } from "./error";
import { concat, packer } from "./request";
import type { Fields } from "./types";

type Call = (method: string, params: Fields | Uint8Array) => Promise<Fields>;

const SIGNATURE = Uint8Array.from(packer.pack("collided world"));
const VERSION = 2;
const UINT32 = 0xce;
const ARRAY32 = 0xdd;
const TAGGED_BYTES = 5;
const OPS = new Set<unknown>(["define", "put", "set", "undefine"]);
/** Small enough not to hold up the server's other clients. */
const BATCH_BYTES = 1 << 20;
/** Seconds after which a server drops a scratch world, should this process die. */
const SCRATCH_TTL = 120;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

/** A MessagePack type byte and its big-endian 32 bits. */
function tagged(tag: number, value: number): Uint8Array {
  return Uint8Array.of(tag, value >>> 24, value >>> 16, value >>> 8, value);
}

function checksum(bytes: Uint8Array): Uint8Array {
  let crc = -1;
  for (let i = 0; i < bytes.length; i++) crc = CRC_TABLE[(crc ^ bytes[i]) & 255] ^ (crc >>> 8);
  return tagged(UINT32, ~crc);
}

function startsWith(bytes: Uint8Array, start: Uint8Array): boolean {
  return start.every((byte, i) => bytes[i] === byte);
}

function refuse(problem: string): never {
  throw new CollidedError("bad_request", `file: ${problem}`);
}

function failedWith(error: unknown, code: string): boolean {
  return error instanceof CollidedError && error.code === code;
}

/** The settings, and the offsets at which the header and each op end. */
function open(file: Uint8Array): { header: Fields; ends: number[] } {
  if (!startsWith(file, SIGNATURE)) refuse("this is not a world file; `collided import --output` makes one of a level");
  const version = file[SIGNATURE.length];
  if (version > VERSION) refuse(`it has format version ${version}, and this client reads up to ${VERSION}`);
  const body = file.subarray(0, -TAGGED_BYTES);
  if (!startsWith(file.subarray(body.length), checksum(body)))
    refuse("it is cut short or damaged, and fails its checksum");

  const start = SIGNATURE.length + 1;
  const ends: number[] = [];
  let header: Fields | undefined;
  try {
    new Unpackr({ useRecords: false }).unpackMultiple(body.subarray(start), (value, _, end) => {
      if (header ? !OPS.has(value.op) : !value.dim) throw new Error("neither settings nor an op");
      header ??= value;
      ends.push(start + (end as number));
    });
  } catch {
    header = undefined;
  }
  return { header: header ?? refuse("it holds something other than settings and ops that build a world"), ends };
}

/** Runs `use` on a new world with a random name, and drops that world. */
async function withScratch<Value>(
  call: Call,
  local: boolean,
  settings: Fields,
  use: (info: Fields) => Promise<Value>,
): Promise<Value> {
  const world = `collided-scratch-${Math.random().toString(36).slice(2)}`;
  const info = await call("create", { ...settings, world, ttl: local ? undefined : SCRATCH_TTL });
  try {
    return await use(info);
  } finally {
    await call("drop", { world }).catch(() => undefined);
  }
}

/** The ops go as the file's own bytes, since unpacking and packing them would turn -0 into 0. */
async function sendOps(call: Call, world: unknown, file: Uint8Array, ends: number[]): Promise<void> {
  const envelope = concat([Uint8Array.of(0x82), ...["world", world, "ops"].map((value) => packer.pack(value))]);
  for (let first = 0, room = BATCH_BYTES; first < ends.length - 1; ) {
    let last = first + 1;
    while (last + 1 < ends.length && ends[last + 1] - ends[first] <= room) last++;
    const ops = file.subarray(ends[first], ends[last]);
    try {
      await call("batch", concat([envelope, tagged(ARRAY32, last - first), ops]));
      first = last;
    } catch (error) {
      if (!failedWith(error, "too_large") || last - first === 1) throw error;
      room = ops.length / 4;
    }
  }
}

/** Builds the world aside and then copies it, so that it appears whole or not at all. Gives `create`'s result. */
export async function loadWorld(call: Call, local: boolean, file: Uint8Array, settings: Fields): Promise<Fields> {
  if (!(file instanceof Uint8Array)) refuse("expected the file's bytes, as a Uint8Array or an ArrayBuffer");
  const { header, ends } = open(file);
  const { dim, tolerance, history, durable } = header;
  return withScratch(call, local, { dim, tolerance }, async ({ world }) => {
    await sendOps(call, world, file, ends);
    const kept = {
      history: settings.history ?? history,
      durable: settings.durable ?? ((durable && !local) || undefined),
    };
    return call("create", { ...settings, ...kept, from: world });
  });
}

/** Fails with `stale_revision` if the world changes meanwhile. */
async function readOps(call: Call, { world, epoch, revision }: Fields): Promise<Uint8Array> {
  const pages: Uint8Array[] = [];
  let cursor: unknown;
  do {
    const { results } = await call("batch", { world, epoch, revision, ops: [{ op: "export", cursor }] });
    const [page] = results as Fields[];
    if (page.error) throw errorOf(page.error as Failure);
    pages.push(page.data as Uint8Array);
    cursor = page.cursor;
  } while (cursor !== undefined);
  return concat(pages);
}

/** A world as of one moment. If others write to it meanwhile, it is read from a copy. */
export async function exportWorld(call: Call, local: boolean, world: string): Promise<Uint8Array> {
  const info = await call("info", { world });
  const ops = await readOps(call, info).catch((error) => {
    if (!failedWith(error, "stale_revision")) throw error;
    return withScratch(call, local, { from: world }, (copy) => readOps(call, copy));
  });
  const { dim, tolerance, history, durable } = info;
  const body = concat([
    SIGNATURE,
    Uint8Array.of(VERSION),
    packer.pack({ world, dim, tolerance, history, durable }),
    ops,
  ]);
  return concat([body, checksum(body)]);
}
