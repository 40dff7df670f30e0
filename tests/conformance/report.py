#!/usr/bin/env python3
"""Writes docs/conformance.md from the recorded results, beside the results that clvk publishes."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import records
import skips
from runs import RUNS

INTRODUCTION = """\
# Conformance

Tuff's results on the [Khronos OpenCL CTS](https://github.com/KhronosGroup/OpenCL-CTS), beside those that
[clvk](https://github.com/kpet/clvk) publishes in its `tests/conformance/`. Tuff has not been submitted to
Khronos and is not certified.

Each cell counts cases that pass / fail / skip. A crash or a time-out is a failure. The two projects ran
different commits of the CTS, so their numbers of cases differ. `tests/conformance/report.py` writes this
page from `tests/conformance/results/`, and takes the reason for each skipped case from `skips.py`.

## Running it

Build the CTS, then give `make` its build folder. `ARGS=--help` lists the options.

```sh
make cts CTS=~/OpenCL-CTS/build                         # the usual runs, in reduced mode
make cts CTS=~/OpenCL-CTS/build ARGS='api math:sin*'    # some runs and cases
tests/conformance/report.py --clvk-lavapipe FILE --clvk-gpu FILE
```

A pass resumes where it stopped, reports what changed, and updates the device's record. If `VK_DRIVER_FILES`
names one driver, the runs that can use a second device get that driver twice.

A case fails after half an hour, and `--time-limit` changes that. On two cores, the `3D` cases of the image
kernels can take longer. So can `vector_creation` under a phone's profile, since lavapipe takes minutes to
compile each of its `long16` kernels. Its recorded pass had most of those in Mesa's cache.

The CTS's `gl` and `gles` suites need a display. Under Xvfb, on lavapipe and llvmpipe of Mesa 26, `gl` passes
its 36 cases and `gles` its 13, at commit 3cd0450. Three of the 36 do nothing, since Tuff shares no
multi-sample images. On the H200, `gl` is "OpenCL-GL Sharing" in full mode, under Xvfb with NVIDIA's GLX.

## A run for Khronos

```sh
make cts CTS=~/OpenCL-CTS/build SUBMISSION=1
```

This runs every line of the CTS's `opencl_conformance_tests_full.csv` in full mode on the first device, the
cheapest first. Build the CTS from a tag that Khronos accepts, and choose the device with `TUFF_DEVICE`. It
takes days on a small GPU, and prints a rough estimate of the time left. Stop it at any time: the same
command goes on, and repeats only what did not pass. Another build of the library starts afresh.
`ARGS='--jobs 8'` runs eight programs at once.

It ends by naming a folder. Send `conformance.txt` from there, and `submission_details.txt` once you have
added your company, contact and product to it. A copy of its `summary.json` in `results/full` gives this page
a section.

`compiler_defines_for_extensions` fails with the CTS's commit b8f8906c, whose list of extensions lacks
three that Khronos has ratified: `cl_khr_async_work_group_copy_fence`, `cl_khr_work_group_uniform_arithmetic`
and `cl_khr_spirv_extended_debug_info`. It passes if you [hide them](runtime.md#settings) with
`TUFF_EXTENSIONS`, or add them to that list. The list has a part for extensions without a macro, where the
third belongs. Say in the form which you did.
"""

# Failures that are not Tuff's, or probably not.
NO_LINEAR_IMAGE = "the test asks Vulkan for a linear image of this shape, which NVIDIA's driver lacks"
UNCHECKED_ALLOCATION = "the test binds memory that Vulkan has refused to allocate, which crashes the driver"
EXPLAINED = {
    "test_image_single_queue": UNCHECKED_ALLOCATION,
    "test_image_multiple_queue": UNCHECKED_ALLOCATION,
    "atomic_fetch_add": "the test wants a half's NaN to have the host's bits; it passes if it takes any NaN",
    "test_consistency_external_for_1dimage": NO_LINEAR_IMAGE,
    "test_consistency_external_for_3dimage": NO_LINEAR_IMAGE,
    "compiler_defines_for_extensions": "the test's list [lacks three extensions](#a-run-for-khronos)",
    "inclusive_scopes_global_fence": "the test's kernel has a data race: its release fence follows the"
    " atomic that should publish the data, and its acquire fence precedes the one that reads. That allows"
    " this failure, but is not proven to be its cause. It came once, on a busy GPU, and not in 52 more runs",
    "svm_atomic_fetch_add": (
        "a race in the test, which it loses now and then: its host threads add floating-point numbers "
        "under a mutex that the device does not take. It passes once they use compare-and-swap"
    ),
    "bufferreadwriterect": "a fault of the test: with this GPU's sizes it draws a copy whose ends overlap"
    " at the pitches that it passes, though not at those that it checks, and the specification requires"
    " `CL_MEM_COPY_OVERLAP`; it passes with some other seeds",
    "test_buffer_multiImport_diffCtx": "a fault of the test: it imports the semaphores of two contexts into"
    " one Vulkan semaphore, so that the second replaces the first, and then waits for the first;"
    " it passes when each context has semaphores of its own",
}
# The same for runs in full mode.
EXPLAINED_RUNS = {"Compiler": EXPLAINED["compiler_defines_for_extensions"]}


def cell(outcomes: dict[str, str]) -> str:
    return " / ".join(f"{number:,}" for number in records.count(outcomes))


def own_cell(record: records.Record, run: str) -> str:
    entry = record["test-results"].get(run, {})
    if not entry.get("results"):
        return "not run"
    return cell(entry["results"]) + (f", {len(entry['not-run'])} not run" if entry["not-run"] else "")


def total(record: records.Record, runs: list[str]) -> str:
    return cell(
        {f"{run} {case}": result for run in runs for case, result in records.results(record, run).items()}
    )


def compared(record: records.Record, peer: records.Record, peer_title: str) -> Iterator[str]:
    yield f"| Run | Tuff | {peer_title} |\n|---|--:|--:|"
    for further in (False, True):
        names = [run.name for run in RUNS if run.further == further]
        for name in names:
            theirs = records.results(peer, name)
            yield f"| {name} | {own_cell(record, name)} | {cell(theirs) if theirs else 'no results'} |"
        yield f"| **These {len(names)} runs** | **{total(record, names)}** | **{total(peer, names)}** |"


def alone(record: records.Record) -> Iterator[str]:
    yield "| Run | Tuff |\n|---|--:|"
    for name in record["test-results"]:
        yield f"| {name} | {own_cell(record, name)} |"


def section(record: records.Record, suffix: str, table: Iterator[str]) -> Iterator[str]:
    entries, info = record["test-results"], record["system-info"]
    commits = {c[:8] for entry in entries.values() if entry["results"] for c in entry["tuff-commits"]}

    def listed(values: set[str]) -> str:
        return ", ".join(sorted(values))

    yield f"## {info['deviceName']}{suffix}\n"
    yield f"{info['deviceVersion']}. Mode: {listed({entry['mode'] for entry in entries.values()})}."
    yield f"CTS commit: {listed({entry['cts-commit'][:12] for entry in entries.values()})}."
    yield f"Tuff commits: {listed(commits)}.\n"
    yield from table
    yield ""
    for name, entry in entries.items():
        thinned = [argument[2:-1] for argument in entry["arguments"] if argument.startswith("-[")]
        causes = entry["causes"] | EXPLAINED
        failed = [
            f"`{case}`" + (f" ({causes[case]})" if case in causes else "")
            for case, result in entry["results"].items()
            if result == "fail"
        ]
        notes = [entry["note"]] if entry["note"] else []
        if name == "SVM (two devices)" and failed:
            notes += ["An allocation [serves one GPU](sharing.md#shared-virtual-memory)."]
        notes += [f"The reduction factor is {factor}." for factor in thinned]
        notes += [f"Failed: {', '.join(failed)}."] if failed else []
        notes += [f"Not run: {', '.join(entry['not-run'])}."] if entry["not-run"] else []
        if notes:
            yield f"- {name}: {' '.join(notes)}"
    yield ""


def skipped(record: records.Record, label: str) -> Iterator[str]:
    cases: dict[str, list[str]] = {text: [] for text in skips.REASONS}
    for run in record["test-results"]:
        for case, result in records.results(record, run).items():
            if result == "skip":
                cases[skips.reason(label, run, case)].append(f"`{case}`")
    if not any(cases.values()):
        return
    yield "| Skipped because | Cases |\n|---|---|"
    for text, repeated in cases.items():
        if names := list(dict.fromkeys(repeated)):
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            yield f"| {text} | {', '.join(names[:3])}{more} |"
    yield ""


def full_mode(path: Path) -> Iterator[str]:
    summary = json.loads(path.read_text())
    yield f"## {summary['device']}, in full mode\n"
    yield f"The runs of the CTS's own list, up to {summary['jobs']} at a time."
    yield f"CTS commit: {summary['cts-commit'][:12]}. Tuff commit: {summary['tuff-commit'][:8]}.\n"
    yield "| Result | Count | Runs |\n|---|--:|---|"
    for result in ("pass", "fail", "not run"):
        names = [name for name, own in summary["results"].items() if own == result]
        yield f"| {result.capitalize()} | {len(names)} | {', '.join(names)} |"
    yield ""
    for name, result in summary["results"].items():
        if result == "fail" and name in EXPLAINED_RUNS:
            yield f"- {name}: {EXPLAINED_RUNS[name]}."
    yield ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clvk-lavapipe", type=Path, required=True, help="clvk's results on lavapipe")
    parser.add_argument("--clvk-gpu", type=Path, required=True, help="clvk's results on a GTX 1050 Ti")
    options = parser.parse_args()
    for path in (options.clvk_lavapipe, options.clvk_gpu):
        if not path.exists():
            parser.error(f"{path} does not exist")
    lines = [INTRODUCTION]
    for path in sorted(records.FOLDER.glob("*.json")):
        record, (device, _, profile) = records.load(path), path.stem.partition("-as-")
        if profile or device.startswith("swiftshader"):
            table = alone(record)
        elif device.startswith("lavapipe"):
            table = compared(record, records.load(options.clvk_lavapipe), "clvk (Mesa 26.1, reduced)")
        else:
            table = compared(record, records.load(options.clvk_gpu), "clvk (GTX 1050 Ti, full)")
        lines += section(record, f", as `{profile}`" if profile else "", table)
        lines += skipped(record, path.stem)
    for path in sorted(records.FOLDER.glob("full/*.json")):
        lines += full_mode(path)
    (records.FOLDER.parents[2] / "docs/conformance.md").write_text("\n".join(lines).rstrip() + "\n")


if __name__ == "__main__":
    main()
