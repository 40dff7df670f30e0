"""PyOpenCL's elementwise, reduction and scan generators, against NumPy."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import InclusiveScanKernel

device = cl.get_platforms()[0].get_devices()[0]
context = cl.Context([device])
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)

combine = ElementwiseKernel(
    context, "float k, float *x, float *y, float *z", "z[i] = k * sin(x[i]) + exp(y[i])"
)
dot = ReductionKernel(context, np.float32, "0", "a + b", "x[i] * y[i]", "float *x, float *y")
running_sum = InclusiveScanKernel(context, np.int32, "a + b", "0")

for count in (1, 257, 300_001):
    x, y = random.random((2, count), dtype=np.float32)
    numbers = random.integers(-1000, 1000, count, dtype=np.int32)
    on_device = [cl_array.to_device(queue, array) for array in (x, y, np.zeros_like(x))]
    combine(np.float32(2.5), *on_device)
    np.testing.assert_allclose(on_device[2].get(), 2.5 * np.sin(x) + np.exp(y), rtol=1e-6)
    np.testing.assert_allclose(dot(*on_device[:2]).get(), x.astype(np.float64) @ y, rtol=1e-5)
    np.testing.assert_array_equal(running_sum(cl_array.to_device(queue, numbers)).get(), np.cumsum(numbers))
    assert cl_array.max(cl_array.to_device(queue, numbers)).get() == numbers.max()

print(
    f"PyOpenCL {cl.VERSION_TEXT}: elementwise, reduction and scan agree with NumPy on {device.platform.name}"
)
