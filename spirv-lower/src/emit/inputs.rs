//! The values that the launch supplies: built-in variables, specialisation constants and push constants.

use super::shader::Shader;
use super::writer::{Id, Writer};
use spirv::{BuiltIn, Capability, Decoration, Op as Spv, StorageClass};
use tuff_abi::constant_id;
use tuff_ir::{Input, Type};

/// Appends to `code` what reads the input.
pub fn load(shader: &mut Shader, code: &mut Vec<u32>, input: Input, index: u32, ty: Type) -> Id {
    let w = &mut shader.w;
    match input {
        Input::GlobalId => along_axis(w, code, BuiltIn::GlobalInvocationId, index),
        Input::LocalId => along_axis(w, code, BuiltIn::LocalInvocationId, index),
        Input::LocalIndex => {
            let word = w.of(Type::I32);
            built_in(w, code, BuiltIn::LocalInvocationIndex, word)
        }
        Input::GroupId => along_axis(w, code, BuiltIn::WorkgroupId, index),
        Input::SubGroupId => of_sub_group(w, code, BuiltIn::SubgroupId),
        Input::SubGroupLocalId => of_sub_group(w, code, BuiltIn::SubgroupLocalInvocationId),
        Input::GroupSize => w.specialized(constant_id::GROUP_SIZE + index),
        Input::Specialized => w.specialized(index),
        Input::Push => push_constant(w, code, &shader.ir.push_constants, index, ty),
        Input::GroupCount | Input::Buffer | Input::LocalArg | Input::Field | Input::Binding => {
            unreachable!("{input:?} has no id of its own after lowering")
        }
    }
}

fn built_in(w: &mut Writer, code: &mut Vec<u32>, which: BuiltIn, ty: Id) -> Id {
    let key = [StorageClass::Input as u32, which as u32];
    let variable = w.once(Spv::Variable, &key, |w| {
        let variable = w.variable(StorageClass::Input, ty);
        w.decorate(variable, Decoration::BuiltIn, &[which as u32]);
        variable
    });
    w.step(code, Spv::Load, ty, &[variable])
}

fn along_axis(w: &mut Writer, code: &mut Vec<u32>, which: BuiltIn, axis: u32) -> Id {
    let word = w.of(Type::I32);
    let triple = w.vector(Type::I32, 3);
    let all = built_in(w, code, which, triple);
    w.step(code, Spv::CompositeExtract, word, &[all, axis])
}

fn of_sub_group(w: &mut Writer, code: &mut Vec<u32>, which: BuiltIn) -> Id {
    w.require(Capability::GroupNonUniform);
    let word = w.of(Type::I32);
    built_in(w, code, which, word)
}

fn push_constant(
    w: &mut Writer,
    code: &mut Vec<u32>,
    all: &[(u32, Type)],
    offset: u32,
    ty: Type,
) -> Id {
    let class = StorageClass::PushConstant;
    let block = w.once(Spv::Variable, &[class as u32], |w| {
        let members: Vec<_> = all.iter().map(|&(offset, ty)| (offset, w.of(ty))).collect();
        let block = w.block(&members);
        w.variable(class, block)
    });
    let member = w.int(all.partition_point(|&(other, _)| other < offset) as u32);
    let ty = w.of(ty);
    let pointer_type = w.pointer(class, ty);
    let pointer = w.step(code, Spv::AccessChain, pointer_type, &[block, member]);
    w.step(code, Spv::Load, ty, &[pointer])
}
