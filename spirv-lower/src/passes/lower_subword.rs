//! Replaces the 8- and 16-bit accesses to global memory that the device lacks with accesses to words.
//!
//! The word around a value is inside its buffer, since memory comes in whole units of 16 bytes.

use super::words::{Change, extract, word_address};
use crate::pass::Context;
use crate::unit::Setting;
use spirv::Scope;
use tuff_abi::Hardware;
use tuff_ir::{Access, Function, Op, Rewrite, Space, Type, rewrite};

pub fn needed(setting: Setting) -> bool {
    let hardware = &setting.target.hardware;
    !(can_access(hardware, Type::I8) && can_access(hardware, Type::I16))
}

/// The fewest bytes that the device can store to global memory.
pub fn least_store(hardware: &Hardware) -> u32 {
    let narrow = [Type::I8, Type::I16]
        .into_iter()
        .find(|&ty| can_access(hardware, ty));
    narrow.map_or(4, Type::bytes)
}

fn can_access(hardware: &Hardware, ty: Type) -> bool {
    // spirv-val refuses to cast a pair of words to a pointer to a type that exists only in memory.
    let casts_pairs = hardware.device_addresses && !hardware.int64;
    match ty.bytes() {
        1 => hardware.storage8 && (hardware.int8 || !casts_pairs),
        2 => hardware.storage16 && (hardware.int16 || !casts_pairs),
        _ => true,
    }
}

pub fn run(func: &mut Function, context: Context) {
    let hardware = &context.setting.target.hardware;
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        let Some(access) = inst.op.access() else {
            return Rewrite::Keep;
        };
        let is_global = matches!(access.space, Space::Global | Space::Constant);
        if !is_global || can_access(hardware, b.accessed_type(value)) {
            return Rewrite::Keep;
        }
        let address = inst.args[0];
        let word = word_address(b, address);
        if let Op::Load(_) = inst.op {
            let whole = b.emit(Op::Load(Access { align: 4, ..access }), Type::I32, &[word]);
            return Rewrite::Replace(extract(b, whole, address, inst.ty));
        }
        Change::new(b, address, inst.args[1]).make_atomically(b, access.space, word, Scope::Device);
        Rewrite::Remove
    });
}
