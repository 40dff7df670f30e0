//! Turns a byte address into the index of an array's element.
//!
//! The index is the address's low half divided by the size of an element, a power of two. Undoing the
//! multiplication that made the address leaves the index that the programmer wrote, which is shorter code.
//!
//! Only the whole address is known to be small. Its terms may be huge and cancel, as in `a[t - 1700000000]`,
//! so each is divided in all its 64 bits, and the quotients are summed modulo 2^32. A term that cannot be
//! divided cheaply in that way makes the whole address be divided at once.

use rustc_hash::FxHashMap;
use tuff_ir::{Builder, Input, Op, Type, Value};

/// The addresses that have been given to variables.
pub type Addresses = FxHashMap<Op, u64>;

/// Bounds the work on expressions that share subtrees.
const MAX_DEPTH: u32 = 8;

/// No local or private offset is as large as twice this, so adding or taking away less cannot change its sign bit
/// other than by making it negative.
const SMALL: u64 = 1 << 28;

/// `is_small` says that the low half of the address is below 2^31 - 2^28, as in local and private memory.
pub fn index(
    b: &mut Builder,
    known: &Addresses,
    address: Value,
    stride: u32,
    is_small: bool,
) -> Value {
    let shift = stride.ilog2();
    if let Some(index) = quotient(b, known, address, shift, 0) {
        return index;
    }
    // Keeping the constant apart lets neighbouring accesses share the division.
    let (base, offset) = b.base_and_offset(address);
    if is_small && (offset as i64).unsigned_abs() < SMALL && offset.is_multiple_of(stride.into()) {
        let first = shift_low_half(b, Op::AShr, base, shift);
        return b.binary_imm(Op::IAdd, first, (offset as i64 >> shift) as u64);
    }
    shift_low_half(b, Op::LShr, address, shift)
}

fn low_half(b: &mut Builder, value: Value) -> Value {
    b.emit(Op::Trunc, Type::I32, &[value])
}

fn shift_low_half(b: &mut Builder, op: Op, value: Value, shift: u32) -> Value {
    let low = low_half(b, value);
    b.binary_imm(op, low, shift.into())
}

/// The 32 bits of `term` from bit `shift` up, if 32-bit arithmetic gives them exactly. The upper half of an
/// object's own address only names the object, and counts as zero.
fn quotient(
    b: &mut Builder,
    known: &Addresses,
    term: Value,
    shift: u32,
    depth: u32,
) -> Option<Value> {
    let inst = b[term].clone();
    if let Some(&address) = known.get(&inst.op) {
        return Some(b.constant(Type::I32, (address & Type::I32.mask()) >> shift));
    }
    let constant = inst.args.get(1).and_then(|&arg| b.as_const(arg));
    let is_multiple = |index: usize| b[inst.args[index]].zeros.trailing_ones() >= shift;
    Some(match (inst.op, constant) {
        (Op::Const(bits), _) => b.constant(Type::I32, bits >> shift),
        (Op::Input(Input::Buffer | Input::LocalArg, _), _) => {
            shift_low_half(b, Op::LShr, term, shift)
        }
        // If one term leaves no remainder, the remainders carry nothing.
        (Op::PtrAdd | Op::IAdd, _) if depth < MAX_DEPTH && (is_multiple(0) || is_multiple(1)) => {
            let x = quotient(b, known, inst.args[0], shift, depth + 1)?;
            let y = quotient(b, known, inst.args[1], shift, depth + 1)?;
            b.binary(Op::IAdd, x, y)
        }
        (Op::Shl, Some(count)) if count < shift.into() => {
            quotient(b, known, inst.args[0], shift - count as u32, depth + 1)?
        }
        (Op::Shl, Some(count @ ..32)) => {
            let index = low_half(b, inst.args[0]);
            b.binary_imm(Op::Shl, index, count - u64::from(shift))
        }
        (Op::IMul, Some(factor)) if factor.trailing_zeros() >= shift => {
            let index = low_half(b, inst.args[0]);
            b.binary_imm(Op::IMul, index, factor >> shift)
        }
        (Op::SExt, _) => shift_low_half(b, Op::AShr, term, shift),
        _ if shift == 0 || !inst.zeros >> 32 == 0 => shift_low_half(b, Op::LShr, term, shift),
        _ => return None,
    })
}
