#!/usr/bin/env python3
"""Runs piglit's `cl` profile into the folder given, and fails on any test that faults.txt does not explain.

Further arguments go to `piglit run`, such as `-t REGEX`.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path


def known_faults() -> set[str]:
    lines = Path(__file__).with_name("faults.txt").read_text().splitlines()
    return {line for line in lines if line and not line.startswith("#")}


def main() -> int:
    folder = Path(sys.argv[1]).resolve()
    command = ["piglit", "run", "cl", os.fspath(folder), "-o", "-c", "-l", "dummy", "--timeout", "300"]
    subprocess.run(command + sys.argv[2:], env={**os.environ, "PIGLIT_COMPRESSION": "none"}, check=True)
    tests = json.loads((folder / "results.json").read_text())["tests"]
    results = {name: test["result"] for name, test in tests.items()}
    faults = known_faults()
    failed = [name for name in results if results[name] not in ("pass", "skip") and name not in faults]
    for name in failed:
        print(f"{results[name]}: {name}\n{tests[name]['out'][-600:]}{tests[name]['err'][-600:]}")
    counts = Counter("listed as faulty" if name in faults else result for name, result in results.items())
    print(", ".join(f"{count} {result}" for result, count in counts.most_common()))
    # With no device, everything skips.
    return int(bool(failed) or counts["pass"] <= counts["skip"])


if __name__ == "__main__":
    sys.exit(main())
