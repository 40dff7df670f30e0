//! Writes the addresses that `opt_narrow_offsets` has made as access chains. See [`tuff_abi::Quirks::chained_offsets`].

use super::emitter::Emitter;
use super::writer::Id;
use crate::passes::opt_narrow_offsets;
use spirv::{Capability, Decoration, Op as Spv, StorageClass};
use tuff_abi::{Buffer, Shader, Source};
use tuff_ir::{Function, Input, Op, Type, Value};

/// `start + offset + constant`, where the offset is below 2^31.
struct Place {
    start: Value,
    offset: Value,
    constant: u64,
}

fn is_buffer(shader: &Shader, leaf: Op) -> bool {
    shader.fields.iter().any(|field| {
        leaf == Op::Input(Input::Push, field.offset)
            && matches!(
                field.source,
                Source::Address(Buffer::Arg(_) | Buffer::Constants)
            )
    })
}

fn place(shader: &Shader, func: &Function, address: Value) -> Option<Place> {
    let (sum, constant) = func.base_and_offset(address);
    let (Op::PtrAdd, &[start, offset]) = (func[sum].op, &func[sum].args[..]) else {
        return None;
    };
    let is_narrow = func[offset].op == Op::ZExt && func[func[offset].args[0]].ty == Type::I32;
    // An offset from any other address may need all its bits.
    let unbiased = match (func[start].op, &func[start].args[..]) {
        (Op::IAdd | Op::ISub, &[buffer, bias]) if func.as_const(bias).is_some() => buffer,
        _ => start,
    };
    (is_narrow && is_buffer(shader, func[unbiased].op)).then_some(Place {
        start,
        offset,
        constant,
    })
}

impl Emitter<'_, '_> {
    /// A pointer of no particular type, if the address has the form for one.
    pub fn offset_chain(&mut self, address: Value) -> Option<Id> {
        let setting = self.shader.setting;
        let wanted = setting.target.quirks.chained_offsets && opt_narrow_offsets::needed(setting);
        let hardware = &setting.target.hardware;
        if !(wanted && hardware.int8 && hardware.int16 && hardware.int64) {
            return None;
        }
        let place = place(&self.shader.ir.shader, self.func, address)?;
        let mut start = self.id(place.start);
        // The start is the same for all items, so the driver adds to it once for the launch.
        if place.constant != 0 {
            let long = self.shader.w.of(Type::I64);
            let constant = self.shader.w.constant(Type::I64, place.constant);
            start = self.step(Spv::IAdd, long, &[start, constant]);
        }
        let bytewise = self.shader.w.once(Spv::PtrAccessChain, &[], |w| {
            // Without these, no pointer may be cast to one to a narrow type.
            w.require(Capability::Int8);
            w.require(Capability::Int16);
            let word = w.of(Type::I32);
            let class = StorageClass::PhysicalStorageBuffer as u32;
            let pointer = w.new_type(Spv::TypePointer, &[class, word]);
            w.decorate(pointer, Decoration::ArrayStride, &[1]);
            pointer
        });
        let start = self.step(Spv::ConvertUToPtr, bytewise, &[start]);
        let offset = self.id(place.offset);
        Some(self.step(Spv::PtrAccessChain, bytewise, &[start, offset]))
    }
}
