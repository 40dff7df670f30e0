//! The buffer that kernels' `printf` calls write and the runtime formats.
//!
//! It opens with two 32-bit words: the bytes of records claimed so far (0 at launch), and the room
//! for records in bytes. Records follow at [`HEADER_BYTES`]. A call claims its record with one atomic
//! add. If the record does not fit, the call returns -1 and writes only [`END`], if that much fits.
//!
//! A record is a 64-bit index into [`Shader::printf`](crate::Shader::printf), then 64 bits for each
//! lane of each argument, the format first, zero-extended. The format and `%s` arguments are
//! addresses in [`Buffer::Constants`](crate::Buffer::Constants) or [`Buffer::Variables`](crate::Buffer::Variables).

use serde::{Deserialize, Serialize};

pub const HEADER_BYTES: u32 = 8;

/// Four times the 1 MiB of text that is promised: a record spends 8 bytes on each value.
pub const BUFFER_BYTES: u32 = 4 << 20;

/// In place of a call's index: no whole record follows.
pub const END: u64 = u64::MAX;

/// The arguments of one call, after its format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub args: Vec<Arg>,
    /// It is not the kernel's own, but reports a bad access.
    pub diagnostic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arg {
    /// The lanes hold IEEE 754 bits, not an integer or an address.
    pub float: bool,
    /// The width of a lane as the kernel passed it.
    pub bytes: u8,
    pub lanes: u8,
}

impl Call {
    pub fn record_bytes(&self) -> u32 {
        8 * (2 + self
            .args
            .iter()
            .map(|arg| u32::from(arg.lanes))
            .sum::<u32>())
    }
}
