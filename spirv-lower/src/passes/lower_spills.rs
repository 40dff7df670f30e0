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
const LARGE_BYTES: u32 = 256;

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    if ir.shader.private_bytes <= unit.setting.target.tuning.private_memory_bytes {
        return Ok(());
    }
    // For each array that moves, its offset among one work-item's bytes.
    let mut offsets = vec![None; ir.arrays.len()];
    let mut total = 0;
    for (array, offset) in ir.arrays.iter().zip(&mut offsets) {
        if let Storage::Private(length) | Storage::Function(length) = array.storage
            && let bytes @ LARGE_BYTES.. = length * array.ty.bytes()
        {
            *offset = Some(total);
            total += bytes.next_multiple_of(16);
        }
    }
    ir.shader.spilled_bytes = total;
    for func in &mut ir.functions {
        rewrite(func, |b, value| {
            let op = b[value].op;
            if let Some(Space::Array(number)) = op.space()
                && let Some(offset) = offsets[number as usize]
            {
                let stride = ir.arrays[number as usize].ty.bytes();
                let row = b.binary_imm(Op::IAdd, b[value].args[0], (offset / stride).into());
                let element = interleave(b, row, total / stride);
                let bytes = b.binary_imm(Op::IMul, element, stride.into());
                let buffer = unit.field(b, Source::Address(Buffer::Private), 0);
                b[value].args[0] = b.binary(Op::PtrAdd, buffer, bytes);
                b[value].op = op.with_access(Access::new(Space::Global, stride));
            }
            Rewrite::Keep
        });
    }
    Ok(())
}

/// The place in the buffer, as an `i64`, of this work-item's element `row`. Each work-item has `rows`.
fn interleave(b: &mut Builder, row: Value, rows: u32) -> Value {
    let mut group_items = b.constant(Type::I32, 1);
    let mut own = b.constant(Type::I32, 0);
    for axis in 0..3 {
        let side = b.leaf(Op::Input(Input::GroupSize, axis), Type::I32);
        let id = b.leaf(Op::Input(Input::LocalId, axis), Type::I32);
        own = multiply_add(b, id, group_items, own);
        group_items = b.binary(Op::IMul, group_items, side);
    }
    // Such a dispatch has one group along y and z.
    let group = b.leaf(Op::Input(Input::GroupId, 0), Type::I32);
    let rows = b.constant(Type::I32, rows.into());
    let row = multiply_add(b, group, rows, row);
    let element = multiply_add(b, row, group_items, own);
    b.emit(Op::ZExt, Type::I64, &[element])
}

fn multiply_add(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let product = b.binary(Op::IMul, x, y);
    b.binary(Op::IAdd, product, z)
}
