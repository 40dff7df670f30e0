//! The slow work that moves memory. It runs without the context's lock, and takes that for each step.

use super::device::DeviceExecutor;
use crate::command::work::{HostTransfer, volume};
use crate::error::Result;
use crate::object::context::DeviceIndex;
use crate::object::event::Position;
use crate::object::memory::mem::Mem;
use crate::object::memory::patches::Patches;
use crate::object::memory::storage::{Replica, Storage};
use crate::schedule::executor::{Lock, Progress};
use tuff_vk_backend::{
    self as vk, Direction, HostMemory, Layout, Origin, Serial, SharedStream, Stream, Transfer, now,
};

/// The host's memory that a move between devices takes.
const MIGRATION_PIECE_BYTES: u64 = 16 << 20;

/// One command's way to one device's executor.
pub(super) struct Steps<'a, L> {
    pub lock: &'a L,
    pub device: DeviceIndex,
    pub progress: &'a mut Progress,
}

impl<L: Lock<DeviceExecutor>> SharedStream for Steps<'_, L> {
    fn with<T>(&mut self, action: impl FnOnce(&mut Stream) -> vk::Result<T>) -> vk::Result<T> {
        self.step(|executor, _| action(&mut executor.stream))
    }

    fn wait(&mut self, serial: Serial) -> vk::Result<()> {
        self.lock.wait(self.device, Position::after_batch(serial))
    }
}

/// Keeps all other commands off a storage until it is dropped. A command holds one at a time, so none deadlocks.
pub(super) struct Claim<'a, L: Lock<DeviceExecutor>> {
    lock: &'a L,
    device: DeviceIndex,
    storage: &'a Storage,
}

impl<L: Lock<DeviceExecutor>> Drop for Claim<'_, L> {
    fn drop(&mut self) {
        self.lock
            .announce(self.device, |_| self.storage.release_claim());
    }
}

impl<'a, L: Lock<DeviceExecutor>> Steps<'a, L> {
    /// Runs `record` under the lock, as part of the command's time on the device.
    pub fn step<T, E: From<vk::Error>>(
        &mut self,
        record: impl FnOnce(&mut DeviceExecutor, &mut Progress) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.lock.with(self.device, |executor| {
            executor.timed(self.progress, record)
        })
    }

    /// Waits for all that the command follows, and what it has recorded so far.
    pub fn wait_for_own_work(&self) -> vk::Result<()> {
        self.lock.wait(
            self.device,
            Position::after_batch(self.progress.position.serial),
        )
    }

    /// The same, and that wait does not count as the command's own time.
    pub fn wait_for_turn(&mut self) -> vk::Result<()> {
        self.wait_for_own_work()?;
        if let Some(timing) = &mut self.progress.timing
            && self.progress.steps_done == 0
        {
            timing.host_start = now();
        }
        Ok(())
    }

    /// Gives the batch that ends it.
    fn run(&mut self, transfer: Transfer) -> vk::Result<Serial> {
        loop {
            match transfer.run(self) {
                Err(vk::Error::NeedsShader(shader)) => self.compile(shader)?,
                outcome => return outcome,
            }
        }
    }

    pub fn compile(&self, shader: vk::TransferShader) -> vk::Result<()> {
        let pool = self
            .lock
            .with(self.device, |executor| executor.stream.pool().clone());
        pool.compile(shader)
    }

    pub fn transfer(&mut self, transfer: &HostTransfer) -> Result<()> {
        if self.progress.timing.is_some() {
            self.wait_for_turn()?;
        }
        let mem = &transfer.region.mem;
        let _claim = self.make_resident(mem)?;
        let serial = self.run(transfer.acquire(self.device))?;
        mem.storage.note_use(self.device, serial);
        self.progress
            .position
            .include(Position::after_batch(serial));
        self.progress.add_transfer(transfer.extent);
        Ok(())
    }

    pub fn copy_on_host(&mut self, source: &HostMemory, target: &HostMemory) -> Result<()> {
        self.wait_for_turn()?;
        source.copy_to(target);
        Ok(())
    }

    pub fn relay(&mut self, legs: &[(DeviceIndex, HostTransfer)]) -> Result<()> {
        self.wait_for_turn()?;
        for (device, transfer) in legs {
            let mut there = Steps {
                lock: self.lock,
                device: *device,
                progress: &mut Progress::default(),
            };
            if let Err(error) = there.transfer(transfer) {
                // What has been recorded may still use the application's memory.
                let serial = there.with(|stream| Ok(stream.recorded()))?;
                there.wait(serial)?;
                return Err(error);
            }
            there.wait_for_own_work()?;
        }
        Ok(())
    }

    /// Gives the object a replica on the device, with its current contents.
    pub fn make_resident<'m>(&self, mem: &'m Mem) -> Result<Claim<'m, L>>
    where
        'a: 'm,
    {
        let storage = &*mem.storage;
        let replica = storage.allocate(&mem.context, self.device)?;
        self.lock.retry(|| storage.try_claim());
        let claim = Claim {
            lock: self.lock,
            device: self.device,
            storage,
        };
        if let Some(holder) = storage.newer_than(self.device) {
            self.migrate(storage, holder, replica)?;
            storage.acquire(self.device, false);
        }
        self.apply_patches(storage, replica)?;
        Ok(claim)
    }

    fn apply_patches(&self, storage: &Storage, target: &Replica) -> Result<()> {
        let Patches(patches) = storage.patches();
        if patches.is_empty() {
            return Ok(());
        }
        let buffer = target.buffer().expect("only buffers have patches");
        self.lock.with(self.device, |executor| {
            for patch in &patches {
                let serial = executor
                    .stream
                    .write_bytes(&patch.bytes, buffer, patch.offset)?;
                storage.note_use(self.device, serial);
            }
            storage.forget_patches(self.device);
            Ok(())
        })
    }

    /// Copies all of a storage from the device `holder`, through the host.
    fn migrate(&self, storage: &Storage, holder: DeviceIndex, target: &Replica) -> vk::Result<()> {
        let source = storage.replica(holder).expect("the holder has a replica");
        let host =
            HostMemory::from_vec(vec![0; storage.bytes().min(MIGRATION_PIECE_BYTES) as usize]);
        let mut from = Steps {
            lock: self.lock,
            device: holder,
            progress: &mut Progress::default(),
        };
        let mut to = Steps {
            lock: self.lock,
            device: self.device,
            progress: &mut Progress::default(),
        };
        for (level, whole) in storage.levels() {
            let in_buffer = Layout::packed(0, whole);
            let in_image = Origin { at: [0; 3], level };
            for (at, extent) in vk::pieces(whole, MIGRATION_PIECE_BYTES) {
                let read = Transfer {
                    direction: Direction::Read,
                    host: &host,
                    layout: Layout::packed(0, extent),
                    place: source.place(in_buffer, in_image).shifted(at),
                    extent,
                };
                let serial = from.run(read)?;
                from.wait(serial)?;
                let place = target.place(in_buffer, in_image).shifted(at);
                to.run(Transfer {
                    direction: Direction::WriteNow,
                    place,
                    ..read
                })?;
            }
        }
        Ok(())
    }
}

/// Gives new memory its first contents, outside any command.
pub(crate) fn upload(
    lock: &impl Lock<DeviceExecutor>,
    device: DeviceIndex,
    transfer: Transfer,
) -> Result<()> {
    let mut steps = Steps {
        lock,
        device,
        progress: &mut Progress::default(),
    };
    if steps.run(transfer)? != 0 {
        steps.with(|stream| stream.pace(vk::Weight::of_transfer(volume(transfer.extent))))?;
    }
    Ok(())
}
