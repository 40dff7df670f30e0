"""Runs one program on one driver, from empty caches."""

import hashlib
import json
import os
import re
import subprocess
import sys
import time
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from timing import Row

HERE = Path(__file__).resolve().parent
# Between them, these hold the caches of the programs and of every driver.
CACHES = (
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "TUFF_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "__GL_SHADER_DISK_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
)


class Failed(Exception):
    pass


@dataclass
class Figures:
    first_run: float
    rows: list[Row]


class Trial:
    def __init__(self, driver: str, folder: Path, small: bool, time_limit: float) -> None:
        self.folder = folder
        self.small = small
        self.deadline = time.time() + time_limit
        folders = {name: folder / name.strip("_").lower() for name in (*CACHES, "OCL_ICD_VENDORS")}
        for path in folders.values():
            path.mkdir(parents=True, exist_ok=True)
        library = Path(driver).resolve() if "/" in driver else driver
        (folders["OCL_ICD_VENDORS"] / "only.icd").write_text(f"{library}\n")
        self.variables = {**os.environ, **{name: str(path) for name, path in folders.items()}}
        self.variables.pop("OCL_ICD_FILENAMES", None)

    def run(self, *command: str) -> tuple[str, float]:
        """All that it prints, which also goes to the folder's log, and its time."""
        start = time.time()
        try:
            ended = subprocess.run(
                command,
                cwd=self.folder,
                env={**self.variables, "STARTED": str(start)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=self.deadline - start,
            )
        except subprocess.TimeoutExpired as error:
            raise Failed(
                f"passed the time limit:\n{(error.output or b'').decode(errors='replace')[-1000:]}"
            ) from None
        except OSError as error:
            raise Failed(error) from None
        seconds = time.time() - start
        output = ended.stdout.decode(errors="replace")
        with open(self.folder / "log", "a") as log:
            log.write(f"$ {' '.join(command)}\n{output}\n{seconds:.2f} s\n")
        if ended.returncode:
            raise Failed(f"ended with {ended.returncode}:\n{output[-1500:]}")
        return output, seconds

    def platform(self) -> str:
        names = "p = pyopencl.get_platforms()[0]; print(p.name, 'on', p.get_devices()[0].name)"
        return self.run(sys.executable, "-c", f"import pyopencl; {names}")[0].strip()


def script(name: str, trial: Trial) -> Figures:
    output, _ = trial.run(sys.executable, str(HERE / f"bench_{name}.py"), *["--small"] * trial.small)
    found = re.search(r"(?m)^RESULT (.*)", output)
    if not found:
        raise Failed(output[-1500:])
    figures = json.loads(found[1])
    return Figures(figures["first_run"], [Row(**row) for row in figures["rows"]])


# Each mode's algorithm, and the power of ten of the hashes that its row stands for.
HASHES = {
    "0": ("MD5", 9),
    "1800": ("sha512crypt", 3),
    "3200": ("bcrypt", 3),
    "8900": ("scrypt", 3),
    "22000": ("WPA", 3),
}


HASHCAT = ["hashcat", "--force", "-D", "1,2", "--backend-ignore-cuda", "--backend-ignore-hip", "--quiet"]


def check_scrypt(command: list[str], trial: Trial) -> None:
    """It has no self-test, so the kernels of its benchmark must find a word whose hash is made here."""
    digest = hashlib.scrypt(b"pumice", salt=b"basalt", n=16384, r=8, p=1, dklen=32)
    line = f"SCRYPT:16384:8:1:{b64encode(b'basalt').decode()}:{b64encode(digest).decode()}"
    output, _ = trial.run(*command, "-m", "8900", "-a", "3", "-O", "--potfile-disable", line, "pumic?h")
    if f"{line}:pumice" not in output:
        raise Failed(output[-1500:])


def hashcat(modes: list[str], trial: Trial) -> Figures:
    """Its benchmark starts with a self-test. It times its first launches, and a driver may compile during
    those, so the steady figure is a second run's."""
    command = [*HASHCAT, *["-n", "1", "-T", "1"] * trial.small]

    def benchmark(mode: str) -> tuple[Row, float]:
        output, seconds = trial.run(*command, "-b", "--machine-readable", "-m", mode)
        rate = re.search(rf"(?m)^\d+:{mode}:.*:([1-9]\d*)$", output)
        if not rate or "self-test failed" in output:
            raise Failed(output[-1500:])
        algorithm, power = HASHES[mode]
        return Row(f"{mode} ({algorithm}), 10^{power} hashes", 10**power / int(rate[1])), seconds

    figures = Figures(0, [])
    for mode in modes or (["0"] if trial.small else HASHES):
        row, seconds = benchmark(mode)
        figures.first_run += seconds
        figures.rows.append(Row(f"{row.name}, as its first run reports", row.seconds, counts=False))
        figures.rows.append(benchmark(mode)[0])
        if mode == "8900":
            check_scrypt(command, trial)
    return figures


def clpeak(trial: Trial) -> Figures:
    """The best of each test's vector widths. It checks no results."""
    output, seconds = trial.run(
        "clpeak", "--global-bandwidth", "--compute-sp", "--compute-dp", "--compute-integer"
    )
    titles = {
        "Global memory bandwidth": "10^9 bytes",
        "Single-precision compute": "10^9 float operations",
        "Double-precision compute": "10^9 double operations",
        "Integer compute (": "10^9 integer operations",
    }
    rows = []
    for title, name in titles.items():
        rates = re.findall(r"(?m)^ +\w+ +: +([\d.]+)$", output.partition(title)[2].split("\n\n")[0])
        if not rates:
            raise Failed(output[-1500:])
        rows.append(Row(name, 1 / max(map(float, rates))))
    return Figures(seconds, rows)


SCRIPTS = ("openmm", "clblast", "tinygrad", "opencv", "vkfft", "pmcxcl")
USUAL = (*SCRIPTS, "hashcat")


def program(name: str) -> Callable[[Trial], Figures]:
    """`hashcat:0:1800` chooses modes."""
    stem, *modes = name.split(":")
    if stem == "hashcat" and set(modes) <= set(HASHES):
        return partial(hashcat, modes)
    if name in SCRIPTS:
        return partial(script, name)
    if name == "clpeak":
        return clpeak
    raise ValueError(f"there is no program {name}")
