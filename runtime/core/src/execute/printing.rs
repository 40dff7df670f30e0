//! The buffers that launches write their `printf` records to.
//!
//! Each launch in flight has one of its own, in host memory, so one that prints nothing costs a look at two
//! headers. Output is written in the order of the launches, by one thread at a time, without the lock.

use crate::error::{Error, Result};
use crate::object::event::Position;
use crate::object::program::code::Code;
use crate::printf::{self, Output, Printer};
use std::collections::VecDeque;
use std::sync::Arc;
use tuff_abi::printf::{self as abi, Log};
use tuff_vk_backend::{Buffer, HostMemory, Placement, Pool, Serial};

/// Bounds the memory that the buffers take.
const MAX_IN_FLIGHT: u64 = 16;

pub(super) struct PrintBuffer {
    pub buffer: Arc<Buffer>,
    memory: HostMemory,
}

impl PrintBuffer {
    fn new(pool: &Arc<Pool>) -> Result<Self> {
        let buffer = Buffer::new(pool, abi::BUFFER_BYTES.into(), Placement::Host)
            .map_err(Error::allocation)?;
        let memory = buffer
            .host()
            .ok_or_else(|| error!(CL_OUT_OF_RESOURCES, "the host cannot reach printf's memory"))?;
        let new = PrintBuffer { buffer, memory };
        new.reset();
        Ok(new)
    }

    fn header_field(&self, log: Log, field: u32) -> u32 {
        let mut bytes = [0; 4];
        self.memory.read_at((log.offset + field).into(), &mut bytes);
        u32::from_le_bytes(bytes)
    }

    fn is_empty(&self) -> bool {
        [abi::OUTPUT, abi::REPORTS]
            .into_iter()
            .all(|log| self.header_field(log, abi::CLAIMED) == 0)
    }

    fn records(&self, log: Log) -> Vec<u64> {
        let bytes = self
            .header_field(log, abi::CLAIMED)
            .min(log.bytes - abi::HEADER_BYTES);
        let mut words = vec![0; bytes as usize / size_of::<u64>()];
        self.memory.read_at(
            (log.offset + abi::HEADER_BYTES).into(),
            bytemuck::cast_slice_mut(&mut words),
        );
        words
    }

    /// No launch may be using it.
    fn reset(&self) {
        for log in [abi::OUTPUT, abi::REPORTS] {
            let room = log.bytes - abi::HEADER_BYTES;
            self.memory
                .write_at(log.offset.into(), &[0; abi::HEADER_BYTES as usize]);
            self.memory
                .write_at((log.offset + abi::ROOM).into(), &room.to_le_bytes());
        }
        const NO_SITES: &[u8] = &[0; (abi::BUFFER_BYTES - abi::SITES) as usize];
        self.memory.write_at(abi::SITES.into(), NO_SITES);
    }
}

struct InFlight {
    serial: Serial,
    code: Arc<Code>,
    records: PrintBuffer,
}

/// Launches that have ended, the first of them with output.
pub(crate) struct Printout {
    launches: Vec<InFlight>,
    printer: Option<Printer>,
}

impl Printout {
    pub(super) fn write(&self) {
        for InFlight { code, records, .. } in self
            .launches
            .iter()
            .filter(|launch| !launch.records.is_empty())
        {
            let output = Output {
                records: records.records(abi::OUTPUT),
                lost: records.header_field(abi::OUTPUT, abi::LOST) != 0,
                reports: records.records(abi::REPORTS),
            };
            records.reset();
            printf::print(code, &output, self.printer.as_ref());
        }
    }
}

/// The launches of one device that may print, numbered from 1.
#[derive(Default)]
pub(super) struct Printing {
    /// Ready for a launch.
    free: Vec<PrintBuffer>,
    /// The latest launches, up to `launched`.
    in_flight: VecDeque<InFlight>,
    launched: u64,
    /// Those up to this one have had their output written. Any between it and `in_flight` are in a [`Printout`].
    printed: u64,
    pub printer: Option<Printer>,
}

impl Printing {
    pub fn launched(&self) -> u64 {
        self.launched
    }

    pub fn printed(&self) -> u64 {
        self.printed
    }

    fn is_writing(&self) -> bool {
        self.printed + (self.in_flight.len() as u64) < self.launched
    }

    /// Where the device must get before another launch may have a buffer.
    pub fn congestion(&self) -> Option<Position> {
        if self.launched - self.printed < MAX_IN_FLIGHT {
            return None;
        }
        let serial = if self.is_writing() {
            0
        } else {
            self.in_flight[0].serial
        };
        Some(Position {
            serial,
            prints: self.printed + 1,
        })
    }

    pub fn take_buffer(&mut self, pool: &Arc<Pool>) -> Result<PrintBuffer> {
        self.free.pop().map_or_else(|| PrintBuffer::new(pool), Ok)
    }

    /// The launch that took `records` has been recorded. Says whether to submit its batch now, so that the device
    /// runs one half of the buffers while the host records the other.
    pub fn add_launch(&mut self, code: &Arc<Code>, records: PrintBuffer, serial: Serial) -> bool {
        self.in_flight.push_back(InFlight {
            serial,
            code: code.clone(),
            records,
        });
        self.launched += 1;
        let in_batch = self
            .in_flight
            .iter()
            .rev()
            .take_while(|launch| launch.serial == serial);
        in_batch.count() as u64 >= MAX_IN_FLIGHT / 2
    }

    /// Passes over the ended launches that have no output. If one has, gives it and the ended ones after it.
    pub fn take_printout(&mut self, completed: Serial) -> Option<Printout> {
        while self.in_flight.front()?.serial <= completed && !self.is_writing() {
            if !self.in_flight[0].records.is_empty() {
                let ended = self
                    .in_flight
                    .partition_point(|launch| launch.serial <= completed);
                return Some(Printout {
                    launches: self.in_flight.drain(..ended).collect(),
                    printer: self.printer.clone(),
                });
            }
            let quiet = self.in_flight.pop_front()?;
            self.free.push(quiet.records);
            self.printed += 1;
        }
        None
    }

    pub fn finish_printout(&mut self, Printout { launches, .. }: Printout) {
        self.printed += launches.len() as u64;
        self.free
            .extend(launches.into_iter().map(|launch| launch.records));
    }
}
