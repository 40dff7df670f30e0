//! Finds the swaps of two bytes, however they are spelt, by following where bits of a value come from.

use std::iter::successors;
use tuff_ir::{Function, Op, Value};

/// Bounds the work on long chains of operations.
const MAX_COPIES: usize = 16;

/// A bit of a value, counted from the lowest.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Bit {
    value: Value,
    index: u32,
}

/// Whether the two low bytes of `value` are neighbours in some other value, and have changed places. The first
/// bit of each byte stands for it.
pub fn swaps_low_bytes(func: &Function, value: Value) -> bool {
    let copies = |bit: Bit| successors(Some(bit), |&bit| source(func, bit)).take(MAX_COPIES);
    // Whether bit `index` of `value` and `other` are copies of one bit.
    let holds = |index: u32, other: Bit| {
        copies(Bit { value, index }).any(|own| copies(other).any(|bit| bit == own))
    };
    copies(Bit { value, index: 0 }).any(|high| {
        let below = |places: u32| Bit {
            index: high.index - places,
            ..high
        };
        let swaps_whole_word = high.index == 24 && holds(16, below(16));
        high.index >= 8 && holds(8, below(8)) && !swaps_whole_word
    })
}

fn is_zero(func: &Function, bit: Bit) -> bool {
    func[bit.value].zeros >> bit.index & 1 != 0
}

/// The bit of an operand that `bit` is a copy of, carries aside.
fn source(func: &Function, bit: Bit) -> Option<Bit> {
    let inst = &func[bit.value];
    let of = |operand: usize, index: u32| {
        let value = inst.args[operand];
        (index < func[value].ty.bits()).then_some(Bit { value, index })
    };
    let count = inst.args.get(1).and_then(|&arg| func.as_const(arg));
    let count = count.filter(|&count| count < 64).map(|count| count as u32);
    match inst.op {
        Op::Shl => of(0, bit.index.checked_sub(count?)?),
        Op::LShr | Op::AShr => of(0, bit.index + count?),
        Op::And | Op::ZExt | Op::SExt | Op::Trunc => of(0, bit.index),
        Op::Or | Op::Xor | Op::IAdd => {
            let [x, y] = [of(0, bit.index)?, of(1, bit.index)?];
            match [x, y].map(|operand| is_zero(func, operand)) {
                [true, _] => Some(y),
                [_, true] => Some(x),
                _ => None,
            }
        }
        _ => None,
    }
}
