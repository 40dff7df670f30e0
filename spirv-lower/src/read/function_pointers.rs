//! `SPV_INTEL_function_pointers`. Vulkan has none, so a pointer numbers one of the functions whose address the program
//! takes, and a call tries each of those that has the right types.

use super::calls::call;
use super::reader::{FIRST, Outcome, Reader, one};
use crate::module::Instruction;
use spirv::Op as Spv;
use tuff_ir::{Type, Values};

/// C++ keeps a flag in the lowest bit of a pointer to a member function, and null means no function.
fn pointer_to(place: usize) -> u64 {
    16 * (place as u64 + 1)
}

impl Reader<'_, '_> {
    pub(super) fn function_pointer(&mut self, inst: Instruction) -> Outcome {
        let program = self.setting.program;
        match inst.op {
            Spv::ConstantFunctionPointerINTEL => {
                let function = program.resolve(self.symbol_of(inst.word(FIRST)?)).ok();
                let mut all = program.pointed_to.iter();
                let place = all.position(|&other| Some(other) == function);
                // One that cannot be called still has an address.
                let place = place.unwrap_or(program.pointed_to.len());
                one(self.b.constant(Type::I64, pointer_to(place)))
            }
            Spv::FunctionPointerCallINTEL => self.indirect_call(inst),
            _ => Ok(None),
        }
    }

    fn indirect_call(&mut self, inst: Instruction) -> Outcome {
        let program = self.setting.program;
        let pointer = self.wide(inst, FIRST)?;
        let args = self.concatenate(inst.from(FIRST + 1))?;
        let results = self.result_types(inst)?;
        let mut arms = Vec::new();
        for (place, &function) in program.pointed_to.iter().enumerate() {
            let fits = program.module(function).results(function.id)? == results
                && self.takes(function, &args)?;
            if fits && let Some(callee) = self.callee(function)? {
                let is_meant = self
                    .b
                    .binary_imm(tuff_ir::Op::Eq, pointer, pointer_to(place));
                arms.push(self.b.arm(is_meant, |b| call(b, callee, &args, &results)));
            }
        }
        let undefined: Values = results.iter().map(|&ty| self.b.undef(ty)).collect();
        Ok(Some(self.b.merge(arms, undefined)))
    }
}
