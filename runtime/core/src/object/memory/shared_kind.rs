//! The kinds of shared allocation, and what each device can do with them.

use crate::object::device::{Device, devices};
use opencl_sys::*;
use tuff_abi::Extension;
use tuff_vk_backend::{DeviceKind, Sharing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedKind {
    /// Shared virtual memory that the host must map.
    Coarse,
    /// Shared virtual memory that it need not.
    Fine,
    /// Unified shared memory in one device's own memory, which the host only copies to and from.
    Device,
    /// Unified shared memory in the host's memory.
    Host,
    /// Unified shared memory that may move between the two. Vulkan cannot move it, so it lies in the host's.
    Migratable,
}

impl SharedKind {
    const ALL: [Self; 5] = [
        Self::Coarse,
        Self::Fine,
        Self::Device,
        Self::Host,
        Self::Migratable,
    ];

    /// Those that some device has for `cl_khr_unified_svm`, by their type indices.
    pub fn of_platform() -> Vec<Self> {
        let is_offered = |&kind: &Self| devices().iter().any(|device| device.svm_type(kind) != 0);
        Self::ALL.into_iter().filter(is_offered).collect()
    }

    /// What all of `devices` that have the kind can do with it. It is 0 if none has it.
    pub fn common_type<'a>(
        self,
        devices: impl IntoIterator<Item = &'a Device>,
    ) -> cl_svm_capabilities_khr {
        let types = devices.into_iter().map(|device| device.svm_type(self));
        let offered = types.filter(|&bits| bits != 0);
        offered.reduce(|common, bits| common & bits).unwrap_or(0)
    }
}

impl Device {
    pub fn has_unified_memory_calls(&self) -> bool {
        self.declared()
            .supports(Extension::IntelUnifiedSharedMemory)
    }

    fn has_fine_grain(&self) -> bool {
        self.svm_capabilities() & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0
    }

    /// Whether it reaches any host memory by the host's own pointer, and so can take up another device's allocation.
    pub(super) fn takes_any_pointer(&self) -> bool {
        self.caps().kind == DeviceKind::Cpu
            && self.caps().import_alignment.is_some()
            && self.sharing().is_ok_and(|ways| ways == [Sharing::Same])
    }

    /// Whether it has the allocations that every such device of a context reaches. A GPU's driver chooses the
    /// address, so only the platform's first GPU that could does.
    pub(super) fn shares_with_others(&self) -> bool {
        let chooses_addresses =
            |device: &&Device| device.has_fine_grain() && !device.takes_any_pointer();
        self.takes_any_pointer() || devices().iter().find(chooses_addresses) == Some(self)
    }

    /// What it can do with allocations of a kind, in the terms of `cl_khr_unified_svm`. It is 0 if it has none.
    pub fn shared_capabilities(&self, kind: SharedKind) -> cl_svm_capabilities_khr {
        let when = |condition: bool, bits: u64| if condition { bits } else { 0 };
        let always =
            CL_SVM_CAPABILITY_INDIRECT_ACCESS_KHR | CL_SVM_CAPABILITY_DEVICE_ATOMIC_ACCESS_KHR;
        let in_host_memory = || {
            let atomics = self.svm_capabilities() & CL_DEVICE_SVM_ATOMICS != 0;
            always
                | CL_SVM_TYPE_MACRO_FINE_GRAIN_BUFFER_KHR
                | when(atomics, CL_SVM_CAPABILITY_CONCURRENT_ATOMIC_ACCESS_KHR)
        };
        let has_calls = self.has_unified_memory_calls();
        match kind {
            SharedKind::Coarse if self.svm_capabilities() != 0 => {
                always | CL_SVM_TYPE_MACRO_COARSE_GRAIN_BUFFER_KHR
            }
            SharedKind::Fine if self.has_fine_grain() => in_host_memory(),
            SharedKind::Device if has_calls => CL_SVM_TYPE_MACRO_DEVICE_KHR,
            SharedKind::Host if has_calls && self.shares_with_others() => {
                in_host_memory() | CL_SVM_CAPABILITY_HOST_OWNED_KHR
            }
            SharedKind::Migratable if has_calls && self.has_fine_grain() => {
                let across = CL_SVM_CAPABILITY_CONTEXT_ACCESS_KHR;
                let own = in_host_memory() & !(across | CL_SVM_CAPABILITY_DEVICE_UNASSOCIATED_KHR);
                own | when(self.shares_with_others(), across)
            }
            _ => 0,
        }
    }

    /// The same, if the calls of shared virtual memory work on the device, since that extension has no others.
    pub fn svm_type(&self, kind: SharedKind) -> cl_svm_capabilities_khr {
        match self.svm_capabilities() {
            0 => 0,
            _ => self.shared_capabilities(kind),
        }
    }
}
