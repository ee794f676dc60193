"""The time of a ray by the size of its batch, as SVG with logarithmic axes."""

import math

from .figure import duration

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 760, 420, 70, 570, 60, 365
COLOURS = {"columns": "#0969da", "plain ops": "#bc4c00"}
INK, FAINT, GRID = "#1f2328", "#59636e", "#e4e8ec"
LINE_HEIGHT = 16


def _text(x: float, y: float, words: str, anchor: str = "start", colour: str = FAINT, size: int = 13) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}" font-size="{size}">{words}</text>'


def chart(curves: dict[str, dict[int, float]], boxes: int) -> str:
    sizes = sorted(curves["columns"])
    times = [time for curve in curves.values() for time in curve.values()]
    steps = [digit * 10**power for power in range(10) for digit in (1, 2, 5)]
    low, high = max(step for step in steps if step <= min(times)), min(step for step in steps if step >= max(times))

    def x(size: int) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(size, sizes[-1])

    def y(time: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * math.log(time / low, high / low)

    title = f"Time of a ray among {boxes:,} boxes; lower is better"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif">',
        f"<title>{title}</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        _text(LEFT, 32, title, colour=INK, size=16),
        _text((LEFT + RIGHT) / 2, BOTTOM + 42, "rays in a batch", "middle"),
    ]
    for step in steps[steps.index(low) : steps.index(high) + 1]:
        parts.append(f'<path d="M{LEFT} {y(step):.1f}H{RIGHT}" stroke="{GRID}"/>')
        parts.append(_text(LEFT - 8, y(step) + 4, duration(step), "end"))
    parts += [_text(x(size), BOTTOM + 20, f"{size:,}", "middle") for size in sizes[::2]]
    label = -math.inf
    for name, curve in sorted(curves.items(), key=lambda item: -item[1][sizes[-1]]):
        ours, colour = name in COLOURS, COLOURS.get(name, FAINT)
        points = " ".join(f"{x(size):.1f},{y(curve[size]):.1f}" for size in sizes)
        stroke = 'stroke-width="2.5"' if ours else 'stroke-width="1.5" stroke-dasharray="6 4"'
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" {stroke}/>')
        label = max(label + LINE_HEIGHT, y(curve[sizes[-1]]) + 4)
        parts.append(_text(RIGHT + 8, label, f"{name}, over TCP" if ours else f"{name}, in-process", colour=colour))
    return "\n".join([*parts, "</svg>\n"])
