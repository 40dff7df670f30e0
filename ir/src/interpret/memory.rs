//! Memory in all address spaces. The upper half of an address says which object it is in.

use super::fault::{Fault, Result};
use super::launch::{ArrayPlace, Buffers, Launch, buffer_address};
use crate::{Access, Extent, Global, LOCAL_TAG, PRIVATE_TAG, Space};
use cranelift_entity::SecondaryMap;

/// Every byte of what has no defined value.
pub const GARBAGE: u8 = 0xa5;

/// What all work-items of a group can reach.
pub struct Memory<'a> {
    launch: &'a Launch<'a>,
    /// The launch's buffers, then one for each variable in global memory.
    buffers: Buffers,
    given_buffers: usize,
    uses: Vec<Use>,
    local: Vec<u8>,
    addresses: SecondaryMap<Global, u64>,
}

/// What has been done to a buffer.
#[derive(Clone, Copy, Default)]
struct Use {
    written: bool,
    read_as_constant: bool,
}

/// What one work-item alone can reach.
pub struct Private {
    /// The variables of the functions that are running.
    pub stack: Vec<u8>,
    /// Parallel to [`Launch::arrays`].
    arrays: Vec<Vec<u8>>,
}

impl Private {
    pub fn new(launch: &Launch) -> Self {
        let contents = |place: &ArrayPlace| match *place {
            ArrayPlace::Private(bytes) => vec![GARBAGE; bytes as usize],
            _ => Vec::new(),
        };
        Self {
            stack: Vec::new(),
            arrays: launch.arrays.iter().map(contents).collect(),
        }
    }

    /// The address of a new variable.
    pub fn push(&mut self, extent: Extent) -> u64 {
        PRIVATE_TAG << 32 | append(&mut self.stack, extent)
    }
}

/// Adds room for a variable, and gives its offset.
fn append(bytes: &mut Vec<u8>, extent: Extent) -> u64 {
    let offset = bytes.len().next_multiple_of(extent.align.max(1) as usize);
    bytes.resize(offset + extent.size.max(1) as usize, GARBAGE);
    offset as u64
}

/// An access that is about to be made.
#[derive(Clone, Copy)]
pub struct Place {
    pub access: Access,
    /// An index, if the space is an array.
    pub address: u64,
    pub bytes: u32,
}

impl<'a> Memory<'a> {
    pub fn new(launch: &'a Launch<'a>, mut buffers: Buffers) -> Self {
        let given_buffers = buffers.len();
        let mut local = Vec::new();
        let mut addresses = SecondaryMap::new();
        for (global, data) in launch.globals {
            if data.space == Space::Local {
                addresses[global] = LOCAL_TAG << 32 | append(&mut local, data.extent);
            } else {
                addresses[global] = buffer_address(buffers.len());
                let mut contents = data.bytes.clone();
                contents.resize(data.extent.size.next_multiple_of(16) as usize, 0);
                buffers.push(contents);
            }
        }
        for (global, data) in launch.globals {
            for &(offset, target) in &data.relocations {
                let contents = &mut buffers[(addresses[global] >> 32) as usize - 1];
                let word = &mut contents[offset as usize..][..8];
                let address = (from_bytes(word) as u64).wrapping_add(addresses[target]);
                word.copy_from_slice(&address.to_le_bytes());
            }
        }
        let mut local_bytes = local.len();
        for place in &launch.arrays {
            if let ArrayPlace::Local(bytes) = *place {
                local_bytes = local_bytes.max(bytes as usize);
            }
        }
        Self {
            launch,
            uses: vec![Use::default(); buffers.len()],
            buffers,
            given_buffers,
            local: vec![GARBAGE; local_bytes.next_multiple_of(16)],
            addresses,
        }
    }

    pub fn into_buffers(mut self) -> Buffers {
        self.buffers.truncate(self.given_buffers);
        self.buffers
    }

    pub fn begin_group(&mut self) {
        self.local.fill(GARBAGE);
    }

    pub fn address_of(&self, global: Global) -> u64 {
        self.addresses[global]
    }

    pub fn load(&mut self, private: &mut Private, place: Place) -> Result<u128> {
        Ok(from_bytes(self.reach(private, place, false)?))
    }

    pub fn store(&mut self, private: &mut Private, place: Place, bits: u128) -> Result<()> {
        let bytes = self.reach(private, place, true)?;
        bytes.copy_from_slice(&bits.to_le_bytes()[..place.bytes as usize]);
        Ok(())
    }

    /// Gives [`Launch::peer`] a turn.
    pub fn run_peer(&mut self) -> Result<()> {
        let Some(peer) = self.launch.peer else {
            return Ok(());
        };
        let before = self.buffers[..self.given_buffers].to_vec();
        peer(&mut self.buffers[..self.given_buffers]);
        for (buffer, contents) in before.iter().enumerate() {
            if *contents != self.buffers[buffer] {
                self.uses[buffer].written = true;
                self.check_constant(buffer)?;
            }
        }
        Ok(())
    }

    fn check_constant(&self, buffer: usize) -> Result<()> {
        let used = self.uses[buffer];
        if used.written && used.read_as_constant {
            return Err(Fault::ConstantChanges(buffer));
        }
        Ok(())
    }

    fn buffer(&mut self, buffer: usize, space: Space, writes: bool) -> Result<&mut [u8]> {
        let Some(used) = self.uses.get_mut(buffer) else {
            return Ok(&mut []);
        };
        used.written |= writes;
        used.read_as_constant |= space == Space::Constant;
        self.check_constant(buffer)?;
        Ok(&mut self.buffers[buffer])
    }

    fn reach<'m>(
        &'m mut self,
        private: &'m mut Private,
        place: Place,
        writes: bool,
    ) -> Result<&'m mut [u8]> {
        let Place {
            access,
            address,
            bytes,
        } = place;
        let space = access.space;
        let tag = address >> 32;
        let mut offset = address & u64::from(u32::MAX);
        if let Space::Array(_) = space {
            offset *= u64::from(bytes);
        } else if self.launch.checks_alignment && !address.is_multiple_of(access.align.into()) {
            let access = access.to_string();
            return Err(Fault::Misaligned { access, address });
        }
        let object: &mut [u8] = match (space, tag) {
            (Space::Array(number), _) => match self.launch.arrays[number as usize] {
                ArrayPlace::Local(length) => &mut self.local[..length as usize],
                ArrayPlace::Private(_) => &mut private.arrays[number as usize],
                ArrayPlace::Buffer(buffer) => self.buffer(buffer, space, writes)?,
            },
            (Space::Private | Space::Generic, PRIVATE_TAG) => &mut private.stack,
            (Space::Local | Space::Generic, LOCAL_TAG) => &mut self.local,
            (Space::Global | Space::Constant | Space::Generic, 1..) => {
                self.buffer(tag as usize - 1, space, writes)?
            }
            _ => &mut [],
        };
        let offset = offset as usize;
        let inside = object.get_mut(offset..offset + bytes as usize);
        inside.ok_or_else(|| Fault::OutOfBounds {
            access: access.to_string(),
            address,
            bytes,
        })
    }
}

/// Little-endian.
fn from_bytes(bytes: &[u8]) -> u128 {
    let mut all = [0; 16];
    all[..bytes.len()].copy_from_slice(bytes);
    u128::from_le_bytes(all)
}
