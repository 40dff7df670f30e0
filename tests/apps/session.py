"""Starts programs on Tuff, in a scratch folder that holds all their caches."""

import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
Word = str | Path


class Failure(Exception):
    pass


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


@dataclass
class Session:
    tuff: Path
    folder: Path
    time_limit: float
    # Variables for every program of one check.
    variables: dict[str, str] = field(default_factory=dict)

    def start(self, *command: Word, check: bool = True) -> str:
        """Runs a program as it is, and returns all that it printed."""
        folders = {name: os.fspath(self.folder / "home") for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME")}
        shown = " ".join(map(str, command))
        try:
            ended = subprocess.run(
                command,
                cwd=self.folder,
                env={**os.environ, **folders, **self.variables},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=self.time_limit,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(f"{shown}: {error}") from error
        output = ended.stdout.decode(errors="replace")
        require(
            ended.returncode == 0 or not check, f"{shown} ended with {ended.returncode}:\n{output[-3000:]}"
        )
        return output

    def on_tuff(self, *command: Word, check: bool = True) -> str:
        return self.start(self.tuff, "run", "--", *command, check=check)

    def on_pocl(self, *command: Word, check: bool = True) -> str:
        vendors = self.folder / "pocl"
        vendors.mkdir(exist_ok=True)
        shutil.copy("/etc/OpenCL/vendors/pocl.icd", vendors)
        return self.start("env", f"OCL_ICD_VENDORS={vendors}", *command, check=check)

    def counted(self, *command: Word) -> tuple[str, int]:
        """Also counts kernel launches, and fails without any: the program has fallen back to the CPU."""
        trace = self.folder / "trace.json"
        trace.unlink(missing_ok=True)
        output = self.start(self.tuff, "run", "--trace", trace, "--", *command)
        launches = trace.read_text().count("clEnqueueNDRangeKernel") if trace.exists() else 0
        require(launches, f"{' '.join(map(str, command))} launched no kernel:\n{output[-3000:]}")
        return output, launches
