//! `cl_mem_flags`.

use crate::error::Result;
use opencl_sys::*;

const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// A combination of flags that makes sense.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemFlags(cl_mem_flags);

impl MemFlags {
    pub fn new(bits: cl_mem_flags) -> Result<Self> {
        let unknown = bits
            & !(KERNEL_ACCESS
                | HOST_ACCESS
                | HOST_POINTER
                | CL_MEM_KERNEL_READ_AND_WRITE
                | CL_MEM_IMMUTABLE_EXT);
        ensure!(
            unknown == 0,
            CL_INVALID_VALUE,
            "flags has unknown bits {unknown:#x}"
        );
        ensure!(
            (bits & KERNEL_ACCESS).count_ones() <= 1,
            CL_INVALID_VALUE,
            "flags names two kinds of kernel access"
        );
        ensure!(
            (bits & HOST_ACCESS).count_ones() <= 1,
            CL_INVALID_VALUE,
            "flags names two kinds of host access"
        );
        ensure!(
            bits & CL_MEM_USE_HOST_PTR == 0 || bits & HOST_POINTER == CL_MEM_USE_HOST_PTR,
            CL_INVALID_VALUE,
            "CL_MEM_USE_HOST_PTR excludes CL_MEM_ALLOC_HOST_PTR and CL_MEM_COPY_HOST_PTR"
        );
        let for_writing = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY;
        ensure!(
            bits & CL_MEM_IMMUTABLE_EXT == 0 || bits & for_writing == 0,
            CL_INVALID_VALUE,
            "CL_MEM_IMMUTABLE_EXT excludes the flags for writing"
        );
        Ok(MemFlags(bits))
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    pub fn has(self, any: cl_mem_flags) -> bool {
        self.0 & any != 0
    }

    pub(crate) fn kernel_reads(self) -> bool {
        !self.has(CL_MEM_WRITE_ONLY)
    }

    pub(crate) fn kernel_writes(self) -> bool {
        !self.has(CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT)
    }

    pub(crate) fn host_reads(self) -> bool {
        !self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
    }

    pub(crate) fn host_writes(self) -> bool {
        !self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_IMMUTABLE_EXT)
    }

    /// For the target of a copy or a fill.
    pub(crate) fn check_mutable(self) -> Result<()> {
        ensure!(
            !self.has(CL_MEM_IMMUTABLE_EXT),
            CL_INVALID_OPERATION,
            "the destination is immutable"
        );
        Ok(())
    }

    pub(crate) fn check_host_pointer(self, given: bool) -> Result<()> {
        let wanted = self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        ensure!(
            given == wanted,
            CL_INVALID_HOST_PTR,
            "host_ptr must be given exactly when flags has CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR"
        );
        ensure!(
            given || !self.has(CL_MEM_IMMUTABLE_EXT),
            CL_INVALID_VALUE,
            "an immutable object needs its contents from host_ptr"
        );
        Ok(())
    }

    /// The flags of an object made from `parent`, whose access it may narrow but not widen.
    pub(crate) fn inherit(self, parent: Self) -> Result<Self> {
        ensure!(
            !self.has(HOST_POINTER),
            CL_INVALID_VALUE,
            "the host pointer flags come from the parent object"
        );
        let inherited = [KERNEL_ACCESS, HOST_ACCESS, HOST_POINTER]
            .into_iter()
            .filter(|&group| !self.has(group));
        let mut bits = inherited.fold(self.0, |bits, group| bits | (parent.0 & group));
        if self.has(CL_MEM_IMMUTABLE_EXT) {
            bits &= !(CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY);
        }
        let child = MemFlags::new(bits | (parent.0 & CL_MEM_IMMUTABLE_EXT))?;
        let rights = [
            Self::kernel_reads,
            Self::kernel_writes,
            Self::host_reads,
            Self::host_writes,
        ];
        let narrower = rights.iter().all(|right| right(parent) || !right(child));
        ensure!(
            narrower,
            CL_INVALID_VALUE,
            "flags allows an access that the parent object's flags forbid"
        );
        Ok(child)
    }
}
