"""Runs a program on a chip, and reads what it, the driver and the layers print."""

import contextlib
import os
import re
import signal
import subprocess
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

VALIDATION_FAULT = re.compile(r"Validation (Error|Warning)")


@dataclass
class Pipeline:
    statistics: dict[str, int] = field(default_factory=dict)
    code: list[str] = field(default_factory=list)


@dataclass
class Reply:
    """All that was printed during one request. src/main.rs and shims/statistics.c describe the lines."""

    pipelines: list[Pipeline] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    # The last line belongs to a validation message, which may go on.
    in_message: bool = False

    def add(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        if word == "pipeline":
            self.pipelines.append(Pipeline())
            if rest != "0":
                self.faults.append(f"the driver refused a pipeline with VkResult {rest}")
        elif word == "statistic":
            name, _, value = rest.rpartition("=")
            self.pipelines[-1].statistics[name] = int(value)
        elif word == "code":
            self.pipelines[-1].code.append(rest)
        else:
            if VALIDATION_FAULT.search(line):
                self.faults.append(line)
                self.in_message = True
            elif self.in_message and line and not line.startswith(("The Vulkan spec states", "Objects:")):
                self.faults[-1] += f" {line.strip()}"
            else:
                self.in_message = False
            self.lines.append(line)

    def after(self, word: str) -> list[str]:
        """The rest of each line that begins with `word`."""
        return [line.removeprefix(f"{word} ") for line in self.lines if line.startswith(f"{word} ")]

    def facts(self) -> dict[str, str]:
        return dict(fact.split("=", 1) for fact in self.after("fact"))

    def add_ending(self, status: int) -> None:
        how = signal.Signals(-status).name if status < 0 else f"status {status}"
        self.faults.append(f"the process ended with {how}: {' | '.join(self.lines[-3:])}")


class Process:
    def __init__(
        self, command: Sequence[str | Path], variables: dict[str, str], folder: Path, time_limit: float
    ) -> None:
        self.time_limit = time_limit
        self.child = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )

    @property
    def alive(self) -> bool:
        return self.child.returncode is None

    def ask(self, *request: str | Path) -> Reply:
        """Sends a request to tuff-drivers."""
        assert self.child.stdin
        # If the process has ended, reading its output tells why.
        with contextlib.suppress(BrokenPipeError):
            os.write(self.child.stdin.fileno(), "\t".join(map(str, request)).encode() + b"\n")
        reply = self.read(until=re.compile("done$|failed "))
        reply.faults += reply.after("failed")
        if not self.alive:
            reply.add_ending(self.child.returncode)
        return reply

    def finish(self) -> tuple[Reply, int]:
        """Waits for the end. Gives the rest of the output, and the exit status."""
        assert self.child.stdin
        self.child.stdin.close()
        return self.read(until=None), self.child.returncode

    def read(self, until: re.Pattern[str] | None) -> Reply:
        assert self.child.stdout
        reply = Reply()

        def give_up() -> None:
            reply.faults.append(f"there was no answer in {self.time_limit:.0f} s")
            self.child.kill()

        timer = threading.Timer(self.time_limit, give_up)
        timer.daemon = True
        timer.start()
        for line in self.child.stdout:
            reply.add(line.rstrip())
            if until and until.match(line):
                break
        else:
            self.child.wait()
        timer.cancel()
        return reply
