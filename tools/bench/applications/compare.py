#!/usr/bin/env python3
"""Runs other people's programs on two drivers in turn, and prints the first one's time over the second's."""

import argparse
import tempfile
from pathlib import Path
from statistics import geometric_mean

from timing import Row
from trial import USUAL, Failed, Figures, Trial, program


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.1f} µs"
    return f"{seconds * 1e3:.2f} ms" if seconds < 1 else f"{seconds:.2f} s"


def show(name: str, subject: float, peer: float) -> float:
    print(f"| {name} | {duration(subject)} | {duration(peer)} | {subject / peer:.2f} |", flush=True)
    return subject / peer


def show_mean(name: str, ratios: list[float]) -> float:
    mean = geometric_mean(ratios)
    print(f"| **{name}** | | | **{mean:.2f}** |", flush=True)
    return mean


def require_agreement(subject: Row, peer: Row) -> None:
    allowed = subject.tolerance * max(map(abs, peer.values), default=0)
    for ours, theirs in zip(subject.values, peer.values, strict=True):
        if not abs(ours - theirs) <= allowed:
            raise Failed(f"the drivers disagree on {subject.name}: {ours} and {theirs}")


def compare(name: str, subject: Figures, peer: Figures) -> tuple[float, float]:
    """The ratios of the steady time and of the first run, over the work that both devices can do."""
    theirs = {row.name: row for row in peer.rows}
    pairs = [(row, theirs[row.name]) for row in subject.rows if row.name in theirs]
    steady = []
    for ours, other in pairs:
        require_agreement(ours, other)
        ratio = show(f"{name}: {ours.name}", ours.seconds, other.seconds)
        steady += [ratio] * ours.counts
    return show_mean(f"{name}: steady", steady), show(f"{name}: first run", subject.first_run, peer.first_run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", help="a library, as an .icd file names it")
    parser.add_argument("peer")
    parser.add_argument(
        "--only",
        nargs="+",
        default=USUAL,
        metavar="NAME",
        help=f"of {', '.join(USUAL)}, hashcat:MODE and clpeak",
    )
    parser.add_argument(
        "--small", action="store_true", help="small problems, for a driver that runs on the CPU"
    )
    parser.add_argument("--time-limit", type=float, default=600, help="seconds for one program on one driver")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the logs and caches")
    options = parser.parse_args()
    try:
        programs = {name: program(name) for name in options.only}
        if options.keep:
            options.keep.mkdir(parents=True)
    except (ValueError, OSError) as error:
        parser.error(str(error))
    drivers = {"subject": options.subject, "peer": options.peer}

    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).resolve()

        def trial(role: str, name: str) -> Trial:
            return Trial(
                drivers[role], root / role / name.replace(":", "-"), options.small, options.time_limit
            )

        for role in drivers:
            try:
                print(f"{role.title()}: {trial(role, 'platform').platform()}", flush=True)
            except Failed as error:
                raise SystemExit(f"{drivers[role]} shows no device: {error}") from None
        print("\n| Work | Subject | Peer | Ratio |\n|---|--:|--:|--:|")
        for name, run in programs.items():
            figures = []
            for role in drivers:
                try:
                    figures.append(run(trial(role, name)))
                except Failed as error:
                    print(f"{name} FAILED on the {role}: {error}", flush=True)
                    break
            else:
                try:
                    ratios.append(compare(name, *figures))
                except Failed as error:
                    print(f"{name} FAILED: {error}", flush=True)
    if ratios:
        show_mean(f"steady, geometric mean of {len(ratios)} programs", [steady for steady, _ in ratios])
        show_mean(f"first run, geometric mean of {len(ratios)} programs", [first for _, first in ratios])
    if len(ratios) < len(programs):
        raise SystemExit(f"{len(programs) - len(ratios)} of {len(programs)} programs failed")


if __name__ == "__main__":
    main()
