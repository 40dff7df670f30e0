"""Sends photons into MCX's benchmark cube, with pmcxcl's defaults, and checks the light absorbed."""

import numpy
import pmcxcl

# What MCX's own tests expect of its benchmark `cube60`.
ABSORBED = 0.177

result = pmcxcl.run(
    nphoton=100_000,
    vol=numpy.ones((60, 60, 60), "u1"),
    tstart=0,
    tend=5e-9,
    tstep=5e-9,
    srcpos=[29, 29, 0],
    srcdir=[0, 0, 1],
    prop=[[0, 0, 1, 1], [0.005, 1, 0.01, 1.37]],
    isreflect=0,
)
absorbed = result["stat"]["energyabs"] / result["stat"]["energytot"]
assert abs(absorbed - ABSORBED) < 0.005, absorbed
print(f"pmcxcl {pmcxcl.__version__}: the cube absorbs {absorbed:.1%} of the light")
