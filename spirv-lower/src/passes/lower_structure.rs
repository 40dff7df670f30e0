//! Gives every function structured control flow, and keeps the structure for the emitter.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use tuff_ir::Op;
use tuff_ir::passes::dead_code::remove_dead_code;
use tuff_ir::passes::{lower_control_flow, lower_loop_values};

/// Drivers' compilers recurse into nested constructs.
const MAX_DEPTH: u32 = 48;
/// See [`tuff_abi::Quirks::small_branch_stack`]. The largest group has room for 16 levels, and the driver and
/// deep loops add some.
const SHALLOW_DEPTH: u32 = 8;

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let must_be_shallow =
        unit.setting.target.quirks.small_branch_stack && ir.ops().any(|op| op == Op::Barrier);
    let max_depth = if must_be_shallow {
        SHALLOW_DEPTH
    } else {
        MAX_DEPTH
    };
    for func in &mut ir.functions {
        let structure = lower_control_flow::run(func, max_depth);
        if unit.setting.target.quirks.leaky_loops {
            lower_loop_values::run(func, &structure);
        }
        remove_dead_code(func);
        ir.structures.push(structure);
    }
    Ok(())
}
