//! Checks a kernel's launch, and makes its command.

use super::launch::{Launch, check_args_set};
use super::work::{Command, Work};
use crate::error::Result;
use crate::object::program::kernel::Kernel;
use crate::object::program::range::Range;
use crate::object::queue::Queue;
use tuff_abi::Bounds;

/// How a launch treats an access outside its memory. It holds for the kernels that the launch enqueues too,
/// and for the program's constructors if it runs them.
#[derive(Clone, Copy)]
pub struct Checks(pub(crate) Bounds);

impl Checks {
    /// The kernel reaches no memory but its arguments and its own variables.
    pub const CONFINED: Self = Checks(Bounds::Confined);

    /// No checks.
    ///
    /// # Safety
    /// Every access of a kernel that is launched with this must be one that OpenCL defines.
    #[expect(unsafe_code, reason = "the caller vouches for the kernel")]
    pub const unsafe fn none() -> Self {
        Checks(Bounds::Unchecked)
    }
}

impl Queue {
    /// The work-group size that a launch of `range` would have.
    pub fn group_size(&self, kernel: &Kernel, range: Range) -> Result<[u32; 3]> {
        self.check_context(kernel.context(), "kernel")?;
        check_args_set(kernel.signature(), &kernel.state.lock().values)?;
        let size = self.check_range(kernel, range)?;
        kernel.promise_group_size(self.device_index, size)?;
        Ok(size)
    }

    /// The same, whatever the arguments.
    pub(super) fn check_range(&self, kernel: &Kernel, range: Range) -> Result<[u32; 3]> {
        self.check_context(kernel.context(), "kernel")?;
        let entry = kernel.entry(self.device_index)?;
        range.group_size(entry.built.group_rules(entry.index))
    }

    pub fn launch(&self, kernel: &Kernel, range: Range, checks: Checks) -> Result<Command> {
        self.make_launch(kernel, range, checks, false)
    }

    /// It `is_recorded` if it goes into a command buffer.
    pub(super) fn make_launch(
        &self,
        kernel: &Kernel,
        range: Range,
        Checks(bounds): Checks,
        is_recorded: bool,
    ) -> Result<Command> {
        self.check_context(kernel.context(), "kernel")?;
        Ok(Command(
            match Launch::of_kernel(kernel, self.device_index, range, bounds, is_recorded)? {
                Some(launch) => Work::Launch(launch),
                None => Work::Nothing,
            },
        ))
    }
}
