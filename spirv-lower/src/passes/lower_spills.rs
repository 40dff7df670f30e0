//! Moves large private arrays to [`Buffer::Private`], when a kernel has more than the driver can take.
//!
//! Each work-group has a part of the buffer. In it the work-items' arrays are interleaved element by
//! element, so that neighbours at the same index read neighbouring addresses.

use crate::error::Result;
use crate::shader_ir::{ShaderIr, Storage};
use crate::unit::Unit;
use tuff_abi::{Buffer, Source};
use tuff_ir::{Access, Builder, Input, Op, Rewrite, Space, Type, Value, rewrite};

/// Smaller arrays stay where they are.
const LARGE: u32 = 256;

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    if ir.shader.private_bytes <= unit.setting.target.tuning.private_memory_bytes {
        return Ok(());
    }
    let (mut offsets, mut total) = (Vec::new(), 0);
    for array in &ir.arrays {
        let bytes = match array.storage {
            Storage::Private(length) | Storage::Function(length) => length * array.ty.bytes(),
            _ => 0,
        };
        offsets.push((bytes >= LARGE).then_some(total));
        total += if bytes >= LARGE {
            bytes.next_multiple_of(8)
        } else {
            0
        };
    }
    ir.shader.spilled_bytes = total;
    for func in &mut ir.functions {
        rewrite(func, |b, value| {
            let Some(Space::Array(number)) = b[value].op.space() else {
                return Rewrite::Keep;
            };
            let Some(offset) = offsets[number as usize] else {
                return Rewrite::Keep;
            };
            let stride = ir.arrays[number as usize].ty.bytes();
            let (size, own) = place_in_group(b);
            let group = b.leaf(Op::Input(Input::GroupId, 0), Type::I32);
            let start = b.binary_imm(Op::IMul, group, (total / stride).into());
            let start = b.binary_imm(Op::IAdd, start, (offset / stride).into());
            let row = b.binary(Op::IAdd, start, b[value].args[0]);
            let element = multiply_add(b, row, size, own);
            let element = b.emit(Op::ZExt, Type::I64, &[element]);
            let (buffer, bytes) = (
                unit.field(b, Source::Address(Buffer::Private), 0),
                b.binary_imm(Op::IMul, element, stride.into()),
            );
            let (address, access) = (
                b.binary(Op::PtrAdd, buffer, bytes),
                Access::new(Space::Global, stride),
            );
            b[value].args[0] = address;
            b[value].op = if let Op::Load(_) = b[value].op {
                Op::Load(access)
            } else {
                Op::Store(access)
            };
            Rewrite::Keep
        });
    }
    Ok(())
}

/// The work-items in the group, and this one's number among them.
fn place_in_group(b: &mut Builder) -> (Value, Value) {
    let (mut size, mut own) = (b.constant(Type::I32, 1), b.constant(Type::I32, 0));
    for axis in 0..3 {
        let [side, id] = [Input::GroupSize, Input::LocalId]
            .map(|input| b.leaf(Op::Input(input, axis), Type::I32));
        (own, size) = (
            multiply_add(b, id, size, own),
            b.binary(Op::IMul, size, side),
        );
    }
    (size, own)
}

fn multiply_add(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let product = b.binary(Op::IMul, x, y);
    b.binary(Op::IAdd, product, z)
}
