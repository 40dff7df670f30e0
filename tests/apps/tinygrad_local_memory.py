"""tinygrad's kernels that reduce through local memory, against NumPy."""

from importlib.metadata import version

import numpy as np
from tinygrad import Device, Tensor

assert Device.DEFAULT == "CL", "set DEV=CL"
random = np.random.default_rng(2)
matrix = random.standard_normal((64, 1024), dtype=np.float32)
vector = random.standard_normal(1024, dtype=np.float32)
numbers = random.integers(-1000, 1000, 4096, dtype=np.int32)

# tinygrad gives a work-group to each result where there are few results of many terms.
np.testing.assert_allclose(Tensor(vector).sum().item(), vector.sum(), rtol=1e-4)
np.testing.assert_array_equal(Tensor(matrix).max(axis=1).numpy(), matrix.max(axis=1))
np.testing.assert_allclose(Tensor(matrix).std(axis=1).numpy(), matrix.std(axis=1, ddof=1), rtol=1e-4)
np.testing.assert_allclose((Tensor(vector) @ Tensor(matrix.T.copy())).numpy(), matrix @ vector, atol=1e-3)
assert Tensor(numbers).sum().item() == numbers.sum()
print(f"tinygrad {version('tinygrad')}: sums, maxima and a product with a vector agree with NumPy")
