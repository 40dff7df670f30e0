//! The physical devices.

use crate::caps::Caps;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::features::Features;
use crate::instance::Instance;
use crate::os;
use crate::process::exit;
use ash::vk;
use parking_lot::Mutex;
use std::ffi::CStr;
use std::sync::Arc;
use tuff_abi::{Hardware, Quirks};

/// A physical device with a compute queue.
pub struct Adapter {
    instance: Arc<Instance>,
    raw: vk::PhysicalDevice,
    features: Features,
    pub caps: Caps,
    opened: Mutex<Option<Arc<Device>>>,
}

/// What can be done with a format. Each use includes copying to and from it.
#[derive(Clone, Copy, Debug, Default)]
pub struct FormatSupport {
    pub sampled: bool,
    /// With a linear filter.
    pub filtered: bool,
    pub storage: bool,
    pub uniform_texels: bool,
    pub storage_texels: bool,
}

impl Adapter {
    /// Every device that can compute, the fastest kinds first, with what `restrict` leaves of its hardware.
    /// `choose` may change the workarounds that the table has for its driver.
    pub fn enumerate(
        restrict: &dyn Fn(&mut Hardware),
        choose: &dyn Fn(&mut Quirks),
    ) -> Result<Vec<Adapter>> {
        let entry = load_vulkan()?;
        // SAFETY: the call has no preconditions.
        let loader_version =
            unsafe { entry.try_enumerate_instance_version() }?.ok_or(Error::NoDriver)?;
        let version = loader_version.min(vk::API_VERSION_1_3);
        let application = vk::ApplicationInfo::default()
            .engine_name(c"Tuff")
            .api_version(version);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let mut extensions = Vec::new();
        // Without this the loader hides drivers that have only a subset of Vulkan, as MoltenVK does.
        if offers(&entry, ash::khr::portability_enumeration::NAME) {
            extensions.push(ash::khr::portability_enumeration::NAME.as_ptr());
            info.flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        let mut messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(
                vk::DebugUtilsMessageSeverityFlagsEXT::ERROR
                    | vk::DebugUtilsMessageSeverityFlagsEXT::WARNING,
            )
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::GENERAL)
            .pfn_user_callback(Some(log_loader_message));
        if log::log_enabled!(log::Level::Warn) && offers(&entry, ash::ext::debug_utils::NAME) {
            extensions.push(ash::ext::debug_utils::NAME.as_ptr());
            info = info.push_next(&mut messenger);
        }
        let info = info.enabled_extension_names(&extensions);
        // SAFETY: `info` and what it points to outlive the call.
        let raw = unsafe { entry.create_instance(&info, None) }?;
        let instance = Arc::new(Instance { raw, entry });

        let mut adapters = Vec::new();
        // SAFETY: the instance is live.
        for raw in unsafe { instance.raw.enumerate_physical_devices() }? {
            let skip = |reason: &dyn std::fmt::Display| {
                // SAFETY: the physical device belongs to the instance.
                let properties = unsafe { instance.raw.get_physical_device_properties(raw) };
                let name = properties.device_name_as_c_str().unwrap_or_default();
                log::warn!("{} is left out: {reason}", name.to_string_lossy());
            };
            let mut features = match Features::query(&instance.raw, raw, version) {
                Ok(Some(features)) => features,
                Ok(None) => {
                    skip(&"it is older than Vulkan 1.1");
                    continue;
                }
                Err(error) => {
                    skip(&error);
                    continue;
                }
            };
            let Some(caps) = Caps::derive(&instance, raw, &features, restrict, choose) else {
                skip(&"it has no compute queue");
                continue;
            };
            features.keep_only(&caps.hardware);
            adapters.push(Adapter {
                instance: instance.clone(),
                raw,
                features,
                caps,
                opened: Mutex::new(None),
            });
        }
        exit::get_ahead();
        adapters.sort_by_key(|adapter| adapter.caps.kind);
        Ok(adapters)
    }

    /// The logical device, made on first use and again after it is lost.
    pub fn open(&self) -> Result<Arc<Device>> {
        if exit::is_forked() {
            return Err(Error::Forked);
        }
        let mut opened = self.opened.lock();
        match &*opened {
            Some(device) if !device.is_lost() => Ok(device.clone()),
            _ => {
                let device = Device::new(&self.instance, self.raw, &self.features, &self.caps)?;
                let device = opened.insert(Arc::new(device));
                exit::watch(Arc::<Device>::downgrade(device));
                Ok(device.clone())
            }
        }
    }

    /// Whether a view can reorder an image's channels. Only a driver with the portability subset may lack that.
    pub fn has_swizzles(&self) -> bool {
        !self.features.has(ash::khr::portability_subset::NAME)
            || self.features.portability.image_view_format_swizzle != vk::FALSE
    }

    pub fn format_support(&self, format: vk::Format) -> FormatSupport {
        use vk::FormatFeatureFlags as F;
        if exit::has_begun() {
            return FormatSupport::default();
        }
        // SAFETY: the physical device belongs to the instance.
        let properties = unsafe {
            self.instance
                .raw
                .get_physical_device_format_properties(self.raw, format)
        };
        let image = |usage| {
            properties
                .optimal_tiling_features
                .contains(usage | F::TRANSFER_SRC | F::TRANSFER_DST)
        };
        let floats = [
            vk::Format::R32_SFLOAT,
            vk::Format::R32G32_SFLOAT,
            vk::Format::R32G32B32A32_SFLOAT,
        ];
        FormatSupport {
            sampled: image(F::SAMPLED_IMAGE),
            filtered: image(F::SAMPLED_IMAGE_FILTER_LINEAR)
                && (self.caps.hardware.images.filters_floats || !floats.contains(&format)),
            storage: image(F::STORAGE_IMAGE),
            uniform_texels: properties.buffer_features.contains(F::UNIFORM_TEXEL_BUFFER),
            storage_texels: properties.buffer_features.contains(F::STORAGE_TEXEL_BUFFER),
        }
    }
}

fn load_vulkan() -> Result<ash::Entry> {
    // SAFETY: loading a Vulkan library runs only its own initialisers.
    let load = |name| unsafe { ash::Entry::load_from(name) }.ok();
    // SAFETY: as above.
    unsafe { ash::Entry::load() }.or_else(|error| {
        let other = os::OTHER_LOADERS.iter().find_map(load);
        other.ok_or_else(|| Error::NoLoader(error.to_string()))
    })
}

fn offers(entry: &ash::Entry, extension: &CStr) -> bool {
    // SAFETY: the call has no preconditions.
    let offered = unsafe { entry.enumerate_instance_extension_properties(None) };
    offered
        .unwrap_or_default()
        .iter()
        .any(|offer| offer.extension_name_as_c_str() == Ok(extension))
}

/// Only the loader knows of a driver that is installed and fails to load. It tells as it makes the instance.
unsafe extern "system" fn log_loader_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut std::ffi::c_void,
) -> vk::Bool32 {
    // SAFETY: the data and its message last for the call.
    if let Some(message) = unsafe { data.as_ref().and_then(|data| data.message_as_c_str()) } {
        log::warn!("the Vulkan loader says: {}", message.to_string_lossy());
    }
    vk::FALSE
}
