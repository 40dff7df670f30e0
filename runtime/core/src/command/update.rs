//! Changes to the launches of a finalized command buffer.

use super::buffer::{CommandBuffer, Dispatch, Entry};
use crate::error::Result;
use crate::object::program::kernel::Kernel;
use opencl_sys as cl;
use std::collections::{BTreeMap, btree_map};

/// Changes that take effect together, or not at all.
pub struct Update<'a> {
    buffer: &'a CommandBuffer,
    /// Edited copies, by index.
    dispatches: BTreeMap<usize, Dispatch>,
}

/// One launch of an [`Update`]. Each method fails unless the launch was recorded with that field updatable.
pub struct DispatchEdit<'a>(&'a mut Dispatch);

impl CommandBuffer {
    pub fn begin_update(&self) -> Result<Update<'_>> {
        ensure!(
            self.contents.lock().finalized && self.properties.mutable,
            CL_INVALID_OPERATION,
            "command_buffer is not both finalized and mutable"
        );
        Ok(Update {
            buffer: self,
            dispatches: BTreeMap::new(),
        })
    }
}

impl Update<'_> {
    /// `dims` is the launch's number of dimensions, or 0.
    pub fn edit(&mut self, index: usize, dims: u32) -> Result<DispatchEdit<'_>> {
        let dispatch = match self.dispatches.entry(index) {
            btree_map::Entry::Occupied(edited) => edited.into_mut(),
            btree_map::Entry::Vacant(slot) => {
                let contents = self.buffer.contents.lock();
                let recorded = contents
                    .entries
                    .get(index)
                    .and_then(|entry| entry.dispatch.clone());
                slot.insert(recorded.ok_or_else(|| {
                    error!(
                        CL_INVALID_MUTABLE_COMMAND_KHR,
                        "the command is not a launch"
                    )
                })?)
            }
        };
        ensure!(
            dims == 0 || dims == dispatch.range.dims,
            CL_INVALID_OPERATION,
            "work_dim cannot be changed"
        );
        Ok(DispatchEdit(dispatch))
    }

    pub fn commit(self) -> Result<()> {
        let mut entries = Vec::new();
        for (index, dispatch) in self.dispatches {
            entries.push((index, Entry::of_dispatch(&self.buffer.queue, dispatch)?));
        }
        let mut contents = self.buffer.contents.lock();
        for (index, entry) in &mut entries {
            std::mem::swap(&mut contents.entries[*index], entry);
        }
        let stale_script = contents.script.take();
        // What has been replaced may have destructors, which must not run under the lock.
        drop(contents);
        drop((entries, stale_script));
        Ok(())
    }
}

impl DispatchEdit<'_> {
    fn check(&self, field: u64) -> Result<()> {
        ensure!(
            self.0.properties.updatable & field != 0,
            CL_INVALID_OPERATION,
            "the command was recorded without the updatable field {field:#x}"
        );
        Ok(())
    }

    pub fn dims(&self) -> u32 {
        self.0.range.dims
    }

    /// The kernel, to set its arguments.
    pub fn arguments(&self) -> Result<&Kernel> {
        self.check(cl::CL_MUTABLE_DISPATCH_ARGUMENTS_KHR)?;
        Ok(&self.0.kernel)
    }

    /// The kernel, to set its execution information.
    pub fn exec_info(&self) -> Result<&Kernel> {
        self.check(cl::CL_MUTABLE_DISPATCH_EXEC_INFO_KHR)?;
        Ok(&self.0.kernel)
    }

    /// Replaces those that are given.
    pub fn set_range(
        &mut self,
        offset: Option<[u64; 3]>,
        global: Option<[u64; 3]>,
        local: Option<[u64; 3]>,
    ) -> Result<()> {
        let mut range = self.0.range;
        if let Some(offset) = offset {
            self.check(cl::CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR)?;
            range.offset = offset;
        }
        if let Some(global) = global {
            self.check(cl::CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR)?;
            range.global = global;
        }
        if local.is_some() {
            self.check(cl::CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR)?;
            range.local = local;
        }
        ensure!(
            range.is_uniform() == self.0.range.is_uniform(),
            CL_INVALID_OPERATION,
            "the sizes change whether the work-groups are uniform"
        );
        self.0.range = range;
        Ok(())
    }
}
