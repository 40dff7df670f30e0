#!/usr/bin/env python3
"""Runs kernels and host calls through Mesa's drivers for GPUs that are not there. Fails on a crash, a refused
pipeline, a validation message or a broken claim, and reports how the counts differ from counts.csv."""

import argparse
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import claims
import counts
import programs
from chips import EMULATED, NATIVE, Chip, Stage
from debian import ARM, ROOT
from programs import Program
from visit import Settings, Visit

CHIPS = {chip.name: chip for chip in NATIVE + EMULATED}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--chip", action="append", choices=CHIPS, help="only this chip; may be repeated")
    add("--only", default="", metavar="REGEX", help="only kernels and steps such as bench/gemm or host/svm")
    add("--code", action="store_true", help="print each kernel's statistics and machine code")
    add("--write", action="store_true", help="put the new counts in counts.csv")
    add("--file", type=Path, help="this file's kernels, in place of the project's")
    add("--options", default="", help="the build options for --file")
    add("--group", default="64", metavar="SIZE", help="the work-group for --file: 64, 16x16 or largest")
    add("--profile", default="release", help="the cargo profile that was built")
    add("--library", type=Path, help="another libtuff.so than that build's")
    add("--no-validation", action="store_true", help="leave out the validation layer")
    add("--time-limit", type=float, default=300, metavar="SECONDS", help="for one kernel or step")
    return parser.parse_args()


def visit_chip(chip: Chip, stage: Stage, options: argparse.Namespace) -> Visit:
    build = ROOT / "target" / ("aarch64-unknown-linux-gnu" if stage.tree is ARM else "") / options.profile
    settings = Settings(
        build=build,
        library=(options.library or build / "libtuff.so").resolve(),
        only=re.compile(options.only),
        validate=not options.no_validation,
        time_limit=options.time_limit,
    )
    visit = Visit(chip, stage, settings)
    if options.file:
        program = Program(options.file.stem, options.file.resolve(), options.options, options.group)
        visit.launch([program])
        return visit
    visit.call_host()
    visit.run_application("host/interop", build / "interop", expected=r"byte \d+ of the image is")
    visit.launch(programs.of_project())
    visit.faults += claims.broken(visit)
    return visit


def print_code(visit: Visit) -> None:
    for name, pipeline in visit.kernels.items():
        print(f"-- {name}:", ", ".join(f"{name} {value}" for name, value in pipeline.statistics.items()))
        print(*pipeline.code, sep="\n")


def main() -> int:
    options = parse_arguments()
    chips = [CHIPS[name] for name in options.chip] if options.chip else NATIVE
    table = counts.load()
    failed = []
    with (
        tempfile.TemporaryDirectory(prefix="tuff-drivers") as work,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        stages = {}
        for tree in {chip.driver.tree for chip in chips}:
            stages[tree] = Stage(tree, Path(tempfile.mkdtemp(dir=work)))
            stages[tree].prepare()
        start = time.monotonic()
        for visit in pool.map(lambda chip: visit_chip(chip, stages[chip.driver.tree], options), chips):
            chip = visit.chip
            done = f"{len(visit.kernels)} kernels and {visit.steps} steps of host calls"
            print(f"== {chip.name}, {visit.facts.get('name')}: {done}")
            if options.code:
                print_code(visit)
            now = {name: counts.Counts.of(chip, pipeline) for name, pipeline in visit.kernels.items()}
            for line in counts.changes(table.get(chip.name, {}), now):
                print(f"   {line}")
            for fault in visit.faults:
                print(f"FAILED {fault}")
            sys.stdout.flush()
            if visit.faults:
                failed.append(chip.name)
            table[chip.name] = table.get(chip.name, {}) | now if options.only else now
    if options.write:
        counts.save(table)
    verdict = f"FAILED on {', '.join(failed)}" if failed else "all passed"
    print(f"== {verdict} ({time.monotonic() - start:.0f} s)")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
