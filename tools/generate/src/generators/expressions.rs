//! Expressions whose every bit OpenCL C defines. Each operation is a line, so that a failure can be shortened.
//!
//! Floats begin as integers and are scaled only a little, which keeps them clear of denormals. They leave through
//! a conversion that saturates or is known to be in range, or as bits with every NaN made 0.

use super::types::{Kind, Type};
use crate::case::{Case, Features, OPTIONAL};
use crate::random::Random;

pub const EXPRESSIONS_IN_A_KERNEL: usize = 16;
const ITEMS: usize = 32;
/// A load is at one of this many places past the work-item's own.
const PLACES: usize = 64;
/// The largest type, `ulong4`.
const WIDEST: usize = 32;
const ROUNDINGS: [&str; 7] = ["", "", "", "_rte", "_rtz", "_rtp", "_rtn"];

struct Generator {
    random: Random,
    /// The sizes of the floating-point types that the device has.
    floats: Vec<usize>,
    text: String,
    names: usize,
}

pub fn generate(seed: u64, features: Features) -> Case {
    let mut floats = vec![4, 4];
    floats.extend(features.double.then_some(8));
    floats.extend(features.half.then_some(2));
    let mut generator = Generator {
        random: Random::new(seed),
        floats,
        text: String::new(),
        names: 0,
    };
    for number in 0..EXPRESSIONS_IN_A_KERNEL {
        generator.result(number);
    }
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF
kernel void k(global uchar *out, global uchar *in) {{
uint id = get_global_id(0);
out += id * {WIDEST};
{}}}
",
        generator.text
    );
    let out = vec![0; EXPRESSIONS_IN_A_KERNEL * ITEMS * WIDEST];
    let input = generator.random.bytes((ITEMS + PLACES) * WIDEST);
    Case::new(source, vec![out, input], ITEMS, ITEMS / 4)
}

impl Generator {
    /// Drivers narrow a computation to what is stored of it, so results are stored in several ways.
    fn result(&mut self, number: usize) {
        let lanes = self.random.pick(&[1, 1, 1, 1, 1, 2, 3, 4]);
        let ty = self.integer_type(lanes);
        let depth = 1 + self.random.below(4);
        let value = self.value(ty, depth);
        let place = format!("(out + {})", number * ITEMS * WIDEST);
        let scalar = ty.scalar();
        let weighted = |lane: usize| match lanes {
            1 => format!("(ulong){value}"),
            _ => format!("(ulong){value}.s{lane} * {}", 2 * lane + 1),
        };
        let sum = (0..lanes).map(weighted).collect::<Vec<_>>().join(" + ");
        let line = match self.random.below(3) {
            0 => format!("{{ ulong sum = {sum}; *(global uint *){place} = sum ^ sum >> 29; }}"),
            1 => format!("*(global ulong *){place} = {sum};"),
            _ if lanes == 1 => format!("*(global {ty} *){place} = {value};"),
            _ => format!("vstore{lanes}({value}, 0, (global {scalar} *){place});"),
        };
        self.text += &format!("{line}{OPTIONAL}\n");
    }

    /// Wide ones are likelier, since drivers build their arithmetic from pieces.
    fn integer_type(&mut self, lanes: usize) -> Type {
        let bytes = self.random.pick(&[1, 2, 4, 4, 8, 8]);
        Type::any_scalar(&mut self.random)
            .with_bytes(bytes)
            .with_lanes(lanes)
    }

    fn float_type(&mut self, lanes: usize) -> Type {
        Type::new(Kind::Float, self.random.pick(&self.floats)).with_lanes(lanes)
    }

    /// The name of a new variable, or a constant.
    fn value(&mut self, ty: Type, depth: usize) -> String {
        let is_float = ty.kind == Kind::Float;
        if depth == 0 && !is_float && self.random.one_in(4) {
            return ty.constant(self.random.interesting());
        }
        let leaf = self.load(ty);
        let (text, simpler) = match depth {
            0 => (leaf, None),
            _ if is_float => (self.float(ty, depth - 1), Some(leaf)),
            _ => (self.integer(ty, depth - 1), Some(leaf)),
        };
        self.names += 1;
        let name = format!("t{}", self.names);
        let simpler = simpler.map_or(String::new(), |leaf| format!(" {ty} {name} = {leaf};"));
        self.text += &format!("{ty} {name} = {text};{OPTIONAL}{simpler}\n");
        name
    }

    /// A value of at most this depth.
    fn other(&mut self, ty: Type, depth: usize) -> String {
        let depth = self.random.below(depth + 1);
        self.value(ty, depth)
    }

    fn load(&mut self, ty: Type) -> String {
        if ty.kind == Kind::Float {
            let from = self.integer_type(ty.lanes);
            return format!("convert_{ty}({})", self.load(from));
        }
        let place = self.random.below(PLACES);
        match ty.lanes {
            1 => format!("((global {ty} *)in)[id + {place}]"),
            lanes => format!("vload{lanes}(id + {place}, (global {} *)in)", ty.scalar()),
        }
    }

    fn integer(&mut self, ty: Type, depth: usize) -> String {
        match self.random.below(20) {
            0..=3 => return self.conversion(ty, depth),
            4 | 5 => return self.round_trip(ty, depth),
            6 => return self.choice(ty, depth),
            _ => {}
        }
        let x = self.value(ty, depth);
        match self.random.below(13) {
            0..=2 => {
                let operator = self.random.pick(&["+", "-", "*", "*", "<<"]);
                wrapping(ty, &x, operator, &self.other(ty, depth))
            }
            3 | 4 => {
                let operator = self.random.pick(&["&", "|", "^", "& ~", ">>"]);
                format!("{x} {operator} {}", self.other(ty, depth))
            }
            5..=7 => {
                let operator = self.random.pick(&["/", "%"]);
                format!("{x} {operator} {}", self.divisor(ty, depth))
            }
            8 | 9 => self.idiom(ty, &x, depth),
            _ => self.built_in(ty, &x, depth),
        }
    }

    /// Neither 0 nor -1.
    fn divisor(&mut self, ty: Type, depth: usize) -> String {
        let top = 1u64 << (ty.bits() - 1);
        let all = top | (top - 1);
        let (kept, set) = match self.random.below(6) {
            0 => (top - 1, 1),
            1 => (63, 2),
            2 => (!1, top),
            _ => {
                let small: u64 = self
                    .random
                    .pick(&[2, 3, 7, 10, 11, 32, 100, 641, 1_000_000_007]);
                let any = self.random.interesting();
                let bits = self.random.pick(&[small, small, small.wrapping_neg(), any]) & all;
                return ty.constant(if bits == 0 || bits == all { 5 } else { bits });
            }
        };
        let y = self.other(ty, depth);
        format!("(({y} & {}) | {})", ty.constant(kept), ty.constant(set))
    }

    /// Shapes that compilers recognise.
    fn idiom(&mut self, ty: Type, x: &str, depth: usize) -> String {
        let bits = ty.bits();
        let count = self
            .random
            .pick(&[1, 3, 8, bits / 2 - 1, bits / 2, bits - 8, bits - 1])
            % bits;
        let number = |value: usize| ty.constant(value as u64);
        let up = |count: usize| wrapping(ty, x, "<<", &number(count));
        let unsigned = ty.unsigned();
        let down = |count: usize| format!("convert_{ty}(convert_{unsigned}({x}) >> {count})");
        match self.random.below(14) {
            12 | 13 => self.extreme_of_three(ty, x, depth),
            8..=10 => self.with_one_bit(ty, x, depth),
            11 => self.overflow_test(ty, x, depth),
            6 | 7 if ty.bytes > 1 => self.byte_swap(ty, x),
            // A rotation, or a swap of bytes.
            0 => format!("{} | {}", up(count), down((bits - count) % bits)),
            1 => {
                let mask = self.random.pick(&[1, 0xff, 0xff00, 0xffff, 0xffff_ffff]);
                format!("({x} >> {count}) & {}", ty.constant(mask))
            }
            2 => format!("{} >> {count}", up(count)),
            3 => format!("{x} >> {count}"),
            // Signed arithmetic that cannot overflow.
            4 => {
                let operator = self.random.pick(&["+", "-"]);
                format!("({x} >> 2) {operator} ({} >> 2)", self.other(ty, depth))
            }
            _ => format!(
                "({x} >> {}) * {}",
                bits / 2 + 1,
                number(self.random.below(8))
            ),
        }
    }

    /// Some GPUs have one instruction for this.
    fn extreme_of_three(&mut self, ty: Type, x: &str, depth: usize) -> String {
        let [y, z] = [(); 2].map(|()| self.other(ty, depth));
        let first = match self.random.below(4) {
            0 => format!("convert_{ty}(abs({x}))"),
            1 => wrapping(ty, &ty.constant(0), "-", x),
            operator => wrapping(ty, x, ["+", "-"][operator - 2], &y),
        };
        let second = self.random.pick(&[x, &y, &y]);
        let [inner, outer] = [(); 2].map(|()| self.random.pick(&["min", "max"]));
        match self.random.below(3) {
            0 => format!("{first} > {z} ? {first} : {z}"),
            _ => format!("{outer}({inner}({first}, {second}), {z})"),
        }
    }

    fn with_one_bit(&mut self, ty: Type, x: &str, depth: usize) -> String {
        let shift = self.random.pick(&[0, 0, 1, ty.bits() / 2, ty.bits() - 1]);
        let bit = format!("convert_{ty}({x} >> {shift} & {})", ty.constant(1));
        let zero = ty.constant(0);
        let y = self.other(ty, depth);
        match self.random.below(5) {
            0 => format!("{bit} != {zero} ? {y} : {}", self.other(ty, 0)),
            1 => format!("{} & {y}", wrapping(ty, &zero, "-", &bit)),
            operator => wrapping(ty, &y, ["*", "+", "<<"][operator - 2], &bit),
        }
    }

    /// Whether the product of `x` and another value overflows.
    fn overflow_test(&mut self, ty: Type, x: &str, depth: usize) -> String {
        let unsigned = ty.unsigned();
        let x = format!("convert_{unsigned}({x} | {})", ty.constant(1));
        let y = self.other(unsigned, depth);
        let wide = unsigned.with_bytes((2 * ty.bytes).min(8));
        let product = wrapping(wide, &x, "*", &y);
        let most = format!("convert_{wide}({})", unsigned.constant(u64::MAX));
        match self.random.below(5) {
            4 => format!("convert_{ty}({product} >> {} != 0)", wide.bits() / 2),
            2 => format!("convert_{ty}({product} > {most})"),
            3 => format!("convert_{ty}_sat({product})"),
            0 => format!("convert_{ty}({} / {x} < {y})", unsigned.constant(u64::MAX)),
            _ => format!(
                "convert_{ty}({} / {x} != {y})",
                wrapping(unsigned, &x, "*", &y)
            ),
        }
    }

    /// Two neighbouring bytes, or all four of a word, the other way round.
    fn byte_swap(&mut self, ty: Type, x: &str) -> String {
        let pair = ty.unsigned().with_bytes(2);
        let word = ty.unsigned().with_bytes(4);
        let skip = 8 * self.random.below(ty.bytes - 1) * self.random.below(2);
        let low = format!("convert_{pair}({x} >> {skip})");
        let wide = format!("convert_{word}({x} >> {skip})");
        let join = self.random.pick(&["|", "|", "+", "^"]);
        let swapped = match self.random.below(7) {
            0 => format!("rotate({low}, ({pair})8)"),
            1 => format!("({low} << 8) {join} ({low} >> 8)"),
            2 => format!("({wide} >> 8 & 0xff) {join} ({wide} << 8 & 0xff00)"),
            3 => format!("({wide} % 256 * 256) {join} ({wide} / 256 % 256)"),
            4 if ty.lanes == 1 => format!("as_ushort(as_uchar2({low}).yx)"),
            5 if ty.lanes == 1 => format!("as_uint(as_uchar4({wide}).wzyx)"),
            _ => format!("({wide} >> 8 & 0xff00ff) {join} ({wide} << 8 & 0xff00ff00)"),
        };
        let kept = self
            .random
            .pick(&[pair, word, pair.with_kind(Kind::Signed)]);
        format!("convert_{ty}(convert_{kept}({swapped}))")
    }

    fn built_in(&mut self, ty: Type, x: &str, depth: usize) -> String {
        let (name, operands) = self.random.pick(&[
            ("abs", 1),
            ("clz", 1),
            ("ctz", 1),
            ("popcount", 1),
            ("popcount", 1),
            ("min", 2),
            ("max", 2),
            ("abs_diff", 2),
            ("add_sat", 2),
            ("sub_sat", 2),
            ("hadd", 2),
            ("rhadd", 2),
            ("mul_hi", 2),
            ("rotate", 2),
            ("mad_hi", 3),
            ("mad_sat", 3),
            ("bitselect", 3),
            ("select", 3),
        ]);
        let mut args = vec![x.to_owned()];
        args.extend((1..operands).map(|_| self.other(ty, depth)));
        format!("convert_{ty}({name}({}))", args.join(", "))
    }

    /// One of two values, by a comparison of any type.
    fn choice(&mut self, ty: Type, depth: usize) -> String {
        let compared = match self.random.below(4) {
            0 => self.float_type(ty.lanes),
            1 => self.integer_type(ty.lanes),
            _ => ty,
        };
        let x = self.other(compared, depth);
        let operator = self.random.pick(&["<", "<=", ">", ">=", "==", "!="]);
        let y = self.other(compared, depth);
        let yes = self.value(ty, depth);
        let no = self.other(ty, depth);
        let truth = ty.with_kind(Kind::Signed);
        format!("convert_{truth}({x} {operator} {y}) ? {yes} : {no}")
    }

    fn conversion(&mut self, ty: Type, depth: usize) -> String {
        if !self.random.one_in(3) {
            let from = self.integer_type(ty.lanes);
            let saturation = self.random.pick(&["", "_sat"]);
            return format!("convert_{ty}{saturation}({})", self.value(from, depth));
        }
        let from = self.float_type(ty.lanes);
        let x = self.value(from, depth + 1);
        if self.random.one_in(3) {
            let bits = from.with_kind(Kind::Signed);
            return format!("convert_{ty}(as_{bits}({x} == {x} ? {x} : ({from})0))");
        }
        format!("convert_{ty}_sat{}({x})", self.random.pick(&ROUNDINGS))
    }

    /// An integer through a float, and back with no saturation. It is small enough to stay in range.
    fn round_trip(&mut self, ty: Type, depth: usize) -> String {
        let whole = self.integer_type(ty.lanes);
        let float = self.float_type(ty.lanes);
        let least = match float.bytes {
            2 => whole.bits().saturating_sub(15).max(1),
            _ => 1,
        };
        let count = least + self.random.below((whole.bits() - least).min(12));
        let x = self.value(whole, depth);
        let rounding = self.random.pick(&ROUNDINGS);
        format!("convert_{ty}(convert_{whole}(convert_{float}{rounding}({x} >> {count})))")
    }

    fn float(&mut self, ty: Type, depth: usize) -> String {
        // The denormals of halves are so near that these stay whole numbers.
        let may_shrink = ty.bytes > 2;
        let rounding = self.random.pick(&ROUNDINGS);
        match self.random.below(14) {
            0..=2 => {
                let from = self.integer_type(ty.lanes);
                return format!("convert_{ty}{rounding}({})", self.value(from, depth));
            }
            3 | 6 if may_shrink => {
                let from = self.float_type(ty.lanes);
                let x = self.value(from, depth);
                let large = format!("fabs({x}) > ({from})0x1p-10f ? {x} : ({from})0");
                let narrow = self.float_type(ty.lanes);
                return match self.random.below(3) {
                    0 => format!("convert_{ty}(convert_{narrow}{rounding}({large}))"),
                    1 if ty.lanes == 1 && from.bytes > 2 => format!(
                        "({{ ushort bits; vstore_half{rounding}({large}, 0, (half *)&bits); vload_half(0, (half *)&bits); }})"
                    ),
                    _ => format!("convert_{ty}{rounding}({large})"),
                };
            }
            4 => return self.choice(ty, depth),
            5 if may_shrink => {
                // Through an integer, which has no negative zero.
                let whole = self.integer_type(ty.lanes).with_kind(Kind::Signed);
                let x = self.value(whole, depth);
                let count = 1 + self.random.below(whole.bits());
                let scaled = format!("convert_{ty}({x}) * ({ty})0x1p-{count}f");
                return format!("convert_{ty}(convert_{whole}({scaled}))");
            }
            _ => {}
        }
        let x = self.value(ty, depth);
        match self.random.below(12) {
            0..=2 if may_shrink => format!("{x} * ({ty})0x1p-{}f", 1 + self.random.below(8)),
            3 | 4 => {
                let name = self
                    .random
                    .pick(&["-", "fabs", "floor", "ceil", "rint", "trunc", "round"]);
                format!("{name}({x})")
            }
            // Which zero these choose is open, and adding one settles it.
            5 => {
                let name = self.random.pick(&["fmin", "fmax"]);
                format!("{name}({x}, {}) + ({ty})0", self.other(ty, depth))
            }
            6 => format!("fma({x}, {}, {})", self.other(ty, depth), self.other(ty, 0)),
            7 if ty.bytes == 8 => format!("{x} / {}", self.other(ty, 0)),
            _ => format!(
                "{x} {} {}",
                self.random.pick(&["+", "-", "*"]),
                self.other(ty, depth)
            ),
        }
    }
}

/// The operation in unsigned arithmetic, which wraps. A narrow scalar would be promoted to `int`.
fn wrapping(ty: Type, x: &str, operator: &str, y: &str) -> String {
    let wide = match ty.lanes {
        1 => ty.unsigned().with_bytes(ty.bytes.max(4)),
        _ => ty.unsigned(),
    };
    format!("convert_{ty}(convert_{wide}({x}) {operator} convert_{wide}({y}))")
}
