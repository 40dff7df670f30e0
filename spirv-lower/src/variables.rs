//! The first contents of a program's variables. See [`tuff_abi::Buffer::Variables`].

use crate::error::{Result, fail};
use crate::link::{CallCounts, Program};
use crate::unit::{Setting, Unit};
use rustc_hash::FxHashMap;
use std::ops::Range;
use tuff_abi::{Constants, Target};
use tuff_ir::{Global, Globals};

impl Program {
    /// The size of [`Self::variables`], without its padding.
    pub fn variable_bytes(&self) -> u64 {
        self.layout.as_ref().map_or(0, |layout| layout.bytes)
    }

    /// Where in [`Self::variables`] the one with this name lies.
    pub fn variable(&self, name: &str) -> Option<Range<u64>> {
        self.layout.as_ref()?.named.get(name).cloned()
    }

    /// The first contents of [`tuff_abi::Buffer::Variables`]: empty if there is no such buffer.
    pub fn variables(&self, target: &Target) -> Result<Constants> {
        let Some(layout) = &self.layout else {
            return Ok(Constants::default());
        };
        // Reading an initialiser asks nothing of the kernel, the variant or the options.
        let setting = Setting {
            program: self,
            kernel: &Default::default(),
            target,
            variant: &Default::default(),
            options: Default::default(),
        };
        let mut unit = Unit::new(setting, CallCounts::default());
        let mut offsets = FxHashMap::<Global, u32>::default();
        for (&symbol, &offset) in &layout.offsets {
            offsets.insert(crate::read::variable(&mut unit, symbol)?, offset);
        }
        let mut image = Constants {
            bytes: vec![0; layout.bytes.max(1).next_multiple_of(16) as usize],
            relocations: Vec::new(),
        };
        for (global, data) in &unit.module.globals {
            let Some(&offset) = offsets.get(&global) else {
                fail!(
                    Unsupported,
                    "an initialiser that holds the address of a local variable"
                )
            };
            image.bytes[offset as usize..][..data.bytes.len()].copy_from_slice(&data.bytes);
        }
        relocate(&mut image, &unit.module.globals, &offsets);
        Ok(image)
    }
}

/// Makes the addresses in the variables at `offsets` relative to the start of `image`, and lists them.
pub fn relocate(image: &mut Constants, globals: &Globals, offsets: &FxHashMap<Global, u32>) {
    for (&global, &offset) in offsets {
        for &(within, target) in &globals[global].relocations {
            if let Some(word) = image.bytes[(offset + within) as usize..].first_chunk_mut() {
                let address = u64::from_le_bytes(*word).wrapping_add(offsets[&target].into());
                *word = address.to_le_bytes();
            }
            image.relocations.push(offset + within);
        }
    }
    image.relocations.sort_unstable();
}
