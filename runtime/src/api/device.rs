//! The devices on offer, and their facts.

use crate::error::{Result, call};
use std::fmt;
use tuff_core as rt;

/// A Vulkan device that can compute.
#[derive(Clone, Copy, PartialEq)]
pub struct Device(pub(super) &'static rt::Device);

impl Eq for Device {}

/// What a [`Device`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A driver that runs on the CPU.
    Cpu,
    /// Any other, such as a virtual GPU.
    Other,
}

impl Device {
    /// Every device, GPUs first.
    pub fn all() -> Vec<Device> {
        rt::devices().iter().map(Device).collect()
    }

    /// The first of [`Self::all`].
    pub fn first() -> Result<Device> {
        let none = || {
            fault!(
                CL_DEVICE_NOT_FOUND,
                "there is no Vulkan device; TUFF_LOG=1 says why"
            )
        };
        call(|| rt::devices().first().map(Device).ok_or_else(none))
    }

    /// As its driver gives it.
    pub fn name(self) -> &'static str {
        &self.0.caps().name
    }

    /// Whether it is a GPU, and of which kind.
    pub fn kind(self) -> DeviceKind {
        match self.0.caps().kind {
            rt::DeviceKind::Discrete => DeviceKind::Discrete,
            rt::DeviceKind::Integrated => DeviceKind::Integrated,
            rt::DeviceKind::Cpu => DeviceKind::Cpu,
            rt::DeviceKind::Other => DeviceKind::Other,
        }
    }

    /// Its maker's PCI or Khronos number, such as 0x10de for NVIDIA.
    pub fn vendor_id(self) -> u32 {
        self.0.caps().vendor_id
    }

    /// The Vulkan driver's name and version.
    pub fn driver(self) -> &'static str {
        &self.0.caps().driver
    }

    /// Vulkan's `deviceUUID`, by which other APIs know it.
    pub fn uuid(self) -> [u8; 16] {
        self.0.caps().uuid
    }

    /// The major and minor version of OpenCL that it has.
    pub fn opencl_version(self) -> (u32, u32) {
        let version = self.0.reported_version();
        (version.major, version.minor)
    }

    /// The names of its OpenCL extensions.
    pub fn extensions(self) -> Vec<&'static str> {
        let extensions = self.0.extensions().into_iter();
        extensions.map(|extension| extension.name()).collect()
    }

    /// Whether it has an OpenCL extension, such as `cl_khr_fp16` for halves or `cl_khr_fp64` for doubles.
    pub fn has_extension(self, name: &str) -> bool {
        self.extensions().contains(&name)
    }

    /// Whether it has an optional feature of OpenCL C 3.0, such as `__opencl_c_subgroups`.
    pub fn has_feature(self, name: &str) -> bool {
        let support = &self.0.declared().support;
        support
            .of_kind(tuff_abi::ExtensionKind::Feature)
            .any(|feature| feature.name() == name)
    }

    /// Its multiprocessors. This is a guess where the driver does not tell.
    pub fn compute_units(self) -> usize {
        self.0.compute_units() as usize
    }

    /// Its highest clock, where that is known.
    pub fn clock_mhz(self) -> Option<u32> {
        Some(self.0.caps().figures().clock_mhz).filter(|&mhz| mhz != 0)
    }

    /// The most work-items in a work-group.
    pub fn max_group_size(self) -> usize {
        self.0.declared().hardware.max_group_size as usize
    }

    /// The most along each axis of a work-group.
    pub fn max_group_sides(self) -> [usize; 3] {
        [self.max_group_size(); 3]
    }

    /// Work-groups run best if their size is a multiple of this.
    pub fn group_size_multiple(self) -> usize {
        self.0.caps().subgroup_size as usize
    }

    /// The memory for buffers and images.
    pub fn memory_bytes(self) -> u64 {
        self.0.global_memory_bytes()
    }

    /// The size of the largest buffer.
    pub fn max_buffer_bytes(self) -> u64 {
        self.0.caps().max_allocation
    }

    /// The `local` memory of one work-group.
    pub fn local_memory_bytes(self) -> usize {
        self.0.declared().hardware.local_memory_bytes as usize
    }

    /// Whether buffers lie in the host's memory, so that a map copies nothing.
    pub fn has_unified_memory(self) -> bool {
        self.0.caps().unified_memory
    }

    /// The longest side of a 1D or 2D image.
    pub fn max_image_side(self) -> usize {
        self.0.max_image_2d() as usize
    }

    /// The longest side of a 3D image.
    pub fn max_image_side_3d(self) -> usize {
        self.0.max_image_3d() as usize
    }

    /// The most layers in an array of images.
    pub fn max_image_layers(self) -> usize {
        self.0.max_image_layers() as usize
    }

    /// The most texels in a 1D image over a buffer.
    pub fn max_image_buffer_texels(self) -> usize {
        self.0.max_image_buffer() as usize
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
