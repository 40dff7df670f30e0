//! Every math function in every format: edge cases and seeded samples, within the specification's limits.

use crate::float::{DOUBLE, FLOAT, Float, HALF, Rounding, evaluate};
use libm::*;
use std::f64::consts::PI;
use tuff_tests::{Gpu, Random, tuff};

/// The arguments that a call may name. `n` is `y` as a saturated integer.
#[derive(Clone, Copy)]
struct Args {
    t: Float,
    x: f64,
    y: f64,
    z: f64,
    n: i32,
}

#[derive(Clone, Copy)]
struct Function {
    /// It may store to `T p` or `int q`.
    call: &'static str,
    half_ulps: f64,
    /// For floats and doubles.
    ulps: f64,
    reference: fn(Args) -> f64,
}

const fn within(
    call: &'static str,
    half_ulps: f64,
    ulps: f64,
    reference: fn(Args) -> f64,
) -> Function {
    Function {
        call,
        half_ulps,
        ulps,
        reference,
    }
}

const fn exact(call: &'static str, reference: fn(Args) -> f64) -> Function {
    within(call, 0.0, 0.0, reference)
}

impl Function {
    fn limit(&self, t: Float) -> f64 {
        match t {
            HALF => self.half_ulps,
            // The references have errors of their own at the precision of doubles.
            DOUBLE if self.ulps > 0.0 => self.ulps + 2.0,
            _ => self.ulps,
        }
    }

    fn value(&self, t: Float, [x, y, z]: [f64; 3]) -> f64 {
        (self.reference)(Args {
            t,
            x,
            y,
            z,
            n: y as i32,
        })
    }

    /// What is wrong with `result`, if anything is.
    fn judge(&self, t: Float, case: [f64; 3], mut result: f64, may_flush: bool) -> Option<String> {
        let call = self.call;
        // Adding zero hides which zero a minimum or maximum picks, as that is not specified.
        if call.contains("min") || call.contains("max") {
            result += 0.0;
        }
        let limit = self.limit(t);
        let expected = self.value(t, case);
        let mut error = t.error(result, expected);
        if error > limit && may_flush {
            error = error_with_flushing(t, result, case, limit, |case| self.value(t, case));
        }
        (error > limit).then(|| {
            format!("{call} at {case:?} is {result:e}, not {expected:e} ({error:.1} ulps)")
        })
    }
}

const NAN: f64 = f64::NAN;

fn sinpi(x: f64) -> f64 {
    let whole = x.round_ties_even();
    if x == whole {
        0.0 * x
    } else {
        sin(PI * (x - whole)) * if whole % 2.0 == 0.0 { 1.0 } else { -1.0 }
    }
}

fn cospi(x: f64) -> f64 {
    let near = remainder(x, 2.0).abs();
    if near < 0.25 {
        cos(PI * near)
    } else {
        sin(PI * (0.5 - near))
    }
}

fn powr(Args { x, y, .. }: Args) -> f64 {
    let undefined = x < 0.0 || x.is_nan() || y.is_nan() || (x == 1.0 && y.is_infinite());
    if undefined || (y == 0.0 && (x == 0.0 || x.is_infinite())) {
        NAN
    } else {
        pow(x.abs(), y)
    }
}

fn rootn(Args { x, n, .. }: Args) -> f64 {
    let n = f64::from(n);
    let a = x.abs();
    let mut root = pow(a, 1.0 / n);
    if a > 0.0 && a.is_finite() {
        // This makes up for the rounding of 1 / n.
        root *= pow(a, fma(-n, 1.0 / n, 1.0) / n);
    }
    if n % 2.0 != 0.0 {
        root.copysign(x)
    } else if n == 0.0 || x < 0.0 {
        NAN
    } else {
        root
    }
}

fn fract(Args { t, x, .. }: Args) -> f64 {
    if x == 0.0 || x.is_infinite() {
        return 0f64.copysign(x);
    }
    let fraction = t.round(x - x.floor(), Rounding::Even);
    fraction.clamp(0.0, t.next_after(1.0, 0.0))
}

fn by_magnitude(a: Args, [if_less, if_greater]: [f64; 2], otherwise: f64) -> f64 {
    match a.x.abs().partial_cmp(&a.y.abs()) {
        Some(std::cmp::Ordering::Less) => if_less,
        Some(std::cmp::Ordering::Greater) => if_greater,
        _ => otherwise,
    }
}

fn gamma_sign(x: f64) -> f64 {
    if x.is_nan() || (x <= 0.0 && x == x.trunc()) {
        0.0
    } else {
        lgamma_r(x).1.into()
    }
}

fn fused(a: Args) -> f64 {
    if a.t == FLOAT {
        fmaf(a.x as f32, a.y as f32, a.z as f32).into()
    } else {
        fma(a.x, a.y, a.z)
    }
}

const EXACT: &[Function] = &[
    exact("fabs(x)", |a| a.x.abs()),
    exact("floor(x)", |a| a.x.floor()),
    exact("ceil(x)", |a| a.x.ceil()),
    exact("trunc(x)", |a| a.x.trunc()),
    exact("rint(x)", |a| a.x.round_ties_even()),
    exact("round(x)", |a| a.x.round()),
    exact("copysign(x, y)", |a| a.x.copysign(a.y)),
    exact("fmin(x, y)", |a| a.x.min(a.y) + 0.0),
    exact("fmax(x, y)", |a| a.x.max(a.y) + 0.0),
    exact("minmag(x, y)", |a| {
        by_magnitude(a, [a.x, a.y], a.x.min(a.y)) + 0.0
    }),
    exact("maxmag(x, y)", |a| {
        by_magnitude(a, [a.y, a.x], a.x.max(a.y)) + 0.0
    }),
    exact("fdim(x, y)", |a| fdim(a.x, a.y)),
    exact("nextafter(x, y)", |a| a.t.next_after(a.x, a.y)),
    exact("fract(x, &p)", fract),
    exact("fract(x, &p), p", |a| a.x.floor()),
    exact("modf(x, &p)", |a| modf(a.x).0),
    exact("modf(x, &p), p", |a| a.x.trunc()),
    exact("frexp(x, &q)", |a| frexp(a.x).0),
    exact("frexp(x, &q), q", |a| frexp(a.x).1.into()),
    exact("ldexp(x, n)", |a| ldexp(a.x, a.n)),
    exact("logb(x)", |a| {
        if a.x != 0.0 && a.x.is_finite() {
            ilogb(a.x).into()
        } else {
            log(a.x.abs())
        }
    }),
    exact("isnormal(x) ? ilogb(x) : 0", |a| {
        if a.x.is_finite() && a.x.abs() >= a.t.smallest_normal() {
            ilogb(a.x).into()
        } else {
            0.0
        }
    }),
    exact("fmod(x, y)", |a| fmod(a.x, a.y)),
    exact("remainder(x, y)", |a| remainder(a.x, a.y)),
    exact("remquo(x, y, &q), q % 128", |a| {
        (remquo(a.x, a.y).1 % 128).into()
    }),
    exact("fma(x, y, z)", fused),
    exact("sign(x)", |a| {
        if a.x.is_nan() {
            0.0
        } else {
            f64::from(a.x != 0.0).copysign(a.x)
        }
    }),
    exact("step(x, y)", |a| if a.y < a.x { 0.0 } else { 1.0 }),
    exact("lgamma_r(x, &q), q", |a| gamma_sign(a.x)),
];

const ROUNDED: &[Function] = &[
    within("x / y", 1.0, 2.5, |a| a.x / a.y),
    within("sqrt(x)", 1.0, 3.0, |a| sqrt(a.x)),
    within("rsqrt(x)", 1.0, 2.0, |a| 1.0 / sqrt(a.x)),
    within("cbrt(x)", 2.0, 2.0, |a| cbrt(a.x)),
    within("hypot(x, y)", 2.0, 4.0, |a| hypot(a.x, a.y)),
    within("degrees(x)", 2.0, 2.0, |a| a.x.to_degrees()),
    within("radians(x)", 2.0, 2.0, |a| a.x.to_radians()),
    within("exp(x)", 2.0, 3.0, |a| exp(a.x)),
    within("exp2(x)", 2.0, 3.0, |a| exp2(a.x)),
    within("exp10(x)", 2.0, 3.0, |a| pow(10.0, a.x)),
    within("expm1(x)", 2.0, 3.0, |a| expm1(a.x)),
    within("log(x)", 2.0, 3.0, |a| log(a.x)),
    within("log2(x)", 2.0, 3.0, |a| log2(a.x)),
    within("log10(x)", 2.0, 3.0, |a| log10(a.x)),
    within("log1p(x)", 2.0, 2.0, |a| log1p(a.x)),
    within("pow(x, y)", 4.0, 16.0, |a| pow(a.x, a.y)),
    within("powr(x, y)", 4.0, 16.0, powr),
    within("pown(x, n)", 4.0, 16.0, |a| pow(a.x, a.n.into())),
    within("rootn(x, n)", 4.0, 16.0, rootn),
    within("sin(x)", 2.0, 4.0, |a| sin(a.x)),
    within("cos(x)", 2.0, 4.0, |a| cos(a.x)),
    within("sincos(x, &p), p", 2.0, 4.0, |a| cos(a.x)),
    within("tan(x)", 2.0, 5.0, |a| tan(a.x)),
    within("sinpi(x)", 2.0, 4.0, |a| sinpi(a.x)),
    within("cospi(x)", 2.0, 4.0, |a| cospi(a.x)),
    within("tanpi(x)", 2.0, 6.0, |a| sinpi(a.x) / cospi(a.x)),
    within("asin(x)", 2.0, 4.0, |a| asin(a.x)),
    within("acos(x)", 2.0, 4.0, |a| acos(a.x)),
    within("atan(x)", 2.0, 5.0, |a| atan(a.x)),
    within("atan2(x, y)", 2.0, 6.0, |a| atan2(a.x, a.y)),
    within("asinpi(x)", 2.0, 5.0, |a| asin(a.x) / PI),
    within("acospi(x)", 2.0, 5.0, |a| acos(a.x) / PI),
    within("atanpi(x)", 2.0, 5.0, |a| atan(a.x) / PI),
    within("atan2pi(x, y)", 2.0, 6.0, |a| atan2(a.x, a.y) / PI),
    within("sinh(x)", 2.0, 4.0, |a| a.x.sinh()),
    within("cosh(x)", 2.0, 4.0, |a| a.x.cosh()),
    within("tanh(x)", 2.0, 5.0, |a| tanh(a.x)),
    within("asinh(x)", 2.0, 4.0, |a| asinh(a.x)),
    within("acosh(x)", 2.0, 4.0, |a| {
        if a.x < 1.0 { NAN } else { acosh(a.x) }
    }),
    within("atanh(x)", 2.0, 5.0, |a| atanh(a.x)),
    within("erf(x)", 4.0, 16.0, |a| erf(a.x)),
    within("erfc(x)", 4.0, 16.0, |a| erfc(a.x)),
    within("tgamma(x)", 4.0, 16.0, |a| tgamma(a.x)),
    // The specification sets no limit; this is the one that docs/builtins.md gives.
    within("lgamma(fabs(x))", 4.0, 16.0, |a| lgamma(a.x.abs())),
];

const DIVIDE_AND_SQRT: &[Function] = &[
    exact("x / y", |a| a.x / a.y),
    exact("sqrt(x)", |a| sqrt(a.x)),
];

/// Tiny operands, and those at which some function's result is tiny.
fn tiny_doubles(random: &mut Random) -> Vec<[f64; 3]> {
    let mut cases = Vec::new();
    for _ in 0..300 {
        let exponent = random.between(-1076.0, -1000.0);
        let sign = *random.pick(&[-1.0, 1.0]);
        let tiny = sign * exp2(exponent);
        let other_tiny = exp2(random.between(-1076.0, -1000.0));
        let ordinary = random.between(0.5, 40.0);
        let pairs = [
            [tiny, other_tiny],
            [tiny, DOUBLE.sample(random)],
            [DOUBLE.sample(random), tiny],
            [sign * exp2(exponent / 2.0), 2.0],
            // Exponentials and powers.
            [exponent, 0.0],
            [exponent * log(2.0), 0.0],
            [exponent * log10(2.0), 0.0],
            [ordinary, exponent / log2(ordinary)],
            [ordinary, exponent],
            // A quotient, `erfc` and `tgamma`.
            [ordinary, sign * exp2(random.between(1000.0, 1024.0))],
            [random.between(26.0, 27.5), 0.0],
            [random.between(-185.0, -168.0), 0.0],
        ];
        cases.extend(pairs.map(|[x, y]| [x, y, 0.0]));
    }
    cases
}

fn cases(t: Float) -> Vec<[f64; 3]> {
    let mut random = Random::new(2);
    let edges = t.edge_cases();
    let mut cases: Vec<_> = edges
        .iter()
        .flat_map(|&x| edges.iter().map(move |&y| [x, y, 0.0]))
        .collect();
    cases.extend((0..4000).map(|_| [t.sample(&mut random), t.sample(&mut random), 0.0]));
    if t == DOUBLE {
        cases.extend(tiny_doubles(&mut random));
    }
    for [x, y, z] in &mut cases {
        let cancelling = t.round(-*x * *y, Rounding::Even);
        let choices = [cancelling, *random.pick(&edges), t.sample(&mut random)];
        *z = *random.pick(&choices);
    }
    cases
}

/// The error, allowing for each way in which a device without denormals may flush them.
fn error_with_flushing(
    t: Float,
    result: f64,
    case: [f64; 3],
    limit: f64,
    value: impl Fn([f64; 3]) -> f64,
) -> f64 {
    let readings = |x| {
        if t.is_denormal(x) {
            vec![x, 0.0, -0.0]
        } else {
            vec![x]
        }
    };
    let mut least = f64::INFINITY;
    for x in readings(case[0]) {
        for y in readings(case[1]) {
            for z in readings(case[2]) {
                let exact = value([x, y, z]);
                let flushable = exact.abs() - limit * t.decode(1) <= t.smallest_normal();
                let sign_is_free = exact != 0.0 || case.iter().any(|&x| t.is_denormal(x));
                if result == 0.0 && flushable && sign_is_free {
                    return 0.0;
                }
                least = least.min(t.error(result, exact));
            }
        }
    }
    least
}

fn check(gpu: &Gpu, t: Float, functions: &[Function], options: &str) {
    check_cases(gpu, t, functions, options, cases(t));
}

fn check_cases(gpu: &Gpu, t: Float, functions: &[Function], options: &str, cases: Vec<[f64; 3]>) {
    if !t.is_supported(gpu) {
        return;
    }
    let Float { name, word, .. } = t;
    let may_flush = !t.keeps_denormals(gpu);
    let words: Vec<[u64; 4]> = cases
        .iter()
        .map(|&[x, y, z]| [t.encode(x), t.encode(y), t.encode(z), y as i32 as u64])
        .collect();
    let mut failures = Vec::new();
    for function in functions {
        let call = function.call;
        let body = format!(
            "typedef {name} T;
            T x = as_{name}(({word})in[0]), y = as_{name}(({word})in[1]), z = as_{name}(({word})in[2]), p;
            int n = in[3], q;
            *out = as_{word}((T)({call}));"
        );
        let results = evaluate(gpu, &body, options, &words, 1);
        let judge = |(&case, bits)| function.judge(t, case, t.decode(bits), may_flush);
        failures.extend(cases.iter().zip(results).find_map(judge));
    }
    assert!(failures.is_empty(), "{name}:\n{}", failures.join("\n"));
}

#[test]
fn half_functions() {
    check(&tuff(), HALF, &[EXACT, ROUNDED].concat(), "");
}

#[test]
fn float_functions() {
    check(&tuff(), FLOAT, &[EXACT, ROUNDED].concat(), "");
}

#[test]
fn double_functions() {
    check(
        &tuff(),
        DOUBLE,
        &[EXACT, ROUNDED, DIVIDE_AND_SQRT].concat(),
        "",
    );
}

#[test]
fn correctly_rounded_float_divide_and_sqrt() {
    check(
        &tuff(),
        FLOAT,
        DIVIDE_AND_SQRT,
        "-cl-fp32-correctly-rounded-divide-sqrt",
    );
}

/// Operands with few bits set make ties, which a second rounding would get wrong.
#[test]
fn fma_rounds_once_at_every_scale() {
    let gpu = tuff();
    for (t, precision, bias) in [(FLOAT, 24.0, 127.0), (DOUBLE, 53.0, 1023.0)] {
        let mut random = Random::new(7);
        let sparse = |random: &mut Random, exponent: f64| {
            let mut term =
                |least: f64| random.pick(&[-1.0, 1.0]) * exp2(random.between(least, 0.0).floor());
            let significand = 1.0 + term(-precision) / 2.0 + term(-precision) / 2.0;
            let magnitude = ldexp(significand, exponent.floor() as i32);
            t.round(random.pick(&[-1.0, 1.0]) * magnitude, Rounding::Even)
        };
        let case = |_| {
            let product = random.pick(&[-bias - precision / 2.0, 0.0, bias])
                + random.between(-precision, precision);
            let first = product / 2.0 + random.between(-bias, bias) / 2.0;
            let addend =
                product + random.pick(&[0.1, 1.0, 3.0]) * random.between(-precision, precision);
            [first, product - first, addend].map(|exponent| sparse(&mut random, exponent))
        };
        let cases = (0..100_000).map(case).collect();
        check_cases(&gpu, t, &[exact("fma(x, y, z)", fused)], "", cases);
    }
}

/// Below 1/2 the relaxed limit is the ordinary one.
#[test]
fn relaxed_exponentials_near_zero() {
    let gpu = tuff();
    let mut random = Random::new(6);
    let cases: Vec<[u64; 1]> = (0..20_000)
        .map(|_| [(random.between(-0.5, 0.5) as f32).to_bits().into()])
        .collect();
    let body =
        "float x = as_float((uint)*in); out[0] = as_uint(exp(x)); out[1] = as_uint(exp2(x));";
    let results = evaluate(&gpu, body, "-cl-fast-relaxed-math", &cases, 2);
    for (&[bits], results) in cases.iter().zip(results.chunks(2)) {
        let x = FLOAT.decode(bits);
        for (&result, exact) in results.iter().zip([exp(x), exp2(x)]) {
            assert!(FLOAT.error(FLOAT.decode(result), exact) <= 3.0, "at {x}");
        }
    }
}

#[test]
fn fast_forms_are_close_on_ordinary_arguments() {
    type Close = (&'static str, fn(f64, f64) -> f64);
    let functions: [Close; 12] = [
        ("sin(x)", |x, _| sin(x)),
        ("cos(x)", |x, _| cos(x)),
        ("tan(x / 3)", |x, _| tan(x / 3.0)),
        ("exp(x)", |x, _| exp(x)),
        ("exp2(x)", |x, _| exp2(x)),
        ("exp10(x)", |x, _| pow(10.0, x)),
        ("log(y)", |_, y| log(y)),
        ("log2(y)", |_, y| log2(y)),
        ("log10(y)", |_, y| log10(y)),
        ("powr(y, x)", |x, y| pow(y, x)),
        ("sqrt(y)", |_, y| sqrt(y)),
        ("rsqrt(y)", |_, y| 1.0 / sqrt(y)),
    ];
    let gpu = tuff();
    let mut random = Random::new(3);
    let cases: Vec<[u64; 2]> = (0..500)
        .map(|_| {
            [random.between(-3.0, 3.0), random.between(0.1, 50.0)]
                .map(|x| (x as f32).to_bits().into())
        })
        .collect();
    for (prefix, options) in [
        ("native_", ""),
        ("half_", ""),
        ("", "-cl-fast-relaxed-math"),
    ] {
        let calls: String = functions
            .iter()
            .map(|(call, _)| format!("*out++ = as_uint({prefix}{call});"))
            .collect();
        let body = format!("float x = as_float((uint)in[0]), y = as_float((uint)in[1]); {calls}");
        let results = evaluate(&gpu, &body, options, &cases, functions.len());
        for (case, results) in cases.iter().zip(results.chunks(functions.len())) {
            let [x, y] = case.map(|bits| FLOAT.decode(bits));
            for ((call, reference), &bits) in functions.iter().zip(results) {
                let result = FLOAT.decode(bits);
                let exact = reference(x, y);
                assert!(
                    (result - exact).abs() < 2e-3 * exact.abs().max(1.0),
                    "{prefix}{call} at {x}, {y} is {result}"
                );
            }
        }
    }
}
