//! A quick guess at whether a kernel can be lowered, made when its program is built.

use crate::limits::{CONSTANT_BYTES, FUNCTION_SIZE, PRIVATE_BYTES};
use crate::link::Program;
use crate::module::{Needs, Survey};
use crate::symbol::Symbol;
use rustc_hash::FxHashMap;
use tuff_abi::Target;

/// What a function comes to with every call inlined and nothing optimised.
#[derive(Clone, Copy, Default)]
struct Estimate {
    instructions: u64,
    private_bytes: u64,
    needs: Needs,
}

impl Program {
    /// The kernels that may pass a limit, or use what `target` lacks. Only lowering them tells, since much
    /// may be dead code.
    pub fn suspect_kernels(&self, target: &Target) -> Vec<usize> {
        let modules = self.own_modules();
        let variables = modules.iter().flat_map(|module| module.variables());
        let constants = variables
            .map(|(_, bytes)| bytes)
            .fold(0, u64::saturating_add);
        let surveys: Vec<_> = modules
            .iter()
            .map(|module| Survey::new(module, target))
            .collect();
        let is_offered = |size| {
            target
                .hardware
                .sub_groups
                .is_some_and(|groups| groups.offered_sizes().any(|offered| offered == size))
        };
        let mut known = FxHashMap::default();
        let is_suspect = |&kernel: &usize| {
            let estimate = self.estimate(self.entry(kernel), &surveys, &mut known);
            estimate.instructions > 2 * FUNCTION_SIZE as u64
                || estimate.private_bytes > PRIVATE_BYTES
                || constants > CONSTANT_BYTES
                || estimate.needs.doubtful
                || estimate.needs.local_bytes > target.hardware.local_memory_bytes.into()
                || !self.all_kernels()[kernel]
                    .required_sub_group_size
                    .is_none_or(is_offered)
        };
        (0..self.all_kernels().len()).filter(is_suspect).collect()
    }

    /// Linking has bounded the depth of calls.
    fn estimate(
        &self,
        symbol: Symbol,
        surveys: &[Survey],
        known: &mut FxHashMap<Symbol, Estimate>,
    ) -> Estimate {
        let Ok(symbol) = self.resolve(symbol) else {
            return Estimate::default();
        };
        if let Some(&estimate) = known.get(&symbol) {
            return estimate;
        }
        let Some(info) = self.module(symbol).functions.get(&symbol.id) else {
            return Estimate::default();
        };
        let mut sum = Estimate {
            instructions: info.instructions,
            private_bytes: info.private_bytes,
            // The library has no survey.
            needs: surveys
                .get(symbol.module)
                .map(|survey| survey.needs(symbol.id))
                .unwrap_or_default(),
        };
        for &id in &info.callees {
            let callee = self.estimate(Symbol { id, ..symbol }, surveys, known);
            sum.instructions = sum.instructions.saturating_add(callee.instructions);
            sum.private_bytes = sum.private_bytes.saturating_add(callee.private_bytes);
            sum.needs.doubtful |= callee.needs.doubtful;
            sum.needs.local_bytes = sum
                .needs
                .local_bytes
                .saturating_add(callee.needs.local_bytes);
        }
        known.insert(symbol, sum);
        sum
    }
}
