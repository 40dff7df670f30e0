//! Numbers the values that edges pass, so that edges of which a run takes only one can share parameters.

use crate::Type;
use rustc_hash::FxHashMap;

/// The `n`th value of one type has the same register on every edge.
#[derive(Default)]
pub struct Registers {
    by_type: FxHashMap<Type, Vec<usize>>,
    /// By register.
    pub types: Vec<Type>,
}

impl Registers {
    /// A different register for each value of an edge.
    pub fn assign(&mut self, types: impl Iterator<Item = Type>) -> Vec<usize> {
        let mut used = FxHashMap::<Type, usize>::default();
        let mut assigned = Vec::new();
        for ty in types {
            let registers = self.by_type.entry(ty).or_default();
            let index = used.entry(ty).or_default();
            if *index == registers.len() {
                registers.push(self.types.len());
                self.types.push(ty);
            }
            assigned.push(registers[*index]);
            *index += 1;
        }
        assigned
    }
}
