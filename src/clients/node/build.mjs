// Builds the package in dist/: the engine as WebAssembly, the client for Node, and one file for browsers.
// WASI_CLANG names the compiler, such as wasi-sdk's bin/clang. Default: the newest clang on the path that can do it.
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { promisify } from "node:util";
import { buildSync } from "esbuild";

const ENGINE = "../../engine";
const MODULE = "dist/engine.wasm";
// Before version 16, clang miscompiles WebAssembly's SIMD.
const COMPILERS = process.env.WASI_CLANG
  ? [process.env.WASI_CLANG]
  : [...[22, 21, 20, 19, 18, 17, 16].map((version) => `clang-${version}`), "clang"];
const PROBE = '#include <msgpack.h>\n_Static_assert(__clang_major__ >= 16, "too old");\n';
const TARGET = "--target=wasm32-wasi";
const EXPORTS = ["collided_engine_new", "collided_engine_call", "malloc", "free"];
const COMPILE_FLAGS = [
  ...["-std=gnu11", "-msimd128", "-mbulk-memory", "-mnontrapping-fptoint", "-DNDEBUG"],
  // As in CMakeLists.txt, which gives the reasons.
  ...["-D_GNU_SOURCE", "-ffp-contract=off", "-fno-math-errno", "-fno-tree-slp-vectorize"],
  // Every player downloads the module. The copies that the native build makes by forced inlining would add a sixth.
  ...["-Dalways_inline=", "-Wno-pass-failed"],
];
/** The path of a ray, which is compiled with some regard for speed. The rest is compiled for size alone. */
const HOT = /^(tree.walk|geom.ray|world.(rays|search|hits)|batch.(query_rows|column_queries)|wire.(hits|column))/;
const LINK_FLAGS = [
  ...["-mexec-model=reactor", "-Wl,--strip-all", "-Wl,--compress-relocations"],
  // With the stack first, an overflow traps instead of running into the data.
  ...["-Wl,-z,stack-size=1048576", "-Wl,--stack-first"],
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
  const probe = [TARGET, "-mexec-model=reactor", ...msgpackFlags(), "-x", "c", "-", "-o", "dist/probe.wasm"];
  return spawnSync(compiler, probe, { input: PROBE }).status === 0;
}

/** Leaves the objects and the command in build/, where the tests link them into a program that prints the digest. */
async function compileEngine(compiler, sources) {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  const flags = [TARGET, ...COMPILE_FLAGS, `-DCOLLIDED_VERSION="${version}"`, "-I../..", ...msgpackFlags()];
  const objectOf = (source) => `build/${source.replace(/\W/g, "-")}.o`;
  rmSync("build", { recursive: true, force: true });
  mkdirSync("build");
  writeFileSync("build/command.json", JSON.stringify([compiler, ...flags]));
  const queue = sources.values();
  const work = async () => {
    for (const source of queue) {
      const job = [HOT.test(source) ? "-Os" : "-Oz", "-c", `${ENGINE}/${source}`, "-o", objectOf(source)];
      process.stderr.write((await promisify(execFile)(compiler, [...flags, ...job])).stderr);
    }
  };
  await Promise.all([work(), ...cpus().slice(1).map(work)]);
  execFileSync(compiler, [TARGET, ...LINK_FLAGS, ...sources.map(objectOf), "-o", MODULE], { stdio: "inherit" });
}

/** The module's bytes, or none if it cannot be built here. */
async function buildEngine() {
  const compiler = existsSync(ENGINE) && COMPILERS.find(canBuild);
  if (!compiler) {
    console.warn(
      'Building without the engine, so connect("local:") will not work. It needs a whole checkout, and on Debian or',
      "Ubuntu: apt install clang-19 lld-19 libclang-rt-19-dev-wasm32 wasi-libc libmsgpack-dev pkg-config",
    );
    return Buffer.alloc(0);
  }
  const names = readdirSync(ENGINE, { recursive: true }).sort();
  const built = statSync(MODULE, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (["build.mjs", ...names.map((name) => `${ENGINE}/${name}`)].some((file) => statSync(file).mtimeMs > built)) {
    const sources = names.filter((name) => name.endsWith(".c"));
    await compileEngine(compiler, sources);
  }
  return readFileSync(MODULE);
}

mkdirSync("dist", { recursive: true });
// As a string, the module passes through any bundler, and needs neither a file system nor a URL.
writeFileSync("src/wasm.ts", `export const WASM_BASE64: string = "${(await buildEngine()).toString("base64")}";\n`);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
buildSync({
  entryPoints: ["src/browser.ts"],
  outfile: "dist/browser.mjs",
  bundle: true,
  format: "esm",
  target: "es2022",
  banner: { js: `/*! Includes msgpackr.\n${readFileSync("node_modules/msgpackr/LICENSE", "utf8")}*/` },
});
