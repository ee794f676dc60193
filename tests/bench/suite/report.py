"""Figures as text, as JSON and as the tables of the README, docs/performance.md and docs/benchmarks.md."""

import math
import os
import pathlib
import platform
import re
from typing import Any, Callable

from .figure import Figure, Settings, duration, number

CHECKS_HEADER = "| benchmark | what | figure | target | measured |\n|---|---|---|---|---|\n"
CONTESTS_HEADER = (
    "| benchmark | the work | peer | peer's time | server | times as fast | library | times as fast |\n"
    "|---|---|---|--:|--:|--:|--:|--:|\n"
)
README_HEADER = "| benchmark | the work | peer | server | library |\n|---|---|---|--:|--:|\n"
MARKED = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- /figures -->)", re.DOTALL)


def amount(value: float, unit: str) -> str:
    if math.isinf(value):
        return "none"
    return (number(value) + ("" if unit in ("x", "%") else " ") + unit).strip()


def target(figure: Figure) -> str:
    if figure.at_least is not None:
        return f"≥ {amount(figure.at_least, figure.unit)}"
    return "" if figure.at_most is None else f"≤ {amount(figure.at_most, figure.unit)}"


def line(name: str, figure: Figure) -> str:
    verdict = {True: "met", False: "MISSED", None: ""}[figure.met]
    value = amount(figure.value, figure.unit)
    return f"{name:12}{figure.what:72} {value:>9}  {target(figure):9}{verdict:7} {figure.detail}"


def machine() -> str:
    processor = pathlib.Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", processor)
    vectors = " with AVX-512" if " avx512f " in processor else " with AVX2" if " avx2 " in processor else ""
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}{vectors}, {system}"


def as_json(settings: Settings, results: dict[str, list[Figure]]) -> dict[str, Any]:
    figures = [
        {"benchmark": name, **vars(figure), "value": None if math.isinf(figure.value) else float(figure.value)}
        | {"met": figure.met}
        for name, figures in results.items()
        for figure in figures
    ]
    level = settings.level and str(settings.level)
    return {"machine": machine(), "seed": settings.seed, "size": settings.size, "level": level, "figures": figures}


def check_row(name: str, figure: Figure) -> str:
    goal = target(figure) + (", **missed**" if figure.met is False else "")
    return f"| `{name}` | {figure.what} | **{amount(figure.value, figure.unit)}** | {goal} | {figure.detail} |\n"


def contest_row(name: str, figure: Figure) -> str:
    assert figure.times
    (_, server), (_, library), (peer, theirs) = figure.times.items()
    ours = " | ".join(f"{duration(time)} | **{theirs / time:.1f}**" for time in (server, library))
    return f"| `{name}` | {figure.what} | {peer} | {duration(theirs)} | {ours} |\n"


def readme_row(name: str, figure: Figure) -> str:
    assert figure.times
    (_, server), (_, library), (peer, theirs) = figure.times.items()
    return f"| `{name}` | {figure.what} | {peer} | {theirs / server:.1f}x | {theirs / library:.1f}x |\n"


def rewritten(
    page: str, header: str, row: Callable[[str, Figure], str], names: list[str], results: dict[str, list[Figure]]
) -> str:
    """The page with new rows for the benchmarks in `results`. The others keep theirs."""
    old = MARKED.findall(page)[0].splitlines(keepends=True)
    rows = []
    for name in names:
        kept = [text for text in old if text.startswith(f"| `{name}` |")]
        rows += [row(name, figure) for figure in results[name]] if name in results else kept
    return MARKED.sub(lambda _: f"Measured on {machine()}.\n\n{header}{''.join(rows)}", page)
