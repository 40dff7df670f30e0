"""Photons in a cube of tissue, by Monte Carlo. The steady time is the program's own figure for its kernel."""

from typing import Any

import numpy as np
import pmcxcl
from timing import SMALL, Work, measure

PHOTONS = 20_000 if SMALL else 30_000_000

if __name__ == "__main__":
    tissue = np.ones((60, 60, 60), np.uint8)
    tissue[20:40, 20:40, 10:30] = 2
    # Absorption, scattering, anisotropy and the index of refraction, outside and in each tissue.
    media = [[0, 0, 1, 1], [0.005, 1, 0.01, 1.37], [0.02, 5, 0.9, 1.37]]
    scene = {"vol": tissue, "prop": media, "srcpos": [30, 30, 0], "srcdir": [0, 0, 1], "nphoton": PHOTONS}
    latest: dict[str, Any] = {}

    def run() -> float:
        latest.update(pmcxcl.run(scene | {"tstart": 0, "tend": 5e-9, "tstep": 5e-9}))
        return float(latest["stat"]["runtime"]) / 1000

    def check() -> list[float]:
        """The part of the light that is absorbed, then the part of the fluence in each third of the depth."""
        thirds = [part.sum(dtype=float) for part in np.split(latest["flux"], 3, axis=2)]
        return [latest["stat"]["energyabs"] / latest["stat"]["energytot"], *(thirds / np.sum(thirds))]

    measure([Work(f"{PHOTONS:,} photons", run, check, tolerance=0.05 if SMALL else 0.003, rounds=2)])
