//! One timeline for host and device, in nanoseconds.

use crate::Device;
use ash::vk;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

/// The clocks drift apart by parts in a million, so they are compared afresh this often.
const RECALIBRATE_AFTER: u64 = 100_000_000;

/// The time on the host's monotonic clock. Never 0.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1_000_000_000
}

/// When the device reached a point in its stream, on the timeline of [`now`].
#[derive(Clone, Default)]
pub struct Timestamp(Arc<AtomicU64>);

impl Timestamp {
    /// `None` until the work has been retired.
    pub fn get(&self) -> Option<u64> {
        Some(self.0.load(Relaxed)).filter(|&time| time != 0)
    }
}

/// A device tick and the host time at which it fell.
#[derive(Default)]
pub(crate) struct Clock {
    ticks: u64,
    time: u64,
}

/// Whether a device that has calibrated timestamps has them for its own clock.
pub(crate) fn can_sample(adapter: &crate::Adapter) -> bool {
    let functions = ash::ext::calibrated_timestamps::Instance::new(
        &adapter.instance.entry,
        &adapter.instance.raw,
    );
    // SAFETY: the physical device belongs to the instance, and has the extension.
    let domains = unsafe { functions.get_physical_device_calibrateable_time_domains(adapter.raw) };
    domains.is_ok_and(|domains| domains.contains(&vk::TimeDomainEXT::DEVICE))
}

impl Clock {
    /// Gives each timestamp the time of its tick. The last tick has only just been seen to pass.
    pub fn resolve(&mut self, device: &Device, stamps: &[Timestamp], ticks: &[u64]) {
        let Some(&last) = ticks.last() else { return };
        let now = now();
        if self.time == 0 || now - self.time > RECALIBRATE_AFTER || self.time_of(device, last) > now
        {
            *self = Self::sample(device).unwrap_or(Clock {
                ticks: last,
                time: now,
            });
        }
        for (stamp, &ticks) in stamps.iter().zip(ticks) {
            stamp.0.store(self.time_of(device, ticks), Relaxed);
        }
    }

    fn sample(device: &Device) -> Option<Self> {
        let info =
            [vk::CalibratedTimestampInfoEXT::default().time_domain(vk::TimeDomainEXT::DEVICE)];
        // SAFETY: the extension is there only if the device has this domain.
        let (ticks, _) = unsafe {
            device
                .calibration
                .as_ref()?
                .get_calibrated_timestamps(&info)
        }
        .ok()?;
        Some(Clock {
            ticks: ticks[0],
            time: now(),
        })
    }

    fn time_of(&self, device: &Device, ticks: u64) -> u64 {
        // The counter wraps at its valid bits; the shifts sign-extend the difference.
        let unused = 64 - device.caps.timestamp_bits;
        let elapsed = ((ticks.wrapping_sub(self.ticks) << unused) as i64) >> unused;
        let nanoseconds = elapsed as f64 * f64::from(device.caps.timestamp_period);
        self.time.saturating_add_signed(nanoseconds as i64)
    }
}
