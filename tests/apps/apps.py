#!/usr/bin/env python3
"""Runs real programs on Tuff, unmodified, and checks their results."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import compute
import installation
import media
import stacks
from session import ROOT, Failure, Session

QUICK = {
    "example": compute.example,
    "interop": compute.interop,
    "matrices": compute.matrices,
    "clinfo": compute.clinfo,
    "pyopencl-kernels": compute.pyopencl_kernels,
    "clblast-axpy": compute.clblast_axpy,
    "tinygrad-local": compute.tinygrad_local,
    "translated": compute.translated,
    "mpi": compute.mpi,
    "life": compute.life,
    "install": installation.install,
    "embedding": installation.embedding,
    "stand-in": installation.stand_in,
}
ALL = QUICK | {
    "opencv": media.opencv,
    "ffmpeg": media.ffmpeg,
    "darktable": media.darktable,
    "tinygrad": compute.tinygrad,
    "hashcat": compute.hashcat,
    "pmcxcl": compute.pmcxcl,
    "sycl": stacks.sycl,
    "dpnp": stacks.dpnp,
    "pyopencl-suite": compute.pyopencl_suite,
    "clpeak": compute.clpeak,
    "clblast-gemm": compute.clblast_gemm,
    "clblast": compute.clblast_all,
    "packages": installation.packages,
    "cargo-install": installation.cargo_install,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"any of {', '.join(ALL)}; default: all")
    parser.add_argument("--quick", action="store_true", help=f"only {', '.join(QUICK)}")
    parser.add_argument("--tuff", type=Path, default=ROOT / "target/release/tuff")
    parser.add_argument("--time-limit", type=float, default=7200, metavar="SECONDS", help="for one program")
    options = parser.parse_args()
    if unknown := set(options.checks) - set(ALL):
        parser.error(f"there is no check named {', '.join(unknown)}")
    failed = False
    for name in options.checks or (QUICK if options.quick else ALL):
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="tuff-apps") as folder:
            try:
                verdict = "ok: " + ALL[name](
                    Session(options.tuff.resolve(), Path(folder), options.time_limit)
                )
            except Failure as failure:
                verdict, failed = f"FAILED: {failure}", True
        print(f"{name} ({time.monotonic() - start:.0f} s) {verdict}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
