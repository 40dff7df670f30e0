//! Finds the swaps of two bytes, however they are spelt, by following where bits of a value come from.

use std::iter::successors;
use tuff_ir::{Function, Op, Value};

/// Bounds the work on long chains of operations.
const MAX_COPIES: usize = 16;

/// A run of bits of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Piece {
    value: Value,
    /// Its lowest bit.
    index: u32,
    width: u32,
}

/// Whether the two low bytes of `value` are neighbours in some other value, and have changed places.
///
/// Whole bytes can be followed past a mask that clears some of their bits, and single bits through shifts by any
/// count, so both are tried.
pub fn swaps_low_bytes(func: &Function, value: Value) -> bool {
    swaps(func, value, 8) || swaps(func, value, 1)
}

/// The first `width` bits of each byte stand for it.
fn swaps(func: &Function, value: Value, width: u32) -> bool {
    let copies =
        |piece: Piece| successors(Some(piece), |&piece| source(func, piece)).take(MAX_COPIES);
    let at = |index: u32| Piece {
        value,
        index,
        width,
    };
    // Whether the piece of `value` at `index` and `other` are copies of one piece.
    let holds = |index: u32, other: Piece| {
        copies(at(index)).any(|own| copies(other).any(|piece| piece == own))
    };
    copies(at(0)).any(|high| {
        let below = |places: u32| Piece {
            index: high.index - places,
            ..high
        };
        let swaps_whole_word = high.index == 24 && holds(16, below(16));
        high.index >= 8 && holds(8, below(8)) && !swaps_whole_word
    })
}

fn is_zero(func: &Function, piece: Piece) -> bool {
    (func[piece.value].zeros >> piece.index).trailing_ones() >= piece.width
}

/// The piece of an operand that `piece` is a copy of, carries aside.
fn source(func: &Function, piece: Piece) -> Option<Piece> {
    let inst = &func[piece.value];
    let of = |operand: usize, index: u32| {
        let value = inst.args[operand];
        (index < func[value].ty.bits()).then_some(Piece {
            value,
            index,
            ..piece
        })
    };
    let count = inst.args.get(1).and_then(|&arg| func.as_const(arg));
    let count = count
        .filter(|&count| count < 64 && count.is_multiple_of(piece.width.into()))
        .map(|count| count as u32);
    match inst.op {
        Op::Shl => of(0, piece.index.checked_sub(count?)?),
        Op::LShr | Op::AShr => of(0, piece.index + count?),
        Op::And | Op::ZExt | Op::SExt | Op::Trunc => of(0, piece.index),
        Op::Or | Op::Xor | Op::IAdd => {
            let [x, y] = [of(0, piece.index)?, of(1, piece.index)?];
            match [x, y].map(|operand| is_zero(func, operand)) {
                [true, _] => Some(y),
                [_, true] => Some(x),
                _ => None,
            }
        }
        _ => None,
    }
}
