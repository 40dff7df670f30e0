//! The devices on offer, and the limits that OpenCL reports for them.

use crate::error::Result;
use crate::overrides::{ExtensionChoices, version_up_to};
use crate::{probe, settings};
use opencl_sys as cl;
use std::sync::{LazyLock, OnceLock};
use tuff_abi::{Extension, ExtensionKind, Hardware, Profile, Quirks, Support, Target, Version};
use tuff_vk_backend::{Adapter, Caps, DeviceKind, Sharing};

pub struct Device {
    pub(crate) adapter: Adapter,
    profile: Option<Profile>,
    /// The type and the version of OpenCL that it reports. Settings change these, but not how it works.
    reported_type: cl::cl_device_type,
    reported_version: Version,
    hidden_extensions: Vec<Extension>,
    declared: Target,
    measured: OnceLock<Target>,
    sharing: OnceLock<Vec<Sharing>>,
}

/// Every Vulkan device that can compute and that `TUFF_DEVICE` admits, GPUs first.
pub fn devices() -> &'static [Device] {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(discover);
    &DEVICES
}

fn discover() -> Vec<Device> {
    crate::logger::start_logging();
    let profile = settings::PROFILE
        .value()
        .map(|name| Profile::named(&name.to_string_lossy()))
        .transpose();
    let adapters = profile.clone().and_then(|profile| {
        let restrict = |hardware: &mut Hardware| {
            if let Some(profile) = &profile {
                profile.restrict(hardware);
            }
            hardware.biased_addresses |= settings::ADDRESS_BIAS.is_on();
        };
        let choose = |quirks: &mut Quirks| {
            for &(flag, is_on) in settings::workarounds() {
                quirks.set(flag, is_on);
            }
        };
        Adapter::enumerate(&restrict, &choose).map_err(|error| error.to_string())
    });
    let adapters = adapters.unwrap_or_else(|error| {
        log::warn!("no devices: {error}");
        Vec::new()
    });
    let profile = profile.unwrap_or_default();
    let choice = settings::DEVICE.value().map(|text| text.to_string_lossy());
    let chosen_type = settings::device_type();
    let chosen_version = settings::opencl_version();
    let extensions = settings::with_fp64(settings::extensions());
    let mut devices = Vec::new();
    for (index, mut adapter) in adapters.into_iter().enumerate() {
        let name = &adapter.caps.name;
        if let Some(choice) = choice
            .as_deref()
            .filter(|choice| !admits(choice, index, name))
        {
            log::warn!("TUFF_DEVICE={choice} leaves out device {index}, {name}");
            continue;
        }
        adapter.caps.unified_memory &= !settings::STAGING.is_on();
        let declared = describe(&adapter.caps, &extensions);
        let support = &declared.support;
        let own_type = match adapter.caps.kind {
            DeviceKind::Cpu => cl::CL_DEVICE_TYPE_CPU,
            _ => cl::CL_DEVICE_TYPE_GPU,
        };
        devices.push(Device {
            profile,
            reported_type: chosen_type.unwrap_or(own_type),
            reported_version: version_up_to(chosen_version.unwrap_or(support.version()), support),
            hidden_extensions: extensions.hidden.clone(),
            declared,
            measured: OnceLock::new(),
            adapter,
            sharing: OnceLock::new(),
        });
    }
    if devices.is_empty() {
        log::warn!("no Vulkan 1.1 device with a compute queue is on offer");
    }
    devices
}

fn describe(caps: &Caps, extensions: &ExtensionChoices) -> Target {
    let mut support = extensions.support(&caps.hardware);
    support.misaligned_accesses |= settings::MISALIGNED.is_on();
    support.row_sub_groups = settings::ROW_SUB_GROUPS.is_on();
    if let Some(lacking) = extensions.first_lacking(&support) {
        let name = lacking.name();
        log::warn!("TUFF_EXTENSIONS cannot show {name}: {} lacks it", caps.name);
    }
    Target {
        hardware: caps.hardware.clone(),
        support,
        quirks: caps.quirks,
        tuning: caps.tuning,
    }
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
    pub const MAX_PACKET_BYTES: u32 = 1 << 16;
    /// The sizes of a queue on the device. All share one buffer that is larger than both.
    pub const DEFAULT_QUEUE_BYTES: u32 = 256 << 10;
    pub const MAX_QUEUE_BYTES: u32 = 8 << 20;

    pub fn caps(&self) -> &Caps {
        &self.adapter.caps
    }

    pub fn reported_type(&self) -> cl::cl_device_type {
        self.reported_type
    }

    pub fn reported_version(&self) -> Version {
        self.reported_version
    }

    /// The first call on a new driver opens the device and probes it.
    pub fn target(&self) -> &Target {
        // The child of a fork must not wait for a thread of its parent's that was probing.
        if self.measured.get().is_none() && tuff_vk_backend::is_forked() {
            return &self.declared;
        }
        self.measured.get_or_init(|| {
            // The probes' kernels need what the user may have hidden.
            let mut whole = self.declared.clone();
            whole.support = Support::new(&whole.hardware, &[]);
            let mut target = probe::measure(&self.adapter, &whole);
            target.support = self.declared.support.clone();
            if let Some(profile) = &self.profile {
                profile.restrict(&mut target.hardware);
            }
            for fact in probe::describe(&target).lines() {
                log::info!("{}: {fact}", self.caps().name);
            }
            target
        })
    }

    /// [`Self::target`] without probing, for queries. Its features and limits are final, but not its quirks,
    /// how its floats behave, or the size of its sub-groups.
    pub fn declared(&self) -> &Target {
        &self.declared
    }

    /// What Tuff holds of the driver, for people to read.
    pub fn facts(&self) -> String {
        probe::describe(self.target())
    }

    /// OpenCL wants a quarter of the memory, up to 1 GiB, to be allocatable at once.
    pub fn global_memory_bytes(&self) -> u64 {
        let caps = self.caps();
        if caps.max_allocation < 1 << 30 {
            caps.memory_bytes.min(4 * caps.max_allocation)
        } else {
            caps.memory_bytes
        }
    }

    pub fn compute_units(&self) -> u32 {
        self.caps().likely_compute_units()
    }

    pub(crate) fn vulkan_group_sizes(&self) -> [u32; 3] {
        self.declared
            .hardware
            .max_group_sizes
            .map(|size| size.min(self.declared.hardware.max_group_size))
    }

    /// Texels in the longest 1D image buffer.
    pub fn max_image_buffer(&self) -> u64 {
        self.declared.hardware.images.max_buffer_texels.into()
    }

    /// The width and height of the largest 1D or 2D image.
    pub fn max_image_2d(&self) -> u64 {
        self.declared.hardware.images.max_side_2d.into()
    }

    pub fn max_image_3d(&self) -> u64 {
        self.declared.hardware.images.max_side_3d.into()
    }

    pub fn max_image_layers(&self) -> u64 {
        self.declared.hardware.images.max_layers.into()
    }

    /// The ways in which the host can have a buffer's address. Finding out opens the device.
    pub(crate) fn sharing(&self) -> Result<&[Sharing]> {
        if self.sharing.get().is_none() && self.declared.hardware.device_addresses {
            let _ = self.sharing.set(Sharing::probe(self.adapter.open()?)?);
        }
        Ok(self.sharing.get().map_or(&[], Vec::as_slice))
    }

    pub fn svm_capabilities(&self) -> cl::cl_device_svm_capabilities {
        let coarse = cl::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
        let fine = cl::CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
        self.sharing()
            .unwrap_or_default()
            .iter()
            .fold(0, |all, way| {
                all | match way {
                    // Vulkan promises no atomics between host and device, but these are the same processor.
                    Sharing::Same if self.caps().kind == DeviceKind::Cpu => {
                        coarse | fine | cl::CL_DEVICE_SVM_ATOMICS
                    }
                    Sharing::Same | Sharing::Placed => coarse | fine,
                    Sharing::Twinned => coarse,
                }
            })
    }

    /// The device's extensions, those of the kernel language included.
    pub fn extensions(&self) -> Vec<Extension> {
        let is_listed = |&extension: &Extension| match extension {
            _ if self.hidden_extensions.contains(&extension) => false,
            // Looking for clang starts a process, so it waits until someone asks.
            Extension::ExtCxxForOpenCl => settings::clang().is_some(),
            _ => extension.kind() != ExtensionKind::Feature,
        };
        self.declared.support.all().filter(is_listed).collect()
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
