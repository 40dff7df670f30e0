#!/usr/bin/env python3
"""Runs the CTS's own full list in full mode, and leaves the log and the form that Khronos asks for.

Each line of the list is one process, with the list's own arguments. A stopped pass resumes, as long as the
library is the same file. Lines that failed or were cut short run again.
"""

import argparse
import csv
import json
import math
import os
import platform
import shlex
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import device
import records
from run import ROOT, commit_of, cts_commit, cts_source
from runs import RUNS
from suite import slug

LIST = "opencl_conformance_tests_full.csv"
TEMPLATE = "submission_details_template.txt"
# For a line that no record has a time for.
USUAL_SECONDS = 60.0
# Every program takes about this long to start, which is all the time of the first in the queue.
START_SECONDS = 2.0


@dataclass(frozen=True)
class Line:
    name: str
    command: str

    def program(self) -> str:
        return self.command.split()[0]

    def takes_all_memory(self) -> bool:
        return self.command.startswith("allocations/test_allocations multiple")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cts", type=Path, help="the CTS's build folder")
    add("--list", type=Path, metavar="FILE", help=f"default: {LIST}, beside the programs")
    add("--stop-after", type=float, default=math.inf, metavar="SECONDS", help="leave the rest for later")
    add("--jobs", type=int, default=1, help="programs to run at once")
    add("--library", type=Path, default=ROOT / "target/release/libtuff.so")
    add("--work", type=Path, default=ROOT / "target/cts", help="the folder for logs and progress")
    add("--cts-commit", help="where git cannot tell")
    add("--tuff-commit", help="where git cannot tell")
    return parser.parse_args()


def read_list(path: Path, device_type: str) -> list[Line]:
    """A row is a name and a command, or those after the one type of device that it is for."""
    rows = csv.reader(path.read_text().splitlines(), skipinitialspace=True)
    kept = [row for row in rows if row and not row[0].startswith("#") and row[:-2] in ([], [device_type])]
    return [Line(row[-2].strip(), row[-1].strip()) for row in kept]


def weights(lines: list[Line]) -> dict[Line, float]:
    """What each line took in reduced mode on lavapipe, times the factor by which that thinned its inputs."""
    runs = records.load(records.FOLDER / "lavapipe.json")["test-results"]

    def weight(line: Line) -> float:
        name = next((run.name for run in RUNS if run.command == line.command), line.name)
        run = runs.get(name, {})
        factors = [int(word[2:-1]) for word in run.get("arguments", []) if word.startswith("-[")]
        seconds: float = sum(run.get("seconds", {}).values()) or USUAL_SECONDS
        return START_SECONDS + seconds * max(factors, default=1)

    return {line: weight(line) for line in lines}


def run_line(line: Line, folder: Path, log: Path, seconds: float) -> int | None:
    """Gives the program's exit status, or None if the time ran out."""
    program = folder / line.program()
    with log.open("w") as output:
        print(f"==== {line.name}: {line.command}\n==== began {time.ctime()}", file=output, flush=True)
        try:
            status = subprocess.call(
                [os.fspath(program), *shlex.split(line.command)[1:]],
                cwd=program.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                timeout=seconds if math.isfinite(seconds) else None,
            )
        except subprocess.TimeoutExpired:
            return None
        except OSError as error:
            print(error, file=output)
            status = 127
        print(f"==== ended {time.ctime()}, with status {status}\n", file=output)
    return status


class Progress:
    """How each line ended, kept in a file."""

    def __init__(self, journal: Path, lines: list[Line]) -> None:
        self.journal = journal
        self.lines = lines
        self.weight = weights(lines)
        # By command: its exit status, and the seconds that it took.
        self.ended: dict[str, tuple[int, float]] = json.loads(journal.read_text()) if journal.exists() else {}
        self.ended = {line.command: self.ended[line.command] for line in lines if self.result(line) == "pass"}
        self.lock = threading.Lock()

    def result(self, line: Line) -> str:
        if line.command not in self.ended:
            return "not run"
        return "fail" if self.ended[line.command][0] else "pass"

    def seconds(self, line: Line) -> float:
        return self.ended.get(line.command, (0, 0.0))[1]

    def having(self, result: str) -> list[Line]:
        return [line for line in self.lines if self.result(line) == result]

    def hours_left(self) -> float:
        """One program at a time, at the pace of the lines that have passed."""
        passed = self.having("pass")
        pace = sum(map(self.seconds, passed)) / sum(self.weight[line] for line in passed) if passed else 1
        return pace * sum(self.weight[line] for line in self.having("not run")) / 3600

    def add(self, line: Line, status: int, seconds: float, log: Path) -> None:
        with self.lock:
            self.ended[line.command] = (status, seconds)
            draft = self.journal.with_suffix(".new")
            draft.write_text(json.dumps(self.ended))
            draft.replace(self.journal)
            place = f"{len(self.ended)}/{len(self.lines)}, about {self.hours_left():.1f} h left"
            print(f"[{place}] {line.name}: {f'FAILED, see {log}' if status else 'passed'}", flush=True)


def run_all(progress: Progress, folder: Path, logs: dict[Line, Path], options: argparse.Namespace) -> None:
    deadline = time.monotonic() + options.stop_after
    interrupted = threading.Event()

    def run(line: Line) -> None:
        began = time.monotonic()
        if began > deadline or interrupted.is_set():
            return
        print(f"{line.name}: began", flush=True)
        status = run_line(line, folder, logs[line], deadline - began)
        if status is not None:
            progress.add(line, status, time.monotonic() - began, logs[line])

    # The cheapest come first, so that most failures show early.
    queue = sorted(progress.having("not run"), key=lambda line: progress.weight[line])
    alone = [line for line in queue if options.jobs > 1 and line.takes_all_memory()]
    with ThreadPoolExecutor(options.jobs) as pool:
        try:
            list(pool.map(run, [line for line in queue if line not in alone]))
        finally:
            # The terminal interrupts the programs too.
            interrupted.set()
    interrupted.clear()
    for line in alone:
        run(line)


def details(template: Path, gpu: device.Device, commit: str) -> str:
    """The CTS's form, with all that the machine can tell filled in."""
    known = {
        "OpenCL Version": gpu.text(0x102F).split()[1],
        "CPU Type": platform.machine(),
        "OS Name and Version Number": platform.platform(),
        "Compute Device Type": gpu.type_name(),
        "Compute Device Name": gpu.text(0x102B),
        "Compute Device Version": gpu.text(0x102F),
        "Compute Device Driver Version": gpu.text(0x102D),
        "Compute Device OpenCL C Version": gpu.text(0x103D),
        "Platform Profile": gpu.platform_text(0x0900),
        "Platform Version": gpu.platform_text(0x0901),
        "Tests version": commit,
    }
    fields = [(line.partition(":")[0], line) for line in template.read_text().splitlines()]
    return "".join(f"{name}: {known[name]}\n" if name in known else f"{line}\n" for name, line in fields)


def main() -> int:
    options = parse_arguments()
    folder = options.cts.resolve()
    folder = folder / "test_conformance" if (folder / "test_conformance").is_dir() else folder
    listing = options.list or folder / LIST
    if not listing.exists():
        sys.exit(f"{listing} does not exist; name the CTS's list with --list")
    work = device.select(options.library, options.work)
    gpu = device.Device()
    os.environ["CL_DEVICE_TYPE"] = gpu.type_name()
    work /= f"submission-{slug(gpu.text(0x102B))}"
    work.mkdir(exist_ok=True)
    lines = read_list(listing, gpu.type_name())
    logs = {line: work / f"{slug(line.name)}.log" for line in lines}
    progress = Progress(work / "progress.json", lines)
    run_all(progress, folder, logs, options)

    ended = [line for line in lines if progress.result(line) != "not run"]
    (work / "conformance.txt").write_bytes(b"".join(logs[line].read_bytes() for line in ended))
    commit = options.cts_commit or cts_commit(folder)
    summary = {
        "device": gpu.text(0x102B),
        "cts-commit": commit,
        "tuff-commit": options.tuff_commit or commit_of(ROOT),
        "jobs": options.jobs,
        "results": {line.name: progress.result(line) for line in lines},
        "seconds": {line.name: round(progress.seconds(line)) for line in ended},
    }
    records.save(work / "summary.json", summary)
    form = work / "submission_details.txt"
    template = (cts_source(folder) or folder.parent) / "test_conformance" / TEMPLATE
    # The vendor adds to it.
    if not form.exists() and template.exists():
        form.write_text(details(template, gpu, commit))
    passed, failed, left = (len(progress.having(result)) for result in ("pass", "fail", "not run"))
    print(f"{passed} passed, {failed} failed, {left} not run")
    print(f"the log and the form are in {work}")
    return int(passed < len(lines))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("\nstopped; the same command resumes")
