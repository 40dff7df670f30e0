#!/usr/bin/env python3
"""Runs kernels and host calls through Mesa's drivers for GPUs that are not there. Fails on a crash, a refused
pipeline, a validation message or a broken claim, and reports how the counts differ from counts.csv."""

import argparse
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import applications
import claims
import counts
import peers
import programs
from chips import EMULATED, NATIVE, Chip, Stage
from counts import Counts
from debian import ARM, PEERS, ROOT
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
    add("--peers", action="store_true", help="the benchmark's kernels, beside clang's and Rusticl's")
    add("--application", choices=applications.ALL, help="its kernels, in place of the project's")
    add("--file", type=Path, help="this file's kernels, in place of the project's")
    add("--options", default="", help="the build options for --file")
    add("--group", default="64", metavar="SIZE", help="the work-group for --file: 64, 16x16 or largest")
    add("--profile", default="release", help="the cargo profile that was built")
    add("--library", type=Path, help="another libtuff.so than that build's")
    add("--no-validation", action="store_true", help="leave out the validation layer")
    add("--time-limit", type=float, default=300, metavar="SECONDS", help="for one kernel or step")
    options = parser.parse_args()
    if options.write and (options.file or options.peers or options.application):
        parser.error("--write needs a run of all the project's files")
    if options.peers and any(CHIPS[name] not in peers.NAMES for name in options.chip or []):
        parser.error(f"only these chips have a peer: {', '.join(chip.name for chip in peers.NAMES)}")
    return options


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
        visit.launch([Program(options.file.stem, options.file.resolve(), options.options, options.group)])
    elif options.application:
        tree, run = applications.ALL[options.application]
        tree.unpack()
        run(visit)
    elif options.peers:
        visit.launch(programs.bench())
        visit.peer = peers.instructions(visit, programs.bench())
    else:
        visit.call_host()
        visit.run_application("host/interop", [build / "interop"], expected=r"byte \d+ of the image is")
        visit.launch(programs.of_project())
        visit.faults += claims.broken(visit)
    return visit


def visit_chips(chips: list[Chip], options: argparse.Namespace) -> Iterator[Visit]:
    # Tuff and Rusticl must have the same Mesa.
    trees = {chip: PEERS if options.peers else chip.driver.tree for chip in chips}
    with tempfile.TemporaryDirectory(prefix="tuff-drivers") as work:
        stages = {tree: Stage(tree, Path(work) / tree.name) for tree in trees.values()}
        for stage in stages.values():
            stage.prepare()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            yield from pool.map(lambda chip: visit_chip(chip, stages[trees[chip]], options), chips)


def report(visit: Visit, before: dict[str, Counts], with_code: bool) -> None:
    done = f"{len(visit.kernels)} kernels, {visit.steps} steps, {visit.pipelines} pipelines"
    print(f"== {visit.chip.name}, on {visit.chip.driver.name}: {done}")
    if with_code:
        for name, pipeline in visit.kernels.items():
            print(f"-- {name}:", ", ".join(f"{key} {value}" for key, value in pipeline.statistics.items()))
            print(*pipeline.code, sep="\n")
    for line in counts.changes(before, visit.counts()):
        print(f"   {line}")
    for fault in visit.faults:
        print(f"FAILED {fault}")
    sys.stdout.flush()


def main() -> int:
    options = parse_arguments()
    chips = [CHIPS[name] for name in options.chip or []] or (list(peers.NAMES) if options.peers else NATIVE)
    table = counts.load()
    visits = []
    for visit in visit_chips(chips, options):
        report(visit, table.get(visit.chip.name, {}), options.code)
        visits.append(visit)

    if options.peers:
        print(peers.table(visits))
    if options.write:
        for visit in visits:
            kept = table.get(visit.chip.name, {}) if options.only else {}
            table[visit.chip.name] = kept | visit.counts()
        counts.save(table)
    failed = [visit.chip.name for visit in visits if visit.faults]
    print(f"== FAILED on {', '.join(failed)}" if failed else "== all passed")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
