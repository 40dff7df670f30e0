//! The buffer in which kernels ask for commands, which the library's `enqueue.cl` writes and the runtime obeys.
//!
//! It is 64-bit words: the [`header`], then [`ROOM`] words for [`record`]s, then [`SLOTS`] slots.
//!
//! An event that has ended has the slot of its number modulo [`SLOTS`], until a later one takes it. A slot is that
//! number and the two times that `capture_event_profiling_info` gives.

pub const HEADER_WORDS: usize = 2;
/// The words for records.
pub const ROOM: u64 = 2 << 20;
pub const SLOTS: u64 = 1 << 16;
pub const SLOT_WORDS: usize = 3;
pub const BUFFER_BYTES: u64 = slot_offset(SLOTS as usize);
pub const RANGE_WORDS: usize = 10;

/// The byte offset of a slot.
pub const fn slot_offset(slot: usize) -> u64 {
    8 * (ROOM + (HEADER_WORDS + slot * SLOT_WORDS) as u64)
}

/// The header's 32-bit fields, by index.
pub mod header {
    /// The words of records that have been claimed. It passes the room if one has not fitted.
    pub const CLAIMED: usize = 0;
    /// Holds [`ROOM`](super::ROOM).
    pub const ROOM: usize = 1;
    /// The number of the last event that has been made. None has the number 0.
    pub const LAST_EVENT: usize = 2;
    /// The slots below this have been written.
    pub const SLOTS_IN_USE: usize = 3;

    /// The header before a launch. The first [`ROUND_BYTES`] are written again before each round.
    pub fn initial() -> [u32; 4] {
        let mut fields = [0; 4];
        fields[ROOM] = super::ROOM as u32;
        fields
    }

    pub const ROUND_BYTES: usize = offset(LAST_EVENT) as usize;

    pub const fn offset(field: usize) -> u64 {
        4 * field as u64
    }
}

/// The words that every record begins with, by index. What its [`Kind`] says follows the wait list.
pub mod record {
    pub const KIND: usize = 0;
    /// Of the whole record, in words.
    pub const LENGTH: usize = 1;
    /// The command that made it: see [`Source::Command`](crate::Source::Command).
    pub const MAKER: usize = 2;
    /// Its own event, or 0.
    pub const EVENT: usize = 3;
    pub const WAIT_COUNT: usize = 4;
    pub const WAITS: usize = 5;
}

/// The words of an `ndrange_t`, by index. All but the first have one for each of three dimensions.
pub mod range {
    pub const DIMENSIONS: usize = 0;
    pub const OFFSET: usize = 1;
    pub const GLOBAL_SIZE: usize = 4;
    /// 0 where it is left to the runtime.
    pub const LOCAL_SIZE: usize = 7;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The kernel's index, its range, the size of each `local` argument, and its block.
    Kernel,
    Marker,
    /// The status that the record's event gets.
    Status,
    /// Where to write the times of the one event in the wait list.
    Capture,
}

impl Kind {
    /// In the order of their numbers.
    pub const ALL: [Kind; 4] = [Kind::Kernel, Kind::Marker, Kind::Status, Kind::Capture];
}
