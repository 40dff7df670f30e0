"""One visit to a chip: the host's calls and the programs, and all that went wrong."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from chips import Chip, Stage
from client import Pipeline, Process, Reply
from counts import Counts
from programs import Program

# tuff-drivers gives every kernel images of floats, since no query tells which kernels want integers.
WRONG_IMAGE_TYPE = "VUID-vkCmdDispatch-format-07753"


@dataclass(frozen=True)
class Settings:
    # The folder that holds tuff-drivers and the examples.
    build: Path
    library: Path
    # Only the kernels and steps whose names have a match.
    only: re.Pattern[str]
    validate: bool
    time_limit: float


@dataclass
class Visit:
    chip: Chip
    stage: Stage
    settings: Settings
    facts: dict[str, str] = field(default_factory=dict)
    kernels: dict[str, Pipeline] = field(default_factory=dict)
    # Another compiler's instructions for the same kernels.
    peer: dict[str, int] = field(default_factory=dict)
    steps: int = 0
    pipelines: int = 0
    faults: list[str] = field(default_factory=list)

    def counts(self) -> dict[str, Counts]:
        """For the kernels whose instructions the driver counts."""
        every = {name: Counts.of(self.chip, pipeline) for name, pipeline in self.kernels.items()}
        return {name: counts for name, counts in every.items() if counts.instructions}

    def note(self, subject: str, reply: Reply) -> Reply:
        self.pipelines += len(reply.pipelines)
        self.faults += (f"{subject}: {fault}" for fault in dict.fromkeys(reply.faults))
        return reply

    def start(self, command: Sequence[str | Path], libraries: Sequence[Path] = ()) -> Process:
        # The compile cache is on, as a user's is, but it starts empty.
        folder = Path(tempfile.mkdtemp(dir=self.stage.folder))
        (folder / "tuff.icd").write_text(str(self.settings.library))
        variables = self.stage.variables(self.chip, self.settings.validate) | {
            "OCL_ICD_VENDORS": str(folder),
            "TUFF_CACHE_DIR": str(folder / "cache"),
            "TUFF_CLANG": "0",
            # Each pipeline is booked to the kernel that is being launched.
            "TUFF_COMPILE_AHEAD": "0",
        }
        return Process(
            [*self.stage.start(self.chip, libraries), *command], variables, folder, self.settings.time_limit
        )

    @contextmanager
    def client(self) -> Iterator[tuple[Process, Reply]]:
        """A new tuff-drivers, and its description of the device."""
        process = self.start([self.settings.build / "tuff-drivers", self.settings.library])
        description = self.note("start", process.ask("describe"))
        self.facts |= description.facts()
        if self.settings.validate and not any(
            "CURRENT-VALIDATION-ENABLED" in line for line in description.lines
        ):
            self.faults.append("start: the validation layer did not load")
        yield process, description
        if process.alive:
            reply, status = process.finish()
            if status:
                reply.add_ending(status)
            self.note("exit", reply)

    def call_host(self) -> None:
        with self.client() as (process, description):
            for step in description.after("step"):
                if process.alive and self.settings.only.search(f"host/{step}"):
                    self.note(f"host/{step}", process.ask("host", step))
                    self.steps += 1

    def run_application(
        self, name: str, command: Sequence[str | Path], expected: str, libraries: Sequence[Path] = ()
    ) -> None:
        """It will find its results wrong. It prints `expected` if it gets as far as to look at them."""
        if not self.settings.only.search(name):
            return
        reply, status = self.start(command, libraries).finish()
        if status < 0 or not re.search(expected, "\n".join(reply.lines)):
            reply.add_ending(status)
        self.note(name, reply)
        self.steps += 1

    def launch(self, programs: list[Program]) -> None:
        """After a crash, a new process goes on with the next kernel."""
        waiting = list(programs)
        tried: set[str] = set()
        while waiting:
            with self.client() as (process, _):
                if not process.alive:
                    return
                while waiting and process.alive:
                    if self.launch_kernels(process, waiting[0], tried):
                        waiting.pop(0)

    def launch_kernels(self, process: Process, program: Program, tried: set[str]) -> bool:
        """Whether the program is finished with."""
        if not set(program.extensions) <= set(self.facts["extensions"].split()):
            return True
        built = self.note(
            f"{program.name} ({program.path.name})", process.ask("build", program.path, program.options)
        )
        for kernel in built.after("kernel"):
            name = f"{program.name}/{kernel}"
            if name in tried or not self.settings.only.search(name):
                continue
            tried.add(name)
            reply = process.ask("launch", kernel, program.groups.get(kernel, program.group))
            reply.faults = [fault for fault in reply.faults if WRONG_IMAGE_TYPE not in fault]
            self.note(name, reply)
            if not process.alive:
                return False
            # Any before the last were made to answer a query, or for a transfer.
            if reply.pipelines and not reply.faults:
                self.kernels[name] = reply.pipelines[-1]
                # Otherwise a statistic that Mesa renames would turn the claims off.
                statistic = self.chip.driver.instructions
                if statistic and statistic not in self.kernels[name].statistics:
                    self.faults.append(f"{name}: the driver gave no statistic named {statistic!r}")
        return True
