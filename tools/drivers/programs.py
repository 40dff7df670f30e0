"""The project's kernels, and how each is built and launched."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from debian import ROOT

OWN = ROOT / "tools/drivers/kernels"
MODERN = "-cl-std=CL3.0"


@dataclass(frozen=True)
class Program:
    """Its kernels are known as `name/kernel`."""

    name: str
    path: Path
    options: str = ""
    # The size of a work-group, as tuff-drivers takes it, and the kernels that have another.
    group: str = "64"
    groups: dict[str, str] = field(default_factory=dict)
    # Those that the device must have.
    extensions: tuple[str, ...] = ()


def bench() -> list[Program]:
    """The groups are the benchmark's. Where it leaves the choice to the driver they have 256 items."""
    folder = ROOT / "tools/bench/src/kernels"
    squares = dict.fromkeys(
        ["gemm", "mandelbrot", "transpose", "stencil", "blur_bytes", "blur_image"], "16x16"
    )
    return [
        Program("bench", folder / "memory.cl", "", "256", squares),
        Program("bench", folder / "compute.cl", "", "256", squares),
        Program("bench", folder / "collectives.cl", MODERN, "256"),
    ]


def extensions_of(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"^#pragma OPENCL EXTENSION (\w+)", text, re.MULTILINE))


def example(path: Path) -> Program:
    extensions = extensions_of(path.read_text())
    # A host asks the device for these. Every chip here that has matrices has this shape.
    shape = "-DM=16 -DN=16 -DK=16 -DLANES=32" if "cl_khr_cooperative_matrix" in extensions else ""
    return Program("examples", path, shape, extensions=extensions)


def language_test(path: Path) -> Program:
    """tests/language/features.rs reads the same two things from a file."""
    text = path.read_text()
    standard = MODERN if text.startswith("// OpenCL C 3.0") else "-cl-std=CL1.2"
    options = f'{standard} -I "{path.parent}"'
    return Program(f"language/{path.stem}", path, options, "8", extensions=extensions_of(text))


def of_project() -> list[Program]:
    return [
        *bench(),
        *map(example, sorted(ROOT.glob("examples/*/*.cl"))),
        *map(language_test, sorted(ROOT.glob("tests/language/kernels/*.cl"))),
        Program("chains", OWN / "chains.cl"),
        Program("costs", OWN / "costs.cl"),
        Program("features", OWN / "features.cl", MODERN),
        Program("largest", OWN / "largest.cl", group="largest"),
        Program("waits", OWN / "waits.cl", MODERN, "256"),
    ]
