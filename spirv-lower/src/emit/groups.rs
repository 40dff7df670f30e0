//! Sub-group operations, and clocks.

use super::function::Emitter;
use crate::error::{Result, fail};
use spirv::{Capability, GroupOperation, Op as Spv, Scope};
use tuff_ir::{Group, Type, Value};

impl Emitter<'_, '_> {
    pub fn group(&mut self, value: Value, op: Group) -> Result<()> {
        let (inst, scope) = (&self.func[value], self.shader.w.int(Scope::Subgroup as u32));
        let (mut operands, mut ty) = (vec![scope], self.type_of(value));
        let (opcode, capability) = match op {
            Group::All => (Spv::GroupNonUniformAll, Capability::GroupNonUniformVote),
            Group::First => (
                Spv::GroupNonUniformBroadcastFirst,
                Capability::GroupNonUniformBallot,
            ),
            Group::Shuffle => (
                Spv::GroupNonUniformShuffle,
                Capability::GroupNonUniformShuffle,
            ),
            Group::Ballot => {
                ty = self.shader.w.vector(Type::I32, 4);
                (
                    Spv::GroupNonUniformBallot,
                    Capability::GroupNonUniformBallot,
                )
            }
            Group::Arithmetic => {
                let constant =
                    |index: usize| self.func.as_const(inst.args[index]).map(|bits| bits as u32);
                let (Some(opcode), Some(mode), Some(_)) = (
                    constant(0).and_then(Spv::from_u32),
                    constant(1),
                    constant(3),
                ) else {
                    fail!(Internal, "a sub-group operation is not known")
                };
                operands.extend([mode, self.id(inst.args[2])]);
                if mode == GroupOperation::ClusteredReduce as u32 {
                    operands.push(self.id(inst.args[3]));
                    self.shader.w.require(Capability::GroupNonUniformClustered);
                }
                (opcode, Capability::GroupNonUniformArithmetic)
            }
        };
        if op != Group::Arithmetic {
            operands.extend(self.ids(&inst.args));
        }
        self.shader.w.require(capability);
        self.define_as(value, opcode, ty, &operands);
        Ok(())
    }

    /// The device's clock serves a work-group, and a sub-group that has none of its own.
    pub fn clock(&mut self, value: Value) {
        let (target, w) = (self.shader.setting.target, &mut self.shader.w);
        let own = target.hardware.sub_group_clock
            && self.func.as_const(self.func[value].args[0]) == Some(Scope::Subgroup as u64);
        let (scope, pair) = (
            w.int(if own { Scope::Subgroup } else { Scope::Device } as u32),
            w.vector(Type::I32, 2),
        );
        w.require(Capability::ShaderClockKHR);
        self.define_as(value, Spv::ReadClockKHR, pair, &[scope]);
    }
}
