"""Starts the programs of a CTS build, and turns whatever they do into an outcome for each case."""

import json
import os
import re
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from runs import Run


@dataclass(frozen=True)
class Outcome:
    run: str
    case: str
    result: str
    seconds: float
    # Why a case failed without saying so itself.
    cause: str = ""


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")


@dataclass
class Suite:
    folder: Path
    logs: Path
    environment: dict[str, str]
    # What to add to that for a second device.
    twice: dict[str, str]
    time_limit: float
    # When to stop altogether, on the monotonic clock. A case cut short by this has no outcome.
    deadline: float
    stop: threading.Event

    def program(self, run: Run) -> Path:
        return self.folder / run.command.split()[0]

    def log(self, run: Run, case: str) -> Path:
        return self.logs / slug(run.name) / f"{slug(case)}.log"

    def cases(self, run: Run) -> list[str]:
        program = self.program(run)
        if not program.exists():
            return []
        listing = subprocess.run(
            [program, "--list"], cwd=program.parent, env=self.environment, capture_output=True, timeout=60
        )
        return re.findall(r"^\t(\S+)$", listing.stdout.decode(errors="replace"), re.MULTILINE)

    def stopping(self) -> bool:
        return self.stop.is_set() or time.monotonic() > self.deadline

    def _wait(self, process: subprocess.Popen[bytes]) -> str:
        """Returns how the process ended."""
        end = time.monotonic() + self.time_limit
        while time.monotonic() < end and not self.stopping():
            try:
                status = process.wait(0.2)
                return f"crashed with signal {-status}" if status < 0 else f"exited with {status}"
            except subprocess.TimeoutExpired:
                pass
        process.kill()
        process.wait()
        return f"timed out after {self.time_limit:g} s"

    def execute(self, run: Run, arguments: list[str], cases: list[str]) -> list[Outcome]:
        """Runs the cases in one process. If that does not end well, each runs again alone."""
        if self.stopping():
            return []
        program, log = self.program(run), self.log(run, cases[0])
        report = log.with_suffix(".json")
        log.parent.mkdir(parents=True, exist_ok=True)
        report.unlink(missing_ok=True)
        settings = {"CL_CONFORMANCE_RESULTS_FILENAME": os.fspath(report)}
        settings |= dict(setting.split("=") for setting in run.settings)
        settings |= self.twice if run.two_devices else {}
        words = [word for word in arguments if word not in run.shortened]
        last = [word for word in arguments if word in run.shortened]
        start = time.monotonic()
        with log.open("wb") as output:
            process = subprocess.Popen(
                [os.fspath(program), *words, *([] if run.unnamed else cases), *last],
                cwd=program.parent,
                env={**self.environment, **settings},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            ending = self._wait(process)
        seconds = (time.monotonic() - start) / len(cases)
        try:
            reported = json.loads(report.read_text())["results"]
        except (OSError, ValueError, KeyError):
            reported = {}
        results = [reported.get(case) for case in cases]
        if process.returncode == 0 and all(result in ("pass", "skip") for result in results):
            return [Outcome(run.name, case, reported[case], seconds) for case in cases]
        if process.returncode < 0 and self.stopping():
            return []
        if len(cases) > 1:
            # Failures always run alone, so that each has a log of its own and none spoils another.
            trusted = [c for c in cases if process.returncode > 0 and reported.get(c) in ("pass", "skip")]
            trusted = trusted if "fail" in results else []
            outcomes = [Outcome(run.name, case, reported[case], seconds) for case in trusted]
            for case in cases:
                outcomes += [] if case in trusted else self.execute(run, arguments, [case])
            return outcomes
        return [Outcome(run.name, cases[0], "fail", seconds, "" if results == ["fail"] else ending)]
