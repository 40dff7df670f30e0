//! The pipelines of the shaders that copy and merge buffers.
//!
//! A stream never compiles. A command that lacks one of these fails with [`Error::NeedsShader`], and its
//! caller compiles the shader with no lock held, then tries again.

use crate::device::Device;
use crate::error::{Error, Result, TransferShader};
use crate::pipeline::{DescriptorKind, Module, Pipeline};
use std::sync::{Arc, OnceLock};

/// Each shader binds this many storage buffers.
const BINDINGS: usize = 3;
/// An offset and two pitches for each end, and the extent.
pub(crate) const COPY_PUSH_BYTES: usize = 36;
/// An offset for each buffer, and the count of words.
const MERGE_PUSH_BYTES: usize = 16;

#[derive(Default)]
pub(crate) struct TransferShaders([OnceLock<Arc<Pipeline>>; TransferShader::ALL.len()]);

impl TransferShaders {
    pub fn get(&self, shader: TransferShader) -> Result<Arc<Pipeline>> {
        let pipeline = self.0[shader as usize].get();
        pipeline.cloned().ok_or(Error::NeedsShader(shader))
    }

    pub fn compile(&self, device: &Arc<Device>, shader: TransferShader) -> Result<()> {
        let slot = &self.0[shader as usize];
        if slot.get().is_some() {
            return Ok(());
        }
        let (spirv, push_bytes) = match shader {
            TransferShader::CopyBytes => (tuff_transfer::COPY_BYTES, COPY_PUSH_BYTES),
            TransferShader::CopyVectors => (tuff_transfer::COPY_VECTORS, COPY_PUSH_BYTES),
            TransferShader::Merge => (tuff_transfer::MERGE, MERGE_PUSH_BYTES),
        };
        let bindings = vec![DescriptorKind::StorageBuffer; BINDINGS];
        // SAFETY: the shaders were validated as they were built, need no feature, and stay in their bindings.
        let module = unsafe { Module::new(device, spirv, bindings, push_bytes as u32, None) }?;
        let pipeline = Pipeline::new(&module, &[])?;
        slot.get_or_init(|| pipeline);
        Ok(())
    }
}
