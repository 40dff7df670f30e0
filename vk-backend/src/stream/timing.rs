//! Timestamps around commands, and their times on the host's clock.

use crate::device::Device;
use crate::error::Result;
use crate::host::clock::now;
use crate::process::exit;
use crate::process::step::Step;
use ash::vk;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// In one batch.
const MAX_TIMESTAMPS: usize = 256;
/// The clocks drift apart by parts in a million, so they are compared afresh after this many nanoseconds.
const RECALIBRATE_AFTER: u64 = 100_000_000;

/// When the device reached a point in its stream, on the timeline of [`now`].
#[derive(Clone, Default)]
pub struct Timestamp(Arc<AtomicU64>);

impl Timestamp {
    /// `None` until the work has been retired.
    pub fn get(&self) -> Option<u64> {
        Some(self.0.load(Relaxed)).filter(|&time| time != 0)
    }
}

/// When the device began and ended some commands.
#[derive(Clone)]
pub struct Interval {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Interval {
    /// `None` until the work has been retired.
    pub fn get(&self) -> Option<Range<u64>> {
        let start = self.start.get()?;
        Some(start..self.end.get()?.max(start))
    }
}

/// The timestamps of one batch.
pub(crate) struct Queries {
    /// Null until the first is written.
    pool: vk::QueryPool,
    written: Vec<Timestamp>,
    device: Arc<Device>,
}

impl Queries {
    pub fn new(device: &Arc<Device>) -> Self {
        Queries {
            pool: vk::QueryPool::null(),
            written: Vec::new(),
            device: device.clone(),
        }
    }

    /// For a slice's two timestamps, inside a command's two, and the batch's own last.
    pub fn has_room_for_command(&self) -> bool {
        self.written.len() + 5 <= MAX_TIMESTAMPS
    }

    /// Records the time at which all earlier commands have ended. There must be room for it.
    pub fn write(&mut self, commands: vk::CommandBuffer) -> Result<Timestamp> {
        let device = &self.device.raw;
        if self.pool == vk::QueryPool::null() {
            Step::Allocate.begin()?;
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(MAX_TIMESTAMPS as u32);
            // SAFETY: `info` outlives the call.
            self.pool = unsafe { device.create_query_pool(&info, None) }?;
        }
        let index = self.written.len() as u32;
        // SAFETY: the command buffer is recording, and each query is reset before it is written.
        unsafe {
            if index == 0 {
                device.cmd_reset_query_pool(commands, self.pool, 0, MAX_TIMESTAMPS as u32);
            }
            device.cmd_write_timestamp(
                commands,
                vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                self.pool,
                index,
            );
        }
        let stamp = Timestamp::default();
        self.written.push(stamp.clone());
        Ok(stamp)
    }

    /// The device's tick for each timestamp, once the batch has run. `None` if the driver has not written them.
    fn ticks(&self) -> Result<Option<Vec<u64>>> {
        let mut ticks = vec![0; self.written.len()];
        let flags = vk::QueryResultFlags::TYPE_64;
        // SAFETY: the batch wrote this many queries.
        let outcome = unsafe {
            self.device
                .raw
                .get_query_pool_results(self.pool, 0, &mut ticks, flags)
        };
        match outcome {
            Ok(()) => Ok(Some(ticks)),
            Err(vk::Result::NOT_READY) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

impl Drop for Queries {
    fn drop(&mut self) {
        if !exit::has_begun() {
            // SAFETY: its batch is not running.
            unsafe { self.device.raw.destroy_query_pool(self.pool, None) }
        }
    }
}

#[derive(Default)]
enum Measurement {
    #[default]
    Off,
    /// The next command starts it.
    Armed,
    Started(Timestamp),
}

/// A device tick and the host time at which it fell.
#[derive(Clone, Copy)]
struct Calibration {
    tick: u64,
    time: u64,
}

/// The timing of one stream.
pub(crate) struct Timer {
    measurement: Measurement,
    calibration: Option<Calibration>,
    /// Of the queue's timestamps. 0 if it has none.
    valid_bits: u32,
    nanoseconds_per_tick: f64,
}

impl Timer {
    pub fn new(valid_bits: u32, nanoseconds_per_tick: f32) -> Self {
        Timer {
            measurement: Measurement::Off,
            calibration: None,
            valid_bits,
            nanoseconds_per_tick: nanoseconds_per_tick.into(),
        }
    }

    pub fn arm(&mut self) {
        if self.valid_bits != 0 {
            self.measurement = Measurement::Armed;
        }
    }

    pub fn is_on(&self) -> bool {
        !matches!(self.measurement, Measurement::Off)
    }

    pub fn is_armed(&self) -> bool {
        matches!(self.measurement, Measurement::Armed)
    }

    pub fn start(&mut self, start: Timestamp) {
        self.measurement = Measurement::Started(start);
    }

    /// Ends the measurement, and gives its start if it had one.
    pub fn stop(&mut self) -> Option<Timestamp> {
        match std::mem::take(&mut self.measurement) {
            Measurement::Started(start) => Some(start),
            Measurement::Off | Measurement::Armed => None,
        }
    }

    /// Gives the timestamps of a batch their times. The batch has only just been seen to end.
    pub fn resolve(&mut self, queries: &mut Queries) -> Result<()> {
        if queries.written.is_empty() {
            return Ok(());
        }
        let Some(ticks) = queries.ticks()? else {
            queries.written.clear();
            return Ok(());
        };
        let last = Calibration {
            tick: ticks[ticks.len() - 1],
            time: now(),
        };
        let is_good = |known: &Calibration| {
            last.time - known.time <= RECALIBRATE_AFTER
                && self.time_of(last.tick, *known) <= last.time
        };
        let known = self.calibration.filter(is_good);
        let calibration = known.or_else(|| sample(&queries.device)).unwrap_or(last);
        self.calibration = Some(calibration);
        for (stamp, tick) in queries.written.drain(..).zip(ticks) {
            stamp.0.store(self.time_of(tick, calibration), Relaxed);
        }
        Ok(())
    }

    fn time_of(&self, tick: u64, calibration: Calibration) -> u64 {
        // The counter wraps at its valid bits; the shifts sign-extend the difference.
        let unused = u64::BITS - self.valid_bits;
        let elapsed = ((tick.wrapping_sub(calibration.tick) << unused) as i64) >> unused;
        let nanoseconds = elapsed as f64 * self.nanoseconds_per_tick;
        calibration.time.saturating_add_signed(nanoseconds as i64)
    }
}

/// Reads both clocks, where the driver can.
fn sample(device: &Device) -> Option<Calibration> {
    let functions = device.calibration.as_ref()?;
    let info = [vk::CalibratedTimestampInfoEXT::default().time_domain(vk::TimeDomainEXT::DEVICE)];
    // SAFETY: the extension is there only if the device has this domain.
    let (ticks, _) = unsafe { functions.get_calibrated_timestamps(&info) }.ok()?;
    Some(Calibration {
        tick: ticks[0],
        time: now(),
    })
}

#[cfg(test)]
mod tests {
    use super::{Calibration, Timer};

    #[test]
    fn a_counter_that_wraps_keeps_its_order() {
        let timer = Timer::new(8, 10.0);
        let calibration = Calibration {
            tick: 250,
            time: 1000,
        };
        assert_eq!(timer.time_of(4, calibration), 1100);
        assert_eq!(timer.time_of(245, calibration), 950);
    }
}
