//! Operations among the work-items of a sub-group.
//!
//! An operation takes place once no work-item of the sub-group can run, among those that wait at it. That
//! is the hardware's answer wherever all work-items reach it, or none that skips it waits at a later one.

use super::arithmetic::garbage;
use super::fault::{Fault, Result};
use super::item::{Item, Operands, Pause};
use crate::fold::constant::evaluate;
use crate::{Group, Op, Type};
use spirv::{GroupOperation, Op as Spv};

/// A work-item that takes part.
struct Member {
    lane: usize,
    operands: Operands,
}

/// Performs the operation that the first waiting work-item is at, and gives whether there was one.
pub fn resume(items: &mut [Item]) -> Result<bool> {
    if items.iter().any(|item| item.pause == Pause::Ready) {
        return Ok(false);
    }
    let waiting = |item: &Item<'_>| match item.pause {
        Pause::SubGroup(value) => Some((std::ptr::from_ref(item.func()), value)),
        _ => None,
    };
    let Some(place) = items.iter().find_map(waiting) else {
        return Ok(false);
    };
    let mut members = Vec::new();
    for (lane, item) in items.iter().enumerate() {
        if waiting(item) == Some(place) {
            let operands = item.operands.clone();
            members.push(Member { lane, operands });
        }
    }
    let value = place.1;
    for own in &members {
        let item = &mut items[own.lane];
        let inst = &item.func()[value];
        if let Op::Group(op) = inst.op {
            item.set(value, result(op, inst.ty, own, &members)?)?;
        }
        item.pause = Pause::Ready;
    }
    Ok(true)
}

fn result(op: Group, ty: Type, own: &Member, members: &[Member]) -> Result<u128> {
    Ok(match op {
        Group::All => members.iter().all(|member| member.operands[0] != 0).into(),
        Group::Ballot => members
            .iter()
            .map(|member| member.operands[0] << member.lane)
            .sum(),
        Group::First => members[0].operands[0],
        Group::Shuffle => {
            let source = members
                .iter()
                .find(|member| member.lane as u128 == own.operands[1]);
            source.map_or(garbage(ty), |member| member.operands[0])
        }
        Group::Arithmetic => {
            let unsupported = || Fault::Unsupported("group.arithmetic of this kind".into());
            arithmetic(ty, own, members).ok_or_else(unsupported)?.into()
        }
    })
}

/// Reductions and scans of integers.
fn arithmetic(ty: Type, own: &Member, members: &[Member]) -> Option<u64> {
    let [opcode, mode, _, cluster] = own.operands[..] else {
        return None;
    };
    let (op, identity) = match Spv::from_u32(opcode as u32)? {
        Spv::GroupNonUniformIAdd => (Op::IAdd, 0),
        Spv::GroupNonUniformIMul => (Op::IMul, 1),
        Spv::GroupNonUniformSMin => (Op::SMin, ty.mask() >> 1),
        Spv::GroupNonUniformUMin => (Op::UMin, ty.mask()),
        Spv::GroupNonUniformSMax => (Op::SMax, ty.sign_bit()),
        Spv::GroupNonUniformUMax => (Op::UMax, 0),
        Spv::GroupNonUniformBitwiseAnd => (Op::And, ty.mask()),
        Spv::GroupNonUniformBitwiseOr => (Op::Or, 0),
        Spv::GroupNonUniformBitwiseXor => (Op::Xor, 0),
        _ => return None,
    };
    let mode = GroupOperation::from_u32(mode as u32)?;
    let counts = |member: &&Member| match mode {
        GroupOperation::InclusiveScan => member.lane <= own.lane,
        GroupOperation::ExclusiveScan => member.lane < own.lane,
        GroupOperation::ClusteredReduce => {
            member.lane / cluster as usize == own.lane / cluster as usize
        }
        _ => true,
    };
    let mut numbers = members
        .iter()
        .filter(counts)
        .map(|member| member.operands[2] as u64);
    numbers.try_fold(identity, |total, number| {
        evaluate(op, ty, ty, &[total, number])
    })
}
