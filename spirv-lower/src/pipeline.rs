//! One kernel's way from kernel SPIR-V to a shader.

use crate::error::{Result, fail};
use crate::limits::FLAT_SIZE;
use crate::link::Program;
use crate::options::Options;
use crate::shader_ir::{ShaderIr, reachable};
use crate::trace::Trace;
use crate::unit::{Setting, Unit};
use crate::{emit, footprint, inlining, pass, passes};
use std::mem::take;
use tuff_abi::{Shader, Target, Variant};

impl Program {
    /// Compiles the kernel with this index. A `trace` gets the IR after each pass, also when a later one fails.
    pub fn lower(
        &self,
        kernel: usize,
        target: &Target,
        variant: &Variant,
        options: Options,
        trace: Option<&mut Trace>,
    ) -> Result<Shader> {
        let setting = Setting {
            program: self,
            kernel: &self.all_kernels()[kernel],
            target,
            variant,
            options,
        };
        let mut unit = Unit::new(setting, self.call_counts(kernel)?);
        unit.steps = trace.is_some().then(Vec::new);
        let shader = compile(&mut unit, kernel);
        if let Some(trace) = trace {
            *trace = Trace {
                steps: unit.steps.unwrap_or_default(),
                globals: unit.module.globals,
                fields: unit.fields,
            };
        }
        shader
    }
}

fn compile(unit: &mut Unit, kernel: usize) -> Result<Shader> {
    let main = inlining::entry_point(unit, unit.setting.program.entry(kernel))?;
    let mut ir = ShaderIr {
        functions: reachable(main, |callee| take(&mut unit.module.functions[callee])),
        ..ShaderIr::default()
    };
    if ir.flat_size() > FLAT_SIZE {
        fail!(
            Limit,
            "the kernel has more than {FLAT_SIZE} instructions once inlined"
        );
    }
    pass::run_on_shader(passes::LOWERING, unit, &mut ir)?;
    for func in &ir.functions {
        pass::check("lowering", func)?;
    }
    footprint::describe(&mut ir);
    ir.shader.free_axes = footprint::free_axes(unit, &ir);
    Ok(Shader {
        spirv: emit::shader(unit.setting, &ir)?,
        printf: take(&mut unit.printf),
        ..ir.shader
    })
}
