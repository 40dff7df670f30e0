"""The committed table of instructions, registers and spills, and what a change did to it."""

import csv
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from chips import Chip
from client import Pipeline

TABLE = Path(__file__).resolve().parent / "counts.csv"


class Counts(NamedTuple):
    instructions: int
    registers: int
    spills: int

    @staticmethod
    def of(chip: Chip, pipeline: Pipeline) -> "Counts":
        """What a driver does not count is 0."""
        names = (chip.driver.instructions, chip.driver.registers, chip.driver.spills)
        return Counts(*(pipeline.statistics.get(name, 0) for name in names))

    def __str__(self) -> str:
        return f"{self.instructions} instructions, {self.registers} registers, {self.spills} spills"


# By chip, then by kernel.
Table = dict[str, dict[str, Counts]]


def load() -> Table:
    table: Table = {}
    with TABLE.open() as file:
        for row in csv.DictReader(file):
            table.setdefault(row["chip"], {})[row["kernel"]] = Counts(
                *(int(row[name]) for name in Counts._fields)
            )
    return table


def save(table: Table) -> None:
    with TABLE.open("w") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["chip", "kernel", *Counts._fields])
        for chip, kernels in sorted(table.items()):
            writer.writerows([chip, kernel, *counts] for kernel, counts in sorted(kernels.items()))


def changes(before: dict[str, Counts], now: dict[str, Counts]) -> list[str]:
    """A line for each kernel of one chip that is new or differs, and one for them all."""
    lines = []
    for kernel, counts in now.items():
        if kernel not in before:
            lines.append(f"{kernel}: {counts}")
        elif counts != before[kernel]:
            pairs = zip(Counts._fields, before[kernel], counts, strict=True)
            lines.append(
                f"{kernel}: " + ", ".join(f"{name} {old} -> {new}" for name, old, new in pairs if old != new)
            )
    ratios = [
        counts.instructions / before[kernel].instructions
        for kernel, counts in now.items()
        if kernel in before
    ]
    if lines and ratios:
        lines.append(f"instructions over the table's, as a geometric mean: {geometric_mean(ratios):.3f}")
    return lines
