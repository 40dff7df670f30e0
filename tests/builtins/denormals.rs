//! Tiny doubles, which OpenCL forbids a device to flush. Every result has the bits that the host gets.

use crate::float::{DOUBLE, PRAGMAS, evaluate, same};
use crate::soft_double::{number_near, operands};
use tuff_tests::{Gpu, Random, tuff};

/// The least denormal.
const UNIT: f64 = f64::from_bits(1);

fn with_doubles() -> Option<Gpu> {
    Some(tuff()).filter(|gpu| DOUBLE.is_supported(gpu))
}

/// Runs `statements`, which see the doubles `x`, `y` and `z` and give each result to `PUT`.
fn check(
    gpu: &Gpu,
    statements: &str,
    options: &str,
    cases: &[[f64; 3]],
    reference: impl Fn([f64; 3]) -> Vec<f64>,
) {
    let body = format!(
        "
        #pragma OPENCL FP_CONTRACT OFF
        #define PUT(value) *out++ = as_ulong((double)(value))
        double x = as_double(in[0]), y = as_double(in[1]), z = as_double(in[2]);
        {statements}"
    );
    let words: Vec<[u64; 3]> = cases.iter().map(|case| case.map(f64::to_bits)).collect();
    let outputs = reference(cases[0]).len();
    let results = evaluate(gpu, &body, options, &words, outputs);
    for (&case, results) in cases.iter().zip(results.chunks(outputs)) {
        for (index, (&bits, expected)) in results.iter().zip(reference(case)).enumerate() {
            let result = f64::from_bits(bits);
            assert!(
                same(result, expected),
                "result {index} at {case:?} is {result:e}, not {expected:e}, in:\n{statements}"
            );
        }
    }
}

#[test]
fn each_operation_alone() {
    type Operation = (&'static str, fn([f64; 3]) -> f64);
    const OPERATIONS: &[Operation] = &[
        ("x + y", |[x, y, _]| x + y),
        ("x - y", |[x, y, _]| x - y),
        ("x * y", |[x, y, _]| x * y),
        ("x / y", |[x, y, _]| x / y),
        ("sqrt(x)", |[x, ..]| x.sqrt()),
        ("fma(x, y, z)", |[x, y, z]| x.mul_add(y, z)),
        ("x + 1e-300", |[x, ..]| x + 1e-300),
        ("x - 1e-310", |[x, ..]| x - 1e-310),
        ("x * 1e-300", |[x, ..]| x * 1e-300),
        ("x * 1e300", |[x, ..]| x * 1e300),
        ("x / 3", |[x, ..]| x / 3.0),
        ("1 / x", |[x, ..]| 1.0 / x),
        ("fma(x, y, 1.0)", |[x, y, _]| x.mul_add(y, 1.0)),
        ("x == y", |[x, y, _]| (x == y).into()),
        ("x != y", |[x, y, _]| (x != y).into()),
        ("x < y", |[x, y, _]| (x < y).into()),
        ("x >= y", |[x, y, _]| (x >= y).into()),
        ("x > 0", |[x, ..]| (x > 0.0).into()),
        ("x == 0", |[x, ..]| (x == 0.0).into()),
        ("!x", |[x, ..]| (x == 0.0).into()),
        ("x < 1e-310", |[x, ..]| (x < 1e-310).into()),
        ("x < DBL_MIN", |[x, ..]| (x < f64::MIN_POSITIVE).into()),
        ("(as_ulong(x * y) << 1) == 0", |[x, y, _]| {
            (x * y == 0.0).into()
        }),
        ("isnormal(x)", |[x, ..]| x.is_normal().into()),
        ("x < y ? x : y", |[x, y, _]| if x < y { x } else { y }),
        ("fmin(x, y) + 0", |[x, y, _]| x.min(y) + 0.0),
        ("fmax(x, y) + 0", |[x, y, _]| x.max(y) + 0.0),
        ("floor(x)", |[x, ..]| x.floor()),
        ("ceil(x)", |[x, ..]| x.ceil()),
        ("-fabs(x)", |[x, ..]| -x.abs()),
    ];
    let Some(gpu) = with_doubles() else { return };
    let cases = operands();
    for (expression, reference) in OPERATIONS {
        check(&gpu, &format!("PUT({expression});"), "", &cases, |case| {
            vec![reference(case)]
        });
    }
}

/// A statement that defines the next value from earlier ones.
struct Step {
    /// With `A`, `B` and `C` for the operands.
    expression: &'static str,
    compute: fn([f64; 3]) -> f64,
    operands: [usize; 3],
    is_stored: bool,
}

const CONSTANTS: [f64; 8] = [1.0, -0.5, 3.0, 1e-30, 1e-150, -1e-300, 1e200, 0.0];

fn random_step(random: &mut Random, values: usize) -> Step {
    type Form = (&'static str, fn([f64; 3]) -> f64);
    const FORMS: &[Form] = &[
        ("A + B", |[a, b, _]| a + b),
        ("A - B", |[a, b, _]| a - b),
        ("A * B", |[a, b, _]| a * b),
        ("A * -B", |[a, b, _]| a * -b),
        ("fma(A, B, C)", |[a, b, c]| a.mul_add(b, c)),
        ("fma(A, B, -(A * B))", |[a, b, _]| a.mul_add(b, -(a * b))),
        ("A / (B == 0 ? 1 : B)", |[a, b, _]| {
            a / if b == 0.0 { 1.0 } else { b }
        }),
        ("sqrt(fabs(A))", |[a, ..]| a.abs().sqrt()),
        ("A < B ? C : A", |[a, b, c]| if a < b { c } else { a }),
        ("fmax(A, B) + 0", |[a, b, _]| a.max(b) + 0.0),
        ("floor(A) + B", |[a, b, _]| a.floor() + b),
    ];
    let &(expression, compute) = random.pick(FORMS);
    // Recent values make chains, and any others make many live at once.
    let operands = [(); 3].map(|()| match random.below(2) {
        0 => values - 1 - random.below(3),
        _ => random.below(values),
    });
    Step {
        expression,
        compute,
        operands,
        is_stored: random.below(8) == 0,
    }
}

/// Operands at every scale at which a product of a few underflows, beside zeros and ordinary numbers.
fn operands_at_all_scales(random: &mut Random) -> Vec<[f64; 3]> {
    let mut number = |_| match random.below(8) {
        0 => 0.0,
        1 | 2 => number_near(random, 0),
        _ => {
            let factors = 1 + random.below(6) as i32;
            let exponent = -(900 + random.below(180) as i32) / factors;
            number_near(random, exponent)
        }
    };
    (0..4000).map(|_| [(); 3].map(&mut number)).collect()
}

/// One check vouches for many operations, so whole expressions are tried.
#[test]
fn random_expressions() {
    let Some(gpu) = with_doubles() else { return };
    let mut random = Random::new(17);
    let cases = operands_at_all_scales(&mut random);
    let inputs = CONSTANTS.len() + 3;
    for length in [2, 2, 3, 3, 3, 4, 4, 4, 6, 6, 8, 8, 12, 12, 20, 50] {
        let mut steps: Vec<Step> = (0..length)
            .map(|index| random_step(&mut random, inputs + index))
            .collect();
        steps[length - 1].is_stored = true;

        let constants = CONSTANTS.map(|constant| format!("{constant:e}"));
        let first = constants.into_iter().chain(["x", "y", "z"].map(Into::into));
        let mut source = String::new();
        for (index, value) in first.enumerate() {
            source += &format!("double v{index} = {value};\n");
        }
        for (index, step) in (inputs..).zip(&steps) {
            let mut expression = step.expression.to_owned();
            for (name, operand) in ["A", "B", "C"].into_iter().zip(step.operands) {
                expression = expression.replace(name, &format!("v{operand}"));
            }
            source += &format!("double v{index} = {expression};\n");
            if step.is_stored {
                source += &format!("PUT(v{index});\n");
            }
        }
        check(&gpu, &source, "", &cases, |case| {
            let mut values = [&CONSTANTS[..], &case].concat();
            let mut stored = Vec::new();
            for step in &steps {
                let value = (step.compute)(step.operands.map(|operand| values[operand]));
                values.push(value);
                if step.is_stored {
                    stored.push(value);
                }
            }
            stored
        });
    }
}

#[test]
fn a_loop_halves_a_number_until_nothing_is_left() {
    let Some(gpu) = with_doubles() else { return };
    let statements = "int halvings = 0;
        for (; x > 0; x *= 0.5) { halvings++; z += x * y; }
        PUT(halvings); PUT(z);";
    let cases = [[1.0, 1e-310, 0.0], [1e-300, 3e-9, UNIT], [UNIT, 1e300, 0.0]];
    for options in ["", "-cl-opt-disable"] {
        check(&gpu, statements, options, &cases, |[mut x, y, mut z]| {
            let mut halvings = 0.0;
            while x > 0.0 {
                halvings += 1.0;
                z += x * y;
                x *= 0.5;
            }
            vec![halvings, z]
        });
    }
}

/// A loop whose path does not depend on its doubles is checked only once it has ended.
#[test]
fn loops_in_which_a_tiny_number_comes_and_goes() {
    let Some(gpu) = with_doubles() else { return };
    let statements = "int rounds = 5 + (in[0] & 3);
        double product = x, before = 0, sum = 0, most = 0;
        for (int round = 0; round < rounds; round++) {
            before = product;
            if (round % 3 == 2)
                product = product / y;
            else
                product = product * y;
        }
        for (int outer = 0; outer < rounds / 2; outer++) {
            for (int round = 0; round < rounds; round++)
                sum = fma(as_double(in[round % 3]), z, sum * 0.5);
            sum -= before;
        }
        for (int round = 0; round < rounds; round++)
            most = fmax(most, as_double(in[round % 3]) * product);
        PUT(product); PUT(before); PUT(sum); PUT(most + 0);";
    let cases = operands_at_all_scales(&mut Random::new(18));
    for options in ["", "-cl-opt-disable"] {
        check(&gpu, statements, options, &cases, |case| {
            let [x, y, z] = case;
            let rounds = 5 + (x.to_bits() & 3) as usize;
            let mut product = x;
            let mut before = 0.0;
            for round in 0..rounds {
                before = product;
                product = if round % 3 == 2 {
                    product / y
                } else {
                    product * y
                };
            }
            let inputs = || case.into_iter().cycle().take(rounds);
            let mut sum = 0.0;
            for _ in 0..rounds / 2 {
                sum = inputs().fold(sum, |sum, input| input.mul_add(z, sum * 0.5)) - before;
            }
            let most = inputs().fold(0f64, |most, input| most.max(input * product));
            vec![product, before, sum, most + 0.0]
        });
    }
}

#[test]
fn loops_that_store_and_end_on_a_tiny_number() {
    let Some(gpu) = with_doubles() else { return };
    const ROUNDS: usize = 6;
    // Flushing would make the first loop end early, and the second never.
    let statements = "int rounds = 6 + (in[2] == 1);
        for (int round = 0; round < rounds; round++)
            out[round] = 0;
        double product = x;
        for (int round = 0; round < rounds && product != 0; round++) {
            product *= y;
            out[round] = as_ulong(product);
        }
        out += rounds;
        int doublings = 0;
        for (double grown = fabs(z) + 0x1p-1070; grown < 0x1p-1000; grown *= 2)
            doublings++;
        *out = as_ulong(x);
        for (int round = 0; round < rounds; round++)
            out[round / 8] = as_ulong(as_double(out[round / 16]) * y);
        out++;
        PUT(doublings);";
    let mut cases = operands_at_all_scales(&mut Random::new(19));
    cases.retain(|[.., z]| z.to_bits() != 1);
    check(&gpu, statements, "", &cases, |[x, y, z]| {
        let mut results = vec![0.0; ROUNDS];
        let mut product = x;
        for result in &mut results {
            if product != 0.0 {
                product *= y;
                *result = product;
            }
        }
        results.push((0..ROUNDS).fold(x, |product, _| product * y));
        let grown = std::iter::successors(Some(z.abs() + 16.0 * UNIT), |grown| Some(grown * 2.0));
        let doublings = grown.take_while(|&grown| grown < libm::ldexp(1.0, -1000));
        results.push(doublings.count() as f64);
        results
    });
}

#[test]
fn stores_and_loads_keep_their_order() {
    let Some(gpu) = with_doubles() else { return };
    let statements = "volatile global double *slot = (global double *)out;
        *slot = x * y;
        *slot = *slot + z;
        out[1] = as_ulong(x - z);
        out[1] = as_ulong(*slot * 0.5);";
    check(&gpu, statements, "", &operands(), |[x, y, z]| {
        vec![x * y + z, (x * y + z) * 0.5]
    });
}

#[test]
fn vectors_and_geometry() {
    let Some(gpu) = with_doubles() else { return };
    let statements = "double4 v = (double4)(2, -3, 6, 0) * x;
        PUT(v.y); PUT(length(v)); PUT(dot(v, (double4)(1, 2, 3, 4)));
        PUT(cross(v.xyz, (double3)(1, 0, 1)).y); PUT(distance(v.x, v.z));
        PUT(normalize(v.wy).y); PUT(mix(v.x, v.z, 0.25)); PUT(clamp(v.z, -x, 3 * x));";
    let cases = [UNIT, 1024.0 * UNIT, f64::MIN_POSITIVE / 8.0].map(|x| [x, 0.0, 0.0]);
    check(&gpu, statements, "", &cases, |[x, ..]| {
        let mut results = [-3.0, 7.0, 14.0, 4.0, 4.0, 0.0, 3.0, 3.0].map(|factor| factor * x);
        results[5] = -1.0;
        results.to_vec()
    });
}

#[test]
fn atomics() {
    let Some(gpu) = with_doubles() else { return };
    if !gpu.device().has_extension("cl_khr_int64_base_atomics") {
        return;
    }
    let source = format!(
        "{PRAGMAS}
        #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
        #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
        kernel void test(global atomic_double *results) {{
            local atomic_double sum;
            double own = as_double(get_global_id(0) + 1);
            if (get_local_id(0) == 0)
                atomic_init(&sum, 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_fetch_add(&sum, own);
            atomic_fetch_add(results, own);
            atomic_fetch_sub(results + 1, own);
            atomic_fetch_max(results + 2, own);
            atomic_fetch_min(results + 3, -own);
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_store(results + 4, atomic_load(&sum));
        }}"
    );
    let results = gpu.buffer(&[0f64; 5]).unwrap();
    gpu.run(&source, "-cl-std=CL3.0", &[&results], &[32], &[32]);
    let expected = [528.0, -528.0, 32.0, -32.0, 528.0].map(|units| units * UNIT);
    assert_eq!(gpu.read(&results).unwrap(), expected);
}

#[test]
fn sub_group_and_work_group_functions() {
    let Some(gpu) = with_doubles() else { return };
    if !(gpu.device()).has_extension("cl_khr_subgroup_non_uniform_arithmetic") {
        return;
    }
    const ITEMS: usize = 20;
    // Each is given the work-item's number and those in its sub-group, and `own` is one more than a number.
    type Function = (&'static str, fn(usize, std::ops::Range<usize>) -> f64);
    fn own(item: usize) -> f64 {
        (item + 1) as f64 * UNIT
    }
    fn sum(items: impl Iterator<Item = usize>) -> f64 {
        items.map(own).fold(0.0, |sum, term| sum + term)
    }
    const FUNCTIONS: &[Function] = &[
        ("sub_group_reduce_add(own)", |_, group| sum(group)),
        ("sub_group_scan_exclusive_add(own)", |item, group| {
            sum(group.start..item)
        }),
        ("sub_group_reduce_max(own)", |_, group| own(group.end - 1)),
        ("sub_group_scan_inclusive_min(-own)", |item, _| -own(item)),
        ("sub_group_clustered_reduce_add(own, 2)", |item, _| {
            own(item) + own(item ^ 1)
        }),
        (
            "sub_group_non_uniform_reduce_mul(get_sub_group_local_id() < 2 ? 0x1p-530 : 1)",
            |_, _| libm::ldexp(1.0, -1060),
        ),
        (
            "sub_group_reduce_add(get_sub_group_local_id() ? (get_sub_group_local_id() == 1) * -DBL_MIN : DBL_MIN * 1.5)",
            |_, _| f64::MIN_POSITIVE / 2.0,
        ),
        ("sub_group_non_uniform_all_equal(own)", |_, _| 0.0),
        ("sub_group_broadcast(own, 1)", |_, group| {
            own(group.start + 1)
        }),
        ("work_group_reduce_add(own)", |_, _| sum(0..ITEMS)),
        ("work_group_scan_inclusive_add(own)", |item, _| {
            sum(0..item + 1)
        }),
        ("work_group_reduce_min(own)", |_, _| own(0)),
    ];
    for (call, reference) in FUNCTIONS {
        let source = format!(
            "{PRAGMAS} kernel void test(global double *results, global uint *size) {{
                double own = as_double(get_global_id(0) + 1);
                results[get_global_id(0)] = {call};
                *size = get_max_sub_group_size();
            }}"
        );
        let results = gpu.buffer(&[0f64; ITEMS]).unwrap();
        let size = gpu.buffer(&[0u32]).unwrap();
        let options = "-cl-std=CL3.0";
        gpu.run(&source, options, &[&results, &size], &[ITEMS], &[ITEMS]);
        let size = gpu.read(&size).unwrap()[0] as usize;
        for (item, result) in gpu.read(&results).unwrap().into_iter().enumerate() {
            let first = item / size * size;
            let expected = reference(item, first..ITEMS.min(first + size));
            assert_eq!(result, expected, "{call} for work-item {item}");
        }
    }
}
