//! The functions that are checked, with the specification's limits for the full profile.

#[derive(Clone, Copy)]
pub struct Function {
    /// An expression in `x`, and for halves also in `y` or the `short` `n`. It may store to `p` and the `int` `q`.
    pub call: &'static str,
    /// The same in doubles. It may call the functions of `judge.cl`.
    pub reference: &'static str,
    /// In ulps.
    pub half_limit: f32,
    /// `None` for a function of two arguments, whose inputs are too many.
    pub float_limit: Option<f32>,
    /// The sign of a zero result is not specified.
    pub any_zero: bool,
}

/// The limit of a correctly rounded function.
const ROUNDED: f32 = 0.5;

const fn unary(call: &'static str, half_limit: f32, float_limit: f32) -> Function {
    Function {
        float_limit: Some(float_limit),
        ..binary(call, half_limit)
    }
}

const fn exact(call: &'static str) -> Function {
    unary(call, 0.0, 0.0)
}

const fn binary(call: &'static str, half_limit: f32) -> Function {
    Function {
        call,
        reference: call,
        half_limit,
        float_limit: None,
        any_zero: false,
    }
}

impl Function {
    const fn against(self, reference: &'static str) -> Self {
        Self { reference, ..self }
    }

    const fn with_any_zero(self) -> Self {
        Self {
            any_zero: true,
            ..self
        }
    }
}

pub const ALL: &[Function] = &[
    exact("fabs(x)"),
    exact("ceil(x)"),
    exact("floor(x)"),
    exact("trunc(x)"),
    exact("rint(x)"),
    exact("round(x)"),
    exact("logb(x)"),
    exact("sign(x)").against("isnan(x) ? 0 : copysign(x == 0 ? 0.0 : 1.0, x)"),
    exact("isfinite(x) && ilogb(x) != FP_ILOGB0 ? ilogb(x) : 0"),
    exact("frexp(x, &q)"),
    exact("frexp(x, &q), q"),
    exact("modf(x, &p)"),
    exact("modf(x, &p), p").against("trunc(x)"),
    unary("fract(x, &p)", ROUNDED, ROUNDED).against("fraction(x)"),
    exact("fract(x, &p), p").against("floor(x)"),
    unary("1 / x", 1.0, 2.5),
    unary("sqrt(x)", 1.5, 3.0),
    unary("rsqrt(x)", 1.0, 2.0).against("1 / sqrt(x)"),
    unary("cbrt(x)", 2.0, 2.0),
    unary("degrees(x)", 2.0, 2.0).against("x * (180 / M_PI)"),
    unary("radians(x)", 2.0, 2.0).against("x * (M_PI / 180)"),
    unary("exp(x)", 2.0, 3.0),
    unary("exp2(x)", 2.0, 3.0),
    unary("exp10(x)", 2.0, 3.0),
    unary("expm1(x)", 2.0, 3.0),
    unary("log(x)", 2.0, 3.0),
    unary("log2(x)", 2.0, 3.0),
    unary("log10(x)", 2.0, 3.0),
    unary("log1p(x)", 2.0, 2.0),
    unary("sin(x)", 2.0, 4.0),
    unary("cos(x)", 2.0, 4.0),
    unary("tan(x)", 2.5, 5.0),
    unary("sinpi(x)", 2.0, 4.0).against("sine_pi(x)"),
    unary("cospi(x)", 2.0, 4.0).against("cosine_pi(x)"),
    unary("tanpi(x)", 2.0, 6.0).against("sine_pi(x) / cosine_pi(x)"),
    unary("asin(x)", 2.0, 4.0),
    unary("acos(x)", 2.0, 4.0),
    unary("atan(x)", 2.0, 5.0),
    unary("asinpi(x)", 2.0, 5.0).against("asin(x) / M_PI"),
    unary("acospi(x)", 2.0, 5.0).against("acos(x) / M_PI"),
    unary("atanpi(x)", 2.0, 5.0).against("atan(x) / M_PI"),
    unary("sinh(x)", 2.0, 4.0),
    unary("cosh(x)", 2.0, 4.0),
    unary("tanh(x)", 2.0, 5.0),
    unary("asinh(x)", 2.0, 4.0),
    unary("acosh(x)", 2.0, 4.0),
    unary("atanh(x)", 2.0, 5.0),
    unary("erf(x)", 4.0, 16.0),
    unary("erfc(x)", 4.0, 16.0),
    unary("tgamma(x)", 4.0, 16.0).against("gamma(x)"),
    unary("sincos(x, &p)", 2.0, 4.0).against("sin(x)"),
    unary("sincos(x, &p), p", 2.0, 4.0).against("cos(x)"),
    // The specification sets no limit; this is the one that docs/builtins.md gives.
    unary("lgamma(fabs(x))", 4.0, 16.0),
    binary("x + y", ROUNDED),
    binary("x - y", ROUNDED),
    binary("x * y", ROUNDED),
    binary("x / y", 1.0),
    binary("copysign(x, isnan(y) ? 1 : y)", 0.0),
    binary("fmin(x, y)", 0.0).with_any_zero(),
    binary("fmax(x, y)", 0.0).with_any_zero(),
    binary("minmag(x, y)", 0.0).with_any_zero(),
    binary("maxmag(x, y)", 0.0).with_any_zero(),
    binary("step(x, y)", 0.0).against("y < x ? 0 : 1"),
    binary("fdim(x, y)", ROUNDED),
    binary("nextafter(x, y)", 0.0).against("next_after(x, y)"),
    binary("ldexp(x, n)", ROUNDED),
    binary("fmod(x, y)", 0.0),
    binary("remainder(x, y)", 0.0),
    binary("remquo(x, y, &q)", 0.0).against("remainder(x, y)"),
    binary("isnan(remquo(x, y, &q)) ? 0 : q % 128", 0.0)
        .against("isnan(remainder(x, y)) ? 0 : (long)rint(x / y) % 128"),
    binary("hypot(x, y)", 2.0),
    binary("atan2(x, y)", 2.0),
    binary("atan2pi(x, y)", 2.0).against("atan2(x, y) / M_PI"),
    binary("pow(x, y)", 4.0),
    binary("powr(x, y)", 4.0).against("positive_power(x, y)"),
    binary("pown(x, n)", 4.0).against("pow(x, (double)n)"),
    binary("rootn(x, n)", 4.0).against("root(x, n)"),
];
