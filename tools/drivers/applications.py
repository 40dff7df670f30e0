"""Other people's kernels, from Debian's packages. They take long, so CI does not run them."""

import re
from collections.abc import Callable
from pathlib import Path

from debian import Tree
from programs import Program
from visit import Visit

KERNELS = Tree("kernels", ("darktable", "hashcat-data", "piglit"), with_dependencies=False)
CLBLAST = Tree("clblast", ("clblast-tests", "ocl-icd-libopencl1"))

# What hashcat defines for a GPU of no vendor that it knows.
HASHCAT_MACROS = {
    "KERNEL_STATIC": "1",
    "XM2S(x)": "#x",
    "M2S(x)": "XM2S(x)",
    "VENDOR_ID": "2147483648",
    "DEVICE_TYPE": "4",
    "LOCAL_MEM_TYPE": "1",
    "VECT_SIZE": "1",
    "DGST_R0": "0",
    "DGST_R1": "1",
    "DGST_R2": "2",
    "DGST_R3": "3",
    "DGST_ELEM": "16",
    "KERN_TYPE": "0",
    "ATTACK_EXEC": "11",
    "ATTACK_KERN": "3",
    "ATTACK_MODE": "3",
    # bcrypt keeps 4 KiB of local memory for each item.
    "FIXED_LOCAL_SIZE": "4",
}
# MD5, SHA-512, sha512crypt, bcrypt and WPA.
HASHCAT_FILES = ["m00000_a3-optimized", "m01700_a3-optimized", "m01800-pure", "m03200-pure", "m22000-pure"]


def darktable(visit: Visit) -> None:
    folder = KERNELS.folder / "usr/share/darktable/kernels"
    names = re.findall(r"^(\w+)\.cl", (folder / "programs.conf").read_text(), re.MULTILINE)
    options = f'-cl-fast-relaxed-math -I "{folder}"'
    launch(visit, [Program(f"darktable/{name}", folder / f"{name}.cl", options, "8x8") for name in names])


def hashcat(visit: Visit) -> None:
    folder = KERNELS.folder / "usr/share/hashcat/OpenCL"
    macros = HASHCAT_MACROS | {"INCLUDE_PATH": "."}
    options = " ".join([f'-I "{folder}"', *(f"-D {name}={value}" for name, value in macros.items())])
    launch(visit, [Program(f"hashcat/{name}", folder / f"{name}.cl", options, "4") for name in HASHCAT_FILES])


def piglit_test(path: Path) -> Program | None:
    """A test's first comment holds its settings. Those for one vendor's compiler are left out."""
    text = path.read_text(errors="replace")
    settings = dict(re.findall(r"^\s*(\w+): *([^#\n]*)", text.partition("!*/")[0], re.MULTILINE))
    if "device_regex" in settings or "clc_version_min" not in settings and "name" not in settings:
        return None
    standard = "-cl-std=CL2.0" if settings.get("clc_version_min", "").strip() == "20" else ""
    options = f"{standard} {settings.get('build_options', '')}"
    extensions = tuple(settings.get("require_device_extensions", "").split())
    return Program(f"piglit/{path.stem}", path, options, "16", extensions=extensions)


def piglit(visit: Visit) -> None:
    folder = KERNELS.libraries / "piglit"
    paths = [*folder.glob("tests/cl/program/execute/**/*.cl"), *folder.glob("generated_tests/cl/**/*.cl")]
    launch(visit, [program for program in map(piglit_test, sorted(paths)) if program])


def launch(visit: Visit, programs: list[Program]) -> None:
    """Builds are slow too, so here the filter must match a program's name."""
    visit.launch([program for program in programs if visit.settings.only.search(f"{program.name}/")])


def clblast(visit: Visit) -> None:
    """Its kernels are inside its library, so its own tests launch them."""
    libraries = (CLBLAST.libraries, CLBLAST.libraries / "blas")
    for test in sorted(CLBLAST.folder.glob("usr/bin/clblast_test_x*")):
        name = f"clblast/{test.name.removeprefix('clblast_test_')}"
        visit.run_application(name, [test, "-q"], expected="Completed all test-cases", libraries=libraries)


ALL: dict[str, tuple[Tree, Callable[[Visit], None]]] = {
    "clblast": (CLBLAST, clblast),
    "darktable": (KERNELS, darktable),
    "hashcat": (KERNELS, hashcat),
    "piglit": (KERNELS, piglit),
}
