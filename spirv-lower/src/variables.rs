//! The one buffer that holds a program's variables. See [`tuff_abi::Buffer::Variables`].

use crate::error::{Result, fail};
use crate::link::{CallCounts, Program, Symbol};
use crate::module::Module;
use crate::unit::{Setting, Unit};
use rustc_hash::FxHashMap;
use spirv::Decoration;
use std::sync::Arc;
use tuff_abi::{Constants, Target};
use tuff_ir::{Global, Space};

const MAX_BYTES: u64 = 1 << 30;

#[derive(Default)]
pub(crate) struct Layout {
    pub offsets: FxHashMap<Symbol, u32>,
    bytes: u64,
}

impl Layout {
    /// `None` for a program whose kernels share nothing.
    pub fn of(modules: &[Arc<Module>]) -> Result<Option<Self>> {
        let (mut variables, mut shared) = (
            Vec::new(),
            modules.iter().any(|module| !module.blocks.is_empty()),
        );
        for (index, module) in modules.iter().enumerate() {
            for (variable, _) in module.variables() {
                let (id, (space, pointee)) =
                    (variable.word(1)?, module.pointer(variable.word(0)?)?);
                if matches!(space, Space::Global | Space::Constant)
                    && !module.imports.contains_key(&id)
                {
                    shared |= space == Space::Global
                        && module.decoration(id, Decoration::Constant).is_none();
                    variables.push((Symbol { module: index, id }, pointee));
                }
            }
        }
        if !shared {
            return Ok(None);
        }
        let mut layout = Self::default();
        for (symbol, pointee) in variables {
            let extent = modules[symbol.module].lasting_extent(symbol.id, pointee)?;
            let offset = layout.bytes.next_multiple_of(extent.align.into());
            layout.bytes = offset + u64::from(extent.size.max(1));
            if layout.bytes > MAX_BYTES {
                fail!(
                    Limit,
                    "the program's variables take more than {MAX_BYTES} bytes"
                );
            }
            layout.offsets.insert(symbol, offset as u32);
        }
        Ok(Some(layout))
    }
}

impl Program {
    /// The size of [`Self::variables`], without its padding.
    pub fn variable_bytes(&self) -> u64 {
        self.layout.as_ref().map_or(0, |layout| layout.bytes)
    }

    /// The first contents of [`tuff_abi::Buffer::Variables`]: empty if there is no such buffer.
    pub fn variables(&self, target: &Target) -> Result<Constants> {
        let Some(layout) = &self.layout else {
            return Ok(Constants::default());
        };
        let (kernel, variant, options) = Default::default();
        let (setting, observe) = (
            Setting {
                program: self,
                kernel: &kernel,
                target,
                variant: &variant,
                options,
            },
            &mut |_: &str, _: &dyn std::fmt::Display| {},
        );
        let mut unit = Unit::new(setting, CallCounts::default(), observe);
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
        crate::lower::relocate(&mut image, &unit.module.globals, &offsets);
        Ok(image)
    }
}
