//! The regions of a memory object that are mapped.

use super::flags::MemFlags;
use crate::error::Result;
use opencl_sys as cl;
use std::collections::BTreeMap;
use tuff_vk_backend::{Extent, Layout, Origin};

#[derive(Clone, Copy, Debug)]
pub struct MapAccess {
    /// The host's memory must hold the contents.
    pub(crate) fetch: bool,
    pub(crate) read: bool,
    pub(crate) write: bool,
}

impl MapAccess {
    pub fn new(flags: cl::cl_map_flags) -> Result<Self> {
        let plain = flags & !(cl::CL_MAP_READ | cl::CL_MAP_WRITE) == 0;
        let invalidate = flags == cl::CL_MAP_WRITE_INVALIDATE_REGION;
        ensure!(
            plain || invalidate,
            CL_INVALID_VALUE,
            "map_flags {flags:#x} is not a valid combination"
        );
        Ok(MapAccess {
            fetch: !invalidate,
            read: flags & cl::CL_MAP_READ != 0,
            write: flags != cl::CL_MAP_READ,
        })
    }

    /// Fails unless an object with these flags may be mapped so.
    pub fn check(self, flags: MemFlags) -> Result<()> {
        ensure!(
            !self.read || flags.host_reads(),
            CL_INVALID_OPERATION,
            "the object's flags forbid host reads"
        );
        ensure!(
            !self.write || flags.host_writes(),
            CL_INVALID_OPERATION,
            "the object's flags forbid host writes"
        );
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Mapping {
    pub address: u64,
    pub layout: Layout,
    pub origin: Origin,
    pub extent: Extent,
    pub write: bool,
}

/// An object's live mappings, by address and then by age.
#[derive(Default)]
pub(crate) struct Mappings {
    live: BTreeMap<(u64, u64), Mapping>,
    made: u64,
}

impl Mappings {
    pub fn count(&self) -> usize {
        self.live.len()
    }

    pub fn push(&mut self, mapping: Mapping) {
        self.made += 1;
        self.live.insert((mapping.address, self.made), mapping);
    }

    pub fn take_latest(&mut self, address: u64) -> Option<Mapping> {
        let (&key, _) = self
            .live
            .range((address, 0)..=(address, u64::MAX))
            .next_back()?;
        self.live.remove(&key)
    }
}
