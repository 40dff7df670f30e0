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

/// A call, which may store to `T p` or `int q`; its limits in ulps for half and the others; its value.
type Function = (&'static str, f64, f64, fn(Args) -> f64);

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
    // The second factor makes up for the rounding of 1 / n.
    let (n, a) = (f64::from(n), x.abs());
    let root = pow(a, 1.0 / n)
        * if a > 0.0 && a.is_finite() {
            pow(a, fma(-n, 1.0 / n, 1.0) / n)
        } else {
            1.0
        };
    match n % 2.0 != 0.0 {
        true => root.copysign(x),
        false if n == 0.0 || x < 0.0 => NAN,
        false => root,
    }
}

fn fract(Args { t, x, .. }: Args) -> f64 {
    match x == 0.0 || x.is_infinite() {
        true => 0f64.copysign(x),
        false => t
            .round(x - x.floor(), Rounding::Even)
            .clamp(0.0, t.next_after(1.0, 0.0)),
    }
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
    ("fabs(x)", 0.0, 0.0, |a| a.x.abs()),
    ("floor(x)", 0.0, 0.0, |a| a.x.floor()),
    ("ceil(x)", 0.0, 0.0, |a| a.x.ceil()),
    ("trunc(x)", 0.0, 0.0, |a| a.x.trunc()),
    ("rint(x)", 0.0, 0.0, |a| a.x.round_ties_even()),
    ("round(x)", 0.0, 0.0, |a| a.x.round()),
    ("copysign(x, y)", 0.0, 0.0, |a| a.x.copysign(a.y)),
    ("fmin(x, y)", 0.0, 0.0, |a| a.x.min(a.y) + 0.0),
    ("fmax(x, y)", 0.0, 0.0, |a| a.x.max(a.y) + 0.0),
    ("minmag(x, y)", 0.0, 0.0, |a| {
        by_magnitude(a, [a.x, a.y], a.x.min(a.y)) + 0.0
    }),
    ("maxmag(x, y)", 0.0, 0.0, |a| {
        by_magnitude(a, [a.y, a.x], a.x.max(a.y)) + 0.0
    }),
    ("fdim(x, y)", 0.0, 0.0, |a| fdim(a.x, a.y)),
    ("nextafter(x, y)", 0.0, 0.0, |a| a.t.next_after(a.x, a.y)),
    ("fract(x, &p)", 0.0, 0.0, fract),
    ("fract(x, &p), p", 0.0, 0.0, |a| a.x.floor()),
    ("modf(x, &p)", 0.0, 0.0, |a| modf(a.x).0),
    ("modf(x, &p), p", 0.0, 0.0, |a| a.x.trunc()),
    ("frexp(x, &q)", 0.0, 0.0, |a| frexp(a.x).0),
    ("frexp(x, &q), q", 0.0, 0.0, |a| frexp(a.x).1.into()),
    ("ldexp(x, n)", 0.0, 0.0, |a| ldexp(a.x, a.n)),
    ("logb(x)", 0.0, 0.0, |a| {
        if a.x != 0.0 && a.x.is_finite() {
            ilogb(a.x).into()
        } else {
            log(a.x.abs())
        }
    }),
    ("isnormal(x) ? ilogb(x) : 0", 0.0, 0.0, |a| {
        if a.x.is_finite() && a.x.abs() >= a.t.smallest_normal() {
            ilogb(a.x).into()
        } else {
            0.0
        }
    }),
    ("fmod(x, y)", 0.0, 0.0, |a| fmod(a.x, a.y)),
    ("remainder(x, y)", 0.0, 0.0, |a| remainder(a.x, a.y)),
    ("remquo(x, y, &q), q % 128", 0.0, 0.0, |a| {
        (remquo(a.x, a.y).1 % 128).into()
    }),
    ("fma(x, y, z)", 0.0, 0.0, fused),
    ("sign(x)", 0.0, 0.0, |a| {
        if a.x.is_nan() {
            0.0
        } else {
            f64::from(a.x != 0.0).copysign(a.x)
        }
    }),
    (
        "step(x, y)",
        0.0,
        0.0,
        |a| if a.y < a.x { 0.0 } else { 1.0 },
    ),
    ("lgamma_r(x, &q), q", 0.0, 0.0, |a| gamma_sign(a.x)),
];

const ROUNDED: &[Function] = &[
    ("x / y", 1.0, 2.5, |a| a.x / a.y),
    ("sqrt(x)", 1.0, 3.0, |a| sqrt(a.x)),
    ("rsqrt(x)", 1.0, 2.0, |a| 1.0 / sqrt(a.x)),
    ("cbrt(x)", 2.0, 2.0, |a| cbrt(a.x)),
    ("hypot(x, y)", 2.0, 4.0, |a| hypot(a.x, a.y)),
    ("degrees(x)", 2.0, 2.0, |a| a.x.to_degrees()),
    ("radians(x)", 2.0, 2.0, |a| a.x.to_radians()),
    ("exp(x)", 2.0, 3.0, |a| exp(a.x)),
    ("exp2(x)", 2.0, 3.0, |a| exp2(a.x)),
    ("exp10(x)", 2.0, 3.0, |a| pow(10.0, a.x)),
    ("expm1(x)", 2.0, 3.0, |a| expm1(a.x)),
    ("log(x)", 2.0, 3.0, |a| log(a.x)),
    ("log2(x)", 2.0, 3.0, |a| log2(a.x)),
    ("log10(x)", 2.0, 3.0, |a| log10(a.x)),
    ("log1p(x)", 2.0, 2.0, |a| log1p(a.x)),
    ("pow(x, y)", 4.0, 16.0, |a| pow(a.x, a.y)),
    ("powr(x, y)", 4.0, 16.0, powr),
    ("pown(x, n)", 4.0, 16.0, |a| pow(a.x, a.n.into())),
    ("rootn(x, n)", 4.0, 16.0, rootn),
    ("sin(x)", 2.0, 4.0, |a| sin(a.x)),
    ("cos(x)", 2.0, 4.0, |a| cos(a.x)),
    ("sincos(x, &p), p", 2.0, 4.0, |a| cos(a.x)),
    ("tan(x)", 2.0, 5.0, |a| tan(a.x)),
    ("sinpi(x)", 2.0, 4.0, |a| sinpi(a.x)),
    ("cospi(x)", 2.0, 4.0, |a| cospi(a.x)),
    ("tanpi(x)", 2.0, 6.0, |a| sinpi(a.x) / cospi(a.x)),
    ("asin(x)", 2.0, 4.0, |a| asin(a.x)),
    ("acos(x)", 2.0, 4.0, |a| acos(a.x)),
    ("atan(x)", 2.0, 5.0, |a| atan(a.x)),
    ("atan2(x, y)", 2.0, 6.0, |a| atan2(a.x, a.y)),
    ("asinpi(x)", 2.0, 5.0, |a| asin(a.x) / PI),
    ("acospi(x)", 2.0, 5.0, |a| acos(a.x) / PI),
    ("atanpi(x)", 2.0, 5.0, |a| atan(a.x) / PI),
    ("atan2pi(x, y)", 2.0, 6.0, |a| atan2(a.x, a.y) / PI),
    ("sinh(x)", 2.0, 4.0, |a| a.x.sinh()),
    ("cosh(x)", 2.0, 4.0, |a| a.x.cosh()),
    ("tanh(x)", 2.0, 5.0, |a| tanh(a.x)),
    ("asinh(x)", 2.0, 4.0, |a| asinh(a.x)),
    ("acosh(x)", 2.0, 4.0, |a| {
        if a.x < 1.0 { NAN } else { acosh(a.x) }
    }),
    ("atanh(x)", 2.0, 5.0, |a| atanh(a.x)),
    ("erf(x)", 4.0, 16.0, |a| erf(a.x)),
    ("erfc(x)", 4.0, 16.0, |a| erfc(a.x)),
    ("tgamma(x)", 4.0, 16.0, |a| tgamma(a.x)),
    // The specification sets no limit; this is the one that docs/builtins.md gives.
    ("lgamma(fabs(x))", 4.0, 16.0, |a| lgamma(a.x.abs())),
];

const DIVIDE_AND_SQRT: &[Function] = &[
    ("x / y", 0.0, 0.0, |a| a.x / a.y),
    ("sqrt(x)", 0.0, 0.0, |a| sqrt(a.x)),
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
    let (edges, mut random) = (t.edge_cases(), Random(2));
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
                least = least.min(if result == 0.0 && flushable && sign_is_free {
                    0.0
                } else {
                    t.error(result, exact)
                });
            }
        }
    }
    least
}

fn check(gpu: &Gpu, t: Float, functions: &[Function], options: &str) {
    if !t.is_offered(gpu) {
        return;
    }
    let (cases, denormals, Float { name, word, .. }) = (cases(t), t.keeps_denormals(gpu), t);
    let words: Vec<[u64; 4]> = cases
        .iter()
        .map(|&[x, y, z]| [t.encode(x), t.encode(y), t.encode(z), y as i32 as u64])
        .collect();
    let mut failures = Vec::new();
    for &(call, half_limit, limit, reference) in functions {
        let body = format!(
            "typedef {name} T;
            T x = as_{name}(({word})in[0]), y = as_{name}(({word})in[1]), z = as_{name}(({word})in[2]), p;
            int n = in[3], q;
            *out = as_{word}((T)({call}));"
        );
        // The references have errors of their own at the precision of doubles.
        let limit = if t == HALF {
            half_limit
        } else {
            limit + if t == DOUBLE && limit > 0.0 { 2.0 } else { 0.0 }
        };
        let value = |[x, y, z]: [f64; 3]| {
            reference(Args {
                t,
                x,
                y,
                z,
                n: y as i32,
            })
        };
        let wrong = cases
            .iter()
            .zip(evaluate(gpu, &body, options, &words, 1))
            .find_map(|(&case, bits)| {
                // Adding zero hides which zero a minimum or maximum picks, as that is not specified.
                let result = t.decode(bits)
                    + if call.contains("min") || call.contains("max") {
                        0.0
                    } else {
                        -0.0
                    };
                let error = match t.error(result, value(case)) {
                    error if error > limit && !denormals => {
                        error_with_flushing(t, result, case, limit, value)
                    }
                    error => error,
                };
                (error > limit).then(|| {
                    format!(
                        "{call} at {case:?} is {result:e}, not {:e} ({error:.1} ulps)",
                        value(case)
                    )
                })
            });
        failures.extend(wrong);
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

/// Below 1/2 the relaxed limit is the ordinary one.
#[test]
fn relaxed_exponentials_near_zero() {
    let (gpu, mut random) = (tuff(), Random(6));
    let cases: Vec<[u64; 1]> = (0..20_000)
        .map(|_| [(random.between(-0.5, 0.5) as f32).to_bits().into()])
        .collect();
    let body =
        "float x = as_float((uint)*in); out[0] = as_uint(exp(x)); out[1] = as_uint(exp2(x));";
    for (&[bits], results) in cases
        .iter()
        .zip(evaluate(&gpu, body, "-cl-fast-relaxed-math", &cases, 2).chunks(2))
    {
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
    let (gpu, mut random) = (tuff(), Random(3));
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
                let (result, exact) = (FLOAT.decode(bits), reference(x, y));
                assert!(
                    (result - exact).abs() < 2e-3 * exact.abs().max(1.0),
                    "{prefix}{call} at {x}, {y} is {result}"
                );
            }
        }
    }
}
