//! Thresholds that trade one cost for another, and whose best value depends on the device.

use super::hardware::DeviceKind;
use std::time::Duration;

/// No value here changes a result. Those for GPUs were chosen on an NVIDIA H200.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tuning {
    /// The private memory that a work-item gets from the driver. Past it, large arrays move to a
    /// buffer. Vulkan gives no figure; NVIDIA 580 on an H200 refuses a pipeline with 16 KiB.
    pub private_memory_bytes: u32,
    /// A vector built-in that would inline to more instructions than this loops over its lanes.
    pub unrolled_lanes_size: usize,

    /// The work-items in a group whose size the application leaves open.
    pub group_size: u32,

    /// How long a thread polls a fence before it sleeps. Waking takes from 40 µs to a millisecond.
    pub poll_time: Duration,
}

impl Tuning {
    pub fn new(kind: DeviceKind) -> Self {
        Self {
            private_memory_bytes: 8 << 10,
            unrolled_lanes_size: 600,

            group_size: 256,
            poll_time: match kind {
                DeviceKind::Discrete => Duration::from_millis(32),
                DeviceKind::Integrated | DeviceKind::Other => Duration::from_micros(100),
                // Polling would take a core from the work itself.
                DeviceKind::Cpu => Duration::ZERO,
            },
        }
    }
}
