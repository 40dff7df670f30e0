//! Sends values through private variables, so that a pass may change the graph without regard to
//! dominance. `lower_to_ssa` makes them values again.

use crate::analysis::Cfg;
use crate::{Access, Block, Builder, Extent, Function, Op, Space, Type, Value};
use rustc_hash::FxHashMap;
use std::mem::take;

/// Room for any value.
const VARIABLE: Extent = Extent { size: 8, align: 8 };

/// Demotes each use for which `is_cut_off(defining block, using block)` holds.
pub fn demote_values(func: &mut Function, cfg: &Cfg, is_cut_off: impl Fn(Block, Block) -> bool) {
    let homes = cfg.homes(func);
    let access = Access::new(Space::Private, VARIABLE.align);
    let mut slots = FxHashMap::default();
    for &block in &cfg.order {
        let cut_off = |value: Value| {
            let home = homes[value].filter(|&home| is_cut_off(home, block))?;
            Some((value, home))
        };
        let demoted: Vec<(Value, Block)> = func.uses_in(block).filter_map(cut_off).collect();
        if demoted.is_empty() {
            continue;
        }
        // A value is stored at the end of its own block, and loaded at the start of each that uses it.
        let rest = take(&mut func[block].insts);
        let mut reloaded = FxHashMap::default();
        for (value, home) in demoted {
            let is_bool = func[value].ty == Type::Bool;
            let stored = if is_bool { Type::I32 } else { func[value].ty };
            let slot = *slots.entry(value).or_insert_with(|| {
                let mut b = Builder::new(func, home);
                let slot = b.new_slot(VARIABLE);
                let widened = if is_bool {
                    b.emit(Op::ZExt, stored, &[value])
                } else {
                    value
                };
                b.store(access, slot, 0, widened);
                slot
            });
            reloaded.entry(value).or_insert_with(|| {
                let mut b = Builder::new(func, block);
                let loaded = b.load(stored, access, slot, 0);
                if is_bool {
                    b.binary_imm(Op::Ne, loaded, 0)
                } else {
                    loaded
                }
            });
        }
        func[block].insts.extend(rest);
        func.map_uses(block, |_, value| {
            reloaded.get(&value).copied().unwrap_or(value)
        });
    }
}
