#!/usr/bin/env python3
"""Checks the Android package without a phone: its layout, and each library's ELF headers."""

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PACKAGING = Path(__file__).resolve().parents[2] / "icd/packaging"
MACHINES = {"arm64-v8a": "AArch64", "x86_64": "X86-64"}
PAGE_BYTES = 16384


def column(file: str, index: int) -> set[str]:
    lines = (PACKAGING / file).read_text().splitlines()
    return {line.split()[index] for line in lines if line and not line.startswith("#")}


def check_library(library: Path, abi: str) -> None:
    def elf(option: str) -> str:
        return subprocess.check_output(["readelf", "-W", option, library], text=True, env={"LC_ALL": "C"})

    assert MACHINES[abi] in elf("-h")
    segments = elf("-l")
    assert all(int(size, 16) >= PAGE_BYTES for size in re.findall(r"(?m)^ +LOAD .* (0x\w+)$", segments)), (
        segments
    )
    # Android has no thread-local segments before level 29. Without the other, a panic could not be caught.
    assert " TLS " not in segments and "GNU_EH_FRAME" in segments, segments
    dynamic = elf("-d")
    assert "soname: [libOpenCL.so]" in dynamic and "TEXTREL" not in dynamic, dynamic
    assert set(re.findall(r"Shared library: \[(.*)\]", dynamic)) <= column("android-imports.txt", 0), dynamic

    symbols = re.findall(r"(?m)^ *\d+: \w+ +\w+ \w+ +GLOBAL \w+ +(\w+) (\w+)", elf("--dyn-syms"))
    imports = {name for section, name in symbols if section == "UND"}
    exports = {name for section, name in symbols if section not in ("UND", "ABS")}
    assert "__android_log_write" in imports
    assert not (newer := imports - column("android-imports.txt", 1)), f"not known to be in level 24: {newer}"
    assert not (differing := exports ^ column("symbols.txt", 0)), differing


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(sys.argv[1]) as package:
        package.extractall(folder)
        root = Path(folder)
        assert 'minSdkVersion="24"' in (root / "AndroidManifest.xml").read_text()
        assert json.loads((root / "prefab/prefab.json").read_text())["schema_version"] == 2
        module = root / "prefab/modules/OpenCL"
        assert "export_libraries" in json.loads((module / "module.json").read_text())
        assert (module / "include/tuff.h").exists()
        abis = sorted(path.name for path in (root / "jni").iterdir())
        assert abis
        for abi in abis:
            libraries = module / f"libs/android.{abi}"
            assert json.loads((libraries / "abi.json").read_text())["abi"] == abi
            assert (libraries / "libOpenCL.so").read_bytes() == (
                root / f"jni/{abi}/libOpenCL.so"
            ).read_bytes()
            check_library(libraries / "libOpenCL.so", abi)
    print(f"wrote and checked {sys.argv[1]}, for {' and '.join(abis)}")


main()
