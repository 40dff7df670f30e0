//! Thresholds that trade one cost for another, and whose best value depends on the device.

use super::hardware::DeviceKind;
use super::quirks::Driver;
use std::time::Duration;

/// No value here changes what a right program computes. Sizes of code count instructions of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tuning {
    /// A function stays a call if inlining it everywhere would add more than this.
    pub inline_growth: usize,
    /// The work, selects included, that is worth doing for nothing to save a branch.
    pub if_conversion_size: usize,
    /// What a loop may grow to by unrolling, unless one of the next two applies.
    pub unrolled_size: usize,
    /// The same for one that works on local memory, whose loads can then be started early.
    pub unrolled_tile_size: usize,
    /// The same for one that indexes a private variable of at most `register_bytes`.
    pub unrolled_indexing_size: usize,
    /// What a loop that loads may grow to by doing several rounds at once, where their number is not known.
    pub partly_unrolled_size: usize,
    /// A loop that carries more words than this from round to round is run several times, for a part of them each.
    pub most_carried_words: usize,
    /// The driver's upper half of a 64-bit product is shorter than four products of words.
    pub wide_products: bool,
    /// The largest variable that is worth keeping in registers.
    pub register_bytes: u32,
    /// A vector built-in that would inline to more than this loops over its lanes.
    pub unrolled_lanes_size: usize,
    /// A longer kernel has enough to do without [coarsening](crate::Variant::coarse).
    pub short_kernel_size: usize,
    /// The private memory that a work-item gets from the driver. Past it, large arrays move to a
    /// buffer. Vulkan gives no figure; NVIDIA 580 on an H200 refuses a pipeline with 16 KiB.
    pub private_memory_bytes: u32,

    /// The work-items in a group whose size the application leaves open.
    pub group_size: u32,
    /// Its side along x in two or three dimensions, where a squarer group shares more of what it reads.
    pub group_row: u32,
    /// The 32-bit registers that one group can have between its work-items, on a device that has a fixed number.
    pub group_registers: Option<u32>,
    /// The least range that is coarsened. A quarter of it should still fill the device several times over.
    pub coarse_items: u64,
    /// The device's time after which a small kernel is worth compiling with its [facts](crate::Fact) known.
    pub hot_time: Duration,

    /// A batch is submitted at this many commands.
    pub full_batch: u32,
    /// And at this many if the device is about to run dry, then at twice as many, until someone waits.
    pub early_batch: u32,
    /// Submissions of medium work lie this far apart, which makes their cost small.
    pub submission_gap: Duration,
    /// The work that a batch gets, if there is a limit. Drivers reset a GPU after 2 to 10 seconds of one.
    pub submission_time: Option<Duration>,
    /// The instructions that the slowest devices of the kind run in a second, over all work-items.
    pub instruction_rate: u64,
    /// The same for the bytes that they copy.
    pub copy_rate: u64,
    /// The work-items that keep a compute unit busy. A slice of a long launch has no fewer for each.
    pub unit_items: u32,
    /// How long a thread polls a fence before it sleeps, unless the work is known to take longer. Waking takes
    /// from 40 µs to a millisecond. An integrated GPU shares its power with the core that polls.
    pub poll_time: Duration,

    /// Up to this size, a write across the bus costs less than a copy command does.
    pub window_bytes: u64,
    /// Within a GPU's own memory, a shader moves a row this long faster than the copy engine does.
    pub long_row_bytes: u64,
    /// Past this size, waiting until a mapped buffer is idle costs less than copying twice.
    pub bulk_bytes: u64,
    /// From this size on, a transfer is long enough to pay for the semaphores around a transfer queue.
    pub aside_bytes: u64,
    /// A discrete GPU's buffer of this size gets its memory only when the device needs it. NVIDIA's driver takes 20 ms
    /// to allocate a GiB, and as long to free it.
    pub deferred_bytes: u64,
}

impl Tuning {
    /// With what has been measured to pay on this driver alone.
    pub fn fitted_to(self, driver: Driver) -> Self {
        match driver {
            Driver::Nvidia => Self {
                partly_unrolled_size: 192,
                // Its compiler spills a few of them well. With many, it gives up nearly all its registers.
                most_carried_words: 272,
                wide_products: true,
                ..self
            },
            _ => self,
        }
    }

    /// The values for GPUs were chosen on an NVIDIA H200.
    pub fn new(kind: DeviceKind) -> Self {
        let is_discrete = kind == DeviceKind::Discrete;
        Self {
            inline_growth: 60_000,
            if_conversion_size: 16,
            unrolled_size: 320,
            unrolled_tile_size: 1 << 11,
            unrolled_indexing_size: 1 << 12,
            partly_unrolled_size: 0,
            most_carried_words: usize::MAX,
            wide_products: false,
            register_bytes: 2 << 10,
            unrolled_lanes_size: 600,
            short_kernel_size: 256,
            private_memory_bytes: 8 << 10,
            group_size: 256,
            group_registers: match kind {
                DeviceKind::Discrete => Some(64 << 10),
                // The least is Adreno 650's and 660's.
                DeviceKind::Integrated | DeviceKind::Other => Some(32 << 10),
                DeviceKind::Cpu => None,
            },
            group_row: 32,
            coarse_items: 1 << 22,
            // The compiler competes with an integrated GPU for power, and with a CPU for cores.
            hot_time: Duration::from_millis(match kind {
                DeviceKind::Discrete => 1,
                DeviceKind::Integrated | DeviceKind::Other => 20,
                DeviceKind::Cpu => 200,
            }),
            full_batch: 128,
            early_batch: 16,
            submission_gap: Duration::from_micros(100),
            submission_time: (kind != DeviceKind::Cpu).then_some(Duration::from_millis(100)),
            instruction_rate: if is_discrete { 1 << 38 } else { 1 << 33 },
            copy_rate: if is_discrete { 16 << 30 } else { 2 << 30 },
            unit_items: if is_discrete { 2048 } else { 1024 },
            poll_time: match kind {
                DeviceKind::Discrete => Duration::from_millis(32),
                DeviceKind::Integrated | DeviceKind::Other => Duration::from_micros(100),
                // Polling would take a core from the work itself.
                DeviceKind::Cpu => Duration::ZERO,
            },
            window_bytes: 256 << 10,
            long_row_bytes: 256 << 10,
            bulk_bytes: 8 << 20,
            aside_bytes: 4 << 20,
            deferred_bytes: 16 << 20,
        }
    }
}
