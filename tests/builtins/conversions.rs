//! Conversions to and from floating point in every rounding mode, and half as storage.

use crate::float::{FLOAT, Float, HALF, Rounding, evaluate, same};
use crate::integer::INTEGERS;
use tuff_tests::{Gpu, Random, tuff};

const MODES: usize = Rounding::ALL.len();

/// With the limits of the integers, and numbers at and beside the ties of narrower formats.
fn inputs(t: Float) -> Vec<f64> {
    let mut random = Random::new(4);
    let mut numbers = t.edge_cases();
    numbers.extend((0..1000).map(|_| t.sample(&mut random)));
    let mut centres: Vec<f64> = INTEGERS
        .iter()
        .flat_map(|i| [i.min() as f64, i.max() as f64])
        .collect();
    for narrow in [HALF, FLOAT] {
        centres.extend(narrow.edge_cases());
        // Half a unit past the largest, where rounding to nearest overflows.
        centres.push(narrow.largest() * 1.5 - narrow.next_after(narrow.largest(), 0.0) / 2.0);
        let tie = |x| (x + narrow.next_after(x, 0.0)) / 2.0;
        centres.extend((0..300).map(|_| tie(narrow.decode(random.bits()))));
    }
    let around = |x| {
        [
            t.next_after(x, f64::NEG_INFINITY),
            x,
            t.next_after(x, f64::INFINITY),
        ]
    };
    numbers.extend(
        centres
            .into_iter()
            .flat_map(|x| around(t.round(x, Rounding::Even))),
    );
    numbers
}

/// Runs `statement` with each rounding suffix for `MODE`, on each of the inputs as `x`.
fn in_every_mode(
    gpu: &Gpu,
    from: Float,
    statement: &str,
    check: impl Fn(f64, Rounding, u64) -> bool,
) {
    let mut inputs = inputs(from);
    if !from.keeps_denormals(gpu) {
        inputs.retain(|&x| !from.is_denormal(x));
    }
    let statements = Rounding::ALL
        .map(|mode| statement.replace("MODE", mode.suffix()) + "out++;")
        .concat();
    let body = format!(
        "{0} x = as_{0}(({1})*in); {statements}",
        from.name, from.word
    );
    let words: Vec<[u64; 1]> = inputs.iter().map(|&x| [from.encode(x)]).collect();
    let results = evaluate(gpu, &body, "", &words, MODES);
    for (&x, results) in inputs.iter().zip(results.chunks(MODES)) {
        for (mode, &result) in Rounding::ALL.into_iter().zip(results) {
            assert!(
                check(x, mode, result),
                "{} {x:e}: {statement} with {mode:?} gives {result:#x}",
                from.name
            );
        }
    }
}

#[test]
fn to_integers_with_saturation() {
    let gpu = tuff();
    for from in Float::supported(&gpu) {
        for to in INTEGERS {
            in_every_mode(
                &gpu,
                from,
                &format!("*out = convert_{}_satMODE(x);", to.name),
                |x, mode, result| to.wrap(result.into()) == to.saturate(mode.to_integer(x) as i128),
            );
        }
    }
}

#[test]
fn between_formats() {
    let gpu = tuff();
    for to in Float::supported(&gpu) {
        let denormals = to.keeps_denormals(&gpu);
        for from in Float::supported(&gpu) {
            let statement = format!("*out = as_{}(convert_{}MODE(x));", to.word, to.name);
            in_every_mode(&gpu, from, &statement, |x, mode, bits| {
                let flushed = !denormals && to.is_denormal(x) && to.decode(bits) == 0.0;
                flushed || same(to.decode(bits), to.round(x, mode))
            });
        }
    }
}

#[test]
fn from_integers() {
    let gpu = tuff();
    let mut random = Random::new(5);
    for from in INTEGERS {
        let inputs: Vec<i128> = (0..2000).map(|_| from.sample(&mut random)).collect();
        let words: Vec<[u64; 1]> = inputs.iter().map(|&n| [n as u64]).collect();
        for to in Float::supported(&gpu) {
            let convert = |mode: Rounding| {
                let mode = mode.suffix();
                format!(
                    "*out++ = as_{}(convert_{}{mode}(({})*in));",
                    to.word, to.name, from.name
                )
            };
            let results = evaluate(
                &gpu,
                &Rounding::ALL.map(convert).concat(),
                "",
                &words,
                MODES,
            );
            for (&n, results) in inputs.iter().zip(results.chunks(MODES)) {
                for (mode, &bits) in Rounding::ALL.into_iter().zip(results) {
                    assert_eq!(
                        to.decode(bits),
                        to.round_integer(n, mode),
                        "{} {n} to {} with {mode:?}",
                        from.name,
                        to.name
                    );
                }
            }
        }
    }
}

#[test]
fn storing_halves() {
    let gpu = tuff();
    for from in Float::supported(&gpu).filter(|&t| t != HALF) {
        in_every_mode(
            &gpu,
            from,
            "*out = 0; vstore_halfMODE(x, 0, (global half *)out);",
            |x, mode, bits| same(HALF.decode(bits), HALF.round(x, mode)),
        );
    }
}

#[test]
fn loading_every_half() {
    let words: Vec<[u64; 1]> = (0..1 << 16).map(|bits| [bits]).collect();
    let results = evaluate(
        &tuff(),
        "*out = as_uint(vload_half(0, (global half *)in));",
        "",
        &words,
        1,
    );
    for (half, float) in (0..).zip(results) {
        assert!(
            same(FLOAT.decode(float), HALF.decode(half)),
            "{half:#x} loads as {float:#x}"
        );
    }
}
