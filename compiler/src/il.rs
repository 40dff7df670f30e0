//! Kernel SPIR-V that an application hands in.

use crate::binary::Unit;
use crate::{Error, service};
use std::sync::Arc;
use tuff_spirv_lower::Module;

const MAGIC: u32 = 0x0723_0203;

/// A checked module, with the values given to its specialisation constants.
#[derive(Clone, Debug)]
pub struct Il {
    bytes: Arc<[u8]>,
    /// Each constant's `SpecId` and size in bytes.
    constants: Vec<(u32, usize)>,
    values: Vec<(u32, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecError {
    #[error("the module has no specialisation constant with this id")]
    UnknownId,
    #[error("the value's size is not that of the specialisation constant")]
    WrongSize,
}

impl Il {
    pub fn new(bytes: &[u8]) -> Result<Il, Error> {
        if !bytes.len().is_multiple_of(4) {
            let message = format!(
                "its length, {} bytes, is not a whole number of words",
                bytes.len()
            );
            return Err(tuff_spirv_lower::Error::Invalid(message).into());
        }
        let words = words(bytes);
        let parsed =
            service::run(|| Module::parse(words, &[]).map(|module| module.spec_constants()))?;
        let constants = parsed?;
        Ok(Il {
            bytes: bytes.into(),
            constants,
            values: Vec::new(),
        })
    }

    /// The module as it was handed in.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn specialize(&mut self, id: u32, value: &[u8]) -> Result<(), SpecError> {
        let &(_, size) = self
            .constants
            .iter()
            .find(|(known, _)| *known == id)
            .ok_or(SpecError::UnknownId)?;
        if size != value.len() {
            return Err(SpecError::WrongSize);
        }
        let mut bytes = [0; 8];
        bytes
            .get_mut(..size)
            .ok_or(SpecError::WrongSize)?
            .copy_from_slice(value);
        self.values.retain(|(known, _)| *known != id);
        self.values.push((id, u64::from_le_bytes(bytes)));
        Ok(())
    }

    pub(crate) fn unit(&self) -> Arc<Unit> {
        Arc::new(Unit::new(words(&self.bytes), self.values.clone()))
    }
}

/// A module may be in either byte order; its magic number says which.
pub(crate) fn words(bytes: &[u8]) -> Vec<u32> {
    let read = if bytes.starts_with(&MAGIC.to_be_bytes()) {
        u32::from_be_bytes
    } else {
        u32::from_le_bytes
    };
    bytes.as_chunks().0.iter().map(|word| read(*word)).collect()
}
