//! The host's side of reads and writes. A command borrows the program's memory only while its call waits; any other
//! has memory of its own.

use super::allocation::Allocation;
use super::event::{Event, Reading};
use super::gpu::Gpu;
use crate::error::Outcome;
use bytemuck::Pod;
use std::panic::{AssertUnwindSafe, catch_unwind};
use tuff_core::{self as rt, Command, HostMemory};

/// Makes the command that reads or writes this memory.
type Transfer<'a> = &'a dyn Fn(HostMemory) -> rt::Result<Command>;

impl Gpu {
    pub(super) fn read_now<T: Pod>(
        &self,
        source: &Allocation,
        values: &mut [T],
        read: Transfer,
    ) -> Outcome<()> {
        self.lend(source, bytemuck::cast_slice_mut::<T, u8>(values), read)
    }

    /// `write` must leave the host's memory as it is.
    pub(super) fn write_now<T: Pod>(
        &self,
        target: &Allocation,
        values: &[T],
        write: Transfer,
    ) -> Outcome<()> {
        let bytes = std::ptr::from_ref(bytemuck::cast_slice::<T, u8>(values));
        self.lend(target, bytes.cast_mut(), write)
    }

    /// `bytes` comes from a borrow that outlives the call, and from a mutable one if the command writes it.
    #[expect(
        unsafe_code,
        reason = "the one place that lends borrowed memory to the device"
    )]
    fn lend(&self, used: &Allocation, bytes: *mut [u8], transfer: Transfer) -> Outcome<()> {
        // SAFETY: `run` returns only when the command has finished with its memory, and cannot unwind past here.
        let host = unsafe { HostMemory::new(bytes.cast(), bytes.len() as u64) };
        let command = transfer(host)?;
        let turn = self.queue.turn(&[used])?;
        // A panic, as of the program's logger, would end the borrow while the command still runs.
        catch_unwind(AssertUnwindSafe(|| turn.run(command)))
            .unwrap_or_else(|_| std::process::abort())
    }

    pub(super) fn read_later<T: Pod>(
        &self,
        source: &Allocation,
        bytes: u64,
        read: Transfer,
    ) -> Outcome<Reading<T>> {
        let size = size_of::<T>() as u64;
        ensure!(
            bytes.checked_rem(size) == Some(0),
            CL_INVALID_VALUE,
            "{bytes} bytes are not a whole number of {size}-byte values"
        );
        let host = HostMemory::from_vec(vec![0; bytes as usize]);
        let event = self.submit(&[source], read(host.clone())?)?;
        Ok(Reading::new(event, host))
    }

    pub(super) fn write_later<T: Pod>(
        &self,
        target: &Allocation,
        values: &[T],
        write: Transfer,
    ) -> Outcome<Event> {
        let host = HostMemory::from_vec(bytemuck::cast_slice(values).to_vec());
        self.submit(&[target], write(host)?)
    }
}
