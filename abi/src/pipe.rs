//! A pipe's buffer, which the library's `pipe.cl` works on: a header, and from [`HEADER_BYTES`] a ring of slots.

pub const HEADER_BYTES: u64 = 128;
const MAX_SLOTS: u32 = 1 << 30;

/// The header's 32-bit fields, by index.
pub mod header {
    /// The packets that the pipe holds.
    pub const PACKETS: usize = 0;
    /// How many have ever been written. The slots are a power of two, so this may wrap.
    pub const WRITTEN: usize = 1;
    /// The same for reading.
    pub const READ: usize = 2;
    /// The most packets that it may hold.
    pub const CAPACITY: usize = 3;
    /// Its number of slots less one.
    pub const MASK: usize = 4;
    pub const FIELDS: usize = 5;
}

/// The header of an empty pipe, and the bytes of its buffer. `None` if it has too many packets.
pub fn empty(packet_bytes: u32, packets: u32) -> Option<([u32; header::FIELDS], u64)> {
    let slots = packets
        .checked_next_power_of_two()
        .filter(|&slots| slots <= MAX_SLOTS)?;
    let mut fields = [0; header::FIELDS];
    fields[header::CAPACITY] = packets;
    fields[header::MASK] = slots - 1;
    let bytes = HEADER_BYTES + u64::from(slots) * u64::from(packet_bytes);
    Some((fields, bytes))
}
