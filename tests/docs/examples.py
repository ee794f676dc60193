#!/usr/bin/python3
"""Runs the examples in Markdown pages: examples.py BUILD_DIR [PAGE...]. By default, README.md and docs/*.md.

A page gets a scratch folder and a server of its own, and its blocks run in order, against an installation of the build.

```console          A line that starts with "$ " is run by bash, and goes on after a backslash or inside single quotes.
                    The lines below it must match its output and standard error, but for white space. "..." matches
                    anything. It must exit with 0, unless what it should print starts with "collided NAME: ".
```LANG file=NAME   Is saved as NAME, for a later console block to run: `python3 NAME`, `node NAME`, `lua5.4 NAME`, or
                    `cc NAME $(pkg-config --cflags --libs collided)`. Each finds its client.
```sh               Is not run, since it installs or serves. It must parse, and name only real commands and flags.
```json             Must parse, unless it holds "...".

127.0.0.1:7420 and localhost:7420 stand for the page's server, which the commands also use by default. A comment such as
<!-- server: --data worlds --http 127.0.0.1:7421 --> gives it flags; that port then stands for the real one too.
Links to files of the project must lead somewhere.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^( *)```(\S*)([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


class Failure(Exception):
    pass


def environment_for(prefix: Path) -> dict[str, str]:
    library = next(prefix.rglob("libcollided.so")).parent
    python = next((ROOT / "src/clients/python").glob("**/collided/__init__.py"), ROOT).parent.parent
    lua = ROOT / "src/clients/lua"
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("COLLIDED_")},
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{library}/pkgconfig",
        "LD_LIBRARY_PATH": str(library),
        "PYTHONPATH": str(python),
        "LUA_PATH": f"{lua}/?.lua;{lua}/?/init.lua;;/usr/share/lua/5.3/?.lua",
        "no_proxy": "127.0.0.1,localhost",
    }


@contextmanager
def server_for(text: str, folder: Path, environment: dict[str, str]) -> Iterator[dict[str, str]]:
    """Yields the real port for each one that the page names."""
    wanted = re.search(r"<!-- server:(.*?)-->", text)
    flags = shlex.split(wanted[1]) if wanted else []
    named = ["7420"]
    if "--http" in flags:
        at = flags.index("--http") + 1
        named.append(flags[at].rpartition(":")[2])
        flags[at] = "127.0.0.1:0"
    command = ["collided", "serve", "--listen", "127.0.0.1:0", *flags]
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            lines = sorted((server.stdout.readline().strip() for _ in named), reverse=True)
            if not all(lines):
                raise Failure(f"the server did not start: {shlex.join(command)}")
            yield {port: line.rpartition(":")[2] for port, line in zip(named, lines)}
        finally:
            server.terminate()


def commands_in(block: str) -> Iterator[tuple[str, str]]:
    for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *lines = entry.split("\n")
        while lines and (command.endswith("\\") or command.count("'") % 2):
            command += "\n" + lines.pop(0)
        yield command, "\n".join(lines)


def matches(expected: str, output: str) -> bool:
    pattern = ".*".join(re.escape(part) for part in "".join(expected.split()).split("..."))
    return re.fullmatch(pattern, "".join(output.split())) is not None


def run_console(block: str, folder: Path, environment: dict[str, str]) -> None:
    for command, expected in commands_in(block):
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        if not matches(expected, done.stdout) or bool(done.returncode) != bool(re.match(r"collided \w+: ", expected)):
            raise Failure(
                f"$ {command}\nshould print\n{expected}\nbut exited with {done.returncode} after\n{done.stdout}"
            )


def check_script(block: str, environment: dict[str, str]) -> None:
    parsed = subprocess.run(["bash", "-n"], input=block, text=True, capture_output=True)
    if parsed.returncode:
        raise Failure(parsed.stderr)
    calls = r"^(?:\w+=\S+ +)*(?:collided|build/collided|deploy/run) +([a-z]+)([^\n#|;&]*)"
    for name, rest in re.findall(calls, block.replace("\\\n", " "), re.MULTILINE):
        table = subprocess.run(["collided", name, "--help=completion"], env=environment, text=True, capture_output=True)
        known = {line.split("\t")[0] for line in table.stdout.splitlines()}
        unknown = set(re.findall(r"(?<= )--[a-z-]+", rest)) - known
        if table.returncode or unknown:
            raise Failure(f"there is no collided {name} {' '.join(unknown)}")


def run_block(language: str, words: str, block: str, folder: Path, environment: dict[str, str]) -> None:
    saved = re.search(r"\bfile=(\S+)", words)
    if saved:
        (folder / saved[1]).write_text(block)
    if language == "console":
        run_console(block, folder, environment)
    elif language in ("sh", "bash"):
        check_script(block, environment)
    elif language == "json" and "..." not in block:
        json.loads(block)


def check_links(page: Path, text: str) -> None:
    for target in re.findall(r"\]\(([^):#\s]+)(?:#[^)]*)?\)", re.sub(r"`[^`\n]*`", "", FENCE.sub("", text))):
        if not (page.parent / target).exists():
            raise Failure(f"a link leads to {target}, which does not exist")


def run_page(page: Path, folder: Path, environment: dict[str, str]) -> bool:
    text, line = page.read_text(), 1
    (folder / "node_modules").mkdir()
    (folder / "node_modules/collided").symlink_to(ROOT / "src/clients/node")
    try:
        check_links(page, text)
        with server_for(text, folder, environment) as ports:
            environment = {**environment, "COLLIDED_SERVER": f"127.0.0.1:{ports['7420']}"}
            for named, real in ports.items():
                text = re.sub(rf"(127\.0\.0\.1|localhost):{named}\b", f"127.0.0.1:{real}", text)
            for fence in FENCE.finditer(text):
                line = text.count("\n", 0, fence.start()) + 1
                block = re.sub(f"^{fence[1]}", "", fence[4], flags=re.MULTILINE)
                run_block(fence[2], fence[3], block, folder, environment)
    except (Failure, json.JSONDecodeError, subprocess.TimeoutExpired) as failure:
        print(f"{page}:{line}: {failure}")
        return False
    print(f"{page}: passed")
    return True


def main(build: str, *names: str) -> bool:
    pages = [Path(name) for name in names] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "prefix")
        subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True, stdout=subprocess.DEVNULL)
        (prefix / "bin/python3").symlink_to(sys.executable)
        environment = environment_for(prefix)
        return all([run_page(page, Path(tempfile.mkdtemp(dir=scratch)), environment) for page in pages])


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
