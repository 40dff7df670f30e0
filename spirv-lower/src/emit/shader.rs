//! What all of a shader's functions share while they are written.

use super::writer::{Id, Writer};
use crate::shader_ir::ShaderIr;
use crate::unit::Setting;

pub struct Shader<'a> {
    pub setting: Setting<'a>,
    pub ir: &'a ShaderIr,
    pub w: Writer,
    /// The instruction set `GLSL.std.450`.
    pub glsl: Id,
    /// Parallel to the IR's functions.
    pub functions: Vec<Id>,
}

impl<'a> Shader<'a> {
    pub fn new(setting: Setting<'a>, ir: &'a ShaderIr) -> Self {
        let mut w = Writer::default();
        w.pairs = !setting.target.hardware.int64;
        Self {
            setting,
            ir,
            glsl: w.id(),
            functions: ir.functions.iter().map(|_| w.id()).collect(),
            w,
        }
    }
}
