// Passes messages from standard input to the WebAssembly engine as they are, and its replies to standard output. Each
// has its length before it, as a little-endian uint32.
import { Engine } from "../../../src/clients/node/dist/local.js";

const engine = await Engine.create();
let input = Buffer.alloc(0);
for await (const chunk of process.stdin) {
  input = Buffer.concat([input, chunk]);
  while (input.length >= 4 && input.length >= 4 + input.readUInt32LE()) {
    const end = 4 + input.readUInt32LE();
    const reply = engine.call(input.subarray(4, end));
    process.stdout.write(Buffer.concat([new Uint8Array(Uint32Array.of(reply.length).buffer), reply]));
    input = input.subarray(end);
  }
}
