//! Rectangles of bytes, which every transfer of a buffer or an image comes down to.

use crate::error::Result;
use crate::object::context::DeviceIndex;
use crate::object::memory::mem::Mem;
use std::sync::Arc;
use tuff_vk_backend::{self as vk, Extent, Layout, Place};

/// An origin or a region as OpenCL gives it: in bytes, rows and slices for a buffer, and in texels for an image.
pub type Triple = [u64; 3];

/// An origin in an image. The place after its last coordinate holds the mip level.
pub type Origin = [u64; 4];

/// Where a rectangle lies in a buffer or in host memory. A pitch of 0 means packed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pitched {
    pub origin: Triple,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Pitched {
    /// The further rule of the calls on rectangles in buffers.
    pub(super) fn check_whole_rows(self, what: &str, extent: Extent) -> Result<()> {
        let row = if self.row_pitch == 0 {
            extent[0]
        } else {
            self.row_pitch
        };
        ensure!(
            self.slice_pitch.is_multiple_of(row),
            CL_INVALID_VALUE,
            "the {what} slice pitch is not a multiple of its row pitch"
        );
        Ok(())
    }

    /// The layout, and the offset just past the rectangle.
    pub(super) fn resolve(self, what: &str, extent: Extent) -> Result<(Layout, u64)> {
        ensure!(
            !extent.contains(&0),
            CL_INVALID_VALUE,
            "region {extent:?} has a 0"
        );
        let [width, rows, slices] = extent.map(u128::from);
        let row = if self.row_pitch == 0 {
            width
        } else {
            self.row_pitch.into()
        };
        let slice = if self.slice_pitch == 0 {
            row * rows
        } else {
            self.slice_pitch.into()
        };
        ensure!(
            row >= width,
            CL_INVALID_VALUE,
            "the {what} row pitch {row} is less than a row of {width} bytes"
        );
        ensure!(
            slice >= row * rows,
            CL_INVALID_VALUE,
            "the {what} slice pitch {slice} is less than {rows} rows"
        );
        let at = |[x, y, z]: [u128; 3]| {
            x.saturating_add(y.saturating_mul(row))
                .saturating_add(z.saturating_mul(slice))
        };
        let offset = at(self.origin.map(u128::from));
        let end = offset.saturating_add(at([width, rows - 1, slices - 1]));
        ensure!(
            end.max(slice) <= isize::MAX as u128,
            CL_INVALID_VALUE,
            "the {what} rectangle overflows"
        );
        Ok((
            Layout {
                offset: offset as u64,
                row_pitch: row as u64,
                slice_pitch: slice as u64,
            },
            end as u64,
        ))
    }
}

/// Whether two rectangles in the same memory share a byte. The rows of each ascend, so they are merged.
pub(super) fn overlap(a: Layout, b: Layout, extent: Extent) -> bool {
    if a.offset + a.span(extent) <= b.offset || b.offset + b.span(extent) <= a.offset {
        return false;
    }
    let [mut a, mut b] = [a, b].map(|layout| {
        (0..extent[2])
            .flat_map(move |z| (0..extent[1]).map(move |y| layout.shifted([0, y, z]).offset))
            .peekable()
    });
    while let (Some(&first), Some(&second)) = (a.peek(), b.peek()) {
        if first.abs_diff(second) < extent[0] {
            return true;
        }
        if first < second { &mut a } else { &mut b }.next();
    }
    false
}

/// The start of a rectangle in a memory object.
#[derive(Clone)]
pub(crate) struct Region {
    pub mem: Arc<Mem>,
    /// In the storage if that is a buffer, and in its host view.
    pub layout: Layout,
    /// In the storage if that is an image.
    pub origin: vk::Origin,
}

impl Region {
    /// `layout` is relative to the buffer.
    pub(super) fn in_buffer(buffer: &Arc<Mem>, layout: Layout) -> Self {
        Region {
            mem: buffer.clone(),
            layout: Layout {
                offset: buffer.layout.offset + layout.offset,
                ..layout
            },
            origin: vk::Origin::default(),
        }
    }

    pub(super) fn in_image(image: &Arc<Mem>, origin: vk::Origin) -> Self {
        Region {
            mem: image.clone(),
            layout: image.layout_at(origin.level).shifted(origin.at),
            origin,
        }
    }

    pub(super) fn shifted(&self, by: Extent) -> Self {
        Region {
            mem: self.mem.clone(),
            layout: self.layout.shifted(by),
            origin: self.origin.shifted(by),
        }
    }

    /// Its place on `device`, whose replica must be ready.
    pub fn acquire(&self, device: DeviceIndex, write: bool) -> Place<'_> {
        self.mem
            .storage
            .acquire(device, write)
            .place(self.layout, self.origin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_rectangles_overlap_only_where_rows_meet() {
        let at = |offset| Layout {
            offset,
            row_pitch: 10,
            slice_pitch: 100,
        };
        assert!(!overlap(at(0), at(5), [5, 4, 2]));
        assert!(overlap(at(0), at(4), [5, 4, 2]));
        assert!(overlap(at(0), at(6), [5, 4, 2]));
        assert!(!overlap(at(0), at(40), [5, 4, 2]));
    }

    #[test]
    fn a_rectangle_that_overflows_is_refused() {
        let far = Pitched {
            origin: [0, 0, u64::MAX],
            row_pitch: u64::MAX,
            slice_pitch: 0,
        };
        assert_eq!(
            far.resolve("host", [1, u64::MAX, 1]).unwrap_err().name,
            "CL_INVALID_VALUE"
        );
    }
}
