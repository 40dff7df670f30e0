#!/usr/bin/env python3
"""Runs clpeak and hashcat's benchmark on two drivers, and prints the first one's time over the second's."""

import argparse
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

Rates = dict[str, float]
Runner = Callable[[list[str]], str]


def clpeak(run: Runner) -> Rates:
    """The best of each test's vector widths."""
    output = run(["clpeak", "--global-bandwidth", "--compute-sp", "--compute-dp", "--compute-integer"])
    titles = {
        "Global memory bandwidth": "bandwidth, GB/s",
        "Single-precision compute": "float, GFLOP/s",
        "Double-precision compute": "double, GFLOP/s",
        "Integer compute (": "integer, GIOP/s",
    }
    sections = {unit: output.partition(title)[2].split("\n\n")[0] for title, unit in titles.items()}
    figures = {unit: re.findall(r"(?m)^ +\w+ +: +([\d.]+)$", text) for unit, text in sections.items()}
    if not all(figures.values()):
        raise SystemExit(output)
    return {f"clpeak {unit}": max(map(float, rates)) for unit, rates in figures.items()}


def hashcat(run: Runner) -> Rates:
    """Its self-test checks each kernel first."""
    common = [
        "hashcat",
        "-b",
        "--force",
        "-D",
        "1,2",
        "--backend-ignore-cuda",
        "--machine-readable",
        "--quiet",
    ]
    outputs = {mode: run([*common, "-m", mode]) for mode in ("0", "1700")}
    rates = {mode: re.findall(rf"(?m)^\d+:{mode}:.*:(\d+)$", output) for mode, output in outputs.items()}
    if not all(rates.values()) or any("self-test failed" in output for output in outputs.values()):
        raise SystemExit("\n".join(outputs.values()))
    return {f"hashcat mode {mode}, MH/s": int(rate[0]) / 1e6 for mode, rate in rates.items()}


PROGRAMS = {"clpeak": clpeak, "hashcat": hashcat}


def measure(driver: str, programs: list[str]) -> Rates:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "only.icd").write_text(f"{Path(driver).resolve() if '/' in driver else driver}\n")
        variables = {
            **os.environ,
            "OCL_ICD_VENDORS": folder,
            "XDG_CACHE_HOME": folder,
            "XDG_DATA_HOME": folder,
        }

        def run(command: list[str]) -> str:
            ended = subprocess.run(
                command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
            return ended.stdout

        print(f"{driver}: {' '.join(run(['clinfo', '-l']).split())}", flush=True)
        return {name: rate for program in programs for name, rate in PROGRAMS[program](run).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", help="a library, as an .icd file names it")
    parser.add_argument("peer")
    parser.add_argument("--only", choices=PROGRAMS, action="append")
    options = parser.parse_args()
    subject, peer = (
        measure(driver, options.only or list(PROGRAMS)) for driver in (options.subject, options.peer)
    )
    print("\n| Work | Subject | Peer | Ratio |\n|---|--:|--:|--:|")
    for name in subject:
        print(f"| {name} | {subject[name]:,.0f} | {peer[name]:,.0f} | {peer[name] / subject[name]:.2f} |")


if __name__ == "__main__":
    main()
