//! The buffer that kernels' `printf` calls write and the runtime formats.
//!
//! It holds two [`Log`]s: the kernel's own output, and reports of bad accesses. A log opens with three
//! 32-bit words, at [`CLAIMED`], [`ROOM`] and [`LOST`], and its records follow at [`HEADER_BYTES`]. A call
//! claims its record with one atomic add. If the record does not fit, the call returns -1, sets [`LOST`],
//! and writes only [`END`], if that much fits.
//!
//! The first argument of a report is the address of a text that names its site. Only the first report of
//! a site is written: it leaves the address's low word in a slot of the table at [`SITES`].
//!
//! A record is a 64-bit index into [`Shader::printf`](crate::Shader::printf), then 64 bits for each
//! lane of each argument, the format first, zero-extended. The format and `%s` arguments are
//! addresses in [`Buffer::Constants`](crate::Buffer::Constants) or [`Buffer::Variables`](crate::Buffer::Variables).

use serde::{Deserialize, Serialize};

/// The bytes of records claimed so far; 0 at launch.
pub const CLAIMED: u32 = 0;
/// The bytes that records may take.
pub const ROOM: u32 = 4;
/// Not 0 once a record has not fitted. Later calls then claim nothing.
pub const LOST: u32 = 8;
pub const HEADER_BYTES: u32 = 16;

/// Where a log lies in the buffer.
#[derive(Clone, Copy)]
pub struct Log {
    pub offset: u32,
    /// With its header.
    pub bytes: u32,
}

/// Four times the 1 MiB of text that is promised: a record spends 8 bytes on each value.
pub const OUTPUT: Log = Log {
    offset: 0,
    bytes: 4 << 20,
};

/// Room for a record for each slot of the table.
pub const REPORTS: Log = Log {
    offset: OUTPUT.bytes,
    bytes: SITE_SLOTS * 96,
};

/// The offset of the table of sites, whose 32-bit slots are 0 at launch.
pub const SITES: u32 = REPORTS.offset + REPORTS.bytes;
pub const SITE_SLOTS: u32 = 1 << 13;
/// An address is shifted by this to give its slot. Texts are longer than that tells apart, so
/// neighbours never share one.
pub const SITE_SHIFT: u32 = 4;

pub const BUFFER_BYTES: u32 = SITES + 4 * SITE_SLOTS;

/// A record's words before its arguments: the call's index and the format.
pub const LEADING_WORDS: u32 = 2;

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
    pub fn log(&self) -> Log {
        if self.diagnostic { REPORTS } else { OUTPUT }
    }

    pub fn record_bytes(&self) -> u32 {
        let lanes: u32 = self.args.iter().map(|arg| u32::from(arg.lanes)).sum();
        8 * (LEADING_WORDS + lanes)
    }
}
