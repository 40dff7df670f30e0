//! The products of cooperative matrices that a device computes.

use crate::features::Features;
use crate::instance::Instance;
use ash::{khr, vk};
use tuff_abi::{Hardware, MatrixComponent, MatrixProduct};

/// Those that kernels can use, given the rest of `hardware`.
pub fn products(
    instance: &Instance,
    device: vk::PhysicalDevice,
    features: &Features,
    hardware: &Hardware,
) -> Vec<MatrixProduct> {
    // A shader with matrices must use Vulkan's own memory model, and have full sub-groups.
    let needed = [
        features.matrices.cooperative_matrix,
        features.memory_model.vulkan_memory_model,
        features.memory_model.vulkan_memory_model_device_scope,
    ];
    if needed.contains(&vk::FALSE) || !hardware.sub_groups.is_some_and(|groups| groups.full) {
        return Vec::new();
    }
    let functions = khr::cooperative_matrix::Instance::new(&instance.entry, &instance.raw);
    // SAFETY: `device` belongs to `instance`, and has the extension.
    let offered = unsafe { functions.get_physical_device_cooperative_matrix_properties(device) };
    let offered = offered.unwrap_or_default();
    let usable = offered.iter().filter_map(|one| product(one, hardware));
    usable.collect()
}

fn product(
    offer: &vk::CooperativeMatrixPropertiesKHR,
    hardware: &Hardware,
) -> Option<MatrixProduct> {
    let component = |ty: vk::ComponentTypeKHR| {
        let component = *MatrixComponent::ALL.get(ty.as_raw() as usize)?;
        let is_usable = match component.bytes() {
            2 if component.is_float() => hardware.half.is_some(),
            1 => hardware.int8,
            2 => hardware.int16,
            // The passes that mend 64-bit arithmetic for some drivers know nothing of matrices.
            bytes => bytes == 4,
        };
        is_usable.then_some(component)
    };
    let product = MatrixProduct {
        m: offer.m_size,
        n: offer.n_size,
        k: offer.k_size,
        a: component(offer.a_type)?,
        b: component(offer.b_type)?,
        c: component(offer.c_type)?,
        result: component(offer.result_type)?,
        saturating: offer.saturating_accumulation != vk::FALSE,
    };
    let longest = product.m.max(product.n).max(product.k);
    (offer.scope == vk::ScopeKHR::SUBGROUP && longest <= u8::MAX.into()).then_some(product)
}
