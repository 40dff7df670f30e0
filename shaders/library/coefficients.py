#!/usr/bin/env python3
"""Writes src/cl/math/coefficients_f{32,64}.h: every constant and polynomial of the math library.

Needs mpmath. Each polynomial is the lowest-degree weighted minimax fit that meets its target.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpmath import mp, mpf

Real = Any
Function = Callable[[Real], Real]
mp.prec = 256


@dataclass(frozen=True)
class Format:
    name: str
    c_type: str
    word: str
    suffix: str
    width: int
    precision: int
    max_exponent: int

    def round(self, x: Real, bits: int = 0) -> Real:
        with mp.workprec(bits or self.precision):
            return +x

    def literal(self, x: Real) -> str:
        mantissa, exponent = float(self.round(x)).hex().split("p")
        return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


FORMATS = [
    Format("f32", "float", "uint", "f", 32, 24, 128),
    Format("f64", "double", "ulong", "", 64, 53, 1024),
]


@dataclass(frozen=True)
class Fit:
    """`weight * (polynomial - function)` is the caller's error; it may reach `slack` half-ulps."""

    name: str
    meaning: str
    function: Function
    weight: Function
    low: Real
    high: Real
    slack: float


def divided_differences(xs: list[Real], ys: list[Real]) -> list[Real]:
    table = list(ys)
    for level in range(1, len(xs)):
        for i in range(len(xs) - 1, level - 1, -1):
            table[i] = (table[i] - table[i - 1]) / (xs[i] - xs[i - level])
    return table


def levelled(xs: list[Real], ys: list[Real], weights: list[Real]) -> tuple[list[Real], Real]:
    """The polynomial, lowest power first, whose weighted error alternates at one level on `xs`."""
    values = divided_differences(xs, ys)
    ripple = divided_differences(xs, [(-1) ** i / w for i, w in enumerate(weights)])
    level = values[-1] / ripple[-1]
    powers: list[Real] = []
    for i in range(len(xs) - 2, -1, -1):
        powers = [a - xs[i] * b for a, b in zip([0, *powers], [*powers, 0], strict=True)]
        powers[0] += values[i] - level * ripple[i]
    return powers, abs(level)


def peaks(errors: list[Real], count: int) -> list[int]:
    """The largest error in each run of one sign, trimmed from the ends to `count` of them."""
    found: list[int] = []
    for i, error in enumerate(errors):
        if not found or (error > 0) != (errors[found[-1]] > 0):
            found.append(i)
        elif abs(error) > abs(errors[found[-1]]):
            found[-1] = i
    while len(found) > count:
        found.pop(0 if abs(errors[found[0]]) < abs(errors[found[-1]]) else -1)
    return found


def minimax(fit: Fit, precision: int) -> tuple[list[Real], Real]:
    """Remez's exchange algorithm on a Chebyshev grid, raising the degree until the target is met."""
    size = 400
    span = mpf(fit.high) - fit.low
    xs = [fit.low + span * (1 - mp.cospi(mpf(2 * i + 1) / (2 * size))) / 2 for i in range(size)]
    ys = [fit.function(x) for x in xs]
    weights = [abs(fit.weight(x)) for x in xs]
    target = mp.ldexp(fit.slack, -precision)
    for degree in range(1, 40):
        nodes = [(2 * i + 1) * size // (2 * degree + 4) for i in range(degree + 2)]
        for _ in range(8):
            powers, level = levelled(*([column[i] for i in nodes] for column in (xs, ys, weights)))
            if level > target:
                break
            errors = [w * (mp.polyval(powers[::-1], x) - y) for x, y, w in zip(xs, ys, weights, strict=True)]
            worst = max(map(abs, errors))
            if worst < min(target, level * 1.02):
                return powers, worst
            nodes = peaks(errors, degree + 2)
    raise ArithmeticError(f"{fit.name} does not converge")


def odd_fit(name: str, function: Function, high: Real, slack: float) -> Fit:
    """For a function that is x + x^3 P(x^2)."""
    return Fit(
        name,
        f"{name}(x) = x + x^3 P(x^2)",
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        0,
        mpf(high) ** 2,
        slack,
    )


def power_fit(name: str, base: Real) -> Fit:
    reach = mp.log(2, base) * 0.5002
    return Fit(
        name,
        f"{name}(r) = 1 + r P(r)",
        lambda r: (base**r - 1) / r,
        lambda r: r / base**r,
        -reach,
        reach,
        0.4,
    )


def log_series(z: Real) -> Real:
    """(log((1 + s) / (1 - s)) - 2s) / s^3 at z = s^2."""
    s = mp.sqrt(z)
    return 2 * (mp.atanh(s) - s) / (s * z)


def scaled_erfc(t: Real) -> Real:
    x = 3 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (1 + 2 * x)


def stirling_remainder(t: Real) -> Real:
    z = 4 / t - 3
    return mp.loggamma(z) - (z - 0.5) * mp.log(z) + z


def lgamma_without_zeros(t: Real) -> Real:
    return mp.loggamma(t + 2) / (t * (t + 1))


def fits(form: Format) -> Iterator[Fit]:
    reach = mp.ln2 * 0.5002
    log_reach = ((mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)) ** 2 * 1.001
    erfc_reach = mp.sqrt(mp.ln2 * (form.max_exponent + form.precision))

    def exp_series(r: Real) -> Real:
        return (mp.expm1(r) - r) / r**2

    yield Fit("exp", "exp(r) = 1 + r + r^2 P(r)", exp_series, lambda r: r * r / mp.exp(r), -reach, reach, 0.3)
    yield Fit(
        "expm1", "expm1(r) = r + r^2 P(r)", exp_series, lambda r: r * r / mp.expm1(r), -reach, reach, 0.25
    )
    yield power_fit("exp2", mpf(2))
    yield power_fit("exp10", mpf(10))
    yield Fit("log", "2 atanh(s) = 2s + s^3 P(s^2)", log_series, lambda z: z / 2, 0, log_reach, 0.1)
    yield Fit(
        "precise_log",
        "2 atanh(s) = 2s + 2/3 s^3 + s^5 P(s^2)",
        lambda z: (log_series(z) - mpf(2) / 3) / z,
        lambda z: z * z / 2,
        0,
        log_reach,
        1 / form.max_exponent,
    )
    yield odd_fit("sin", mp.sin, 0.8, 0.2)
    yield Fit(
        "cos",
        "cos(x) = 1 + x^2 P(x^2)",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
        0,
        0.64,
        0.2,
    )
    yield odd_fit("asin", mp.asin, 0.5, 0.2)
    yield odd_fit("atan", mp.atan, 1, 0.5)
    yield odd_fit("sinh", mp.sinh, 1, 0.5)
    yield odd_fit("tanh", mp.tanh, 0.625, 0.5)
    yield Fit(
        "erf",
        "erf(x) = x + x P(x^2)",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        0,
        1,
        2,
    )
    if form.width == 32:
        yield Fit("erf_tail", "erf(x) = 1 - 2^P(x)", lambda x: mp.log(mp.erfc(x), 2), mp.erfc, 1, 4, 2)
    yield Fit(
        "erfc",
        "erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (1 + 2x)",
        scaled_erfc,
        lambda t: 1 / scaled_erfc(t),
        -1,
        (erfc_reach - 3) / (erfc_reach + 3),
        2,
    )
    yield Fit(
        "stirling",
        "lgamma(z) = (z - 1/2) log(z) - z + P(4 / (z + 3) - 1/2)",
        lambda t: stirling_remainder(t + 0.5),
        lambda _: 1,
        -0.5,
        0.5,
        1,
    )
    yield Fit(
        "lgamma",
        "lgamma(t + 2) = t (t + 1) P(t)",
        lgamma_without_zeros,
        lambda t: 1 / lgamma_without_zeros(t),
        -1,
        1,
        2,
    )


def constants(form: Format) -> Iterator[tuple[str, Real]]:
    def split(name: str, value: Real, parts: str, bits: int = 0) -> Iterator[tuple[str, Real]]:
        for part in parts.split():
            head = form.round(value, bits)
            yield f"{name}_{part}", head
            value, bits = value - head, 0

    # A short head times any exponent of the format is exact, with or without a fused multiply-add.
    short = form.precision - form.max_exponent.bit_length()
    yield from split("LN2", +mp.ln2, "HEAD TAIL", short)
    yield from split("LOG10_2", mp.log10(2), "HEAD TAIL", short)
    yield from split("HALF_PI", mp.pi / 2, "HEAD MIDDLE TAIL")
    yield from split("TWO_THIRDS", mpf(2) / 3, "HEAD TAIL")
    yield from split("LOG10_E", 1 / mp.ln10, "HEAD TAIL")
    yield from {
        "LN2": mp.ln2,
        "LOG10_2": mp.log10(2),
        "LOG2_E": 1 / mp.ln2,
        "LOG2_10": mp.ln10 / mp.ln2,
        "INVERSE_PI": 1 / mp.pi,
        "SQRT_HALF": mp.sqrt(0.5),
        "DEGREE": mp.pi / 180,
        "RADIAN": 180 / mp.pi,
    }.items()


def two_over_pi(form: Format) -> Iterator[str]:
    count = (form.max_exponent - form.precision - 2) // form.width + 5
    with mp.workprec(count * form.width + 64):
        bits = int(mp.ldexp(2 / mp.pi, (count - 1) * form.width))
    digits = f"{bits:0{count * form.width // 4}x}"
    step = form.width // 4
    words = [f"0x{digits[i : i + step]}u," for i in range(0, len(digits), step)]
    yield "// The bits of 2/pi, after one word for its integer part."
    yield f"static constant {form.word} __two_over_pi_{form.name}[{count}] = {{"
    yield from ("    " + " ".join(words[i : i + 4]) for i in range(0, count, 4))
    yield "};"


def header(form: Format) -> Iterator[str]:
    yield "// Written by coefficients.py."
    yield ""
    for name, value in constants(form):
        yield f"#define {name}_{form.name} ({form.literal(value)})"
    yield ""
    yield from two_over_pi(form)
    for fit in fits(form):
        powers, error = minimax(fit, form.precision)
        yield ""
        yield f"// {fit.meaning}, within 2^{float(mp.log(error, 2)):.1f}."
        yield f"static {form.c_type} __{fit.name}_polynomial_{form.name}({form.c_type} x) {{"
        yield f"    {form.c_type} p = {form.literal(powers[-1])};"
        yield from (f"    p = MAD(p, x, {form.literal(c)});" for c in powers[-2::-1])
        yield "    return p;"
        yield "}"


def main() -> None:
    for form in FORMATS:
        path = Path(__file__).parent / f"src/cl/math/coefficients_{form.name}.h"
        path.write_text("\n".join(header(form)) + "\n")


if __name__ == "__main__":
    main()
