//! The three floating-point formats, each held exactly in an `f64`.

use tuff_tests::sys::*;
use tuff_tests::{Gpu, Random};

pub const PRAGMAS: &str = "
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
";

#[derive(Clone, Copy, PartialEq)]
pub struct Float {
    pub name: &'static str,
    /// The unsigned integer of the same size.
    pub word: &'static str,
    pub bits: i32,
    /// The digits of its significand, the implicit one included.
    pub precision: i32,
}

pub const HALF: Float = Float {
    name: "half",
    word: "ushort",
    bits: 16,
    precision: 11,
};
pub const FLOAT: Float = Float {
    name: "float",
    word: "uint",
    bits: 32,
    precision: 24,
};
pub const DOUBLE: Float = Float {
    name: "double",
    word: "ulong",
    bits: 64,
    precision: 53,
};

/// In SPIR-V's order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    Even,
    Zero,
    Up,
    Down,
}

impl Rounding {
    pub const ALL: [Self; 4] = [Self::Even, Self::Zero, Self::Up, Self::Down];

    pub fn suffix(self) -> &'static str {
        match self {
            Self::Even => "_rte",
            Self::Zero => "_rtz",
            Self::Up => "_rtp",
            Self::Down => "_rtn",
        }
    }

    pub fn to_integer(self, x: f64) -> f64 {
        match self {
            Self::Even => x.round_ties_even(),
            Self::Zero => x.trunc(),
            Self::Up => x.ceil(),
            Self::Down => x.floor(),
        }
    }
}

impl Float {
    fn bias(self) -> i32 {
        (1 << (self.bits - self.precision - 1)) - 1
    }

    pub fn smallest_normal(self) -> f64 {
        libm::ldexp(1.0, 1 - self.bias())
    }

    fn infinity_bits(self) -> u64 {
        (2 * self.bias() as u64 + 1) << (self.precision - 1)
    }

    pub fn largest(self) -> f64 {
        self.decode(self.infinity_bits() - 1)
    }

    pub fn is_denormal(self, x: f64) -> bool {
        x != 0.0 && x.abs() < self.smallest_normal()
    }

    /// The exponent of the last place of numbers the size of `x`.
    fn last_place(self, x: f64) -> i32 {
        libm::ilogb(x).clamp(1 - self.bias(), self.bias()) - (self.precision - 1)
    }

    pub fn round(self, x: f64, mode: Rounding) -> f64 {
        let place = self.last_place(x);
        // Scaling must not turn a tiny number into zero.
        let scaled = libm::ldexp(x, -place);
        let scaled = if scaled == 0.0 { x } else { scaled };
        let rounded = libm::ldexp(mode.to_integer(scaled), place);
        if rounded.abs() <= self.largest() || !x.is_finite() {
            return rounded;
        }
        let rounds_outward = mode.to_integer(0.75f64.copysign(x)) != 0.0;
        let limit = if rounds_outward {
            f64::INFINITY
        } else {
            self.largest()
        };
        limit.copysign(x)
    }

    pub fn round_integer(self, n: i128, mode: Rounding) -> f64 {
        // An even number of units is set aside, so that the rest rounds exactly as an f64.
        let digits = (i128::BITS - n.abs().leading_zeros()) as i32;
        let unit = 1 << (digits - self.precision).max(0);
        let rest = n % (2 * unit);
        let rounded = n - rest + mode.to_integer(rest as f64 / unit as f64) as i128 * unit;
        self.round(rounded as f64, mode)
    }

    pub fn decode(self, bits: u64) -> f64 {
        let sign = 1 << (self.bits - 1);
        let one = 1u64 << (self.precision - 1);
        let field = (bits & (sign - 1)) / one;
        let fraction = bits % one;
        let is_special = field * one == self.infinity_bits();
        let magnitude = match field {
            0 => libm::ldexp(fraction as f64, self.last_place(0.0)),
            _ if is_special && fraction == 0 => f64::INFINITY,
            _ if is_special => f64::NAN,
            _ => libm::ldexp(
                (one + fraction) as f64,
                self.last_place(0.0) + field as i32 - 1,
            ),
        };
        if bits & sign == 0 {
            magnitude
        } else {
            -magnitude
        }
    }

    /// `x` is a number of this format.
    pub fn encode(self, x: f64) -> u64 {
        let place = self.last_place(x);
        let magnitude = if x.is_finite() {
            // One short of the exponent's field, because the significand's leading bit is added to it.
            let field = (place - self.last_place(0.0)) as u64;
            (field << (self.precision - 1)) + libm::ldexp(x.abs(), -place) as u64
        } else {
            self.infinity_bits() | u64::from(x.is_nan()) << (self.precision - 2)
        };
        magnitude | u64::from(x.is_sign_negative()) << (self.bits - 1)
    }

    pub fn next_after(self, x: f64, toward: f64) -> f64 {
        if x.is_nan() || toward.is_nan() {
            f64::NAN
        } else if x == toward {
            toward
        } else if x == 0.0 {
            self.decode(1).copysign(toward)
        } else if (x < toward) == (x > 0.0) {
            self.decode(self.encode(x) + 1)
        } else {
            self.decode(self.encode(x) - 1)
        }
    }

    /// The error in units of the last place. Zeros, infinities and NaNs must be exactly right.
    pub fn error(self, result: f64, exact: f64) -> f64 {
        if same(result, self.round(exact, Rounding::Even)) {
            0.0
        } else if result.is_nan() || !exact.is_finite() || (exact == 0.0 && result == 0.0) {
            f64::INFINITY
        } else {
            let in_places = |x| libm::ldexp(x, -self.last_place(exact));
            let past_largest = in_places(self.largest()) + 1.0;
            (in_places(result).clamp(-past_largest, past_largest) - in_places(exact)).abs()
        }
    }

    pub fn edge_cases(self) -> Vec<f64> {
        let half_pi = std::f64::consts::FRAC_PI_2;
        let smallest = self.smallest_normal();
        let largest = self.largest();
        let first_without_fraction = libm::ldexp(1.0, self.precision - 1);
        let centres = [
            0.0,
            smallest / 4.0,
            0.5,
            1.0,
            1.5,
            2.0,
            3.0,
            half_pi,
            smallest,
            largest,
            largest.ln(),
            first_without_fraction,
        ];
        let around = |x| {
            [
                self.next_after(x, 0.0),
                x,
                self.next_after(x, f64::INFINITY),
            ]
        };
        let positive = centres
            .into_iter()
            .flat_map(|x| around(self.round(x, Rounding::Even)));
        positive.chain([f64::NAN]).flat_map(|x| [x, -x]).collect()
    }

    pub fn sample(self, random: &mut Random) -> f64 {
        let x = match random.below(6) {
            0 => self.decode(random.bits()),
            1 => random.between(-1.0, 1.0),
            2 => random.between(-40.0, 40.0),
            3 => {
                1.0 + libm::ldexp(
                    random.between(-1.0, 1.0),
                    -(random.below(self.precision as usize) as i32),
                )
            }
            4 => {
                random.between(-1e4, 1e4).round()
                    * random.pick(&[0.25, std::f64::consts::FRAC_PI_2])
            }
            _ => libm::ldexp(random.between(-1.0, 1.0), random.below(100) as i32 - 34),
        };
        self.round(x, Rounding::Even)
    }

    pub fn supported(gpu: &Gpu) -> impl Iterator<Item = Self> {
        [HALF, FLOAT, DOUBLE]
            .into_iter()
            .filter(|float| float.is_supported(gpu))
    }

    pub fn is_supported(self, gpu: &Gpu) -> bool {
        self == FLOAT
            || gpu
                .device()
                .has_extension(&format!("cl_khr_fp{}", self.bits))
    }

    pub fn keeps_denormals(self, gpu: &Gpu) -> bool {
        // OpenCL leaves doubles no choice.
        if self == DOUBLE {
            return true;
        }
        let query = if self == HALF {
            CL_DEVICE_HALF_FP_CONFIG
        } else {
            CL_DEVICE_SINGLE_FP_CONFIG
        };
        gpu.device().info::<u64>(query).unwrap() & CL_FP_DENORM != 0
    }
}

pub fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

/// For each case, runs `body` with `in` at its words and `out` at its `outputs` results.
pub fn evaluate<const N: usize>(
    gpu: &Gpu,
    body: &str,
    options: &str,
    cases: &[[u64; N]],
    outputs: usize,
) -> Vec<u64> {
    evaluate_after(gpu, "", body, options, cases, outputs)
}

/// As [`evaluate`], with `definitions` before the kernel.
pub fn evaluate_after<const N: usize>(
    gpu: &Gpu,
    definitions: &str,
    body: &str,
    options: &str,
    cases: &[[u64; N]],
    outputs: usize,
) -> Vec<u64> {
    let input = gpu.buffer(cases.as_flattened()).unwrap();
    let output = gpu.allocate(cases.len() * outputs).unwrap();
    let source = format!(
        "{PRAGMAS} {definitions}
        kernel void test(global ulong *in, global ulong *out) {{
            in += get_global_id(0) * {N};
            out += get_global_id(0) * {outputs};
            {body}
        }}"
    );
    gpu.run(&source, options, &[&input, &output], &[cases.len()], &[]);
    gpu.read(&output).unwrap()
}
