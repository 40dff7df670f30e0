//! What each capability of a shader asks of the device and of the module.

use spirv::Capability;
use tuff_abi::{Extension, Target};

/// A version later than any.
const NEVER: (u8, u8) = (u8::MAX, 0);

pub struct Requirement {
    /// What messages call the feature, if the device lacks it.
    pub missing: Option<&'static str>,
    /// The extension that it comes from, and the SPIR-V version that absorbed that.
    extension: Option<(&'static str, (u8, u8))>,
}

impl Requirement {
    pub fn of(capability: Capability, target: &Target) -> Self {
        let lacking = feature(capability, target).filter(|&(_, is_offered)| !is_offered);
        Self {
            missing: lacking.map(|(name, _)| name),
            extension: extension(capability),
        }
    }

    /// The extension that a module of this version must declare.
    pub fn extension_in(&self, version: (u8, u8)) -> Option<&'static str> {
        let (name, absorbed) = self.extension?;
        (version < absorbed).then_some(name)
    }
}

/// For a capability that a program can ask for on any device: its name, and whether the device has it.
/// The passes use the others only where they are offered.
fn feature(capability: Capability, target: &Target) -> Option<(&'static str, bool)> {
    use Capability::*;
    let hardware = &target.hardware;
    Some(match capability {
        Int8 => ("8-bit integers", hardware.int8),
        Int16 => ("16-bit integers", hardware.int16),
        Int64 => ("64-bit integers", hardware.int64),
        Int64Atomics => ("64-bit atomics", hardware.atomics64),
        // `GroupNonUniform` alone, which numbers the lanes, is on every Vulkan 1.1 device.
        GroupNonUniformVote
        | GroupNonUniformBallot
        | GroupNonUniformShuffle
        | GroupNonUniformArithmetic => ("sub-groups", hardware.sub_groups.is_some()),
        Float16 => ("half precision", hardware.half.is_some()),
        Float64 => (
            "double precision (TUFF_FP64=1 offers it in software)",
            target.supports(Extension::KhrFp64),
        ),
        StorageBuffer8BitAccess => ("8-bit storage", hardware.storage8),
        StorageBuffer16BitAccess => ("16-bit storage", hardware.storage16),
        PhysicalStorageBufferAddresses => ("buffer device addresses", hardware.device_addresses),
        _ => return None,
    })
}

fn extension(capability: Capability) -> Option<(&'static str, (u8, u8))> {
    use Capability::*;
    Some(match capability {
        ShaderClockKHR
        | CooperativeMatrixKHR
        | DotProduct
        | DotProductInput4x8BitPacked
        | AtomicFloat32AddEXT
        | AtomicFloat64AddEXT => (tuff_abi::il_extension(capability)?, NEVER),
        VulkanMemoryModel => ("SPV_KHR_vulkan_memory_model", (1, 5)),
        FMAKHR => ("SPV_KHR_fma", NEVER),
        FloatControls2 => ("SPV_KHR_float_controls2", NEVER),
        StorageBuffer8BitAccess => ("SPV_KHR_8bit_storage", (1, 5)),
        PhysicalStorageBufferAddresses => ("SPV_KHR_physical_storage_buffer", (1, 5)),
        WorkgroupMemoryExplicitLayoutKHR => ("SPV_KHR_workgroup_memory_explicit_layout", NEVER),
        DenormPreserve | RoundingModeRTE | SignedZeroInfNanPreserve => {
            ("SPV_KHR_float_controls", (1, 4))
        }
        _ => return None,
    })
}
