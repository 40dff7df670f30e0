#!/usr/bin/env python3
"""Runs the CTS's own full list in full mode, and leaves the log and the form that Khronos asks for.

Each line of the list is one process, with the list's own arguments. A stopped pass resumes at the line that
it was in, as long as the library is the same file. Lines that failed run again.
"""

import argparse
import csv
import json
import os
import platform
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import device
import records
from run import ROOT, cts_commit, cts_source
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


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cts", type=Path, help="the CTS's build folder")
    add("--list", type=Path, metavar="FILE", help=f"default: {LIST}, beside the programs")
    add("--stop-after", type=float, metavar="SECONDS", help="leave the rest for the next pass")
    add("--library", type=Path, default=ROOT / "target/release/libtuff.so")
    add("--work", type=Path, default=ROOT / "target/cts", help="the folder for logs and progress")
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
        run = runs.get(line.name, {})
        factors = [int(word[2:-1]) for word in run.get("arguments", []) if word.startswith("-[")]
        seconds: float = sum(run.get("seconds", {}).values()) or USUAL_SECONDS
        return START_SECONDS + seconds * max(factors, default=1)

    return {line: weight(line) for line in lines}


def run_line(line: Line, folder: Path, log: Path, seconds: float | None) -> int | None:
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
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            return None
        except OSError as error:
            print(error, file=output)
            status = 127
        print(f"==== ended {time.ctime()}, with status {status}\n", file=output)
    return status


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
    weight = weights(lines)
    # By command: its exit status, and the seconds that it took.
    journal = work / "progress.json"
    done: dict[str, tuple[int, float]] = json.loads(journal.read_text()) if journal.exists() else {}

    def has_passed(line: Line) -> bool:
        return line.command in done and done[line.command][0] == 0

    start = time.monotonic()
    # The cheapest come first, so that most failures show early.
    queue = sorted((line for line in lines if not has_passed(line)), key=lambda line: weight[line])
    for index, line in enumerate(queue):
        passed = [line for line in lines if has_passed(line)]
        pace = (
            sum(done[line.command][1] for line in passed) / sum(map(weight.__getitem__, passed))
            if passed
            else 1
        )
        hours = pace * sum(weight[later] for later in queue[index:]) / 3600
        place = len(lines) - len(queue) + index + 1
        print(f"[{place}/{len(lines)}, about {hours:.1f} h left] {line.name}: ", end="", flush=True)
        began = time.monotonic()
        allowed = None if options.stop_after is None else start + options.stop_after - began
        status = run_line(line, folder, logs[line], allowed)
        if status is None:
            print("stopped")
            done.pop(line.command, None)
            break
        print("passed" if status == 0 else f"FAILED, see {logs[line]}")
        done[line.command] = (status, time.monotonic() - began)
        journal.with_suffix(".new").write_text(json.dumps(done))
        journal.with_suffix(".new").replace(journal)

    ended = [line for line in lines if line.command in done]
    (work / "conformance.txt").write_bytes(b"".join(logs[line].read_bytes() for line in ended))
    form = work / "submission_details.txt"
    template = (cts_source(folder) or folder.parent) / "test_conformance" / TEMPLATE
    # The vendor adds to it.
    if not form.exists() and template.exists():
        form.write_text(details(template, gpu, cts_commit(folder)))
    failed = [line.name for line in ended if not has_passed(line)]
    print(f"{len(ended) - len(failed)} passed, {len(failed)} failed, {len(lines) - len(ended)} not run")
    print(f"the log and the form are in {work}")
    return int(not all(map(has_passed, lines)))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("\nstopped; the same command resumes")
