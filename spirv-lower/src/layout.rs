//! Where each of a program's variables lies in the one buffer that holds them.

use crate::error::{Result, fail};
use crate::module::Module;
use crate::symbol::Symbol;
use rustc_hash::FxHashMap;
use spirv::Decoration;
use std::ops::Range;
use std::sync::Arc;
use tuff_ir::Space;

const MAX_BYTES: u64 = 1 << 30;

#[derive(Default)]
pub(crate) struct Layout {
    pub offsets: FxHashMap<Symbol, u32>,
    /// The bytes of each variable that the host can ask for by name.
    pub named: FxHashMap<String, Range<u64>>,
    pub bytes: u64,
}

impl Layout {
    /// `None` for a program whose kernels share nothing.
    pub fn of(modules: &[Arc<Module>]) -> Result<Option<Self>> {
        let mut variables = Vec::new();
        let mut shared = modules.iter().any(|module| !module.blocks.is_empty());
        for (index, module) in modules.iter().enumerate() {
            for (variable, _) in module.variables() {
                let id = variable.word(1)?;
                let (space, pointee) = module.pointer(variable.word(0)?)?;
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
            let module = &modules[symbol.module];
            let extent = module.lasting_extent(symbol.id, pointee)?;
            let offset = layout.bytes.next_multiple_of(extent.align.into());
            layout.bytes = offset + u64::from(extent.size.max(1));
            if layout.bytes > MAX_BYTES {
                fail!(
                    Limit,
                    "the program's variables take more than {MAX_BYTES} bytes"
                );
            }
            layout.offsets.insert(symbol, offset as u32);
            for name in module.host_names(symbol.id) {
                let bytes = offset..offset + u64::from(extent.size);
                layout.named.entry(name).or_insert(bytes);
            }
        }
        Ok(Some(layout))
    }
}
