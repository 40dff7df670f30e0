//! Has each work-group clear its local memory before it starts. Any one array of local memory covers all of it.

use crate::error::Result;
use crate::shader_ir::{ShaderIr, Storage};
use crate::unit::Unit;
use spirv::{MemorySemantics, Scope};
use std::mem::take;
use tuff_abi::constant_id;
use tuff_ir::{Access, Builder, Function, Input, Op, Space, Type, Values};

const WORD: Type = Type::I32;
const UNIT_BYTES: u32 = 16;

pub fn run(_: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let arrays = (0..).zip(&ir.arrays);
    let local =
        arrays.filter(|(_, array)| matches!(array.storage, Storage::Local | Storage::LocalView));
    let Some((number, array)) = local.max_by_key(|(_, array)| array.ty.bytes()) else {
        return Ok(());
    };
    let main = &mut ir.functions[0];
    let rest = take(&mut main[Function::ENTRY].insts);
    let terminator = take(&mut main[Function::ENTRY].terminator);
    let b = &mut Builder::new(main, Function::ENTRY);
    clear(b, number, array.ty);
    let scope = b.constant(WORD, Scope::Workgroup as u64);
    let order = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
    let order = b.constant(WORD, order.bits().into());
    b.emit(Op::Barrier, Type::Void, &[scope, scope, order]);
    let block = b.block;
    b[block].insts.extend(rest);
    b.finish(terminator);
    Ok(())
}

/// The work-items take the elements in turn.
fn clear(b: &mut Builder, array: u32, element: Type) {
    let units = b.leaf(
        Op::Input(Input::Specialized, constant_id::LOCAL_UNITS),
        WORD,
    );
    let items = b.leaf(
        Op::Input(Input::Specialized, constant_id::GROUP_ITEMS),
        WORD,
    );
    let own = b.leaf(Op::Input(Input::LocalIndex, 0), WORD);
    let length = b.binary_imm(Op::IMul, units, (UNIT_BYTES / element.bytes()).into());
    let whole_rounds = b.binary(Op::UDiv, length, items);
    let rounds = b.binary_imm(Op::IAdd, whole_rounds, 1);
    let lane = b.constant(element.lane(), 0);
    let zero = b.compose(&Values::from_elem(lane, element.lanes() as usize));
    let access = Access::new(Space::Array(array), 1);
    b.repeat(rounds, &[], |b, round, _| {
        let start = b.binary(Op::IMul, round, items);
        let index = b.binary(Op::IAdd, start, own);
        let is_inside = b.binary(Op::ULt, index, length);
        b.only_if(is_inside, |b| {
            b.emit(Op::Store(access), Type::Void, &[index, zero]);
        });
        Values::new()
    });
}
