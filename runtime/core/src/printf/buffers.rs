//! The buffers that launches write their records to. Each launch in flight has one of its own, in host
//! memory, so one that prints nothing costs a look at a header and no copy.

use super::{Output, words};
use crate::kernel::Code;
use crate::{Error, Result};
use std::collections::VecDeque;
use std::sync::Arc;
use tuff_abi::printf::{self, Log};
use tuff_vk_backend::{Buffer, Placement, Pool, Serial, Stream};

/// Bounds the memory that the buffers take.
const MOST_IN_FLIGHT: usize = 16;

struct InFlight {
    serial: Serial,
    code: Arc<Code>,
    buffer: Arc<Buffer>,
}

#[derive(Default)]
pub(crate) struct Buffers {
    /// Ready for a launch.
    free: Vec<Arc<Buffer>>,
    in_flight: VecDeque<InFlight>,
}

impl Buffers {
    pub fn take(&mut self, pool: &Arc<Pool>, stream: &mut Stream) -> Result<Arc<Buffer>> {
        if self.in_flight.len() >= MOST_IN_FLIGHT {
            stream.wait(self.in_flight[0].serial)?;
            self.print_finished(stream);
        }
        if let Some(buffer) = self.free.pop() {
            return Ok(buffer);
        }
        let buffer = Buffer::new(pool, printf::BUFFER_BYTES.into(), Placement::Host)
            .map_err(Error::allocation)?;
        reset(stream, &buffer)?;
        Ok(buffer)
    }

    /// The launch that took `buffer` has been recorded.
    pub fn launched(
        &mut self,
        code: &Arc<Code>,
        buffer: Arc<Buffer>,
        stream: &mut Stream,
    ) -> Result<()> {
        let serial = stream.recorded();
        self.in_flight.push_back(InFlight {
            serial,
            code: code.clone(),
            buffer,
        });
        // The device runs one half while the host records the other.
        let in_batch = self
            .in_flight
            .iter()
            .rev()
            .take_while(|launch| launch.serial == serial);
        if in_batch.count() >= MOST_IN_FLIGHT / 2 {
            stream.flush()?;
        }
        Ok(())
    }

    pub fn print_finished(&mut self, stream: &Stream) {
        while self
            .in_flight
            .front()
            .is_some_and(|launch| launch.serial <= stream.completed())
        {
            let InFlight { code, buffer, .. } = self.in_flight.pop_front().expect("just seen");
            let (records, lost) = read(&buffer, printf::OUTPUT);
            let (reports, _) = read(&buffer, printf::REPORTS);
            if !records.is_empty() || !reports.is_empty() {
                super::print(
                    &code,
                    &Output {
                        records,
                        lost,
                        reports,
                    },
                );
                if reset(stream, &buffer).is_err() {
                    continue;
                }
            }
            self.free.push(buffer);
        }
    }
}

/// A log's records, and whether any were lost.
fn read(buffer: &Buffer, log: Log) -> (Vec<u64>, bool) {
    let Some(memory) = buffer.host() else {
        return (Vec::new(), false);
    };
    let header = memory
        .part(log.offset.into(), printf::HEADER_BYTES.into())
        .to_vec();
    let field = |offset: u32| bytemuck::pod_read_unaligned::<u32>(&header[offset as usize..][..4]);
    let claimed = field(printf::CLAIMED).min(log.bytes - printf::HEADER_BYTES);
    let records = memory.part((log.offset + printf::HEADER_BYTES).into(), claimed.into());
    (words(records), field(printf::LOST) != 0)
}

fn reset(stream: &Stream, buffer: &Buffer) -> Result<()> {
    for log in [printf::OUTPUT, printf::REPORTS] {
        let mut header = [0; printf::HEADER_BYTES as usize];
        let room = log.bytes - printf::HEADER_BYTES;
        header[printf::ROOM as usize..][..4].copy_from_slice(&room.to_le_bytes());
        stream.write_idle(&header, buffer, log.offset.into())?;
    }
    const NO_SITES: &[u8] = &[0; 4 * printf::SITE_SLOTS as usize];
    Ok(stream.write_idle(NO_SITES, buffer, printf::SITES.into())?)
}
