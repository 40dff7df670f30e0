//! Every integer function at every width, against 128-bit arithmetic.

use crate::float::evaluate;
use tuff_tests::{Random, tuff};

#[derive(Clone, Copy)]
pub struct Integer {
    pub name: &'static str,
    pub bits: u32,
    pub signed: bool,
}

pub const INTEGERS: [Integer; 8] = {
    const fn integer(name: &'static str, bits: u32) -> Integer {
        Integer {
            name,
            bits,
            signed: name.as_bytes()[0] != b'u',
        }
    }
    [
        integer("char", 8),
        integer("uchar", 8),
        integer("short", 16),
        integer("ushort", 16),
        integer("int", 32),
        integer("uint", 32),
        integer("long", 64),
        integer("ulong", 64),
    ]
};

impl Integer {
    pub fn min(self) -> i128 {
        if self.signed {
            -1 << (self.bits - 1)
        } else {
            0
        }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    pub fn wrap(self, value: i128) -> i128 {
        (value.wrapping_sub(self.min()) & ((1 << self.bits) - 1)) + self.min()
    }

    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.min(), self.max())
    }

    fn unsigned(self, value: i128) -> u64 {
        Self {
            signed: false,
            ..self
        }
        .wrap(value) as u64
    }

    /// Only the product of two `ulong`s wraps 128 bits, and then the shift's sign is masked off.
    fn mul_hi(self, a: i128, b: i128) -> i128 {
        a.wrapping_mul(b) >> self.bits
    }

    pub fn sample(self, random: &mut Random) -> i128 {
        let near = random.below(5) as i128 - 2;
        self.wrap(match random.below(5) {
            0 => *random.pick(&[0, self.min(), self.max()]) + near,
            1 => (1 << random.below(self.bits as usize)) + near,
            2 => i128::from(random.bits() as i64 >> random.below(64)),
            _ => random.bits().into(),
        })
    }
}

type Reference = fn(Integer, [i128; 3]) -> i128;

const FUNCTIONS: &[(&str, Reference)] = &[
    ("abs(a)", |_, [a, ..]| a.abs()),
    ("abs_diff(a, b)", |_, [a, b, _]| (a - b).abs()),
    ("add_sat(a, b)", |t, [a, b, _]| t.saturate(a + b)),
    ("sub_sat(a, b)", |t, [a, b, _]| t.saturate(a - b)),
    ("hadd(a, b)", |_, [a, b, _]| (a + b) >> 1),
    ("rhadd(a, b)", |_, [a, b, _]| (a + b + 1) >> 1),
    ("min(a, b)", |_, [a, b, _]| a.min(b)),
    ("max(a, b)", |_, [a, b, _]| a.max(b)),
    ("clamp(a, min(b, c), max(b, c))", |_, [a, b, c]| {
        a.clamp(b.min(c), b.max(c))
    }),
    ("clz(a)", |t, [a, ..]| {
        (t.unsigned(a).leading_zeros() + t.bits - 64).into()
    }),
    ("ctz(a)", |t, [a, ..]| a.trailing_zeros().min(t.bits).into()),
    ("popcount(a)", |t, [a, ..]| {
        t.unsigned(a).count_ones().into()
    }),
    ("mul_hi(a, b)", |t, [a, b, _]| t.mul_hi(a, b)),
    ("mad_hi(a, b, c)", |t, [a, b, c]| t.mul_hi(a, b) + c),
    ("mad_sat(a, b, c)", |t, [a, b, c]| {
        t.saturate(a.saturating_mul(b).saturating_add(c))
    }),
    ("rotate(a, b)", |t, [a, b, _]| {
        let a = u128::from(t.unsigned(a));
        let count = b as u32 % t.bits;
        (a << count | a >> (t.bits - count)) as i128
    }),
];

#[test]
fn functions_match_wide_arithmetic() {
    let gpu = tuff();
    let mut random = Random::new(1);
    for integer in INTEGERS {
        let cases: Vec<[i128; 3]> = (0..4096)
            .map(|_| [(); 3].map(|()| integer.sample(&mut random)))
            .collect();
        let words: Vec<[u64; 3]> = cases.iter().map(|case| case.map(|x| x as u64)).collect();
        let calls: String = FUNCTIONS
            .iter()
            .map(|(call, _)| format!("*out++ = {call};\n"))
            .collect();
        let body = format!("{} a = in[0], b = in[1], c = in[2]; {calls}", integer.name);
        let results = evaluate(&gpu, &body, "-cl-std=CL3.0", &words, FUNCTIONS.len());
        for (case, results) in cases.iter().zip(results.chunks(FUNCTIONS.len())) {
            for ((call, reference), &result) in FUNCTIONS.iter().zip(results) {
                let expected = integer.wrap(reference(integer, *case));
                assert_eq!(
                    integer.wrap(result.into()),
                    expected,
                    "{} {call} of {case:?}",
                    integer.name
                );
            }
        }
    }
}

#[test]
fn upsample_and_24_bit_products() {
    let gpu = tuff();
    let output = gpu.allocate::<i64>(6).unwrap();
    let source = "kernel void test(global long *out, int a, int b) {
        out[0] = upsample((char)a, (uchar)b);
        out[1] = upsample((ushort)a, (ushort)b);
        out[2] = upsample(a, (uint)b);
        out[3] = mul24(a, b);
        out[4] = mad24(a, b, 7);
        out[5] = mul24((uint)b, (uint)b);
    }";
    gpu.run(source, "", &[&output, &-2i32, &0x81f0i32], &[1], &[]);
    let expected = [
        -2 << 8 | 0xf0,
        0xfffe_81f0,
        -2 << 32 | 0x81f0,
        -2 * 0x81f0,
        7 - 2 * 0x81f0,
        0x81f0 * 0x81f0,
    ];
    assert_eq!(gpu.read(&output).unwrap(), expected);
}
