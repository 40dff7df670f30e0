//! Ends the driver's basic block now and then. See [`tuff_abi::Quirks::small_stack`].
//!
//! That driver inlines every call and turns branches into masks, so only a loop ends a block. The loops that this pass
//! adds have no turns. One of the kernel's values depends on each, or the driver would remove it.

use super::hiding::{hide_behind, zero};
use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use rustc_hash::FxHashSet;
use smallvec::smallvec;
use tuff_ir::{Function, Op, Rewrite, Type, Value, rewrite};

/// Instructions between two loops. Some tens of thousands overflow the stack, and each loop costs the driver memory.
const LONGEST_RUN: u64 = 4096;

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let sizes = ir.flat_sizes();
    for func in &mut ir.functions {
        let ends = ends_of_runs(func, &sizes);
        if ends.is_empty() {
            continue;
        }
        rewrite(func, |b, value| {
            if !ends.contains(&value) {
                return Rewrite::Keep;
            }
            let result = b.emit_inst(b[value].clone());
            let turns = zero(unit, b, 0);
            let state = b.repeat(turns, &[turns], |b, _, state| {
                smallvec![b.binary(Op::IMul, state[0], state[0])]
            });
            Rewrite::Replace(hide_behind(b, result, state[0]))
        });
    }
    Ok(())
}

/// `sizes` are the functions', with their calls inlined.
fn ends_of_runs(func: &Function, sizes: &[u64]) -> FxHashSet<Value> {
    let mut ends = FxHashSet::default();
    let mut length = 0;
    for value in func.reachable_insts() {
        let inst = &func[value];
        length += match inst.op {
            Op::Call(callee) => sizes[callee.as_u32() as usize],
            _ => 1,
        };
        let can_be_hidden = matches!(inst.ty, Type::I32 | Type::I64 | Type::F32);
        if length >= LONGEST_RUN && can_be_hidden {
            ends.insert(value);
            length = 0;
        }
    }
    ends
}
