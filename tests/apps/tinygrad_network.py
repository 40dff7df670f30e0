"""tinygrad's OpenCL back end against NumPy: a convolution, a softmax, a gradient and integer work."""

from importlib.metadata import version

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tinygrad import Device, Tensor

assert Device.DEFAULT == "CL", "set DEV=CL"
random = np.random.default_rng(1)
images = random.standard_normal((4, 3, 16, 16), dtype=np.float32)
filters = random.standard_normal((8, 3, 3, 3), dtype=np.float32)
weights = random.standard_normal((8 * 7 * 7, 10), dtype=np.float32) / 100

convolved = np.einsum("nchwij,ocij->nohw", sliding_window_view(images, (3, 3), (2, 3)), filters)
features = np.maximum(convolved, 0).reshape(4, 8, 7, 2, 7, 2).max((3, 5)).reshape(4, -1)
scores = np.exp(features @ weights)
chances = scores / scores.sum(1, keepdims=True)

learned = Tensor(weights)
logits = Tensor(images).conv2d(Tensor(filters)).relu().max_pool2d().flatten(1) @ learned
(gradient,) = logits.logsumexp(1).sum().gradient(learned)
np.testing.assert_allclose(gradient.numpy(), features.T @ chances, rtol=1e-3, atol=1e-4)
np.testing.assert_allclose(logits.softmax().numpy(), chances, rtol=1e-3, atol=1e-6)

numbers = random.integers(-100, 100, 1000, dtype=np.int32)
np.testing.assert_array_equal(Tensor(numbers).cumsum().numpy(), numbers.cumsum())
assert Tensor(numbers).argmax().item() == numbers.argmax()
print(f"tinygrad {version('tinygrad')}: a network, its gradient and integer work agree with NumPy")
