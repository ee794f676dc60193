"""Measures collided against its targets; docs/performance.md and docs/benchmarks.md give the method.

Exits with 1 if a target is missed, and with 2 if a benchmark gets wrong answers or cannot run. The targets are for the
default --size.
"""

import argparse
import dataclasses
import json
import pathlib
import subprocess
import sys

from harness import ROOT, Refused
from suite import batches, cliffs, copies, growth, matches, others, peers, report, rewind, tick
from suite.chart import chart
from suite.figure import FULL_SIZE, Benchmark, Figure, Settings, Wrong

PEERS: dict[str, Benchmark] = {name: peers.against(name) for name in peers.CONTESTS}
BENCHMARKS: dict[str, Benchmark] = {
    **PEERS,
    "turned": cliffs.turned,
    "hulls": cliffs.hulls,
    "instances": cliffs.instances,
    "long": cliffs.long_rays,
    "mask": cliffs.mask,
    "overlap": cliffs.overlap,
    "million": growth.million,
    "filled": growth.filled,
    "churn": growth.churn,
    "ping": batches.ping,
    "plain": batches.plain,
    "allocations": batches.allocations,
    "sizes": batches.sizes,
    "threads": matches.threads,
    "isolation": matches.isolation,
    "neighbours": matches.neighbours,
    "rewind": rewind.rewind,
    "parents": tick.parents,
    "until": tick.until,
    "push": tick.push,
    "copies": copies.copies,
    "heightfield": copies.heightfield,
    "move": others.move,
    "clients": others.clients,
    "rapier": others.rapier,
}
# These need Redis or Node, or have only one size.
NOT_IN_SMOKE = "ping", "move", "clients", "rapier"
SMALLEST_SIZE = 1000
CHECKS = [name for name in BENCHMARKS if name not in peers.IN_TABLE]
GROUPS = {"contests": [*peers.IN_TABLE, "sizes"], "checks": CHECKS}
CONTESTS_PAGE, CHECKS_PAGE = ROOT / "docs/performance.md", ROOT / "docs/benchmarks.md"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tests/bench/run", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="the benchmarks to run, or `contests` or `checks` (default: all)")
    add("--list", action="store_true", help="list the benchmarks")
    add("--seed", type=int, default=1, help="for scenes and queries (default: 1)")
    add("--size", type=int, default=FULL_SIZE, help="boxes; other scenes grow in proportion (default: 100000)")
    add("--level", type=pathlib.Path, metavar="OBJ", help="a level to use, in metres with +y up (default: generated)")
    add("--rounds", type=int, default=3, help="more give steadier figures (default: 3)")
    add("--simd", default="auto", metavar="NAME", help="the server's instruction set in the contests (default: auto)")
    add("--json", action="store_true", help="print JSON, and the table to standard error")
    add("--docs", action="store_true", help="write the figures and the chart into the docs")
    add("--smoke", action="store_true", help="only check, on tiny scenes, that the answers agree")
    arguments = parser.parse_intermixed_args()
    arguments.names = [name for given in arguments.names for name in GROUPS.get(given, [given])]
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"no benchmark is named {name!r}; there are: {' '.join(BENCHMARKS)}")
    if not SMALLEST_SIZE <= arguments.size <= FULL_SIZE * 10 or arguments.rounds < 1 or arguments.seed < 0:
        parser.error(f"--size must be {SMALLEST_SIZE} to {FULL_SIZE * 10}, --rounds at least 1, and --seed at least 0")
    if arguments.docs and (
        arguments.smoke or arguments.level or arguments.size != FULL_SIZE or arguments.simd != "auto"
    ):
        parser.error("--docs is for the default size, level and instruction set")
    return arguments


def measure(settings: Settings, names: list[str], beside_json: bool) -> dict[str, list[Figure]]:
    """The figures of those benchmarks that ran to their end."""
    results, out = {}, sys.stderr if beside_json else sys.stdout
    for name in names:
        figures = []
        try:
            for figure in BENCHMARKS[name](settings):
                figures.append(figure)
                if not settings.smoke:
                    print(report.line(name, figure), file=out, flush=True)
            results[name] = figures
        except (Wrong, Refused, ValueError, OSError, subprocess.CalledProcessError) as problem:
            print(f"{name} failed: {problem}", file=sys.stderr, flush=True)
    return results


def documents(settings: Settings, results: dict[str, list[Figure]]) -> dict[pathlib.Path, str]:
    tables = (
        (CONTESTS_PAGE, report.CONTESTS_HEADER, report.contest_row, peers.IN_TABLE),
        (ROOT / "README.md", report.README_HEADER, report.readme_row, peers.IN_README),
        (CHECKS_PAGE, report.CHECKS_HEADER, report.check_row, CHECKS),
    )
    files = {
        page: report.rewritten(page.read_text("utf-8"), header, row, names, results)
        for page, header, row, names in tables
    }
    for figure in results.get("sizes", ()):
        if figure.curves:
            files[CONTESTS_PAGE.with_suffix(".svg")] = chart(figure.curves, settings.size)
    return files


def main() -> int:
    arguments = parse()
    if arguments.list:
        print("\n".join(f"{name:13}{benchmark.__doc__}" for name, benchmark in BENCHMARKS.items()))
        return 0
    settings = Settings(arguments.seed, arguments.size, arguments.level, arguments.rounds, simd=arguments.simd)
    names = list(dict.fromkeys(arguments.names or BENCHMARKS))
    if arguments.smoke:
        settings = dataclasses.replace(settings, size=SMALLEST_SIZE, rounds=1, smoke=True)
        names = [name for name in names if name not in NOT_IN_SMOKE and (name not in PEERS or peers.are_built())]
    results = measure(settings, names, arguments.json)
    if arguments.docs:
        for path, text in documents(settings, results).items():
            path.write_text(text, "utf-8")
    if arguments.smoke:
        print(f"The answers agree in: {' '.join(results)}")
    elif arguments.json:
        print(json.dumps(report.as_json(settings, results), indent=1))
    missed = not arguments.smoke and any(figure.met is False for figures in results.values() for figure in figures)
    return 2 if len(results) < len(names) else int(missed)


if __name__ == "__main__":
    sys.exit(main())
