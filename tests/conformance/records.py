"""The files under results/: for each run, what every case gave and how it was run."""

import json
from pathlib import Path
from typing import Any

Record = dict[str, Any]
FOLDER = Path(__file__).resolve().parent / "results"


def load(path: Path) -> Record:
    """A record, in which the runs are always under "test-results"."""
    record: Record = json.loads(path.read_text()) if path.exists() else {}
    return record if "test-results" in record else {"system-info": {}, "test-results": record}


def save(path: Path, record: Record) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps(record, indent=2, sort_keys=True) + "\n")
    draft.replace(path)


def results(record: Record, run: str) -> dict[str, str]:
    return dict(record["test-results"].get(run, {}).get("results", {}))


def count(outcomes: dict[str, str]) -> list[int]:
    return [list(outcomes.values()).count(kind) for kind in ("pass", "fail", "skip")]


def clock(seconds: float) -> str:
    minutes, seconds = divmod(seconds, 60)
    return f"{int(minutes // 60):02}:{int(minutes % 60):02}:{seconds:09.6f}"
