//! Geometric and common functions, on vectors whose results are exact or nearly so.

use crate::float::{Float, evaluate};
use tuff_tests::tuff;

/// With `v` = (2, -3, 6, 0) times a power of two `s`.
const AT_ANY_SCALE: &[(&str, f64)] = &[
    ("length(v) / s", 7.0),
    ("length(v.xyz) / s", 7.0),
    ("length(v.y) / s", 3.0),
    ("distance(v.xy, (T2)(-s, s)) / s", 5.0),
    ("normalize(v).y", -3.0 / 7.0),
    ("normalize(v.y)", -1.0),
    ("s > 1 ? normalize((T2)(s, (T)2)).y * s : (T)2", 2.0),
    ("normalize(v.ww).x", 0.0),
    (
        "normalize((T4)(v.xy, -(T)INFINITY, (T)INFINITY)).z",
        -std::f64::consts::FRAC_1_SQRT_2,
    ),
    ("normalize((T4)(v.xy, -(T)INFINITY, (T)INFINITY)).x", 0.0),
    ("isnan(normalize((T2)(s, (T)NAN)).x)", 1.0),
    ("dot(v, (T4)((T)1, (T)2, (T)0.5f, (T)9)) / s", -1.0),
    ("cross(v.xyz, (T3)((T)1, (T)0, (T)1)).y / s", 4.0),
    ("cross(v, (T4)1).w", 0.0),
    ("mix(v.x, v.z, (T)0.25f) / s", 3.0),
    ("smoothstep(v.x, v.z, 3 * s)", 0.15625),
    ("clamp(v, -s, 3 * s).z / s", 3.0),
];

#[test]
fn no_overflow_or_underflow_in_between() {
    let gpu = tuff();
    for t in Float::supported(&gpu) {
        let scales = [
            t.smallest_normal() * 4.0,
            1.0,
            1.0 / t.smallest_normal() / 4.0,
        ];
        let Float { name, word, .. } = t;
        let calls: String = AT_ANY_SCALE
            .iter()
            .map(|(call, _)| format!("*out++ = as_{word}((T)({call}));\n"))
            .collect();
        let body = format!(
            "typedef {name} T; typedef {name}2 T2; typedef {name}3 T3; typedef {name}4 T4;
            T s = as_{name}(({word})*in);
            T4 v = convert_{name}4((int4)(2, -3, 6, 0)) * s;
            {calls}"
        );
        let results = evaluate(
            &gpu,
            &body,
            "",
            &scales.map(|s| [t.encode(s)]),
            AT_ANY_SCALE.len(),
        );
        for (scale, results) in scales.iter().zip(results.chunks(AT_ANY_SCALE.len())) {
            for (&(call, exact), &bits) in AT_ANY_SCALE.iter().zip(results) {
                let result = t.decode(bits);
                assert!(
                    t.error(result, exact) <= 5.0,
                    "{name} {call} at {scale:e} is {result}, not {exact}"
                );
            }
        }
    }
}
