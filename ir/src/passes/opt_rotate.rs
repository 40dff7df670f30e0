//! Writes a 64-bit rotation by a constant as the upper halves of two shifts. Each is one funnel shift on
//! a GPU, where the usual `x << n | x >> 64 - n` takes three or four instructions.
//!
//! Legal for `|`, `^` and `+` alike, because the two shifted parts share no bit.

use crate::fold::with_constant;
use crate::{Function, Op, Rewrite, Type, Value, rewrite};

pub fn run(func: &mut Function) {
    rewrite(func, |b, value| {
        let Some((x, count)) = rotation(b, value) else {
            return Rewrite::Keep;
        };
        let [high, low] = [Op::High, Op::Trunc].map(|op| b.emit(op, Type::I32, &[x]));
        let swapped = b.emit(Op::Pack, Type::I64, &[high, low]);
        let halves = if count < 32 {
            [swapped, x]
        } else {
            [x, swapped]
        }
        .map(|source| {
            let shifted = b.binary_imm(Op::Shl, source, count % 32);
            b.emit(Op::High, Type::I32, &[shifted])
        });
        Rewrite::Replace(b.emit(Op::Pack, Type::I64, &halves))
    });
}

/// What is rotated, and how far to the left.
fn rotation(func: &Function, value: Value) -> Option<(Value, u64)> {
    let inst = &func[value];
    if inst.ty != Type::I64 || !matches!(inst.op, Op::Or | Op::Xor | Op::IAdd) {
        return None;
    }
    [0, 1].into_iter().find_map(|first| {
        let (x, left) = with_constant(func, inst.args[first], Op::Shl)?;
        let (y, right) = with_constant(func, inst.args[1 - first], Op::LShr)?;
        (x == y && (1..64).contains(&left) && right == 64 - left).then_some((x, left))
    })
}
