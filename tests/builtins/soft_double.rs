//! The library's double arithmetic in integers, over the whole range, against the host's `f64`.
//!
//! Its source is compiled as a program of its own, so it is tested on devices without doubles too.

use crate::float::{DOUBLE, FLOAT, HALF, Rounding, evaluate_after, same};
use tuff_tests::{Gpu, Random, tuff};

const SOURCE: &str = concat!(
    include_str!("../../shaders/library/src/cl/rounding_modes.h"),
    include_str!("../../shaders/library/src/cl/soft_double.cl"),
);

/// A number whose exponent is near `exponent`. Half have few digits, or nearly all, which makes ties and carries.
pub fn number_near(random: &mut Random, exponent: i32) -> f64 {
    let run_of_ones = u64::MAX >> random.below(64) << random.below(64);
    let fraction = match random.below(4) {
        0 => run_of_ones,
        1 => !run_of_ones,
        _ => random.bits(),
    };
    let significand = f64::from_bits(1f64.to_bits() | fraction >> 12);
    let sign = *random.pick(&[-1.0, 1.0]);
    sign * libm::ldexp(significand, exponent + random.below(5) as i32 - 2)
}

fn any_exponent(random: &mut Random) -> i32 {
    match random.below(4) {
        0 => -1076 + random.below(120) as i32,
        1 => -3 + random.below(70) as i32,
        _ => -1076 + random.below(2102) as i32,
    }
}

/// Every pair of edge cases, then operands whose sums cancel and whose results are near the ends of the range.
pub fn operands() -> Vec<[f64; 3]> {
    let mut random = Random::new(16);
    let edges = DOUBLE.edge_cases();
    let mut pairs = Vec::new();
    for &x in &edges {
        pairs.extend(edges.iter().map(|&y| [x, y]));
    }
    for _ in 0..20_000 {
        let first = any_exponent(&mut random);
        let result = *random.pick(&[-1074, -1050, -1022, 1023]);
        let choices = [
            first,
            first - random.below(60) as i32,
            result - first,
            first - result,
            any_exponent(&mut random),
        ];
        let second = *random.pick(&choices);
        pairs.push([first, second].map(|exponent| number_near(&mut random, exponent)));
    }
    let with_addend = |[x, y]: [f64; 2]| {
        let product = x * y;
        let near = libm::ilogb(product).clamp(-1074, 1023) + random.below(170) as i32 - 110;
        let choices = [
            -product,
            (-product).next_up(),
            number_near(&mut random, near),
            *random.pick(&edges),
        ];
        [x, y, *random.pick(&choices)]
    };
    pairs.into_iter().map(with_addend).collect()
}

/// Evaluates `expression` on the bits `x`, `y` and `z` of each case, with each of the rounding modes as `mode`.
fn check(gpu: &Gpu, expression: &str, is_right: impl Fn([f64; 3], Rounding, u64) -> bool) {
    let cases = operands();
    let words: Vec<[u64; 3]> = cases.iter().map(|case| case.map(f64::to_bits)).collect();
    let modes = if expression.contains("mode") { 4 } else { 1 };
    let body = format!(
        "ulong x = in[0], y = in[1], z = in[2];
        #pragma unroll 1
        for (int mode = 0; mode < {modes}; mode++) out[mode] = {expression};"
    );
    let results = evaluate_after(gpu, SOURCE, &body, "", &words, modes);
    for (&case, results) in cases.iter().zip(results.chunks(modes)) {
        for (mode, &result) in Rounding::ALL.into_iter().zip(results) {
            assert!(
                is_right(case, mode, result),
                "{expression} at {case:?} with {mode:?} gives {result:#x}"
            );
        }
    }
}

fn check_double(gpu: &Gpu, expression: &str, reference: impl Fn([f64; 3], Rounding) -> f64) {
    check(gpu, expression, |case, mode, bits| {
        same(f64::from_bits(bits), reference(case, mode))
    });
}

#[test]
fn arithmetic_is_correctly_rounded() {
    let gpu = tuff();
    check_double(&gpu, "__soft_add(x, y)", |[x, y, _], _| x + y);
    check_double(&gpu, "__soft_subtract(x, y)", |[x, y, _], _| x - y);
    check_double(&gpu, "__soft_multiply(x, y)", |[x, y, _], _| x * y);
    check_double(&gpu, "__soft_divide(x, y)", |[x, y, _], _| x / y);
    check_double(&gpu, "__soft_sqrt(x)", |[x, _, _], _| x.sqrt());
    check_double(&gpu, "__soft_fma(x, y, z)", |[x, y, z], _| x.mul_add(y, z));
}

#[test]
fn comparisons_and_extremes() {
    let gpu = tuff();
    check(&gpu, "__soft_equal(x, y)", |[x, y, _], _, result| {
        result == u64::from(x == y)
    });
    check(&gpu, "__soft_less(x, y)", |[x, y, _], _, result| {
        result == u64::from(x < y)
    });
    check(
        &gpu,
        "__soft_less_or_equal(x, y)",
        |[x, y, _], _, result| result == u64::from(x <= y),
    );
    // Adding zero hides which of two zeros was picked.
    check(&gpu, "__soft_min(x, y)", |[x, y, _], _, bits| {
        same(f64::from_bits(bits) + 0.0, x.min(y) + 0.0)
    });
    check(&gpu, "__soft_max(x, y)", |[x, y, _], _, bits| {
        same(f64::from_bits(bits) + 0.0, x.max(y) + 0.0)
    });
}

#[test]
fn rounding_to_integers() {
    let gpu = tuff();
    check_double(
        &gpu,
        "__soft_round_to_integral(x, mode)",
        |[x, ..], mode| mode.to_integer(x),
    );
    check(&gpu, "__soft_to_u64(x, mode)", |[x, ..], mode, result| {
        result == mode.to_integer(x) as u64
    });
    check(&gpu, "__soft_to_s64(x, mode)", |[x, ..], mode, result| {
        result as i64 == mode.to_integer(x) as i64
    });
}

#[test]
fn from_integers() {
    let gpu = tuff();
    // The numbers' bits serve as integers of every length.
    let integer = |[x, y, _]: [f64; 3]| x.to_bits() >> (y.to_bits() % 64);
    check_double(&gpu, "__soft_from_u64(x >> y % 64, mode)", |case, mode| {
        DOUBLE.round_integer(integer(case).into(), mode)
    });
    check_double(
        &gpu,
        "__soft_from_s64(-(x >> y % 64), mode)",
        |case, mode| DOUBLE.round_integer((integer(case) as i64).wrapping_neg().into(), mode),
    );
}

#[test]
fn to_and_from_narrower_formats() {
    let gpu = tuff();
    for (format, name, mask) in [(HALF, "f16", 0xffff), (FLOAT, "f32", 0xffff_ffff)] {
        check_double(&gpu, &format!("__soft_from_{name}(x)"), |[x, ..], _| {
            format.decode(x.to_bits() & mask)
        });
        // The quotient of neighbours in the list is often within the narrow range, unlike either.
        for (operand, value) in [
            ("x", (|[x, _, _]| x) as fn([f64; 3]) -> f64),
            ("__soft_divide(y, x)", |[x, y, _]| y / x),
        ] {
            let expression = format!("__soft_to_{name}({operand}, mode)");
            check(&gpu, &expression, |case, mode, bits| {
                same(format.decode(bits), format.round(value(case), mode))
            });
        }
    }
}
