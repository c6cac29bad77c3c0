"""Draws the everyday calls from //benchmarks:call_overhead's output, on standard input, as SVG."""

import math
import sys
from html import escape

COLOURS = {
    "call_raw": "#6cb4e4",
    "folded": "#3f9b6b",
    "checked": "#1b6ca8",
    "ffi_call": "#8c8c8c",
}
LEFT, WIDTH, TOP, BAR, GAP = 170, 520, 50, 11, 8
LARGEST = 50


def read_ratios(text: str) -> dict[str, dict[str, float]]:
    """Gives each signature's ratios to a direct call, by way of calling."""
    table = text[text.index("| everyday, ns") :].split("\n\n")[0]
    head, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()
    )
    ratios = {}
    for signature, *cells in rows:
        by_way = zip(head[1:], cells, strict=True)
        times = {way: float(cell.split()[0]) for way, cell in by_way if cell}
        ratios[signature] = {way: times[way] / times["direct"] for way in COLOURS if way in times}
    return ratios


def length_of(ratio: float) -> float:
    return max(1.0, WIDTH * math.log(ratio) / math.log(LARGEST))


def label(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def draw(ratios: dict[str, dict[str, float]]) -> str:
    bottom = TOP + sum(BAR * len(bars) + GAP for bars in ratios.values())
    right = LEFT + WIDTH + 40
    parts = [box(0, 0, right, bottom + 24, "white")]
    parts.append(label(LEFT, 16, "Time of a call, in direct calls. Shorter is better."))
    for index, (way, colour) in enumerate(COLOURS.items()):
        parts += [box(LEFT + 130 * index, 26, 10, 10, colour), label(LEFT + 130 * index + 15, 35, way)]
    for tick in (1, 2, 5, 10, 20, LARGEST):
        x = LEFT + length_of(tick) - 1
        parts += [box(x, TOP, 1, bottom - TOP, "#ddd"), label(x, bottom + 14, str(tick), "middle")]
    y = TOP + GAP // 2
    for signature, bars in ratios.items():
        parts.append(label(LEFT - 8, y + BAR * len(bars) / 2 + 4, signature, "end"))
        for way, ratio in bars.items():
            parts.append(box(LEFT, y, length_of(ratio), BAR - 2, COLOURS[way]))
            parts.append(label(LEFT + length_of(ratio) + 4, y + BAR - 3, f"{ratio:.1f}"))
            y += BAR
        y += GAP
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{right}" height="{bottom + 24}"'
    return "\n".join([head + ' font-family="sans-serif" font-size="11">', *parts, "</svg>"])


if __name__ == "__main__":
    print(draw(read_ratios(sys.stdin.read())))
