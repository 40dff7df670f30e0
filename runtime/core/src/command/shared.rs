//! Checks the commands on shared allocations and on external memory.

use super::rect::Region;
use super::transfer::{check_migration_flags, check_pattern};
use super::work::{Command, HostTransfer, Work};
use crate::error::Result;
use crate::object::context::DeviceIndex;
use crate::object::memory::mem::{Mem, Role};
use crate::object::queue::Queue;
use opencl_sys as cl;
use std::sync::Arc;
use tuff_vk_backend::{Direction, HostMemory, Layout};

/// The host's memory that a copy between two devices takes.
const RELAY_PIECE_BYTES: u64 = 16 << 20;

/// One end of a copy.
enum End {
    Host(HostMemory),
    Shared(Part),
}

/// A place in a shared allocation, and a device that reaches it.
struct Part {
    mem: Arc<Mem>,
    offset: u64,
    device: DeviceIndex,
}

impl Part {
    /// Its next `size` bytes, if the host has the very contents.
    fn on_host(&self, size: u64) -> Option<HostMemory> {
        Some(self.mem.host_contents()?.part(self.offset, size))
    }

    /// Between `host` and as many of its bytes, from `start` on.
    fn leg(
        &self,
        direction: Direction,
        start: u64,
        host: HostMemory,
    ) -> (DeviceIndex, HostTransfer) {
        let extent = [host.len(), 1, 1];
        let transfer = HostTransfer {
            direction,
            region: Region::in_buffer(&self.mem, Layout::packed(self.offset + start, extent)),
            host,
            layout: Layout::packed(0, extent),
            extent,
        };
        (self.device, transfer)
    }
}

/// A copy through the host's memory, piece by piece.
fn relay(source: &Part, target: &Part, size: u64) -> Result<Work> {
    let Some(between) = HostMemory::zeroed(size.min(RELAY_PIECE_BYTES)) else {
        return Err(error!(
            CL_OUT_OF_HOST_MEMORY,
            "there is no room for a copy between devices"
        ));
    };
    let mut legs = Vec::new();
    for start in (0..size).step_by(RELAY_PIECE_BYTES as usize) {
        let piece = between.part(0, RELAY_PIECE_BYTES.min(size - start));
        legs.push(source.leg(Direction::Read, start, piece.clone()));
        legs.push(target.leg(Direction::WriteNow, start, piece));
    }
    Ok(Work::Relay(legs))
}

impl Queue {
    /// The shared allocation that holds `address`, and the offset there.
    pub(crate) fn shared_at(&self, name: &str, address: u64) -> Result<(Arc<Mem>, u64)> {
        Mem::shared_at(&self.context, address).ok_or_else(|| {
            error!(
                CL_INVALID_VALUE,
                "{name} is not in a shared allocation of the context"
            )
        })
    }

    fn end_of_copy(&self, name: &str, memory: HostMemory) -> Result<End> {
        let Some((mem, offset)) = Mem::shared_at(&self.context, memory.address()) else {
            return Ok(End::Host(memory));
        };
        mem.check_range(name, offset, memory.len())?;
        let devices = mem.storage.buffers().map(|(device, _)| device);
        let device = devices.min_by_key(|&device| device != self.device_index);
        let part = Part {
            device: device.expect("a shared allocation has an owner"),
            mem,
            offset,
        };
        Ok(match part.on_host(memory.len()) {
            Some(memory) if part.device != self.device_index => End::Host(memory),
            _ => End::Shared(part),
        })
    }

    /// Either end may be any host memory, or an allocation of any of the context's devices. Both are as long.
    pub fn copy_shared(&self, source: HostMemory, target: HostMemory) -> Result<Command> {
        let size = source.len();
        let last_start = source.address().max(target.address());
        ensure!(
            last_start.checked_add(size).is_some(),
            CL_INVALID_VALUE,
            "size overflows"
        );
        ensure!(
            !source.overlaps(&target),
            CL_MEM_COPY_OVERLAP,
            "source and destination overlap"
        );
        if size == 0 {
            return Ok(Command(Work::Nothing));
        }
        let source = self.end_of_copy("src_ptr", source)?;
        let target = self.end_of_copy("dst_ptr", target)?;
        let transfer = |direction, part: &Part, host| match part.leg(direction, 0, host) {
            (device, transfer) if device == self.device_index => Work::Transfer(transfer),
            leg => Work::Relay(vec![leg]),
        };
        Ok(Command(match (source, target) {
            (End::Host(source), End::Host(target)) => Work::HostCopy { source, target },
            (End::Host(host), End::Shared(to)) => transfer(Direction::Write, &to, host),
            (End::Shared(from), End::Host(host)) => transfer(Direction::Read, &from, host),
            // As a transfer, a copy between the host's memory and the device's can run beside kernels.
            (End::Shared(from), End::Shared(to)) => match (from.on_host(size), to.on_host(size)) {
                (Some(host), None) => transfer(Direction::Write, &to, host),
                (None, Some(host)) => transfer(Direction::Read, &from, host),
                _ if [from.device, to.device] == [self.device_index; 2] => {
                    return self.copy_buffer((&from.mem, from.offset), (&to.mem, to.offset), size);
                }
                _ => relay(&from, &to, size)?,
            },
        }))
    }

    /// An empty fill may have any address.
    pub fn fill_shared(&self, address: u64, pattern: &[u8], size: u64) -> Result<Command> {
        check_pattern(pattern, address, size)?;
        if size == 0 {
            return Ok(Command(Work::Nothing));
        }
        let (mem, offset) = self.shared_at("the pointer", address)?;
        ensure!(
            mem.storage.replica(self.device_index).is_some(),
            CL_INVALID_VALUE,
            "the queue's device cannot reach the allocation"
        );
        self.fill_buffer(&mem, pattern, offset, size)
    }

    /// Shared memory stays where it is, so this only checks the flags, and each address and size. A null
    /// pointer with no size is ignored.
    pub fn migrate_shared(
        &self,
        ranges: &[(u64, u64)],
        flags: cl::cl_mem_migration_flags,
    ) -> Result<Command> {
        check_migration_flags(flags)?;
        for &(address, size) in ranges.iter().filter(|&&range| range != (0, 0)) {
            let (mem, offset) = self.shared_at("a pointer", address)?;
            mem.check_range("a range", offset, size)?;
        }
        Ok(Command(Work::Nothing))
    }

    /// Takes external memory from its other users, or gives it back.
    pub fn hand_over(&self, mems: Vec<Arc<Mem>>, take: bool) -> Result<Command> {
        for mem in &mems {
            let Role::External(device) = mem.role() else {
                return Err(error!(
                    CL_INVALID_MEM_OBJECT,
                    "one of mem_objects is not external memory"
                ));
            };
            ensure!(
                Arc::ptr_eq(&mem.context, &self.context) && device == self.device_index,
                CL_INVALID_COMMAND_QUEUE,
                "one of mem_objects was not imported for the queue's context and device"
            );
        }
        Ok(Command(Work::HandOver { mems, take }))
    }
}
