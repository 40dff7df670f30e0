//! Which bits of a value are known to be zero: its range and its alignment.

use crate::{Function, Input, Inst, Op, Type};

pub fn of_leaf(op: Op, ty: Type) -> u64 {
    let zeros = match op {
        Op::Const(bits) => !bits,
        Op::Input(Input::GlobalId | Input::GroupId | Input::GroupCount, _) => !0x7fff_ffff,
        Op::Input(
            Input::LocalId
            | Input::LocalIndex
            | Input::GroupSize
            | Input::SubGroupId
            | Input::SubGroupLocalId,
            _,
        ) => !0x3fff,
        Op::Input(Input::Buffer, _) => 127,
        _ => 0,
    };
    zeros | !ty.mask()
}

pub fn of_inst(func: &Function, inst: &Inst) -> u64 {
    let zeros = |index: usize| func[inst.args[index]].zeros;
    let largest = |index: usize| u128::from(!zeros(index));
    let low = |index: usize| zeros(index).trailing_ones();
    let count = || {
        func.as_const(inst.args[1])
            .filter(|&count| count < u64::from(inst.ty.bits()))
    };
    let never_negative = |index: usize| zeros(index) & func[inst.args[index]].ty.sign_bit() != 0;
    let known = match inst.op {
        Op::And => zeros(0) | zeros(1),
        Op::Or | Op::Xor | Op::UMax | Op::SMin | Op::SMax => zeros(0) & zeros(1),
        Op::UMin => above(largest(0).min(largest(1))) | zeros(0) & zeros(1),
        Op::Select => zeros(1) & zeros(2),
        Op::IAdd => above(largest(0) + largest(1)) | below(low(0).min(low(1))),
        Op::ISub | Op::PtrAdd => below(low(0).min(low(1))),
        Op::IMul => above(largest(0) * largest(1)) | below(low(0) + low(1)),
        Op::Shl => count().map_or(below(low(0)), |count| !(!zeros(0) << count)),
        Op::AShr if !never_negative(0) => {
            count().map_or(0, |count| (zeros(0) & inst.ty.mask()) >> count)
        }
        Op::LShr | Op::AShr => count().map_or(0, |count| !(!zeros(0) >> count)),
        Op::UDiv => func
            .as_const(inst.args[1])
            .filter(|&by| by > 0)
            .map_or(0, |by| above(largest(0) / u128::from(by))),
        Op::URem => func
            .as_const(inst.args[1])
            .filter(|&by| by > 0)
            .map_or(0, |by| above(u128::from(by - 1))),
        Op::SExt if !never_negative(0) => zeros(0) & func[inst.args[0]].ty.mask(),
        Op::ZExt | Op::SExt | Op::Trunc => zeros(0),
        Op::High => zeros(0) >> inst.ty.bits(),
        Op::Pack => !(!zeros(0) | !zeros(1) << (inst.ty.bits() / 2)),
        Op::PopCount => !127,
        Op::HalfBits => !Type::F16.mask(),
        Op::Load(access) => access.narrow.map_or(0, |ty| !ty.mask()),
        _ => 0,
    };
    known | !inst.ty.mask()
}

/// The bits that are zero in every number up to `largest`.
fn above(largest: u128) -> u64 {
    u64::MAX
        .checked_shl(128 - largest.leading_zeros())
        .unwrap_or(0)
}

fn below(count: u32) -> u64 {
    !u64::MAX.checked_shl(count).unwrap_or(0)
}
