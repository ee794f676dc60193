"""Packs each client from a copy of its source, installs it elsewhere, deletes the copy, and casts a ray."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from driving import CLIENTS, SYSTEM_LUA_PATH, serve

# Each prints the t of a ray that meets a ball a quarter of the way along.
NODE = """
connect(process.env.COLLIDED_SERVER).then(async (client) => {
  const batch = (await client.create("node", { dim: 2, replace: true })).batch();
  batch.put({ body: 1, shape: { type: "circle", radius: 1 } });
  const ray = batch.ray({ from: [-2, 0], to: [2, 0] });
  await batch.send();
  console.log(ray.result.hits[0].t);
  client.close();
});
"""
PYTHON = """
import os, collided, collided.aio
with collided.connect(os.environ["COLLIDED_SERVER"]) as client:
    batch = client.create("python", dim=2, replace=True).batch()
    batch.put(1, {"type": "circle", "radius": 1})
    batch.ray((-2, 0), (2, 0))
    print(batch.send()[1]["hits"][0]["t"])
"""
LUA = """
local client = assert(require("collided").connect(os.getenv("COLLIDED_SERVER")))
local batch = assert(client:create("lua", { dim = 2 })):batch()
batch:put({ body = 1, shape = { type = "circle", radius = 1 } })
batch:ray({ from = { -2, 0 }, to = { 2, 0 } })
print(assert(batch:send())[2].hits[1].t)
"""
# The system's setuptools, wheel and msgpack serve, so that no index is needed.
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--no-index", "--no-build-isolation", "--no-deps"]


class Packages(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.server = cls.enterClassContext(serve())

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.checkout = self.folder / "checkout"
        self.clients = self.checkout / "src/clients"
        built = shutil.ignore_patterns(
            "node_modules", "dist", "build", "*.egg-info", ".mypy_cache", "__pycache__", "wasm.ts"
        )
        shutil.copytree(CLIENTS, self.clients, ignore=built)

    def run_in(self, folder: Path, *command: object, **variables: str) -> str:
        environment = {**os.environ, "PYTHONPATH": "", "COLLIDED_SERVER": self.server, **variables}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=200)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def expect_hit(self, *command: object, **variables: str) -> None:
        shutil.rmtree(self.checkout, ignore_errors=True)
        self.assertEqual(self.run_in(self.folder, *command, **variables), "0.25\n")

    def test_npm(self) -> None:
        (self.clients / "node/node_modules").symlink_to(CLIENTS / "node/node_modules")
        # With the module that `prepare` compiled, and the sources' times, the build need not compile it again.
        shutil.copytree(CLIENTS.parent / "engine", self.checkout / "src/engine")
        (self.clients / "node/dist").mkdir()
        shutil.copy(CLIENTS / "node/dist/engine.wasm", self.clients / "node/dist")
        self.run_in(self.clients / "node", "npm", "pack", "--pack-destination", self.folder)
        (self.folder / "package.json").write_text(json.dumps({"private": True}))
        quick = ["--prefer-offline", "--ignore-scripts", "--omit=optional", "--no-audit", "--no-fund"]
        self.run_in(self.folder, "npm", "install", *quick, *self.folder.glob("*.tgz"))
        self.assertTrue((self.folder / "node_modules/collided/dist/index.d.ts").exists())
        self.assertLessEqual((self.clients / "node/dist/engine.wasm").stat().st_size, 500_000)
        self.expect_hit("node", "--input-type=module", "-e", 'import { connect } from "collided";' + NODE)
        self.expect_hit("node", "-e", 'const { connect } = require("collided");' + NODE)
        self.expect_hit("node", "-e", 'const { connect } = require("collided");' + NODE, COLLIDED_SERVER="local:")

    def test_npm_without_a_compiler_packs_a_client_for_servers(self) -> None:
        (self.clients / "node/node_modules").symlink_to(CLIENTS / "node/node_modules")
        self.run_in(self.clients / "node", "npm", "run", "build", WASI_CLANG="false")
        program = 'const { connect } = require("collided");' + NODE
        self.assertEqual(self.run_in(self.clients / "node", "node", "-e", program), "0.25\n")
        program = 'require("collided").connect("local:").catch((error) => console.log(error.code, error.message))'
        self.assertRegex(self.run_in(self.clients / "node", "node", "-e", program), "^no_engine .*npm pack")

    def install_with_pip(self, source: object) -> None:
        self.run_in(self.folder, *PIP, "install", *OFFLINE, "--target", "site", source)
        self.assertTrue((self.folder / "site/collided/py.typed").exists())
        self.expect_hit(sys.executable, "-c", PYTHON, PYTHONPATH="site")

    def test_pip_from_a_wheel(self) -> None:
        self.run_in(self.folder, *PIP, "wheel", *OFFLINE, self.clients / "python")
        self.install_with_pip(*self.folder.glob("collided-*.whl"))

    def test_pip_from_git(self) -> None:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
        for step in ["init"], ["add", "."], ["commit", "--message", "Copy"]:
            self.run_in(self.checkout, *git, *step)
        self.install_with_pip(f"git+{self.checkout.as_uri()}#subdirectory=src/clients/python")

    def test_luarocks(self) -> None:
        self.run_in(self.clients / "lua", "luarocks", "make", "--deps-mode=none", f"--tree={self.folder}/tree")
        (modules,) = self.folder.glob("tree/share/lua/*")
        self.expect_hit(f"lua{modules.name}", "-e", LUA, LUA_PATH=f"{modules}/?.lua;{SYSTEM_LUA_PATH}")


if __name__ == "__main__":
    unittest.main()
