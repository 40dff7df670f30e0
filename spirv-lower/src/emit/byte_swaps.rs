//! Finds the swaps of two bytes, however they are spelt, by following where each byte of a value comes from.

use tuff_ir::{Function, Op, Value};

/// Bounds the work on expressions that share subtrees.
const MAX_DEPTH: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Byte {
    Zero,
    /// A copy of this byte of a value, counted from the lowest.
    Of(Value, u32),
}

/// Whether the two low bytes of `value` are neighbours in some other value, and have changed places.
pub fn swaps_low_bytes(func: &Function, value: Value) -> bool {
    let [first, second, third] = [0, 1, 2].map(|index| source(func, value, index, 0));
    let Byte::Of(swapped, index) = second else {
        return false;
    };
    let swaps_whole_word = index == 2 && third == Byte::Of(swapped, 1);
    first == Byte::Of(swapped, index + 1) && !swaps_whole_word
}

fn source(func: &Function, value: Value, index: u32, depth: u32) -> Byte {
    let inst = &func[value];
    let byte_of = |bits: u64| (bits >> (8 * index)) as u8;
    if index >= inst.ty.bytes() || byte_of(inst.zeros) == 0xff {
        return Byte::Zero;
    }
    let own = Byte::Of(value, index);
    if depth == MAX_DEPTH {
        return own;
    }
    let of = |operand: usize, index: u32| source(func, inst.args[operand], index, depth + 1);
    let constant = inst.args.get(1).and_then(|&arg| func.as_const(arg));
    let bytes = constant
        .filter(|count| count % 8 == 0)
        .map(|count| count as u32 / 8);
    match (inst.op, bytes) {
        (Op::Shl, Some(bytes)) if index >= bytes => of(0, index - bytes),
        (Op::LShr | Op::AShr, Some(bytes)) if index + bytes < inst.ty.bytes() => {
            of(0, index + bytes)
        }
        (Op::And, _) if constant.is_some_and(|mask| byte_of(mask) == 0xff) => of(0, index),
        (Op::ZExt | Op::SExt | Op::Trunc, _) if index < func[inst.args[0]].ty.bytes() => {
            of(0, index)
        }
        (Op::Or | Op::Xor | Op::IAdd, _) => match [0, 1].map(|operand| of(operand, index)) {
            [Byte::Zero, only] | [only, Byte::Zero] => only,
            _ => own,
        },
        _ => own,
    }
}
