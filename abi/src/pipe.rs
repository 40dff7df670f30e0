//! A pipe's buffer, which the library's `pipe.cl` works on.
//!
//! It opens with five 32-bit words: the packets that it holds, how many have ever been written and read, the most
//! that it may hold, and its number of slots less one. That number is a power of two, so the counts may wrap.
//! The slots follow at [`HEADER_BYTES`].

pub const HEADER_BYTES: u64 = 128;

/// The header of an empty pipe, and the bytes of its buffer. `None` if it has too many packets.
pub fn empty(packet_bytes: u32, packets: u32) -> Option<([u32; 5], u64)> {
    let slots = packets
        .checked_next_power_of_two()
        .filter(|&slots| slots <= 1 << 30)?;
    Some((
        [0, 0, 0, packets, slots - 1],
        HEADER_BYTES + u64::from(slots) * u64::from(packet_bytes),
    ))
}
