//! Which driver a device has, and what that is known to do where Vulkan promises nothing.

use ash::vk;
use tuff_abi::Driver;

/// `info` is the driver's `driverInfo`.
pub fn identify(id: vk::DriverId, info: &str) -> Driver {
    match id {
        vk::DriverId::NVIDIA_PROPRIETARY => Driver::Nvidia,
        vk::DriverId::MESA_LLVMPIPE => Driver::Lavapipe {
            mesa: mesa_major(info).unwrap_or(0),
        },
        vk::DriverId::GOOGLE_SWIFTSHADER => Driver::SwiftShader,
        vk::DriverId::MESA_RADV => Driver::Radv,
        vk::DriverId::INTEL_OPEN_SOURCE_MESA => Driver::Anv,
        vk::DriverId::MESA_TURNIP => Driver::Turnip,
        vk::DriverId::MESA_NVK => Driver::Nvk,
        // Vulkan has since renamed it `MESA_HONEYKRISP`.
        vk::DriverId::MESA_AGXV => Driver::Honeykrisp,
        vk::DriverId::MESA_V3DV => Driver::V3dv,
        vk::DriverId::MESA_PANVK => Driver::Panvk,
        vk::DriverId::IMAGINATION_OPEN_SOURCE_MESA => Driver::PowerVr,
        _ => Driver::Unknown,
    }
}

/// From text such as "Mesa 22.3.6 (LLVM 15.0.6)": old lavapipes leave `driverVersion` at 0.0.1.
fn mesa_major(info: &str) -> Option<u32> {
    info.strip_prefix("Mesa ")?.split('.').next()?.parse().ok()
}

/// What only running shaders can tell. The default assumes nothing, which is slower but right.
///
/// Probes replace the arithmetic, so that serves only where they cannot run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measured {
    pub half: Arithmetic,
    pub float: Arithmetic,
    pub double: Arithmetic,
    /// See [`tuff_abi::SubGroups::independent`].
    pub independent_sub_groups: bool,
    /// See [`tuff_abi::Hardware::accurate_exp2`]. Only trying every float can show it.
    pub accurate_exp2: bool,
}

/// See [`tuff_abi::FloatBehavior`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Arithmetic {
    pub fused_fma: bool,
    pub exact_divide_sqrt: bool,
    /// Denormals are kept without being asked for.
    pub denormals: bool,
}

impl Measured {
    pub fn of(driver: Driver) -> Self {
        match driver {
            Driver::Nvidia => Self {
                half: Arithmetic {
                    fused_fma: true,
                    exact_divide_sqrt: false,
                    denormals: true,
                },
                float: Arithmetic {
                    fused_fma: true,
                    exact_divide_sqrt: false,
                    denormals: false,
                },
                double: Arithmetic {
                    fused_fma: true,
                    exact_divide_sqrt: true,
                    denormals: true,
                },
                independent_sub_groups: true,
                accurate_exp2: true,
            },
            Driver::Lavapipe { mesa } => {
                let native = Arithmetic {
                    fused_fma: mesa >= 26,
                    exact_divide_sqrt: true,
                    denormals: mesa == 22,
                };
                Self {
                    float: native,
                    double: native,
                    ..Self::default()
                }
            }
            // Seen in their machine code.
            Driver::Anv | Driver::Nvk | Driver::Honeykrisp | Driver::Panvk => Self {
                float: Arithmetic {
                    fused_fma: true,
                    ..Arithmetic::default()
                },
                ..Self::default()
            },
            // RADV splits `Fma` on chips before RDNA2, and Turnip on all.
            _ => Self::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lavapipe_is_told_apart_by_its_mesa_version() {
        let driver = identify(vk::DriverId::MESA_LLVMPIPE, "Mesa 22.3.6 (LLVM 15.0.6)");
        assert_eq!(driver, Driver::Lavapipe { mesa: 22 });
    }

    #[test]
    fn an_unknown_driver_is_trusted_with_nothing() {
        let driver = identify(vk::DriverId::IMAGINATION_PROPRIETARY, "");
        assert_eq!(Measured::of(driver), Measured::default());
    }
}
