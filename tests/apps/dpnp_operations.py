"""Runs each operation through dpnp, on SYCL's default device, and through NumPy, and compares the results."""

import sys

import dpnp
import numpy

random = numpy.random.default_rng(1)
INPUTS = {
    "a": random.uniform(0.1, 2, (24, 40)).astype("f4"),
    "b": random.uniform(-1, 1, (24, 40)).astype("f4"),
    "d": random.uniform(-3, 3, 500),
    "i": random.integers(-50, 50, 500).astype("i4"),
    "l": random.integers(1, 1 << 40, 500),
    "u": random.integers(0, 256, 500).astype("u1"),
    "c": (random.normal(size=100) + 1j * random.normal(size=100)).astype("c8"),
}
# In each, `x` is the library.
OPERATIONS = """
    a + b; a / (b + 2); a ** b; x.sin(d); x.exp(b); x.log1p(a); x.arctan2(a, b); x.tanh(d); x.cbrt(d)
    x.hypot(a, b)
    x.floor(d); x.round(d); x.signbit(b); x.clip(b, -0.5, 0.5); x.where(b > 0, a, b); x.maximum(a, b)
    i // 7; i % 7; l >> 9; u ^ (u << 1); x.gcd(l, 3600); abs(i); d.astype("i2"); b.astype("f2")
    c * c.conj(); abs(c); x.exp(c); x.angle(c)
    a.sum(); a.sum(axis=0); a[:2].prod(axis=0); d.max(); i.min(); d.argmax(); b.argmin(axis=1); d.mean()
    d.std()
    (i > -60).all(); (i > 48).any(); x.count_nonzero(i); x.cumsum(i); x.cumsum(a, axis=1)
    x.cumprod(a[0]); x.diff(l)
    x.sort(d); x.sort(i); x.argsort(d); x.unique(i); x.searchsorted(x.sort(d), d); x.median(d)
    x.nonzero(i)[0]
    a.T.copy(); a[::2, ::-3] + 1; d[i > 0]; d[abs(i)]; x.concatenate([a, b]); x.roll(a, 5)
    x.repeat(u, 3); x.tril(a)
    x.arange(100) * 3; x.linspace(0, 1, 33); x.eye(5); x.outer(a[0], b[0]); x.isclose(a, a + 1e-9)
    x.bincount(u)
    x.histogram(d, bins=8)[0]
"""


def main() -> None:
    on_device = {name: dpnp.asarray(values) for name, values in INPUTS.items()}
    platform = on_device["a"].sycl_device.sycl_platform.name
    operations = [text.strip() for line in OPERATIONS.strip().splitlines() for text in line.split(";")]
    wrong = []
    for text in operations:
        expected = eval(text, {"x": numpy, **INPUTS})
        got = dpnp.asnumpy(eval(text, {"x": dpnp, **on_device}))
        if got.dtype.kind in "fc":
            agrees = numpy.allclose(got, expected, rtol=1e-5, atol=1e-6)
        else:
            agrees = numpy.array_equal(got, expected)
        if not agrees or got.shape != numpy.shape(expected):
            wrong.append(text)
    print(
        f"dpnp {dpnp.__version__} on {platform}: {len(operations) - len(wrong)} operations agree with NumPy"
    )
    if wrong:
        sys.exit(f"these differ: {'; '.join(wrong)}")


main()
