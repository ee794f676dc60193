"""Benchmarks that are programs of their own."""

import pathlib
import re
import subprocess
import sys

from .figure import Figure, Figures, Settings, duration, insist
from .rig import BUILD

HERE = pathlib.Path(__file__).resolve().parents[1]


def _matches(pattern: str, *command: object) -> list[tuple[str, ...]]:
    done = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True)
    found = re.findall(pattern, done.stdout, re.DOTALL)
    # An exit with 1 and nothing on standard error only says that a target was missed.
    insist(found and not (done.returncode and done.stderr), f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return found


def move(settings: Settings) -> Figures:
    """A character's move, in sweeps: move.py."""
    pattern = r"(\dD \w+) +sweep +(\d+) ns +move +(\d+) ns +([\d.]+) sweeps"
    for scene, sweeping, moving, sweeps in _matches(pattern, HERE / "move.py", settings.repeats(300)):
        detail = f"{duration(float(moving))} / {duration(float(sweeping))}"
        yield Figure(f"A character's move / a sweep, {scene}", float(sweeps), "x", detail, at_most=6)


def clients(settings: Settings) -> Figures:
    """The Node and Python clients against C: clients/compare."""
    pattern = r"  ((?:Node|Python), [\w ]+?) +(\d+) us +([\d.]+)x"
    for client, time, factor in _matches(pattern, HERE / "clients/compare", BUILD, "clients"):
        yield Figure(f"1,000 rays: {client} / C", float(factor), "x", duration(1000 * float(time)))


def rapier(settings: Settings) -> Figures:
    """The Node client against Rapier's WASM build in its own process: clients/compare."""
    pattern = r"among (\d+) boxes.*?faster from +(\w+) +(\w+)"
    for boxes, *sizes in _matches(pattern, HERE / "clients/compare", BUILD, "rapier"):
        columns, plain = (float(size.replace("never", "inf")) for size in sizes)
        what = f"Smallest batch from Node that beats Rapier, {int(boxes):,} boxes"
        yield Figure(
            what, columns, "rays", "none as plain ops" if plain == float("inf") else f"{plain:.0f} as plain ops"
        )
