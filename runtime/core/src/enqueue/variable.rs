//! The host's access to a program's global variables.

use crate::command::kernel::Checks;
use crate::command::work::Command;
use crate::error::Result;
use crate::execute::children::construct;
use crate::object::device::Device;
use crate::object::memory::mem::Mem;
use crate::object::program::build::Program;
use crate::object::queue::Queue;
use std::ops::Range;
use std::sync::Arc;
use tuff_vk_backend::HostMemory;

/// One device's instance of a global variable.
pub struct Variable {
    /// It holds all the program's variables.
    mem: Arc<Mem>,
    bytes: Range<u64>,
}

impl Program {
    /// It runs the program's constructors with these `checks`, if no launch has.
    pub fn variable(&self, device: &Device, name: &str, checks: Checks) -> Result<Variable> {
        let index = self.context.index_of(device)?;
        let Some(built) = self.executables()?.swap_remove(index) else {
            return Err(error!(
                CL_INVALID_PROGRAM_EXECUTABLE,
                "program was not built for the device"
            ));
        };
        let (mem, bytes) = built.variable(name)?;
        construct(self.context.scheduler(), &built, checks.0)?;
        Ok(Variable {
            mem: mem.clone(),
            bytes,
        })
    }
}

impl Variable {
    pub fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    /// It serves as a pointer into a device allocation does, while the program's executable lasts.
    pub fn pointer(&self) -> Result<u64> {
        let start = self.mem.pointer().map(|start| start + self.bytes.start);
        start.ok_or_else(|| {
            error!(
                CL_INVALID_OPERATION,
                "the device has no pointers to variables"
            )
        })
    }

    /// Where its `size` bytes at `offset` lie among the program's variables.
    fn locate(&self, offset: u64, size: u64) -> Result<u64> {
        let own = self.size();
        ensure!(
            offset.checked_add(size).is_some_and(|end| end <= own),
            CL_INVALID_VALUE,
            "{size} bytes at {offset} pass the variable's {own}"
        );
        Ok(self.bytes.start + offset)
    }
}

impl Queue {
    pub fn read_variable(
        &self,
        variable: &Variable,
        offset: u64,
        host: HostMemory,
    ) -> Result<Command> {
        self.read_buffer(&variable.mem, variable.locate(offset, host.len())?, host)
    }

    pub fn write_variable(
        &self,
        variable: &Variable,
        offset: u64,
        host: HostMemory,
    ) -> Result<Command> {
        self.write_buffer(&variable.mem, variable.locate(offset, host.len())?, host)
    }
}
