//! A generated kernel with its launch.

use tuff_ir::interpret::Buffers;

/// The build options of every case.
pub const OPTIONS: &str = "-w -cl-std=CL3.0";

/// Ends a line of source that can be left out. Text after it is a simpler line to try in its place.
pub const OPTIONAL: &str = " // ?";

/// A program of one kernel, whose arguments are all buffers. Its work-items do not race.
#[derive(Clone)]
pub struct Case {
    pub source: String,
    pub kernel: String,
    pub buffers: Buffers,
    /// The buffer of each argument. Two may have the same.
    pub args: Vec<usize>,
    pub items: u32,
    pub group: u32,
    /// What the host does while it runs: see [`tuff_ir::interpret::Launch::peer`].
    pub peer: Option<fn(&mut [Vec<u8>])>,
    /// It makes misaligned accesses, which only a CPU device, or one with `TUFF_MISALIGNED`, must get right.
    pub is_misaligned: bool,
    /// It leaves its objects. It has no right result, but once confined it must not fault.
    pub strays: bool,
}

/// What a kernel may use.
#[derive(Clone, Copy)]
pub struct Features {
    pub half: bool,
    pub double: bool,
}

impl Case {
    /// The kernel `k` of `source`, with each buffer as an argument.
    pub fn new(source: String, buffers: Buffers, items: usize, group: usize) -> Self {
        Self {
            source,
            kernel: "k".into(),
            args: (0..buffers.len()).collect(),
            buffers,
            items: items as u32,
            group: group as u32,
            peer: None,
            is_misaligned: false,
            strays: false,
        }
    }

    pub fn has_aliases(&self) -> bool {
        self.args.len() > self.buffers.len()
    }
}

/// Describes the first 8 bytes in which `found` differs.
pub fn compare(found: &Buffers, expected: &Buffers) -> Result<(), String> {
    for (buffer, (found, expected)) in found.iter().zip(expected).enumerate() {
        let mut words = found.chunks(8).zip(expected.chunks(8)).enumerate();
        if let Some((index, (found, expected))) = words.find(|(_, (a, b))| a != b) {
            let offset = 8 * index;
            return Err(format!(
                "buffer {buffer} has {found:02x?} at byte {offset}, and should have {expected:02x?}"
            ));
        }
    }
    Ok(())
}
