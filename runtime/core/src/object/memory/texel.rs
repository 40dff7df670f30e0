//! A fill colour as the bytes of a texel.
#![allow(non_upper_case_globals, reason = "OpenCL's names for channel orders")]

use super::format::ImageFormat;
use opencl_sys::*;
use smallvec::SmallVec;

impl ImageFormat {
    /// `color` is red, green, blue and alpha: floats, or integers for the integer types.
    pub(crate) fn pack(self, color: [u32; 4]) -> SmallVec<[u8; 16]> {
        let channels: &[usize] = match self.order {
            _ if self.data_type == CL_UNORM_INT_2_101010_EXT => &[0],
            CL_A => &[3],
            CL_RG => &[0, 1],
            CL_RA => &[0, 3],
            CL_RGBA | CL_sRGBA => &[0, 1, 2, 3],
            CL_BGRA | CL_sBGRA => &[2, 1, 0, 3],
            CL_ARGB => &[3, 0, 1, 2],
            CL_ABGR => &[3, 2, 1, 0],
            _ => &[0],
        };
        let float = |channel: usize| match f32::from_bits(color[channel]) {
            linear if channel < 3 && matches!(self.order, CL_sRGBA | CL_sBGRA) => srgb(linear),
            linear => linear,
        };
        // A NaN becomes 0.
        let unorm = |channel, bits: u32| {
            (float(channel).clamp(0.0, 1.0) * ((1 << bits) - 1) as f32).round_ties_even() as u32
        };
        let snorm = |channel, most: f32| {
            (float(channel) * most)
                .round_ties_even()
                .clamp(-most - 1.0, most) as i32 as u32
        };
        let signed =
            |channel: usize, most: i32| (color[channel] as i32).clamp(-most - 1, most) as u32;
        let (holder, padding) = self.padded().unwrap_or((self, 0));
        let padding = u32::from(padding);
        let encode = |channel: usize| match holder.data_type {
            CL_UNORM_INT8 => (unorm(channel, 8), 1),
            CL_UNORM_INT16 => (unorm(channel, 16 - padding) << padding, 2),
            CL_SNORM_INT8 => (snorm(channel, 127.0), 1),
            CL_SNORM_INT16 => (snorm(channel, 32767.0), 2),
            CL_SIGNED_INT8 => (signed(channel, 127), 1),
            CL_SIGNED_INT16 => (signed(channel, 32767), 2),
            CL_UNSIGNED_INT8 => (color[channel].min(0xff), 1),
            CL_UNSIGNED_INT16 => (color[channel].min(0xffff >> padding) << padding, 2),
            CL_HALF_FLOAT => (half(float(channel)), 2),
            CL_UNORM_SHORT_565 => (unorm(0, 5) << 11 | unorm(1, 6) << 5 | unorm(2, 5), 2),
            CL_UNORM_SHORT_555 => (unorm(0, 5) << 10 | unorm(1, 5) << 5 | unorm(2, 5), 2),
            CL_UNORM_INT_101010 => (unorm(0, 10) << 20 | unorm(1, 10) << 10 | unorm(2, 10), 4),
            CL_UNORM_INT_2_101010_EXT => (
                unorm(3, 2) << 30 | unorm(2, 10) << 20 | unorm(1, 10) << 10 | unorm(0, 10),
                4,
            ),
            _ => (color[channel], 4),
        };
        let encoded = channels.iter().map(|&channel| encode(channel));
        encoded
            .flat_map(|(bits, bytes)| bits.to_le_bytes().into_iter().take(bytes))
            .collect()
    }
}

fn srgb(linear: f32) -> f32 {
    let linear = f64::from(linear);
    (if linear < 0.0031308 {
        12.92 * linear
    } else {
        1.055 * linear.powf(1.0 / 2.4) - 0.055
    }) as f32
}

/// Rounds to the nearest half, ties to even.
fn half(value: f32) -> u32 {
    half::f16::from_f32(value).to_bits().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_to_even_and_overflow_to_infinity() {
        let tiny = 2f32.powi(-24);
        let cases = [
            (1.0, 0x3c00),
            (-2.0, 0xc000),
            (65504.0, 0x7bff),
            (65520.0, 0x7c00),
            (f32::INFINITY, 0x7c00),
        ];
        let small = [
            (tiny, 1),
            (tiny / 2.0, 0),
            (tiny * 1.5, 2),
            (tiny * 1024.0, 0x400),
            (1.0 + 1.0 / 2048.0, 0x3c00),
        ];
        for (value, bits) in cases.into_iter().chain(small) {
            assert_eq!(half(value), bits, "{value}");
        }
    }

    #[test]
    fn channels_are_stored_in_the_order_of_the_format() {
        let color = [1.0f32, 0.5, 0.0, 2.0].map(f32::to_bits);
        let pack = |order, data_type| ImageFormat { order, data_type }.pack(color).to_vec();
        assert_eq!(pack(CL_BGRA, CL_UNORM_INT8), [0, 128, 255, 255]);
        assert_eq!(pack(CL_sRGBA, CL_UNORM_INT8), [255, 188, 0, 255]);
        assert_eq!(pack(CL_RGB, CL_UNORM_SHORT_565), [0x00, 0xfc]);
    }
}
