"""What each program's script shares: it makes a list of `Work`, and `measure` times and checks it."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

SMALL = "--small" in sys.argv
WARM_UP_SECONDS = 0.0 if SMALL else 0.15
SAMPLE_SECONDS = 0.0 if SMALL else 0.15
RANDOM = np.random.default_rng(1)


@dataclass
class Work:
    name: str
    # Does the work once, and waits for it. It returns the program's own figure in seconds, if that has one.
    run: Callable[[], float | None]
    # Raises if the latest result is wrong. It returns the values that the two drivers must agree on, if any.
    check: Callable[[], Sequence[float] | None]
    # How far they may differ, as a part of the largest.
    tolerance: float = 0.0
    # A simulation runs this many more times on any driver, so that it ends in one state.
    rounds: int | None = None


@dataclass
class Row:
    name: str
    seconds: float
    values: list[float] = field(default_factory=list)
    tolerance: float = 0.0
    # It is part of the program's mean.
    counts: bool = True


def require_close(got: Any, expected: Any, tolerance: float) -> None:
    """Within a part of the largest expected value."""
    error = np.abs(np.asarray(got) - expected).max() / np.abs(expected).max()
    if not error <= tolerance:
        raise SystemExit(f"wrong result: off by {error:.3g} of the largest value, and {tolerance} is allowed")


def timed(work: Work) -> float:
    start = time.perf_counter()
    return work.run() or time.perf_counter() - start


def samples(work: Work, seconds: float, least: int) -> list[float]:
    end = time.perf_counter() + seconds
    found: list[float] = []
    while len(found) < least or time.perf_counter() < end:
        found.append(timed(work))
    return found


def measure(works: Sequence[Work]) -> None:
    """Prints one line for compare.py, which set `STARTED` as it started this process."""
    for work in works:
        work.run()
    first_run = time.time() - float(os.environ["STARTED"])
    rows = []
    for work in works:
        if work.rounds:
            times = samples(work, 0, work.rounds)
        else:
            samples(work, WARM_UP_SECONDS, 1)
            times = samples(work, SAMPLE_SECONDS, 3)
        values = [float(value) for value in work.check() or []]
        rows.append(Row(work.name, statistics.median(times), values, work.tolerance))
    print("\nRESULT", json.dumps({"first_run": first_run, "rows": [asdict(row) for row in rows]}), flush=True)
