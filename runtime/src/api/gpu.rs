//! Programs, kernels and launches.

use super::arg::Arg;
use super::device::Device;
use crate::error::{Result, call};
use parking_lot::Mutex;
use std::path::Path;
use std::sync::Arc;
use tuff_core::{self as rt, Checks, Order, Range, ensure, settings};

/// Keeps the compile cache in `folder`. It fails once a kernel has been launched.
pub fn set_cache_folder(folder: &Path) -> Result<()> {
    call(|| {
        let is_new = settings::CACHE_DIR.set(folder);
        ensure!(
            is_new,
            CL_INVALID_OPERATION,
            "the cache's folder is already fixed"
        );
        Ok(())
    })
}

/// A context on one device, with one queue. What it makes works with no other.
pub struct Gpu {
    pub(super) context: Arc<rt::Context>,
    pub(super) queue: Arc<rt::Queue>,
}

/// A program that has been built.
pub struct Program(Arc<rt::Program>);

/// An entry point of a program.
pub struct Kernel(Mutex<rt::Kernel>);

impl Gpu {
    /// Opens the device.
    pub fn new(device: Device) -> Result<Gpu> {
        call(|| {
            let context = rt::Context::new(&[device.0])?;
            let queue = rt::Queue::new(&context, device.0, Default::default())?;
            Ok(Gpu { context, queue })
        })
    }

    /// Builds OpenCL C with the options of `clBuildProgram`. An error's message holds the build log.
    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        call(|| {
            Program::built(
                rt::Program::from_source(&self.context, source.into()),
                options,
            )
        })
    }

    /// Builds a module of kernel SPIR-V.
    pub fn build_spirv(&self, module: &[u8], options: &str) -> Result<Program> {
        call(|| Program::built(rt::Program::from_il(&self.context, module)?, options))
    }

    /// Opens what `tuff cc -o` wrote.
    pub fn load(&self, binary: &[u8]) -> Result<Program> {
        call(|| {
            let binaries = vec![(self.queue.device(), rt::Program::parse_binary(binary)?)];
            Program::built(rt::Program::from_binaries(&self.context, binaries)?, "")
        })
    }

    /// Queues a kernel over `global` work-items, in one to three dimensions. `local` is the size of a
    /// work-group, or empty to have one chosen.
    ///
    /// The kernel reaches no memory but its arguments and its own variables, whatever its source and the
    /// values given. An access outside those is no error: a load gives some value, and a store is dropped or
    /// lands inside them. `TUFF_CHECK=bounds` reports such accesses.
    pub fn launch(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        global: &[usize],
        local: &[usize],
    ) -> Result<()> {
        call(|| self.launch_with(kernel, args, global, local, Checks::CONFINED))
    }

    /// [`Self::launch`] without the checks on the kernel's accesses, as OpenCL's C API launches it.
    ///
    /// # Safety
    /// With these arguments and sizes, every access of the kernel must lie inside the buffer, array or
    /// variable that its pointer comes from, and be aligned. The same goes for the constructors of its program.
    /// A stray access can damage other buffers, and on a device that runs on the CPU any memory of the process.
    #[expect(unsafe_code, reason = "the caller vouches for the kernel")]
    pub unsafe fn launch_unchecked(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        global: &[usize],
        local: &[usize],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        let checks = unsafe { Checks::none() };
        call(|| self.launch_with(kernel, args, global, local, checks))
    }

    fn launch_with(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        global: &[usize],
        local: &[usize],
        checks: Checks,
    ) -> rt::Result<()> {
        let range = range(global, local)?;
        let kernel = kernel.0.lock();
        let signature = kernel.signature();
        ensure!(
            signature.args.len() == args.len(),
            CL_INVALID_KERNEL_ARGS,
            "{} takes {} arguments, not {}",
            signature.name,
            signature.args.len(),
            args.len()
        );
        for (index, arg) in (0..).zip(args) {
            kernel.set_arg(index, arg.0)?;
        }
        let command = self.queue.launch(&kernel, range, checks)?;
        self.queue.enqueue(command, Order::default())?;
        Ok(())
    }

    /// Starts all that has been queued, without waiting for it.
    pub fn flush(&self) -> Result<()> {
        call(|| self.queue.flush())
    }

    /// Waits for all that has been queued.
    pub fn finish(&self) -> Result<()> {
        call(|| self.queue.finish())
    }
}

impl Program {
    fn built(program: Arc<rt::Program>, options: &str) -> rt::Result<Program> {
        program.build(&[], options)?;
        Ok(Program(program))
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        call(|| Ok(Kernel(Mutex::new(rt::Kernel::new(&self.0, name)?))))
    }
}

fn range(global: &[usize], local: &[usize]) -> rt::Result<Range> {
    let fits = (1..=3).contains(&global.len()) && [0, global.len()].contains(&local.len());
    ensure!(
        fits,
        CL_INVALID_WORK_DIMENSION,
        "sizes {global:?} and {local:?} are not of 1 to 3 dimensions alike"
    );
    let triple = |sizes: &[usize]| {
        std::array::from_fn(|axis| sizes.get(axis).map_or(1, |&size| size as u64))
    };
    Ok(Range {
        dims: global.len() as u32,
        offset: [0; 3],
        global: triple(global),
        local: (!local.is_empty()).then(|| triple(local)),
    })
}
