//! Bounds on one kernel, and a quick guess at whether it passes them. `docs/limits.md` lists them.

use crate::link::{Program, Symbol};
use rustc_hash::FxHashMap;

/// Instructions in one function, after inlining.
pub const FUNCTION_SIZE: usize = 4_000_000;
/// Instructions with every call inlined, as drivers do.
pub const FLAT_SIZE: u64 = 1 << 24;
/// One variable, in any address space.
pub const VARIABLE_BYTES: u64 = 1 << 28;
pub const PRIVATE_BYTES: u64 = 1 << 22;
pub const CONSTANT_BYTES: u64 = 1 << 28;

/// Instructions and private bytes, with every call inlined and nothing optimised.
type Weight = [u64; 2];

impl Program {
    /// The kernels that may pass a limit. Only lowering them tells, since much may be dead code.
    pub fn oversized_kernels(&self) -> Vec<usize> {
        let variables = self
            .own_modules()
            .iter()
            .flat_map(|module| module.variables());
        let constants = variables
            .map(|variable| variable.1)
            .fold(0, u64::saturating_add);
        let mut known = FxHashMap::default();
        let oversized = |&kernel: &usize| {
            let [size, private] = self.weigh(self.entry(kernel), &mut known);
            size > 2 * FUNCTION_SIZE as u64 || private > PRIVATE_BYTES || constants > CONSTANT_BYTES
        };
        (0..self.all_kernels().len()).filter(oversized).collect()
    }

    /// Linking has bounded the depth of calls.
    fn weigh(&self, symbol: Symbol, known: &mut FxHashMap<Symbol, Weight>) -> Weight {
        let Ok(symbol) = self.resolve(symbol) else {
            return [0; 2];
        };
        if let Some(&weight) = known.get(&symbol) {
            return weight;
        }
        let Some(info) = self.module(symbol).functions.get(&symbol.id) else {
            return [0; 2];
        };
        let weight =
            info.callees
                .iter()
                .fold([info.instructions, info.private_bytes], |sum, &id| {
                    let callee = self.weigh(Symbol { id, ..symbol }, known);
                    [0, 1].map(|index| sum[index].saturating_add(callee[index]))
                });
        known.insert(symbol, weight);
        weight
    }
}
