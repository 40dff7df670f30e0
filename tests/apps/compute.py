"""Programs that check their own results."""

import hashlib
import re
import shutil
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

from session import HERE, ROOT, Session, require


def last_line(output: str) -> str:
    return output.strip().splitlines()[-1]


def example(session: Session) -> str:
    output = session.on_tuff(session.tuff.with_name("edges"))
    require("Running on Tuff" in output, output)
    return last_line(output)


def interop(session: Session) -> str:
    if "cl_khr_external_memory_opaque_fd" not in session.on_tuff("clinfo", "--raw"):
        return "the device imports no memory"
    return last_line(session.on_tuff(session.tuff.with_name("interop")))


def matrices(session: Session) -> str:
    if "cl_khr_cooperative_matrix" not in session.on_tuff("clinfo", "--raw"):
        return "the device has no matrix units"
    return last_line(session.on_tuff(session.tuff.with_name("matrices"), "256"))


def clinfo(session: Session) -> str:
    output = session.on_tuff("clinfo")
    require(re.search(r"Platform Name +Tuff\n", output) and "Device Name" in output, output)
    errors = re.findall(r".*: error -\d+.*", output)
    require(not errors, "\n".join(errors))
    return f"{session.start('clinfo', '--version').strip()}: every query is answered"


def clpeak(session: Session) -> str:
    """It checks no results, and ends with 0 after an error, which it prints as `clCall (-code)`."""
    output = session.on_tuff("clpeak")
    require("Platform: Tuff" in output and "Kernel launch latency" in output, output)
    require(not re.search(r"\(-\d+\)|Tests skipped|Build Log", output), output)
    rates = re.findall(r"(?m) : +\d+\.\d+", output)
    return f"{len(rates)} measurements, and no error"


def clblast_counts(output: str) -> list[tuple[int, int]]:
    """The tests that passed and failed, in each precision. One that a device lacks has none."""
    sections = re.sub(r"\x1b\[[0-9;]*m", "", output).split("Starting tests for")[1:]
    require(sections, output[-3000:])
    found = [
        re.search(r"(?s)(\d+) test\(s\) passed.*?(\d+) test\(s\) failed", section) for section in sections
    ]
    require(
        all(counts or "skipped" in text for counts, text in zip(found, sections, strict=True)), output[-3000:]
    )
    return [(int(counts[1]), int(counts[2])) if counts else (0, 0) for counts in found]


# In CLBlast 1.5.3 these tests are wrong in half precision, which PoCL skips. The batched ones add two
# halves as if they were integers. The other writes its reference's index into a float and rounds it.
WRONG_IN_HALF = {"xamax", "xaxpybatched", "xgemmbatched"}


def clblast(session: Session, routines: list[str]) -> str:
    """A failure that PoCL has too is CLBlast's own."""
    passed = 0
    shared: list[str] = []
    ours: list[str] = []
    for routine in routines:
        command = (f"clblast_test_{routine}", "-q")
        # Its status is the number of failures, and above 128 means a signal.
        output = session.on_tuff("sh", "-c", '"$@"; echo "status $?"', "-", *command)
        require(int(output.split()[-1]) < 128, f"{routine} crashed:\n{output[-3000:]}")
        counts = clblast_counts(output)
        counts = counts[:-1] if routine in WRONG_IN_HALF else counts
        passed += sum(own[0] for own in counts)
        if any(own[1] for own in counts):
            peer = clblast_counts(session.on_pocl(*command, check=False))
            worse = any(own[1] > other[1] for own, other in zip(counts, peer, strict=False))
            (ours if worse else shared).append(routine + f" {counts}, on PoCL {peer}" * worse)
    require(passed and not ours, f"(passed, failed) by precision: {'; '.join(ours)}")
    as_well = f"; {', '.join(shared)} fail as they do on PoCL" if shared else ""
    return f"CLBlast: {passed} tests of {len(routines)} routines pass{as_well}"


def clblast_axpy(session: Session) -> str:
    return clblast(session, ["xaxpy"])


def clblast_gemm(session: Session) -> str:
    return clblast(session, ["xgemm"])


def clblast_all(session: Session) -> str:
    folder = Path(shutil.which("clblast_test_xaxpy") or ".").parent
    return clblast(session, sorted(path.name.split("_")[-1] for path in folder.glob("clblast_test_x*")))


def translated(session: Session) -> str:
    session.start("cc", HERE / "translated.c", "-o", "translated", "-lclblast", "-lOpenCL", "-lm")
    return last_line(session.on_tuff("./translated", HERE / "translated.cl"))


def mpi(session: Session) -> str:
    """The ranks start together, and the scratch folder's cache is empty."""
    session.start("mpicc", ROOT / "examples/mpi/heat.c", "-o", "heat", "-lOpenCL", "-lm")
    session.variables |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    mpirun = ["mpirun", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "3"]
    output = session.start(*mpirun, session.tuff, "run", "--", "./heat")
    require("3 ranks" in output and " 0 differ" in output, output)
    return last_line(output)


def pyopencl_kernels(session: Session) -> str:
    return last_line(session.on_tuff(sys.executable, HERE / "pyopencl_kernels.py"))


def pyopencl_suite(session: Session) -> str:
    """The suite is in PyOpenCL's source package. A test that PoCL fails too does not count."""
    name = f"pyopencl-{version('pyopencl')}"
    pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", "pyopencl"]
    session.start(*pip, name.replace("-", "=="))
    with tarfile.open(session.folder / f"{name}.tar.gz") as archive:
        archive.extractall(
            session.folder, [m for m in archive if m.name.startswith(f"{name}/test/")], filter="data"
        )
    shutil.move(session.folder / name / "test", session.folder)
    session.variables |= {"PYOPENCL_TEST": "0:0", "COLUMNS": "400"}

    def failures(output: str) -> set[str]:
        require(re.search(r"\d+ (passed|failed)", last_line(output)), output[-3000:])
        # That test reads an attribute that PyOpenCL does not have, and leaves it out for PoCL by name.
        lines = [line for line in output.splitlines() if "Image' object has no attribute 'image'" not in line]
        return set(re.findall(r"(?m)^(?:FAILED|ERROR) ([^\[ ]+)", "\n".join(lines)))

    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=no"]
    output = session.on_tuff(*pytest, "test", check=False)
    if failed := failures(output):
        ours = failed - failures(session.on_pocl(*pytest, *failed, check=False))
        require(not ours, f"these pass on PoCL: {' '.join(sorted(ours))}")
    return f"{name}: {last_line(output)}"


def tinygrad(session: Session) -> str:
    session.variables |= {"DEV": "CL"}
    output, launches = session.counted(sys.executable, HERE / "tinygrad_network.py")
    return f"{last_line(output)}, {launches} launches"


def tinygrad_local(session: Session) -> str:
    """At this level of DEBUG tinygrad prints each kernel's source."""
    session.variables |= {"DEV": "CL", "DEBUG": "4"}
    output = session.on_tuff(sys.executable, HERE / "tinygrad_local_memory.py")
    kernels = [source for source in output.split("__kernel ")[1:] if "__local " in source]
    require(len(kernels) >= 5, f"only {len(kernels)} kernels use local memory:\n{output[-3000:]}")
    verdict = next(line for line in output.splitlines() if line.startswith("tinygrad "))
    return f"{verdict}; {len(kernels)} kernels use local memory"


def pmcxcl(session: Session) -> str:
    return last_line(session.on_tuff(sys.executable, HERE / "pmcxcl_cube.py"))


def hashcat(session: Session) -> str:
    """Every run starts with hashcat's self-test. Two modes also find a word whose hash is made here."""
    common = ["hashcat", "-D", "1,2", "--force", "--potfile-disable", "--quiet", "-n", "1", "-u", "8"]
    (session.folder / "words").write_text("basalt\npumice\nrhyolite\n")
    for mode, algorithm in (("0", "md5"), ("1700", "sha512")):
        digest = hashlib.new(algorithm, b"pumice").hexdigest()
        output = session.on_tuff(*common, "-m", mode, digest, "words")
        require(f"{digest}:pumice" in output and "self-test failed" not in output, output)
    (session.folder / "words").write_text("basalt\nhashcat\n")
    for mode in ("3200", "17200"):
        about = session.start("hashcat", "-m", mode, "--example-hashes", "--machine-readable", "--quiet")
        sample = re.search(r'(?:"example_hash": "|Example\.Hash\.+: )([^"\s]+)', about)
        require(sample, about)
        output = session.on_tuff(*common, "-m", mode, sample[1] if sample else "", "words")
        require(":hashcat" in output and "self-test failed" not in output, output)
    return f"hashcat {session.start('hashcat', '--version').strip()}: modes 0, 1700, 3200 and 17200 pass"


def life(session: Session) -> str:
    """Each way runs with a cold cache, then a warm one: the driver is busy with other things at the end."""
    session.start("c++", "-Wall", "-Werror", HERE / "life.cpp", "-o", "life", "-ldl")
    ways = ["in-flight", "unflushed", "static-idle", "static-busy", "callback", "exit-in-callback", "unload"]
    for way in ways:
        session.variables |= {
            name: str(session.folder / way) for name in ("TUFF_CACHE_DIR", "MESA_SHADER_CACHE_DIR")
        }
        for _ in range(2):
            session.on_tuff("./life", way, session.tuff.with_name("libtuff.so"))
    return f"a program ends cleanly in {len(ways)} ways"
