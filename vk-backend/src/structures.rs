//! Vulkan's structures: those of `ash`, and those that are newer than its headers.

pub use ash::vk::*;
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;

pub const KHR_SHADER_FMA: &CStr = c"VK_KHR_shader_fma";

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceShaderFmaFeaturesKHR<'a> {
    s_type: StructureType,
    pub p_next: *mut c_void,
    pub shader_fma_float16: Bool32,
    pub shader_fma_float32: Bool32,
    pub shader_fma_float64: Bool32,
    chain: PhantomData<&'a ()>,
}

impl Default for PhysicalDeviceShaderFmaFeaturesKHR<'_> {
    fn default() -> Self {
        Self {
            s_type: StructureType::from_raw(1_000_579_000),
            p_next: std::ptr::null_mut(),
            shader_fma_float16: FALSE,
            shader_fma_float32: FALSE,
            shader_fma_float64: FALSE,
            chain: PhantomData,
        }
    }
}

// SAFETY: it has the layout of Vulkan's structure, which extends that one.
unsafe impl ExtendsPhysicalDeviceFeatures2 for PhysicalDeviceShaderFmaFeaturesKHR<'_> {}
// SAFETY: only a Vulkan call follows `p_next`, and each chain is linked afresh for its call.
unsafe impl Send for PhysicalDeviceShaderFmaFeaturesKHR<'_> {}
// SAFETY: as above.
unsafe impl Sync for PhysicalDeviceShaderFmaFeaturesKHR<'_> {}
