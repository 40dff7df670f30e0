//! Identities of two halves that are the lanes of one vector, or fill one word.

use super::{operand, with_constant};
use crate::{Builder, Function, Inst, Op, Type, Value};

/// Composing them gives what they were taken from.
pub fn compose(b: &mut Builder, inst: &Inst) -> Option<Value> {
    let &[low, high] = &inst.args[..] else {
        return None;
    };
    let whole = whole_of(b, low, high)?;
    Some(b.bitcast(inst.ty, whole))
}

/// So does packing their bits.
pub fn pack(b: &mut Builder, inst: &Inst) -> Option<Value> {
    let low = operand(b, inst.args[0], Op::Bitcast)?;
    let high = operand(b, inst.args[1], Op::Bitcast)?;
    let whole = whole_of(b, low, high)?;
    Some(b.bitcast(inst.ty, whole))
}

/// The pair or word whose first half is `low` and whose second is `high`.
pub fn whole_of(func: &Function, low: Value, high: Value) -> Option<Value> {
    if func[low].ty != Type::F16 {
        return None;
    }
    if let Some(vector) = operand(func, low, Op::Extract(0)) {
        let is_whole =
            func[vector].ty.lanes() == 2 && operand(func, high, Op::Extract(1)) == Some(vector);
        return is_whole.then_some(vector);
    }
    let truncated = |half: Value| operand(func, operand(func, half, Op::Bitcast)?, Op::Trunc);
    let word = truncated(low).filter(|&word| func[word].ty == Type::I32)?;
    let upper_bits = operand(func, high, Op::Bitcast)?;
    let is_upper = operand(func, upper_bits, Op::High) == Some(word)
        || truncated(high).and_then(|shifted| with_constant(func, shifted, Op::LShr))
            == Some((word, 16));
    is_upper.then_some(word)
}
