//! Programs and their kernels.

use super::gpu::Gpu;
use super::parameter::Parameter;
use crate::error::{ErrorKind, Fault, Outcome, Result, call};
use parking_lot::Mutex;
use std::fmt;
use std::sync::Arc;
use tuff_core::{self as rt, cl};

/// A program that has been built.
#[derive(Clone)]
pub struct Program {
    inner: Arc<rt::Program>,
    device: &'static rt::Device,
}

/// An entry point of a program.
pub struct Kernel {
    /// The lock keeps one launch's arguments from another's.
    pub(super) inner: Mutex<rt::Kernel>,
    pub(super) parameters: Vec<Parameter>,
    name: String,
    device: &'static rt::Device,
}

/// # Programs
impl Gpu {
    /// Builds OpenCL C with the options of `clBuildProgram`. An error's message holds the build log.
    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        // Arguments are checked against the names of their types, which only this option keeps.
        let options = format!("-cl-kernel-arg-info {options}");
        call(|| {
            let program = rt::Program::from_source(&self.context, source.into());
            self.built(program, &options)
        })
    }

    /// Builds a module of kernel SPIR-V.
    pub fn build_spirv(&self, module: &[u8], options: &str) -> Result<Program> {
        call(|| {
            let program = rt::Program::from_il(&self.context, module)
                .map_err(|error| Fault::from(error).of_kind(ErrorKind::InvalidBinary))?;
            self.built(program, options)
        })
    }

    /// Opens what [`Program::binary`] gave, or `tuff cc -o` wrote.
    pub fn load(&self, binary: &[u8]) -> Result<Program> {
        call(|| {
            let binaries = vec![(self.device().0, rt::Program::parse_binary(binary)?)];
            self.built(rt::Program::from_binaries(&self.context, binaries)?, "")
        })
    }

    fn built(&self, inner: Arc<rt::Program>, options: &str) -> Outcome<Program> {
        let device = self.device().0;
        let program = Program { inner, device };
        match program.inner.build(&[], options) {
            Ok(()) => Ok(program),
            Err(error) if error.code == cl::CL_BUILD_PROGRAM_FAILURE => {
                Err(Fault::from(error).of_kind(ErrorKind::Build { log: program.log() }))
            }
            Err(error) => Err(error.into()),
        }
    }
}

impl Program {
    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        call(|| {
            let kernel = rt::Kernel::new(&self.inner, name)?;
            let declared = kernel.signature().args.iter().enumerate();
            let parameters = declared
                .map(|(index, declared)| Parameter::new(index, declared))
                .collect();
            Ok(Kernel {
                inner: Mutex::new(kernel),
                parameters,
                name: name.into(),
                device: self.device,
            })
        })
    }

    /// The names that [`Self::kernel`] takes.
    pub fn kernel_names(&self) -> Vec<String> {
        self.inner.kernel_names().expect("it has been built")
    }

    /// The compiler's warnings.
    pub fn log(&self) -> String {
        let info = self.inner.build_info(self.device);
        info.expect("it is the program's device").log
    }

    /// The program, for [`Gpu::load`] in this or any later release, on any device that has the features that it uses.
    pub fn binary(&self) -> Vec<u8> {
        self.inner.binaries().swap_remove(0)
    }

    /// Its kernel SPIR-V, for [`Gpu::build_spirv`] and other tools. Unlike a binary, that does not keep the build's
    /// options. It fails for a binary that was linked from several modules.
    pub fn spirv(&self) -> Result<Vec<u8>> {
        call(|| {
            let binary = rt::Program::parse_binary(&self.binary())?;
            match binary.modules().collect::<Vec<_>>()[..] {
                [words] => Ok(bytemuck::cast_slice(words).to_vec()),
                _ => Err(fault!(
                    CL_INVALID_OPERATION,
                    "the program was linked from several modules"
                )),
            }
        })
    }
}

impl Kernel {
    /// As its program has it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many arguments it takes.
    pub fn arg_count(&self) -> usize {
        self.parameters.len()
    }

    /// Its `reqd_work_group_size`, which a launch need not repeat.
    pub fn required_group_size(&self) -> Option<[usize; 3]> {
        let size = self.inner.lock().signature().required_group_size?;
        Some(size.map(|side| side as usize))
    }

    /// The most work-items in one of its work-groups, if it is to run at full speed.
    pub fn max_group_size(&self) -> Result<usize> {
        call(|| Ok(self.inner.lock().max_group_items(self.device) as usize))
    }

    /// The work-items in one of its sub-groups. `None` if the device has none.
    pub fn sub_group_size(&self) -> Option<usize> {
        let size = self.inner.lock().sub_group_size(self.device, [1; 3]).ok()?;
        Some(size as usize)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kernels = self.kernel_names();
        f.debug_tuple("Program").field(&kernels).finish()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name).finish()
    }
}
