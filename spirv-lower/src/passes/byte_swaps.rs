//! Finds the swaps of two bytes, however they are spelt, by following where each byte of a value comes from.

use std::iter::successors;
use tuff_ir::{Function, Op, Value};

/// Bounds the work on long chains of operations.
const MAX_COPIES: usize = 12;

/// A byte of a value, counted from the lowest.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Byte {
    value: Value,
    index: u32,
}

/// Whether the two low bytes of `value` are neighbours in some other value, and have changed places.
pub fn swaps_low_bytes(func: &Function, value: Value) -> bool {
    let copies = |byte: Byte| successors(Some(byte), |&byte| source(func, byte)).take(MAX_COPIES);
    // Whether byte `index` of `value` and `other` are copies of one byte.
    let holds = |index: u32, other: Byte| {
        copies(Byte { value, index }).any(|own| copies(other).any(|byte| byte == own))
    };
    copies(Byte { value, index: 0 }).any(|high| {
        let below = |places: u32| Byte {
            index: high.index - places,
            ..high
        };
        let swaps_whole_word = high.index == 3 && holds(2, below(2));
        high.index > 0 && holds(1, below(1)) && !swaps_whole_word
    })
}

fn is_zero(func: &Function, byte: Byte) -> bool {
    func[byte.value].zeros >> (8 * byte.index) & 0xff == 0xff
}

/// The byte of an operand that `byte` is a copy of, carries aside.
fn source(func: &Function, byte: Byte) -> Option<Byte> {
    let inst = &func[byte.value];
    let of = |operand: usize, index: u32| {
        let value = inst.args[operand];
        (index < func[value].ty.bytes()).then_some(Byte { value, index })
    };
    let count = inst.args.get(1).and_then(|&arg| func.as_const(arg));
    let bytes = count
        .filter(|count| count % 8 == 0 && *count < 64)
        .map(|count| count as u32 / 8);
    match inst.op {
        Op::Shl => of(0, byte.index.checked_sub(bytes?)?),
        Op::LShr | Op::AShr => of(0, byte.index + bytes?),
        Op::And | Op::ZExt | Op::SExt | Op::Trunc => of(0, byte.index),
        Op::Or | Op::Xor | Op::IAdd => {
            let [x, y] = [of(0, byte.index)?, of(1, byte.index)?];
            match [x, y].map(|operand| is_zero(func, operand)) {
                [true, _] => Some(y),
                [_, true] => Some(x),
                _ => None,
            }
        }
        _ => None,
    }
}
