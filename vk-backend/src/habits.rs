//! What is known of each driver beyond what Vulkan reports.

use ash::vk;
use tuff_abi::Quirks;

/// What a driver has been measured to do where Vulkan promises nothing. Arrays are half, float, double.
/// An unknown driver gets the defaults, which are slower but right everywhere.
#[derive(Debug, Default, PartialEq)]
pub struct Habits {
    pub fused_fma: [bool; 3],
    pub exact_divide_sqrt: [bool; 3],
    /// Denormals are kept without being asked for.
    pub denormals: [bool; 3],
    pub quirks: Quirks,
    /// SwiftShader reports buffer device addresses, and crashes on a shader that uses them.
    pub broken_addresses: bool,
    /// `vkCmdCopyImage` copies the wrong texels of several layers. With a region for each layer, and the
    /// regions on the heap, even some copies of one layer go astray or lose the device.
    pub broken_image_copies: bool,
    /// See [`tuff_abi::SubGroups::independent`].
    pub independent_sub_groups: bool,
}

impl Habits {
    pub fn of(driver: vk::DriverId, info: &str) -> Self {
        match driver {
            vk::DriverId::NVIDIA_PROPRIETARY => Self {
                fused_fma: [true; 3],
                exact_divide_sqrt: [false, false, true],
                denormals: [true, false, true],
                broken_image_copies: true,
                independent_sub_groups: true,
                quirks: Quirks {
                    unflushed_exact_floats: true,
                    broken_swap16: true,
                    broken_narrow_bit_count: true,
                    saturating_truncation: true,
                    costly_float_modes: true,
                    ..Quirks::default()
                },
                ..Self::default()
            },
            vk::DriverId::MESA_LLVMPIPE => {
                let mesa = mesa_major(info).unwrap_or(0);
                let fused = mesa >= 26;
                let mut habits = Self {
                    fused_fma: [false, fused, fused],
                    ..Self::default()
                };
                habits.denormals = [false, mesa == 22, mesa == 22];
                habits.exact_divide_sqrt = [false, true, true];
                habits.quirks.loop_limit = mesa < 25;
                habits.quirks.idle_loads = mesa > 22;
                habits.quirks.folded_zeros = mesa < 26;
                habits.quirks.loose_exp2 = true;
                habits.quirks.unflushed_min_max = true;
                habits
            }
            vk::DriverId::GOOGLE_SWIFTSHADER => Self {
                broken_addresses: true,
                quirks: Quirks {
                    loose_exp2: true,
                    loose_uint_to_float: true,
                    leaky_loops: true,
                    ..Quirks::default()
                },
                ..Self::default()
            },
            _ => Self::default(),
        }
    }
}

/// From text such as "Mesa 22.3.6 (LLVM 15.0.6)": old lavapipes leave `driverVersion` at 0.0.1.
fn mesa_major(info: &str) -> Option<u32> {
    info.strip_prefix("Mesa ")?.split('.').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lavapipe_is_told_apart_by_its_mesa_version() {
        let old = Habits::of(vk::DriverId::MESA_LLVMPIPE, "Mesa 22.3.6 (LLVM 15.0.6)");
        let new = Habits::of(vk::DriverId::MESA_LLVMPIPE, "Mesa 26.2.3 (LLVM 23.1.1)");
        assert!(old.quirks.loop_limit && !old.fused_fma[1] && old.denormals[2]);
        assert!(!new.quirks.loop_limit && new.fused_fma[1] && !new.denormals[2]);
    }

    #[test]
    fn an_unknown_driver_is_trusted_with_nothing() {
        assert_eq!(
            Habits::of(vk::DriverId::IMAGINATION_PROPRIETARY, ""),
            Habits::default()
        );
    }
}
