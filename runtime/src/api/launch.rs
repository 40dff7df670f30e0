//! Launches.

use super::arg::Arg;
use super::event::Event;
use super::gpu::Gpu;
use super::program::Kernel;
use super::rect::triple;
use crate::error::{Outcome, Result, call};
use smallvec::SmallVec;
use tuff_core::{Checks, Range};

/// The work-items of a launch, in one to three dimensions. An array of sizes converts to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange<const N: usize> {
    global: [usize; N],
    local: Option<[usize; N]>,
    offset: [usize; N],
}

impl<const N: usize> NdRange<N> {
    /// So many work-items along each axis, in work-groups that Tuff chooses.
    pub fn new(global: [usize; N]) -> Self {
        const { assert!(matches!(N, 1..=3), "a range has one to three dimensions") };
        NdRange {
            global,
            local: None,
            offset: [0; N],
        }
    }

    /// With work-groups of this size. It must divide the range, unless the program was built for OpenCL C 2.0 or later.
    #[must_use]
    pub fn local(self, local: [usize; N]) -> Self {
        let local = Some(local);
        NdRange { local, ..self }
    }

    /// With global ids that start here.
    #[must_use]
    pub fn offset(self, offset: [usize; N]) -> Self {
        NdRange { offset, ..self }
    }

    fn padded(self) -> Range {
        Range {
            dims: N as u32,
            offset: triple(&self.offset, 0),
            global: triple(&self.global, 1),
            local: self.local.map(|local| triple(&local, 1)),
        }
    }
}

impl<const N: usize> From<[usize; N]> for NdRange<N> {
    fn from(global: [usize; N]) -> Self {
        NdRange::new(global)
    }
}

/// # Launches
impl Gpu {
    /// Queues a kernel over `global` work-items, in one to three dimensions. `local` is the size of a
    /// work-group, or empty to have one chosen.
    ///
    /// The kernel reaches no memory but its arguments and its own variables, whatever its source and the
    /// values given. An access outside those is no error: a load gives some value, and a store is dropped or
    /// lands inside them. A slice counts as far as the next multiple of 16 bytes. `TUFF_CHECK=bounds` reports such
    /// accesses.
    pub fn launch(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        global: &[usize],
        local: &[usize],
    ) -> Result<()> {
        call(|| self.start(kernel, args, range(global, local)?, Checks::CONFINED)).map(drop)
    }

    /// [`Self::launch`] over a range that may have an offset, and with an event.
    pub fn enqueue<const N: usize>(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        range: impl Into<NdRange<N>>,
    ) -> Result<Event> {
        let range = range.into().padded();
        call(|| self.start(kernel, args, range, Checks::CONFINED))
    }

    /// [`Self::launch`] without the checks on the kernel's accesses, as OpenCL's C API launches it.
    ///
    /// # Safety
    /// With these arguments and sizes, every access of the kernel must lie inside the buffer, array or
    /// variable that its pointer comes from, and be aligned. Any such buffer must be among these arguments. The same
    /// goes for the constructors of its program.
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
        call(|| self.start(kernel, args, range(global, local)?, checks)).map(drop)
    }

    /// [`Self::enqueue`] without the checks on the kernel's accesses.
    ///
    /// # Safety
    /// As for [`Self::launch_unchecked`].
    #[expect(unsafe_code, reason = "the caller vouches for the kernel")]
    pub unsafe fn enqueue_unchecked<const N: usize>(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        range: impl Into<NdRange<N>>,
    ) -> Result<Event> {
        let range = range.into().padded();
        // SAFETY: the caller's promise.
        let checks = unsafe { Checks::none() };
        call(|| self.start(kernel, args, range, checks))
    }

    fn start(&self, kernel: &Kernel, args: &[Arg], range: Range, checks: Checks) -> Outcome<Event> {
        ensure!(
            kernel.arg_count() == args.len(),
            CL_INVALID_KERNEL_ARGS,
            "{} takes {} arguments, not {}",
            kernel.name(),
            kernel.arg_count(),
            args.len()
        );
        let inner = kernel.inner.lock();
        for (parameter, &arg) in kernel.parameters.iter().zip(args) {
            parameter.set(&inner, &self.context, arg)?;
        }
        let command = self.queue.inner.launch(&inner, range, checks)?;
        drop(inner);
        let used: SmallVec<[_; 8]> = args.iter().filter_map(|arg| arg.allocation()).collect();
        self.submit(&used, command)
    }
}

fn range(global: &[usize], local: &[usize]) -> Outcome<Range> {
    let fits = (1..=3).contains(&global.len()) && [0, global.len()].contains(&local.len());
    ensure!(
        fits,
        CL_INVALID_WORK_DIMENSION,
        "sizes {global:?} and {local:?} are not of 1 to 3 dimensions alike"
    );
    Ok(Range {
        dims: global.len() as u32,
        offset: [0; 3],
        global: triple(global, 1),
        local: (!local.is_empty()).then(|| triple(local, 1)),
    })
}
