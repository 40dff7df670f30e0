"""Complex Fourier transforms with VkFFT, through pyvkfft. Each plan has about as many points."""

import math
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from pyvkfft.opencl import VkFFTApp
from timing import RANDOM, SMALL, Work, measure, require_close

POINTS = 1 << (14 if SMALL else 24)
TIMES = 1 if SMALL else 10
QUEUE = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
NOISE = RANDOM.random(2 * POINTS, np.float32) - np.float32(0.5)


def transform(dtype: Any, *sides: int) -> Work:
    batch = POINTS // math.prod(sides)
    signal = (
        NOISE.view(np.complex64)[: batch * math.prod(sides)].reshape(batch, *sides).astype(dtype, copy=False)
    )
    source = cl_array.to_device(QUEUE, signal)
    result = cl_array.empty_like(source)
    plan = VkFFTApp(signal.shape, dtype, QUEUE, ndim=len(sides), inplace=False, norm=0)

    def run() -> None:
        for _ in range(TIMES):
            plan.fft(source, result)
        QUEUE.finish()

    def check() -> None:
        require_close(result[batch - 1].get(), np.fft.fftn(signal[-1]), 200 * float(np.finfo(dtype).eps))

    return Work(f"{' x '.join(map(str, sides))}, {np.dtype(dtype)}, {TIMES} times", run, check)


if __name__ == "__main__":
    # 1009 is prime, which takes another algorithm.
    shapes = (
        [(256,), (101,), (32, 32)] if SMALL else [(1024,), (1009,), (1 << 20,), (1024, 1024), (128, 128, 128)]
    )
    works = [transform(np.complex64, *shape) for shape in shapes]
    if QUEUE.device.double_fp_config:
        works.append(transform(np.complex128, *shapes[0]))
    measure(works)
