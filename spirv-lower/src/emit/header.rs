//! The start of a module: its version, capabilities, extensions, entry point and execution modes.

use super::capabilities::Requirement;
use super::float_controls;
use super::shader::Shader;
use super::writer::{Id, string, write};
use crate::error::{Result, fail};
use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, MemoryModel, Op, StorageClass,
};
use std::collections::BTreeSet;
use tuff_abi::constant_id;
use tuff_ir::Type;

/// The newest version that Tuff writes. Later ones drop the `WorkgroupSize` built-in.
const NEWEST: (u8, u8) = (1, 5);

pub fn emit(shader: &mut Shader) -> Result<Vec<u32>> {
    let hardware = &shader.setting.target.hardware;
    let version = hardware.spirv_version.min(NEWEST);
    let reconverges = shader.ir.shader.sub_group_size.is_some()
        && hardware.sub_groups.is_some_and(|groups| groups.reconverge);
    declare_group_size(shader);
    let float_modes = float_controls::execution_modes(shader);
    add_implied_capabilities(shader);

    let version_word = u32::from_be_bytes([0, version.0, version.1, 0]);
    let id_bound = shader.w.id();
    let mut words = vec![spirv::MAGIC_NUMBER, version_word, 0, id_bound, 0];
    let mut extensions = BTreeSet::new();
    for &capability in &shader.w.capabilities {
        let requirement = Requirement::of(capability, shader.setting.target);
        if let Some(feature) = requirement.missing {
            fail!(
                Unsupported,
                "the kernel needs {feature}, which this device lacks"
            );
        }
        extensions.extend(requirement.extension_in(version));
        write(&mut words, Op::Capability, &[&[capability as u32]]);
    }
    extensions.extend(reconverges.then_some("SPV_KHR_maximal_reconvergence"));
    for name in extensions {
        write(&mut words, Op::Extension, &[&string(name)]);
    }
    write(
        &mut words,
        Op::ExtInstImport,
        &[&[shader.glsl], &string("GLSL.std.450")],
    );
    write_entry_point(shader, version, &mut words);

    let main = shader.functions[0];
    // The built-in of `declare_group_size` overrides this.
    write(
        &mut words,
        Op::ExecutionMode,
        &[&[main, ExecutionMode::LocalSize as u32, 1, 1, 1]],
    );
    if reconverges {
        write(
            &mut words,
            Op::ExecutionMode,
            &[&[main, ExecutionMode::MaximallyReconvergesKHR as u32]],
        );
    }
    words.extend(float_modes);
    Ok(words)
}

fn write_entry_point(shader: &Shader, version: (u8, u8), words: &mut Vec<u32>) {
    let addressing = if shader.w.has(Capability::PhysicalStorageBufferAddresses) {
        AddressingModel::PhysicalStorageBuffer64
    } else {
        AddressingModel::Logical
    };
    let memory = if shader.ir.has_matrices {
        MemoryModel::Vulkan
    } else {
        MemoryModel::GLSL450
    };
    write(
        words,
        Op::MemoryModel,
        &[&[addressing as u32, memory as u32]],
    );
    // Before SPIR-V 1.4 the interface lists only inputs and outputs.
    let interface: Vec<Id> = (shader.w.variables.iter())
        .filter(|&&(_, class)| version >= (1, 4) || class == StorageClass::Input)
        .map(|&(id, _)| id)
        .collect();
    let name = string(&tuff_abi::ENTRY_POINT.to_string_lossy());
    let model = spirv::ExecutionModel::GLCompute as u32;
    write(
        words,
        Op::EntryPoint,
        &[&[model, shader.functions[0]], &name, &interface],
    );
}

fn declare_group_size(shader: &mut Shader) {
    let w = &mut shader.w;
    // See `lower_group_rows`.
    let is_one_row = shader.ir.shader.sub_group_size.is_some() || shader.setting.variant.one_row;
    let [x, y, z] = if is_one_row {
        [w.specialized(constant_id::GROUP_ITEMS), w.int(1), w.int(1)]
    } else {
        [0, 1, 2].map(|axis| w.specialized(constant_id::GROUP_SIZE + axis))
    };
    let triple = w.vector(Type::I32, 3);
    let size = w.new_value(Op::SpecConstantComposite, &[triple, x, y, z]);
    w.decorate(size, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
}

fn add_implied_capabilities(shader: &mut Shader) {
    let hardware = &shader.setting.target.hardware;
    let w = &mut shader.w;
    w.require(Capability::Shader);
    if shader.ir.has_matrices {
        w.require(Capability::VulkanMemoryModel);
        w.require(Capability::VulkanMemoryModelDeviceScope);
    }
    // spirv-val refuses to cast a pair of words to a pointer to a type that exists only in memory.
    for (storage, arithmetic, is_offered) in [
        (
            Capability::StorageBuffer8BitAccess,
            Capability::Int8,
            hardware.int8,
        ),
        (
            Capability::StorageBuffer16BitAccess,
            Capability::Int16,
            hardware.int16,
        ),
    ] {
        if w.pairs && w.has(storage) && is_offered {
            w.require(arithmetic);
        }
    }
}
