//! The geometry of transfers. A run of bytes is a rectangle of one row.

/// Bytes in a row, rows in a slice, and slices. Also a position, in the same units.
pub type Extent = [u64; 3];

/// Where a rectangle lies in linear memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub offset: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Layout {
    /// With no gaps between rows or slices.
    pub fn packed(offset: u64, extent: Extent) -> Self {
        Layout {
            offset,
            row_pitch: extent[0],
            slice_pitch: extent[0] * extent[1],
        }
    }

    pub fn shifted(self, by: Extent) -> Self {
        Layout {
            offset: self.offset + by[0] + by[1] * self.row_pitch + by[2] * self.slice_pitch,
            ..self
        }
    }

    /// The bytes from the rectangle's first to its last.
    pub fn span(self, extent: Extent) -> u64 {
        extent[0] + (extent[1] - 1) * self.row_pitch + (extent[2] - 1) * self.slice_pitch
    }

    pub(crate) fn is_packed(self, extent: Extent) -> bool {
        (extent[1] == 1 || self.row_pitch == extent[0])
            && (extent[2] == 1 || self.slice_pitch == extent[0] * extent[1])
    }

    /// Whether both put every byte of the rectangle in the same place.
    pub(crate) fn coincides(self, other: Self, extent: Extent) -> bool {
        self.offset == other.offset
            && (extent[1] == 1 || self.row_pitch == other.row_pitch)
            && (extent[2] == 1 || self.slice_pitch == other.slice_pitch)
    }
}

pub(crate) fn volume(extent: Extent) -> u64 {
    extent.iter().product()
}

/// The position of each row.
pub(crate) fn rows(extent: Extent) -> impl Iterator<Item = Extent> {
    (0..extent[2]).flat_map(move |z| (0..extent[1]).map(move |y| [0, y, z]))
}

/// Cuts a rectangle into (position, extent) pieces of at most `limit` bytes, the largest first.
/// A row is cut only if it is longer than `limit`, and then at multiples of `limit`.
pub fn pieces(extent: Extent, limit: u64) -> impl Iterator<Item = (Extent, Extent)> {
    let step =
        [limit, limit / extent[0], limit / (extent[0] * extent[1])].map(|count| count.max(1));
    let starts = move |axis: usize| (0..extent[axis]).step_by(step[axis] as usize);
    starts(2)
        .flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])))
        .map(move |at| {
            (
                at,
                std::array::from_fn(|axis| step[axis].min(extent[axis] - at[axis])),
            )
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_each_byte_once_within_the_limit() {
        for extent in [[1, 1, 1], [100, 1, 1], [7, 9, 1], [7, 3, 5], [40, 2, 2]] {
            for limit in [1, 8, 16, 64, 1000] {
                let whole = Layout::packed(0, extent);
                let mut seen = vec![0; volume(extent) as usize];
                for (at, piece) in pieces(extent, limit) {
                    assert!(volume(piece) <= limit);
                    for row in rows(piece) {
                        let start = whole.shifted(at).shifted(row).offset as usize;
                        seen[start..][..piece[0] as usize]
                            .iter_mut()
                            .for_each(|count| *count += 1);
                    }
                }
                assert!(
                    seen.iter().all(|&count| count == 1),
                    "{extent:?} by {limit}"
                );
            }
        }
    }
}
