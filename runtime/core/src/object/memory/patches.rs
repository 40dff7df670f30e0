//! Small writes to a buffer that has no memory on its device yet. They wait on the host until the device needs it.

/// A longer transfer goes to the device.
pub(crate) const MAX_PATCH_BYTES: u64 = 4096;
const MAX_PATCHES: usize = 16;

#[derive(Clone)]
pub(crate) struct Patch {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

/// The oldest first.
#[derive(Clone, Default)]
pub(crate) struct Patches(pub Vec<Patch>);

impl Patches {
    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_PATCHES
    }

    /// The buffer's bytes from `offset` on, with zeros where none has been written.
    pub fn read(&self, offset: u64, len: u64) -> Vec<u8> {
        let mut bytes = vec![0; len as usize];
        for patch in &self.0 {
            let start = patch.offset.max(offset);
            let end = (patch.offset + patch.bytes.len() as u64).min(offset + len);
            if start < end {
                let part = |base: u64| (start - base) as usize..(end - base) as usize;
                bytes[part(offset)].copy_from_slice(&patch.bytes[part(patch.offset)]);
            }
        }
        bytes
    }
}
