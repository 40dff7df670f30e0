"""Holds the double functions to the specification's limits in ulps, against mpmath at 120 bits."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
from mpmath import mp, mpf

SAMPLES = 400
mp.prec = 120
random = np.random.default_rng(1)


def between(low: float, high: float) -> Any:
    return random.uniform(low, high, SAMPLES)


def powers(low: float, high: float) -> Any:
    return 2.0 ** between(low, high)


def mixed(*parts: Any) -> Any:
    return np.concatenate(parts)


POSITIVE = mixed(powers(-1000, 1000), between(0.5, 2))
UNIT = mixed(between(-1, 1), powers(-60, 0), 1 - powers(-50, 0))
MODERATE = mixed(between(-1.5, 1.5), between(-300, 300), powers(-60, 0))
# The last is the double that lies nearest to a multiple of pi/2.
ANGLES = mixed(
    MODERATE, powers(0, 1023), np.round(powers(0, 31)) * (np.pi / 2), [6381956970095103 * 2.0**797]
)

# A call of x and of y, which takes pow over its whole range; the limit; the inputs; the reference.
FUNCTIONS: list[tuple[str, float, Any, Callable[..., Any]]] = [
    ("rsqrt(x)", 2, POSITIVE, lambda x: 1 / mp.sqrt(x)),
    ("cbrt(x)", 2, POSITIVE, mp.cbrt),
    ("exp(x)", 3, MODERATE, mp.exp),
    ("exp2(x)", 3, MODERATE, lambda x: 2**x),
    ("exp10(x)", 3, MODERATE, lambda x: 10**x),
    ("expm1(x)", 3, MODERATE, mp.expm1),
    ("log(x)", 3, POSITIVE, mp.log),
    ("log2(x)", 3, POSITIVE, lambda x: mp.log(x, 2)),
    ("log10(x)", 3, POSITIVE, mp.log10),
    ("log1p(x)", 2, mixed(UNIT, POSITIVE), mp.log1p),
    ("pow(x, y)", 16, POSITIVE, mp.power),
    ("rootn(x, 7)", 16, POSITIVE, lambda x: mp.root(x, 7)),
    ("hypot(x, y)", 4, POSITIVE, mp.hypot),
    ("sin(x)", 4, ANGLES, mp.sin),
    ("cos(x)", 4, ANGLES, mp.cos),
    ("tan(x)", 5, ANGLES, mp.tan),
    ("sinpi(x)", 4, MODERATE, mp.sinpi),
    ("cospi(x)", 4, MODERATE, mp.cospi),
    ("tanpi(x)", 6, MODERATE, lambda x: mp.sinpi(x) / mp.cospi(x)),
    ("asin(x)", 4, UNIT, mp.asin),
    ("acos(x)", 4, UNIT, mp.acos),
    ("atan(x)", 5, MODERATE, mp.atan),
    ("atan2(x, y)", 6, MODERATE, mp.atan2),
    ("asinpi(x)", 5, UNIT, lambda x: mp.asin(x) / mp.pi),
    ("acospi(x)", 5, UNIT, lambda x: mp.acos(x) / mp.pi),
    ("atanpi(x)", 5, MODERATE, lambda x: mp.atan(x) / mp.pi),
    ("sinh(x)", 4, MODERATE, mp.sinh),
    ("cosh(x)", 4, MODERATE, mp.cosh),
    ("tanh(x)", 5, MODERATE, mp.tanh),
    ("asinh(x)", 4, mixed(MODERATE, POSITIVE), mp.asinh),
    ("acosh(x)", 4, 1 + powers(-50, 60), mp.acosh),
    ("atanh(x)", 5, UNIT, mp.atanh),
    ("erf(x)", 16, mixed(UNIT, between(-6, 6)), mp.erf),
    ("erfc(x)", 16, mixed(UNIT, between(-6, 26)), mp.erfc),
    ("tgamma(x)", 16, mixed(UNIT, between(-160, 171)), mp.gamma),
    ("lgamma(x)", 16, mixed(POSITIVE, between(0, 10)), mp.loggamma),
]


def worst_error(queue: cl.CommandQueue, call: str, xs: Any, reference: Callable[..., Any]) -> float:
    ys = random.uniform(-700, 700, len(xs)) / np.log(np.abs(xs))
    pairs = np.column_stack([xs, ys])
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=pairs)
    source = f"""kernel void test(global double2 *pairs) {{
        double x = pairs[get_global_id(0)].x, y = pairs[get_global_id(0)].y;
        pairs[get_global_id(0)].x = {call};
    }}"""
    cl.Program(queue.context, source).build(cache_dir=False).test(queue, (len(xs),), None, buffer)
    cl.enqueue_copy(queue, pairs, buffer)
    errors = []
    for x, y, result in zip(xs, ys, pairs[:, 0], strict=True):
        exact = reference(mpf(x), mpf(y)) if "y" in call else reference(mpf(x))
        errors.append(float(abs(mpf(result) - exact) / math.ulp(exact)))
    return float(np.max(errors))


def main() -> int:
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    failed = False
    for call, limit, xs, reference in FUNCTIONS:
        error = worst_error(queue, call, xs, reference)
        failed |= not error <= limit
        print(f"{call:12} {error:5.2f} ulps, limit {limit}{'' if error <= limit else ': FAILED'}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
