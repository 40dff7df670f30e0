"""Molecular dynamics of a box of water, with fixed charges and with AMOEBA's polarisable ones."""

from typing import Any

import numpy as np
import openmm
from openmm import app, unit
from timing import RANDOM, SMALL, Work, measure, require_close

# In nanometres, as all lengths here are. This gives water its density.
SPACING = 0.3104
WATER = np.array([[0, 0, 0], [0.09572, 0, 0], [-0.02400, 0.09266, 0]])


def positions(side: int) -> Any:
    """A shaken lattice of molecules."""
    sites = np.indices((side,) * 3).reshape(3, -1).T * SPACING
    sites += RANDOM.uniform(-0.015, 0.015, sites.shape)
    return (sites[:, None] + WATER).reshape(-1, 3)


def fixed_charges(side: int) -> Any:
    """Rigid TIP3P."""
    system = openmm.System()
    system.setDefaultPeriodicBoxVectors(*np.eye(3) * side * SPACING)
    force = openmm.NonbondedForce()
    force.setNonbondedMethod(force.PME)
    force.setCutoffDistance(0.9)
    atoms = [(15.999, -0.834, 0.31507, 0.63597), (1.008, 0.417, 1.0, 0.0), (1.008, 0.417, 1.0, 0.0)]
    for first in range(0, 3 * side**3, 3):
        for mass, *parameters in atoms:
            system.addParticle(mass)
            force.addParticle(*parameters)
        for one, other, distance in ((0, 1, 0.09572), (0, 2, 0.09572), (1, 2, 0.15139)):
            system.addConstraint(first + one, first + other, distance)
            force.addException(first + one, first + other, 0.0, 1.0, 0.0)
    system.addForce(force)
    return system


def amoeba(side: int) -> Any:
    topology = app.Topology()
    topology.setUnitCellDimensions([side * SPACING] * 3)
    chain = topology.addChain()
    for _ in range(side**3):
        residue = topology.addResidue("HOH", chain)
        oxygen = topology.addAtom("O", app.element.oxygen, residue)
        for name in ("H1", "H2"):
            topology.addBond(oxygen, topology.addAtom(name, app.element.hydrogen, residue))
    return app.ForceField("amoeba2018.xml").createSystem(
        topology, nonbondedMethod=app.PME, nonbondedCutoff=0.7, vdwCutoff=0.9, rigidWater=False
    )


def simulation(name: str, system: Any, side: int, steps: int, picoseconds: float) -> Work:
    integrator = openmm.VerletIntegrator(picoseconds)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
    context.setPositions(positions(side))
    context.setVelocitiesToTemperature(300, 1)

    def energies() -> list[float]:
        state = context.getState(getEnergy=True)
        both = (state.getPotentialEnergy(), state.getKineticEnergy())
        return [energy.value_in_unit(unit.kilojoule_per_mole) for energy in both]

    forces = context.getState(getForces=True).getForces(asNumpy=True)
    start = energies()

    def run() -> None:
        integrator.step(steps)
        energies()

    def check() -> list[float]:
        """Paths soon part, so the drivers are compared at the start. The steps must keep the energy."""
        potential, kinetic = energies()
        require_close(sum(start) - potential, kinetic, 0.05)
        return list(np.asarray(forces.value_in_unit(forces.unit)).ravel()[::29])

    return Work(
        f"{name}, {3 * side**3:,} atoms, {steps} steps", run, check, tolerance=2e-3, rounds=3 if SMALL else 7
    )


if __name__ == "__main__":
    wide, narrow = (6, 6) if SMALL else (22, 12)
    measure(
        [
            simulation("PME", fixed_charges(wide), wide, 2 if SMALL else 200, 0.001),
            simulation("AMOEBA", amoeba(narrow), narrow, 1 if SMALL else 20, 0.00025),
        ]
    )
