//! Control flow and chains of calls large enough to take the compiler's paths for them. Each kernel's
//! result is worked out on the host too.

use tuff_tests::{Random, tuff};

const ITEMS: u32 = 16;

/// Runs `statements`, which change `x` from the work-item's id, and compares each result with `expected`.
fn check(functions: &str, statements: &str, expected: impl Fn(u32) -> u32) {
    let gpu = tuff();
    let source = format!(
        "{functions}
        kernel void test(global uint *out) {{ uint x = get_global_id(0); {statements} out[get_global_id(0)] = x; }}"
    );
    let out = gpu.buffer(&[0u32; ITEMS as usize]).unwrap();
    gpu.run(&source, "", &[&out], &[ITEMS as usize], &[]);
    let expected: Vec<u32> = (0..ITEMS).map(expected).collect();
    assert_eq!(gpu.read(&out).unwrap(), expected, "{source}");
}

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn stir(x: u32, salt: u32) -> u32 {
    (x ^ x >> 7).wrapping_mul(0x9e37).wrapping_add(salt)
}

const STIR: &str = "uint stir(uint x, uint salt) { return (x ^ x >> 7) * 0x9e37 + salt; }";

/// Each label may jump to any other, some have a loop of their own, and `kept` lives across the jumps.
#[test]
fn a_web_of_gotos() {
    const LABELS: u32 = 60;
    for seed in 0..4 {
        let mut random = Random::new(seed);
        // With short jumps, some labels dominate others.
        let reach = if seed < 2 { LABELS } else { 20 };
        let mut target =
            |at: u32| (at + 2).saturating_sub(random.below(reach as usize) as u32) % LABELS;
        let targets: Vec<u32> = (0..LABELS)
            .map(|at| {
                if at % 3 == 0 {
                    (at * 7 + 11) % LABELS
                } else {
                    target(at)
                }
            })
            .collect();
        let body = lines(LABELS, |at| {
            let inner = if at % 7 == 0 {
                "for (uint i = x & 3; i; i--) x = stir(x, i);"
            } else {
                ""
            };
            let keep = if at % 11 == 0 {
                "kept = x >> 3;"
            } else {
                "x += kept;"
            };
            format!(
                "L{at}: {inner} {keep} x = stir(x, {at}); if (x % 3 == 0 && fuel-- > 0) goto L{};",
                targets[at as usize]
            )
        });
        check(
            STIR,
            &format!("int fuel = 40; uint kept = 5; {body}"),
            |mut x| {
                let mut fuel = 40;
                let mut kept = 5;
                let mut at = 0;
                while at < LABELS {
                    if at % 7 == 0 {
                        x = (1..=x & 3).rev().fold(x, stir);
                    }
                    if at % 11 == 0 {
                        kept = x >> 3;
                    } else {
                        x = x.wrapping_add(kept);
                    }
                    x = stir(x, at);
                    if x % 3 == 0 && fuel > 0 {
                        fuel -= 1;
                        at = targets[at as usize];
                    } else {
                        at += 1;
                    }
                }
                x
            },
        );
    }
}

/// Each case begins with values of its own, of two types.
#[test]
fn a_switch_that_falls_through() {
    const CASES: u32 = 40;
    let jumps = lines(CASES, |at| {
        format!("if (x * 3 == {at}) {{ x += {at}; f = {at}; goto C{at}; }}")
    });
    let cases = lines(CASES, |at| {
        format!("case {at}: C{at}: x = stir(x, f); f += 2; if (x % 29 == 0) break;")
    });
    check(
        STIR,
        &format!("float f = 1; {jumps} switch (x * 2) {{ {cases} }}"),
        |mut x| {
            let mut first = x * 2;
            let mut f = 1;
            if x * 3 < CASES {
                first = x * 3;
                f = first;
                x += first;
            }
            for _ in first..CASES {
                x = stir(x, f);
                f += 2;
                if x % 29 == 0 {
                    break;
                }
            }
            x
        },
    );
}

#[test]
fn many_variables_around_a_switch() {
    // With 200 the variables stay in memory. SwiftShader's own compiler takes minutes over a switch that large.
    let is_swiftshader = tuff().device().name().unwrap().contains("SwiftShader");
    let count: u32 = if is_swiftshader { 50 } else { 200 };
    let declarations = lines(count, |at| format!("uint v{at} = x + {at};"));
    let cases = lines(count, |at| {
        format!("case {at}: v{at} += v{}; break;", (at + 1) % count)
    });
    let sums = lines(count, |at| format!("x = x * 3 + v{at};"));
    let statements = format!(
        "{declarations} for (uint i = 0; i < 50 + x; i++) switch (stir(x, i * i) % {count}) {{ {cases} }} {sums}"
    );
    check(STIR, &statements, |x| {
        let mut variables: Vec<u32> = (0..count).map(|at| x + at).collect();
        for i in 0..50 + x {
            let at = stir(x, i * i) % count;
            variables[at as usize] += variables[((at + 1) % count) as usize];
        }
        variables
            .into_iter()
            .fold(x, |x, value| x.wrapping_mul(3).wrapping_add(value))
    });
}

#[test]
fn a_chain_of_calls() {
    const DEPTH: u32 = 150;
    const STEPS: u32 = 10;
    let functions = lines(DEPTH, |at| {
        let steps = lines(STEPS, |step| format!("x = stir(x, {step});"));
        let branch = if at % 10 == 0 {
            "if (x % 97 == 0) return 7;"
        } else {
            ""
        };
        format!(
            "uint f{}(uint x) {{ {steps} {branch} return f{at}(x) + 1; }}",
            at + 1
        )
    });
    let functions = format!("{STIR} uint f0(uint x) {{ return x; }} {functions}");
    check(&functions, &format!("x = f{DEPTH}(x);"), |mut x| {
        for (depth, at) in (0..DEPTH).rev().enumerate() {
            x = (0..STEPS).fold(x, stir);
            if at % 10 == 0 && x % 97 == 0 {
                return 7 + depth as u32;
            }
        }
        x.wrapping_add(DEPTH)
    });
}
