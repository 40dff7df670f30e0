#!/usr/bin/env python3
"""Draws docs/performance.svg from the first table of docs/performance.md."""

import math
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
ROW, TOP, WIDTH = 17, 44, 760
# Where a ratio of 1 lies, and the width of a doubling.
LEVEL, OCTAVE = 570, 95


def ratios() -> list[tuple[str, float]]:
    table = next(part for part in (DOCS / "performance.md").read_text().split("\n\n") if part.startswith("|"))
    rows = [[cell.strip(" *") for cell in line.split("|")] for line in table.splitlines()[2:]]
    return [(row[1], float(row[2])) for row in rows]


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def main() -> None:
    rows = ratios()
    height = TOP + ROW * len(rows) + 8
    size = f'width="{WIDTH}" height="{height}"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">']
    parts.append(f'<rect {size} fill="white"/>')
    parts.append(text(WIDTH / 2, 16, "middle", "Tuff's time over that of NVIDIA's OpenCL; left is faster"))
    for tick in (0.125, 0.25, 0.5, 1, 2):
        x = LEVEL + OCTAVE * math.log2(tick)
        parts.append(f'<path d="M{x:.0f} {TOP - 4}V{height}" stroke="{"black" if tick == 1 else "#ddd"}"/>')
        parts.append(text(x, TOP - 9, "middle", f"{tick:g}"))
    for index, (name, ratio) in enumerate(rows):
        y, end = TOP + ROW * index, LEVEL + OCTAVE * math.log2(ratio)
        colour = "#2b7bba" if ratio <= 1 else "#d9730d"
        parts.append(f'<path d="M{LEVEL} {y + 7}H{end:.0f}" stroke="{colour}" stroke-width="11"/>')
        parts.append(text(235, y + 11, "end", name))
        parts.append(text(max(end, LEVEL) + 5, y + 11, "start", f"{ratio:.2f}"))
    (DOCS / "performance.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
