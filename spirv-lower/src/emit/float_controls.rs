//! What a driver may and may not do with floating-point arithmetic.
//!
//! Left alone, drivers fuse and reassociate, drop a conversion together with its inverse, and assume that no value is
//! a NaN, an infinity or a negative zero. With `VK_KHR_shader_float_controls2` a shader forbids all that by default, and
//! each instruction says what it allows. Without it, each instruction that rounds is marked `NoContraction`, and a mode
//! keeps the special values in the core instructions, though not in `Fma`, `Sqrt`, `Floor` or `NMin`.

use super::emitter::Emitter;
use super::shader::Shader;
use super::writer::{Id, write};
use spirv::{Capability, Decoration, ExecutionMode, FPFastMathMode as Freedom, Op as Spv};
use tuff_ir::{Op, Type};

impl Emitter<'_, '_> {
    fn has_controls2(&self) -> bool {
        self.shader.setting.target.hardware.float_controls2
    }

    /// The instruction rounds just as it is written.
    pub fn keep_exact(&mut self, id: Id) -> Id {
        if !self.has_controls2() {
            self.shader.w.decorate(id, Decoration::NoContraction, &[]);
        }
        id
    }

    /// The instruction is a multiply-add, or half of one, that may be fused.
    pub fn allow_fusing(&mut self, id: Id) -> Id {
        self.allow(id, Freedom::ALLOW_CONTRACT);
        self.keep_exact(id)
    }

    /// The instruction has the freedom that the build options give.
    pub fn relax(&mut self, id: Id) -> Id {
        let mut freedom = Freedom::ALLOW_CONTRACT;
        if self.shader.setting.options.unsafe_math {
            freedom |= Freedom::ALLOW_REASSOC
                | Freedom::ALLOW_TRANSFORM
                | Freedom::ALLOW_RECIP
                | Freedom::NSZ;
        }
        self.allow(id, freedom);
        id
    }

    fn allow(&mut self, id: Id, freedom: Freedom) {
        if self.has_controls2() {
            (self.shader.w).decorate(id, Decoration::FPFastMathMode, &[freedom.bits()]);
        }
    }
}

/// The instructions that set the shader's modes. All the device's widths are named, since some tie their modes together.
pub fn execution_modes(shader: &mut Shader) -> Vec<u32> {
    let setting = shader.setting;
    let has_controls2 = setting.target.hardware.float_controls2;
    let main = shader.functions[0];
    let mut words = Vec::new();
    for ty in [Type::F16, Type::F32, Type::F64] {
        let mut behavior = setting.behavior(ty);
        if setting.target.quirks.costly_float_modes {
            behavior.denorm_preserve_mode &= ty != Type::F16 || has_halves(shader);
            behavior.round_to_even_mode &= ty != Type::F32;
        }
        #[rustfmt::skip]
        let modes = [
            (behavior.denorm_preserve_mode, ExecutionMode::DenormPreserve, Capability::DenormPreserve),
            (behavior.round_to_even_mode, ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE),
            (behavior.special_values_mode && !has_controls2, ExecutionMode::SignedZeroInfNanPreserve, Capability::SignedZeroInfNanPreserve),
        ];
        for (is_wanted, mode, capability) in modes {
            if is_wanted {
                shader.w.require(capability);
                write(
                    &mut words,
                    Spv::ExecutionMode,
                    &[&[main, mode as u32, ty.bits()]],
                );
            }
        }
        if has_controls2 && shader.w.has_type(ty) {
            shader.w.require(Capability::FloatControls2);
            let mode = ExecutionMode::FPFastMathDefault as u32;
            let operands = [
                main,
                mode,
                shader.w.of(ty),
                shader.w.int(Freedom::NONE.bits()),
            ];
            write(&mut words, Spv::ExecutionModeId, &[&operands]);
        }
    }
    words
}

/// Packing and unpacking halves needs no half type, yet follows their modes.
fn has_halves(shader: &Shader) -> bool {
    shader.w.has_type(Type::F16)
        || (shader.ir.ops()).any(|op| matches!(op, Op::PackHalf | Op::UnpackHalf))
}
