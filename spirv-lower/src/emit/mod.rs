//! Structured, lowered IR to Vulkan SPIR-V.
//!
//! `writer` and `shader` hold what all functions share, and `emitter` what one function's instructions do.
//! Each family of instructions has a file, `function` walks the blocks, and `header` writes what comes first.

mod arithmetic;
mod capabilities;
mod emitter;
mod float_controls;
mod function;
mod groups;
mod header;
mod images;
mod inputs;
mod matrices;
mod memory;
mod offset_chain;
mod quirks;
mod shader;
mod synchronization;
mod writer;

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Setting;
use shader::Shader;

pub fn shader(setting: Setting, ir: &ShaderIr) -> Result<Vec<u32>> {
    let mut shader = Shader::new(setting, ir);
    let mut code = Vec::new();
    for index in 0..ir.functions.len() {
        function::emit(&mut shader, index, &mut code)?;
    }
    // The header lists the capabilities and variables that the functions turned out to need.
    let header = header::emit(&mut shader)?;
    Ok([header, shader.w.annotations, shader.w.declarations, code].concat())
}
