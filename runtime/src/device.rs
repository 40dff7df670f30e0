//! The devices on offer, and the limits that OpenCL reports for them.

use crate::settings::{self, log};
use std::sync::LazyLock;
use tuff_abi::{Profile, Target};
use tuff_vk_backend::{Adapter, Caps, DeviceKind};

pub struct Device {
    pub(crate) adapter: Adapter,
}

/// Every Vulkan device that can compute and that `TUFF_DEVICE` admits, GPUs first.
pub fn devices() -> &'static [Device] {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(discover);
    &DEVICES
}

fn discover() -> Vec<Device> {
    let profile = settings::PROFILE.value().map(|name| Profile::named(&name.to_string_lossy())).transpose();
    let adapters = profile.and_then(|profile| Adapter::enumerate(profile).map_err(|error| error.to_string()));
    let adapters = adapters.unwrap_or_else(|error| {
        log(format_args!("no devices: {error}"));
        Vec::new()
    });
    let choice = settings::DEVICE.value().map(|text| text.to_string_lossy());
    let mut devices = Vec::new();
    for (index, mut adapter) in adapters.into_iter().enumerate() {
        let name = &adapter.caps.name;
        if let Some(choice) = choice.as_deref().filter(|choice| !admits(choice, index, name)) {
            log(format_args!("TUFF_DEVICE={choice} leaves out device {index}, {name}"));
            continue;
        }
        adapter.caps.unified_memory &= !settings::STAGING.is_on();
        adapter.caps.target.double.take_if(|_| settings::FP64.value().is_some_and(|value| value == "0"));
        devices.push(Device { adapter });
    }
    if devices.is_empty() {
        log(format_args!("no Vulkan 1.1 device with a compute queue is on offer"));
    }
    devices
}

/// A short number is an index; a longer one, such as 4090, is part of a name.
fn admits(choice: &str, index: usize, name: &str) -> bool {
    match choice.parse::<usize>() {
        Ok(wanted) if choice.len() <= 2 => wanted == index,
        _ => name.to_lowercase().contains(&choice.to_lowercase()),
    }
}

impl Device {
    /// Larger structures work too, but SPIR-V allows only 255 parameters.
    pub const MAX_PARAMETER_BYTES: usize = 1024;
    pub const PRINTF_BYTES: u64 = 1 << 20;

    pub fn caps(&self) -> &Caps {
        &self.adapter.caps
    }

    pub fn target(&self) -> &Target {
        &self.caps().target
    }

    pub fn compute_units(&self) -> u32 {
        self.caps().compute_units.unwrap_or_else(|| match self.caps().kind {
            DeviceKind::Cpu => std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32),
            // Programs size their launches by this, and too many groups cost less than too few.
            DeviceKind::Discrete => 32,
            DeviceKind::Integrated | DeviceKind::Other => 8,
        })
    }

    pub fn max_group_sizes(&self) -> [u32; 3] {
        self.caps().limits.max_compute_work_group_size.map(|size| size.min(self.target().max_group_size))
    }

    /// Texels in the longest 1D image buffer.
    pub fn max_image_buffer(&self) -> u64 {
        self.caps().limits.max_texel_buffer_elements.into()
    }

    /// The width and height of the largest 1D or 2D image.
    pub fn max_image_2d(&self) -> u64 {
        let limits = &self.caps().limits;
        limits.max_image_dimension1_d.min(limits.max_image_dimension2_d).into()
    }

    pub fn max_image_3d(&self) -> u64 {
        self.caps().limits.max_image_dimension3_d.into()
    }

    pub fn max_image_layers(&self) -> u64 {
        self.caps().limits.max_image_array_layers.into()
    }

    /// The device's extensions, those of the kernel language included.
    pub fn extensions(&self) -> Vec<&'static str> {
        let host = [
            ("cl_khr_create_command_queue", true),
            ("cl_khr_device_uuid", true),
            ("cl_khr_extended_versioning", true),
            ("cl_khr_icd", true),
            ("cl_khr_il_program", true),
            ("cl_khr_image2d_from_buffer", true),
            ("cl_khr_spirv_linkonce_odr", tuff_compiler::IL_EXTENSIONS.contains(&"SPV_KHR_linkonce_odr")),
            (
                "cl_khr_spirv_no_integer_wrap_decoration",
                tuff_compiler::IL_EXTENSIONS.contains(&"SPV_KHR_no_integer_wrap_decoration"),
            ),
            ("cl_khr_suggested_local_work_size", true),
        ];
        let mut extensions = self.target().language_extensions();
        extensions.extend(host.into_iter().filter_map(|(name, offered)| offered.then_some(name)));
        extensions
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

#[cfg(test)]
mod tests {
    use super::admits;

    #[test]
    fn a_choice_is_an_index_or_part_of_a_name() {
        assert!(admits("1", 1, "llvmpipe") && !admits("1", 0, "llvmpipe (LLVM 15)"));
        assert!(admits("4090", 0, "GeForce RTX 4090") && admits("geforce", 3, "GeForce RTX 4090"));
        assert!(!admits("radeon", 0, "GeForce RTX 4090"));
    }
}
