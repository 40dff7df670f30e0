//! Where a rectangle starts, in a buffer or in an image.

use super::buffer::Buffer;
use super::image::Image;
use crate::host::rect::{Extent, Layout};
use std::sync::Arc;

/// A position in an image.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// Its first part, like an extent's, is in bytes; its third is a depth or a layer.
    pub at: Extent,
    pub level: u32,
}

impl Origin {
    pub fn shifted(self, by: Extent) -> Self {
        Origin {
            at: std::array::from_fn(|axis| self.at[axis] + by[axis]),
            ..self
        }
    }
}

/// One end of a transfer. A command panics unless its rectangle lies inside.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Buffer(&'a Arc<Buffer>, Layout),
    Image(&'a Arc<Image>, Origin),
}

impl Place<'_> {
    pub fn shifted(self, by: Extent) -> Self {
        match self {
            Place::Buffer(buffer, layout) => Place::Buffer(buffer, layout.shifted(by)),
            Place::Image(image, origin) => Place::Image(image, origin.shifted(by)),
        }
    }

    /// A device that runs on the CPU would follow a stray rectangle into the process's memory.
    pub(crate) fn assert_holds(self, extent: Extent) {
        let inside = match self {
            Place::Buffer(buffer, layout) => {
                layout.offset + layout.span(extent) <= buffer.padded_size()
            }
            Place::Image(image, origin) => {
                let whole = image.desc.extent_at(origin.level);
                let fits = |axis: usize| origin.at[axis] + extent[axis] <= whole[axis];
                origin.level < image.desc.levels && (0..3).all(fits)
            }
        };
        assert!(inside, "a transfer leaves its buffer or image");
    }
}
