//! Hands an instruction to its family.

use super::reader::{Operand, Reader};
use crate::error::{Result, fail};
use crate::module::Instruction;
use tuff_ir::Values;

impl Reader<'_, '_> {
    /// Emits the instruction's IR, and gives the parts of its result.
    pub(super) fn evaluate(&mut self, inst: Instruction) -> Result<Values> {
        // Matrices give many ordinary instructions another meaning.
        if self.module.has_matrices
            && let Some(parts) = self.matrix(inst)?
        {
            return Ok(parts);
        }
        // The commonest come first.
        let families = [
            Self::memory,
            Self::arithmetic,
            Self::composite,
            Self::conversion,
            Self::call,
            Self::opencl_std,
            Self::atomic,
            Self::synchronization,
            Self::image,
            Self::bits,
            Self::group,
            Self::reduction,
            Self::pipe,
            Self::enqueue,
            Self::block_access,
            Self::function_pointer,
        ];
        for family in families {
            if let Some(parts) = family(self, inst)? {
                return Ok(parts);
            }
        }
        fail!(Unsupported, "the instruction Op{:?}", inst.op)
    }

    /// The same, but the result is kept under its id. Its parts are checked against its type here, so
    /// every later use may rely on that.
    pub(super) fn instruction(&mut self, inst: Instruction) -> Result<()> {
        let parts = self.evaluate(inst)?;
        if parts.is_empty() {
            return Ok(());
        }
        let ty = inst.result_type()?;
        let declared = self.module.parts(ty)?;
        let found = parts.iter().map(|&part| self.b[part].ty);
        if !found.eq(declared.iter().map(|part| part.ty)) {
            return Err(inst.malformed("has a result type that does not fit its operands"));
        }
        self.values.insert(inst.result_id()?, Operand { ty, parts });
        Ok(())
    }
}
