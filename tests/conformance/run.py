#!/usr/bin/env python3
"""Runs a build of the Khronos OpenCL CTS on Tuff, and records the results. Needs only Python 3.10.

An interrupted pass resumes where it stopped, as long as the library is the same file. New results are
merged into the record case by case, and each run lists the Tuff commits that it was made on.
"""

import argparse
import json
import math
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import device
import records
from runs import RUNS, Run
from suite import Outcome, Suite, slug

ROOT = Path(__file__).resolve().parents[2]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cts", type=Path, help="the CTS's build folder")
    add(
        "runs",
        nargs="*",
        metavar="RUN[:CASE]",
        help="names or folders of runs, and cases; * matches anything",
    )
    add("--further", action="store_true", help="with no RUN: also the runs that clvk has no figure for")
    add("--full", action="store_true", help="full mode, not reduced")
    add("--reduction", type=int, metavar="N", help="thin the inputs of math, conversions and half N times")
    add("--unsettled", action="store_true", help="only cases that the record has as failed, or lacks")
    add("--fresh", action="store_true", help="do not resume")
    add("--jobs", type=int, default=os.cpu_count(), help="programs to run at once")
    add("--time-limit", type=float, default=1800, metavar="SECONDS", help="for one case; past it, it fails")
    add("--stop-after", type=float, default=math.inf, metavar="SECONDS", help="leave the rest as not run")
    add("--library", type=Path, default=ROOT / "target/release/libtuff.so")
    add("--work", type=Path, default=ROOT / "target/cts", help="the folder for logs and progress")
    add("--record", type=Path, metavar="FILE", help="default: results/<device>.json")
    add("--no-record", action="store_true", help="only report")
    add("--cts-commit", help="where git cannot tell")
    add("--tuff-commit", help="where git cannot tell")
    return parser.parse_intermixed_args()


def commit_of(folder: Path) -> str:
    try:
        command = ["git", "-C", os.fspath(folder), "describe", "--always", "--abbrev=40", "--exclude=*"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def cts_source(folder: Path) -> Path | None:
    for cache in (folder / "CMakeCache.txt", folder.parent / "CMakeCache.txt"):
        if cache.exists() and (source := re.search(r"CMAKE_HOME_DIRECTORY:\w+=(.*)", cache.read_text())):
            return Path(source[1])
    return None


def cts_commit(folder: Path) -> str:
    source = cts_source(folder)
    return commit_of(source) if source else "unknown"


def device_label(info: dict[str, str]) -> str:
    if "SwiftShader" in info["deviceName"]:
        return "swiftshader"
    if "llvmpipe" not in info["deviceName"]:
        return slug(info["deviceName"]).lower()
    mesa = re.search(r"Mesa (\d+)", " ".join(info.values()))
    return f"lavapipe-{mesa[1]}" if mesa and int(mesa[1]) < 26 else "lavapipe"


@dataclass
class Plan:
    run: Run
    arguments: list[str]
    # Every case of the run, and those to run now.
    cases: list[str]
    chosen: list[str]
    note: str

    def key(self, case: str) -> str:
        return " ".join([self.run.name, *self.arguments, case])


def case_patterns(run: Run, options: argparse.Namespace) -> list[str]:
    if not options.runs:
        return ["*"] if options.further or not run.further else []
    names = [run.name.lower(), *Path(run.command.split()[0].lower()).parts[:-1]]
    choices = [choice.partition(":") for choice in options.runs]
    return [case or "*" for name, _, case in choices if any(fnmatchcase(n, name.lower()) for n in names)]


def make_plan(run: Run, suite: Suite, options: argparse.Namespace, known: dict[str, str]) -> Plan:
    arguments, note = run.command.split()[1:], ""
    cases = [case for case in suite.cases(run) if case.startswith(run.prefixes[options.full])]
    if not options.full:
        arguments += ["--wimpy"]
        arguments += run.shortened
        arguments += [f"-[{options.reduction}]"] if run.reducible and options.reduction else []
    if run.needs and run.needs not in options.extensions:
        cases, note = [], f"Tuff does not offer `{run.needs}`."
    if run.settings:
        note = f"Run with `{' '.join(run.settings)}`."
    if run.two_devices and suite.twice:
        note = "The driver is listed twice, which gives two devices."
    if not suite.program(run).exists():
        note = "The CTS build lacks this program."
    patterns = case_patterns(run, options)
    chosen = [case for case in cases if any(fnmatchcase(case, pattern) for pattern in patterns)]
    if options.unsettled:
        chosen = [case for case in chosen if known.get(case, "fail") == "fail"]
    return Plan(run, arguments, cases, chosen, note)


def execute(plans: list[Plan], suite: Suite, journal: Path, jobs: int) -> dict[str, Outcome]:
    """Runs what the journal lacks, adding to it as each batch ends."""
    lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
    done = {key: Outcome(**outcome) for key, outcome in map(json.loads, lines)}
    total = sum(len(plan.chosen) for plan in plans)
    with ThreadPoolExecutor(jobs) as pool, journal.open("a") as file:
        batches = {}
        for plan in plans:
            left = [case for case in plan.chosen if plan.key(case) not in done]
            for first in range(0, len(left), plan.run.batch):
                cases = left[first : first + plan.run.batch]
                batches[pool.submit(suite.execute, plan.run, plan.arguments, cases)] = plan
        finished = sum(plan.key(case) in done for plan in plans for case in plan.chosen)
        print(f"{total} cases, {finished} of them done earlier", flush=True)
        for batch in as_completed(batches):
            plan = batches[batch]
            for outcome in batch.result():
                finished += 1
                done[plan.key(outcome.case)] = outcome
                print(json.dumps([plan.key(outcome.case), asdict(outcome)]), file=file, flush=True)
                line = f"[{finished}/{total}] {outcome.result} {outcome.run}: {outcome.case}"
                line += f" ({outcome.seconds:.1f} s)"
                if outcome.result == "fail":
                    line += f" {outcome.cause} {suite.log(plan.run, outcome.case)}"
                print(line, flush=True)
    return done


def merge(record: records.Record, plan: Plan, outcomes: list[Outcome], options: argparse.Namespace) -> None:
    """Reports what changed in one run, and updates its entry."""
    name = plan.run.name
    old, before = record["test-results"].get(name, {}), records.results(record, name)
    for outcome in outcomes:
        if before.get(outcome.case, outcome.result) != outcome.result:
            print(f"changed: {name}: {outcome.case}: {before[outcome.case]} -> {outcome.result}")
    how = {
        "arguments": plan.arguments,
        "mode": "full" if options.full else "reduced",
        "cts-commit": options.cts_commit,
    }
    is_replaced = before.keys() & plan.cases <= {outcome.case for outcome in outcomes}
    if is_replaced or any(old.get(field) != value for field, value in how.items()):
        old, before = {}, {}
    results = {**before, **{outcome.case: outcome.result for outcome in outcomes}}
    causes = {**old.get("causes", {}), **{outcome.case: outcome.cause for outcome in outcomes}}
    seconds = {**old.get("seconds", {}), **{outcome.case: round(outcome.seconds, 1) for outcome in outcomes}}
    record["test-results"][name] = {
        **how,
        "tuff-commits": list(dict.fromkeys([*old.get("tuff-commits", []), options.tuff_commit])),
        "duration": records.clock(sum(seconds.values())),
        "seconds": {case: taken for case, taken in seconds.items() if taken},
        "has_results": bool(results),
        "results": results,
        "retcode": int("fail" in results.values()),
        "causes": {case: cause for case, cause in causes.items() if cause},
        "not-run": [case for case in plan.cases if case not in results],
        "note": plan.note,
    }


def main() -> int:
    options = parse_arguments()
    folder = options.cts.resolve()
    folder = folder / "test_conformance" if (folder / "test_conformance").is_dir() else folder
    if not any((folder / run.command.split()[0]).exists() for run in RUNS):
        sys.exit(f"{options.cts} holds no built CTS program")
    for choice in options.runs:
        if not any(case_patterns(run, argparse.Namespace(runs=[choice])) for run in RUNS):
            sys.exit(f"no run matches {choice}; there are: {', '.join(run.name for run in RUNS)}")
    options.cts_commit = options.cts_commit or cts_commit(folder)
    options.tuff_commit = options.tuff_commit or commit_of(ROOT)

    work = device.select(options.library, options.work)
    info = device.Device().info()
    label, options.extensions = device_label(info), info["extensions"].split()
    label += f"-as-{profile}" if (profile := os.environ.get("TUFF_PROFILE")) else ""
    path = options.record or records.FOLDER / f"{label}.json"
    record = records.load(path)
    print(f"{info['deviceName']}, {info['deviceVersion']}")

    stop = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    deadline = time.monotonic() + options.stop_after
    twice = device.driver_twice(work)
    suite = Suite(folder, work / label, dict(os.environ), twice, options.time_limit, deadline, stop)
    wanted = [run for run in RUNS if case_patterns(run, options)]
    plans = [make_plan(run, suite, options, records.results(record, run.name)) for run in wanted]
    journal = work / f"{label}.jsonl"
    if options.fresh:
        journal.unlink(missing_ok=True)
    done = execute(plans, suite, journal, options.jobs)

    everything = {}
    for plan in plans:
        outcomes = [done[plan.key(case)] for case in plan.chosen if plan.key(case) in done]
        everything.update({plan.key(outcome.case): outcome.result for outcome in outcomes})
        if outcomes or not plan.cases:
            merge(record, plan, outcomes, options)
    passed, failed, skipped = records.count(everything)
    missing = sum(len(plan.chosen) for plan in plans) - len(everything)
    print(f"{passed} passed, {failed} failed, {skipped} skipped, {missing} not run")
    if not options.no_record:
        records.save(path, {**record, "system-info": info})
        print(f"recorded in {path}")
    return int(failed + missing > 0)


if __name__ == "__main__":
    sys.exit(main())
