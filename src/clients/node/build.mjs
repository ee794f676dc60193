// Builds the package in dist/: the engine as WebAssembly, the client for Node, and one file for browsers.
// WASI_CLANG names the compiler, such as wasi-sdk's bin/clang. Default: the newest clang on the path that can do it.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const ENGINE = "../../engine";
const MODULE = "dist/engine.wasm";
// Before version 16, clang miscompiles WebAssembly's SIMD.
const COMPILERS = process.env.WASI_CLANG
  ? [process.env.WASI_CLANG]
  : [...[22, 21, 20, 19, 18, 17, 16].map((version) => `clang-${version}`), "clang"];
const PROBE = '#include <msgpack.h>\n_Static_assert(__clang_major__ >= 16, "too old");\n';
const TARGET = ["--target=wasm32-wasi", "-mexec-model=reactor"];
const EXPORTS = ["collided_engine_new", "collided_engine_call", "malloc", "free"];
const FLAGS = [
  ...["-std=gnu11", "-O2", "-flto", "-msimd128", "-mbulk-memory", "-mnontrapping-fptoint", "-DNDEBUG"],
  // As in CMakeLists.txt, which gives the reasons.
  ...["-D_GNU_SOURCE", "-ffp-contract=off", "-fno-math-errno", "-fno-tree-slp-vectorize"],
  // With the stack first, an overflow traps instead of running into the data.
  ...["-Wl,-z,stack-size=1048576", "-Wl,--stack-first", "-Wl,--strip-all"],
  ...EXPORTS.map((name) => `-Wl,--export=${name}`),
];

/** The flags that find msgpack-c's headers, after those of the WebAssembly C library. */
function msgpackFlags() {
  return ["msgpack-c", "msgpack"].flatMap((name) => {
    const folder = spawnSync("pkg-config", ["--variable=includedir", name], { encoding: "utf8" }).stdout?.trim();
    return folder ? ["-idirafter", folder] : [];
  });
}

function canBuild(compiler) {
  const probe = [...TARGET, ...msgpackFlags(), "-x", "c", "-", "-o", "dist/probe.wasm"];
  return spawnSync(compiler, probe, { input: PROBE }).status === 0;
}

/** The module's bytes, or none if it cannot be built here. */
function buildEngine() {
  const compiler = existsSync(ENGINE) && COMPILERS.find(canBuild);
  if (!compiler) {
    console.warn(
      'Building without the engine, so connect("local:") will not work. It needs a whole checkout, and on Debian or',
      "Ubuntu: apt install clang-19 lld-19 libclang-rt-19-dev-wasm32 wasi-libc libmsgpack-dev pkg-config",
    );
    return Buffer.alloc(0);
  }
  const files = readdirSync(ENGINE, { recursive: true }).map((name) => `${ENGINE}/${name}`);
  const built = statSync(MODULE, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if ([...files, "build.mjs"].some((file) => statSync(file).mtimeMs > built)) {
    const { version } = JSON.parse(readFileSync("package.json", "utf8"));
    const sources = files.filter((file) => file.endsWith(".c")).sort();
    const flags = [...TARGET, ...FLAGS, `-DCOLLIDED_VERSION="${version}"`, "-I../..", ...msgpackFlags()];
    execFileSync(compiler, [...flags, ...sources, "-o", MODULE], { stdio: "inherit" });
  }
  return readFileSync(MODULE);
}

mkdirSync("dist", { recursive: true });
// As a string, the module passes through any bundler, and needs neither a file system nor a URL.
writeFileSync("src/wasm.ts", `export const WASM_BASE64: string = "${buildEngine().toString("base64")}";\n`);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
buildSync({
  entryPoints: ["src/browser.ts"],
  outfile: "dist/browser.mjs",
  bundle: true,
  format: "esm",
  target: "es2022",
  banner: { js: `/*! Includes msgpackr.\n${readFileSync("node_modules/msgpackr/LICENSE", "utf8")}*/` },
});
