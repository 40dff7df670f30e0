//! The buffer in which kernels ask for commands, which the library's `enqueue.cl` writes and the runtime obeys.
//!
//! It is 64-bit words. The low half of the first counts the words of records claimed so far, and its high half is
//! the room for them. The low half of the second is the last event's number, and its high half counts the slots
//! in use. Records follow, and then the slots.
//!
//! A record is its [`Kind`], its length, the command that made it, its event, the length of its wait list, that
//! list, and then what its kind says.
//!
//! An event that has ended has the slot of its number modulo [`SLOTS`], until a later one takes it. A slot is that
//! number and the two times that `capture_event_profiling_info` gives.

pub const HEADER_WORDS: usize = 2;
/// The words for records.
pub const ROOM: u64 = 2 << 20;
pub const SLOTS: u64 = 1 << 16;
pub const SLOT_WORDS: usize = 3;
pub const BUFFER_BYTES: u64 = 8 * (HEADER_WORDS as u64 + ROOM + SLOTS * SLOT_WORDS as u64);
/// An `ndrange_t`: the dimensions, then three each of offset, global size and local size.
pub const RANGE_WORDS: usize = 10;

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
    pub const ALL: [Kind; 4] = [Kind::Kernel, Kind::Marker, Kind::Status, Kind::Capture];
}
