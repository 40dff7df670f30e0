//! Sub-group operations, and clocks.

use super::emitter::Emitter;
use crate::error::{Result, fail};
use spirv::{Capability, GroupOperation, Op as Spv, Scope};
use tuff_ir::{Group, Value};

impl Emitter<'_, '_> {
    pub fn group(&mut self, value: Value, op: Group) -> Result<()> {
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
            Group::Ballot => (
                Spv::GroupNonUniformBallot,
                Capability::GroupNonUniformBallot,
            ),
            Group::Arithmetic => return self.group_arithmetic(value),
        };
        self.shader.w.require(capability);
        let mut operands = vec![self.shader.w.int(Scope::Subgroup as u32)];
        operands.extend(self.ids(&self.func[value].args));
        self.define(value, opcode, &operands);
        Ok(())
    }

    fn group_arithmetic(&mut self, value: Value) -> Result<()> {
        let args = &self.func[value].args;
        let constant = |index: usize| self.func.as_const(args[index]).map(|bits| bits as u32);
        let opcode = constant(0).and_then(Spv::from_u32);
        let (Some(opcode), Some(mode), Some(cluster)) = (opcode, constant(1), constant(3)) else {
            fail!(Internal, "a sub-group operation is not known")
        };
        let number = self.id(args[2]);
        let w = &mut self.shader.w;
        w.require(Capability::GroupNonUniformArithmetic);
        let mut operands = vec![w.int(Scope::Subgroup as u32), mode, number];
        if mode == GroupOperation::ClusteredReduce as u32 {
            w.require(Capability::GroupNonUniformClustered);
            operands.push(w.int(cluster));
        }
        self.define(value, opcode, &operands);
        Ok(())
    }

    /// The device's clock serves a work-group, and a sub-group that has none of its own.
    pub fn clock(&mut self, value: Value) {
        let wanted = self.func.as_const(self.func[value].args[0]);
        let has_own = self.shader.setting.target.hardware.sub_group_clock;
        let scope = if has_own && wanted == Some(Scope::Subgroup as u64) {
            Scope::Subgroup
        } else {
            Scope::Device
        };
        self.shader.w.require(Capability::ShaderClockKHR);
        let scope = self.shader.w.int(scope as u32);
        self.define(value, Spv::ReadClockKHR, &[scope]);
    }
}
