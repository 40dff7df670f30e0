//! What a run is given.

use crate::{Function, Globals, Input};
use rustc_hash::FxHashMap;

/// The contents of global memory. Each buffer is a whole number of 16-byte units.
pub type Buffers = Vec<Vec<u8>>;

/// The address of the first byte of a buffer.
pub fn buffer_address(buffer: usize) -> u64 {
    (buffer as u64 + 1) << 32
}

pub struct Launch<'a> {
    pub entry: &'a Function,
    /// The entry's arguments.
    pub arguments: Vec<u64>,
    /// What calls number.
    pub functions: Vec<&'a Function>,
    pub globals: &'a Globals,
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    pub sub_group_size: u32,
    /// The value of each input that is not a work-item's id or a size.
    pub inputs: FxHashMap<(Input, u32), u64>,
    /// What `Space::Array` numbers.
    pub arrays: Vec<ArrayPlace>,
    /// Whether an access must have the alignment that it declares.
    pub checks_alignment: bool,
    /// Stands for the host or another kernel: it may change the buffers before each atomic operation.
    pub peer: Option<fn(&mut [Vec<u8>])>,
}

/// The bytes that a typed array covers.
#[derive(Clone, Copy, Debug)]
pub enum ArrayPlace {
    /// This many, from the start of local memory.
    Local(u32),
    /// This many of each work-item's own.
    Private(u32),
    /// All of this buffer.
    Buffer(usize),
}

impl<'a> Launch<'a> {
    /// One work-item, in a function that calls nothing.
    pub fn new(entry: &'a Function, globals: &'a Globals) -> Self {
        Self {
            entry,
            arguments: Vec::new(),
            functions: Vec::new(),
            globals,
            groups: [1; 3],
            group_size: [1; 3],
            sub_group_size: 1,
            inputs: FxHashMap::default(),
            arrays: Vec::new(),
            checks_alignment: true,
            peer: None,
        }
    }
}
