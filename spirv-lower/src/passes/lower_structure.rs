//! Gives every function structured control flow, and keeps the structure for the emitter.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use tuff_ir::passes::dead_code::remove_dead_code;
use tuff_ir::passes::{lower_control_flow, lower_loop_values};

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    for func in &mut ir.functions {
        let structure = lower_control_flow::run(func);
        if unit.setting.target.quirks.leaky_loops {
            lower_loop_values::run(func, &structure);
        }
        remove_dead_code(func);
        ir.structures.push(structure);
    }
    Ok(())
}
