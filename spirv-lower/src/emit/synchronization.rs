//! Atomics, barriers and fences.

use super::emitter::Emitter;
use super::writer::write;
use crate::ordering::{ACQUIRING, RELEASING, reaches_past_group, semantics};
use spirv::{Capability, MemorySemantics as Semantics, Op as Spv, Scope};
use tuff_ir::{Access, Atomic, Op, Space, Type, Value};

impl Emitter<'_, '_> {
    /// Vulkan's scope for one of OpenCL's.
    fn scope(&self, operand: Value) -> Scope {
        if reaches_past_group(self.func, operand) {
            Scope::Device
        } else {
            Scope::Workgroup
        }
    }

    /// Vulkan's memory model must be told to pass writes on, which GLSL's does unasked.
    fn full_order(&self) -> Semantics {
        let mut order = Semantics::ACQUIRE_RELEASE;
        order.set(
            Semantics::MAKE_AVAILABLE | Semantics::MAKE_VISIBLE,
            self.shader.ir.has_matrices,
        );
        order
    }

    pub fn barrier(&mut self, value: Value) {
        let args = &self.func[value].args;
        let is_fence = self.func[value].op == Op::Fence;
        let given = semantics(self.func, args[args.len() - 1]);
        let mut memory = given & (Semantics::WORKGROUP_MEMORY | Semantics::IMAGE_MEMORY);
        memory.set(
            Semantics::UNIFORM_MEMORY,
            given.contains(Semantics::CROSS_WORKGROUP_MEMORY),
        );
        // Programs rely on `mem_fence` to order global memory between work-groups, as it does on GPUs.
        let widen = is_fence && memory.contains(Semantics::UNIFORM_MEMORY);
        let scope = if widen {
            Scope::Device
        } else {
            self.scope(args[args.len() - 2])
        };
        if is_fence {
            return self.fence(scope, memory);
        }
        let sub_group = self.func.as_const(args[0]) == Some(Scope::Subgroup as u64);
        if sub_group && self.shader.setting.target.quirks.broken_sub_group_barrier {
            return self.fence(scope, memory);
        }
        memory.set(self.full_order(), !memory.is_empty());
        let execution = if sub_group {
            Scope::Subgroup
        } else {
            Scope::Workgroup
        };
        let operands =
            [execution as u32, scope as u32, memory.bits()].map(|word| self.shader.w.int(word));
        write(&mut self.code, Spv::ControlBarrier, &[&operands]);
    }

    fn fence(&mut self, scope: Scope, memory: Semantics) {
        if !memory.is_empty() && !self.shader.setting.target.quirks.fences_are_barriers {
            let operands = [scope as u32, (memory | self.full_order()).bits()]
                .map(|word| self.shader.w.int(word));
            write(&mut self.code, Spv::MemoryBarrier, &[&operands]);
        }
    }

    /// A relaxed atomic, between the fences that its order asks for.
    pub fn atomic(&mut self, value: Value, op: Atomic, space: Space) {
        let args = &self.func[value].args;
        let mut ty = self.func.accessed_type(value);
        match (op, ty) {
            (Atomic::FAdd, Type::I64) => self.shader.w.require(Capability::AtomicFloat64AddEXT),
            (Atomic::FAdd, _) => self.shader.w.require(Capability::AtomicFloat32AddEXT),
            (_, Type::I64) => self.shader.w.require(Capability::Int64Atomics),
            _ => {}
        }
        if op == Atomic::FAdd {
            ty = ty.as_float();
        }
        let scope = self.scope(args[1]);
        let order = semantics(self.func, args[2]);
        let memory = Semantics::UNIFORM_MEMORY | Semantics::WORKGROUP_MEMORY;
        if order.intersects(RELEASING) {
            self.fence(scope, memory);
        }
        let pointer = self.pointer(args[0], Access::new(space, ty.bytes()), ty);
        let reach = match space {
            Space::Array(number) => self.shader.ir.arrays[number as usize].storage.scope(),
            _ => None,
        };
        let reach = self.shader.w.int(reach.unwrap_or(Scope::Device) as u32);
        let relaxed = self.shader.w.int(0);
        let mut operands = vec![pointer, reach, relaxed];
        // It has a second order, for when the comparison fails.
        operands.extend((op == Atomic::CompareExchange).then_some(relaxed));
        operands.extend(self.ids(&args[3..]));
        match op {
            Atomic::Store => write(&mut self.code, Spv::AtomicStore, &[&operands]),
            Atomic::FAdd => {
                let float = self.shader.w.of(ty);
                operands[3] = self.step(Spv::Bitcast, float, &[operands[3]]);
                let old = self.step(opcode(op), float, &operands);
                self.define(value, Spv::Bitcast, &[old]);
            }
            _ => _ = self.define(value, opcode(op), &operands),
        }
        if order.intersects(ACQUIRING) {
            self.fence(scope, memory);
        }
    }
}

fn opcode(op: Atomic) -> Spv {
    match op {
        Atomic::Load => Spv::AtomicLoad,
        Atomic::Store => Spv::AtomicStore,
        Atomic::Exchange => Spv::AtomicExchange,
        Atomic::CompareExchange => Spv::AtomicCompareExchange,
        Atomic::Add => Spv::AtomicIAdd,
        Atomic::Sub => Spv::AtomicISub,
        Atomic::SMin => Spv::AtomicSMin,
        Atomic::SMax => Spv::AtomicSMax,
        Atomic::UMin => Spv::AtomicUMin,
        Atomic::UMax => Spv::AtomicUMax,
        Atomic::And => Spv::AtomicAnd,
        Atomic::Or => Spv::AtomicOr,
        Atomic::Xor => Spv::AtomicXor,
        Atomic::FAdd => Spv::AtomicFAddEXT,
        Atomic::FMin => Spv::AtomicFMinEXT,
        Atomic::FMax => Spv::AtomicFMaxEXT,
    }
}
