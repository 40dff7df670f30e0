//! Reductions and scans over sub-groups and work-groups. The library's `groups/arithmetic.h` does them.

use super::conversions::{Sign, clamp};
use super::groups::{GroupScope, from_bits};
use super::reader::{Outcome, Reader};
use crate::error::Result;
use crate::module::Instruction;
use spirv::{GroupOperation, Op as Spv};
use tuff_ir::{Op, Type, Value, Values};

#[derive(Clone, Copy)]
struct Reduction {
    scope: GroupScope,
    /// What [`arithmetic`] gives.
    op: Spv,
    operation: GroupOperation,
    /// 0 unless it is clustered.
    cluster_size: u32,
}

impl Reader<'_, '_> {
    pub(super) fn reduction(&mut self, inst: Instruction) -> Outcome {
        use GroupOperation::{ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
        let Some(op) = arithmetic(inst.op) else {
            return Ok(None);
        };
        let scope = self.group_scope(inst)?;
        let (operation, cluster_size) = match GroupOperation::from_u32(inst.word(3)?) {
            Some(operation @ (Reduce | InclusiveScan | ExclusiveScan)) => (operation, 0),
            Some(ClusteredReduce) if scope == GroupScope::SubGroup => {
                (ClusteredReduce, self.cluster_size(inst)?)
            }
            _ => return Err(inst.malformed("has an unknown group operation")),
        };
        let parts = self.parts(inst, 4)?;
        let takes_floats = matches!(
            op,
            Spv::GroupNonUniformFAdd
                | Spv::GroupNonUniformFMul
                | Spv::GroupNonUniformFMin
                | Spv::GroupNonUniformFMax
        );
        if self.b[parts[0]].ty.is_float() != takes_floats {
            return Err(inst.malformed("has an operand of the wrong type"));
        }
        let reduction = Reduction {
            scope,
            op,
            operation,
            cluster_size,
        };
        let mut results = Values::new();
        for part in parts {
            results.push(self.reduce(reduction, part)?);
        }
        Ok(Some(results))
    }

    pub(super) fn work_group_all(&mut self, predicate: Value) -> Result<Value> {
        let conjunction = Reduction {
            scope: GroupScope::WorkGroup,
            op: Spv::GroupNonUniformBitwiseAnd,
            operation: GroupOperation::Reduce,
            cluster_size: 0,
        };
        self.reduce(conjunction, predicate)
    }

    /// The library has only words and wider numbers, so a narrow type is widened.
    fn reduce(&mut self, reduction: Reduction, value: Value) -> Result<Value> {
        let ty = self.b[value].ty;
        let sign = match reduction.op {
            Spv::GroupNonUniformSMin | Spv::GroupNonUniformSMax => Sign::Signed,
            _ => Sign::Unsigned,
        };
        let widened = match ty {
            Type::F16 => self.b.emit(Op::FConvert, Type::F32, &[value]),
            _ if ty.bits() < 32 => self.b.emit(sign.extension(), Type::I32, &[value]),
            _ => value,
        };
        let wide = self.b[widened].ty;
        let function = match reduction.scope {
            GroupScope::SubGroup => format!("__sub_group_{}", wide.name()),
            GroupScope::WorkGroup => format!("__work_group_{}", wide.name()),
        };
        let args = [
            self.int(reduction.op as u32),
            self.int(reduction.operation as u32),
            widened,
            self.int(reduction.cluster_size),
        ];
        let mut result = self.call_scalar(&function, &args, wide)?;
        if ty == wide {
            return Ok(result);
        }
        if ty == Type::F16 {
            return Ok(self.b.emit(Op::FConvert, ty, &[result]));
        }
        // An exclusive scan starts with the wide type's identity, which must become the narrow one's.
        if sign == Sign::Signed && ty != Type::Bool {
            result = clamp(&mut self.b, result, sign, ty, sign);
        }
        Ok(from_bits(&mut self.b, result, ty))
    }
}

/// The non-uniform instruction that does the arithmetic of `op`, on numbers.
fn arithmetic(op: Spv) -> Option<Spv> {
    Some(match op {
        Spv::GroupIAdd => Spv::GroupNonUniformIAdd,
        Spv::GroupFAdd => Spv::GroupNonUniformFAdd,
        Spv::GroupSMin => Spv::GroupNonUniformSMin,
        Spv::GroupUMin => Spv::GroupNonUniformUMin,
        Spv::GroupFMin => Spv::GroupNonUniformFMin,
        Spv::GroupSMax => Spv::GroupNonUniformSMax,
        Spv::GroupUMax => Spv::GroupNonUniformUMax,
        Spv::GroupFMax => Spv::GroupNonUniformFMax,
        Spv::GroupIMulKHR => Spv::GroupNonUniformIMul,
        Spv::GroupFMulKHR => Spv::GroupNonUniformFMul,
        Spv::GroupBitwiseAndKHR | Spv::GroupLogicalAndKHR | Spv::GroupNonUniformLogicalAnd => {
            Spv::GroupNonUniformBitwiseAnd
        }
        Spv::GroupBitwiseOrKHR | Spv::GroupLogicalOrKHR | Spv::GroupNonUniformLogicalOr => {
            Spv::GroupNonUniformBitwiseOr
        }
        Spv::GroupBitwiseXorKHR | Spv::GroupLogicalXorKHR | Spv::GroupNonUniformLogicalXor => {
            Spv::GroupNonUniformBitwiseXor
        }
        _ if (Spv::GroupNonUniformIAdd..=Spv::GroupNonUniformBitwiseXor).contains(&op) => op,
        _ => return None,
    })
}
