//! Structured, lowered IR to Vulkan SPIR-V.

mod arithmetic;
mod function;
mod groups;
mod images;
mod memory;
mod quirks;
mod synchronization;
mod writer;

pub use synchronization::ANY_ORDER;

use crate::error::{Result, fail};
use crate::shader_ir::ShaderIr;
use crate::unit::Setting;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};
use tuff_abi::{Target, constant_id};
use tuff_ir::{Inst, Op as IrOp, Type};
use writer::{Id, Writer, string, write};

/// An execution mode that is newer than the `spirv` crate.
const MAXIMALLY_RECONVERGES: u32 = 6023;

/// What all of a shader's functions share.
struct Shader<'a> {
    setting: Setting<'a>,
    kernel: &'a ShaderIr,
    w: Writer,
    glsl: Id,
    functions: Vec<Id>,
    converts_to_ulong: bool,
    /// Some function packs or unpacks halves, which needs no half type.
    packs_halves: bool,
}

pub fn shader(setting: Setting, kernel: &ShaderIr) -> Result<Vec<u32>> {
    let structures = &kernel.structures;
    let mut w = Writer::default();
    w.pairs = !setting.target.hardware.int64;
    let (glsl, functions) = (w.id(), kernel.functions.iter().map(|_| w.id()).collect());
    let any = |test: fn(&Inst) -> bool| {
        (kernel.functions.iter().zip(structures)).any(|(func, structure)| {
            func.insts_of(&structure.order)
                .any(|value| test(&func[value]))
        })
    };
    let converts_to_ulong = !w.pairs && any(|inst| inst.op == IrOp::FToU && inst.ty == Type::I64);
    let packs_halves = any(|inst| matches!(inst.op, IrOp::PackHalf | IrOp::UnpackHalf));
    let mut shader = Shader {
        setting,
        kernel,
        w,
        glsl,
        functions,
        converts_to_ulong,
        packs_halves,
    };
    let mut code = Vec::new();
    for (index, structure) in structures.iter().enumerate() {
        function::emit(&mut shader, index, structure, &mut code)?;
    }
    shader.finish(&code)
}

impl Shader<'_> {
    fn finish(mut self, code: &[u32]) -> Result<Vec<u32>> {
        let (target, main) = (self.setting.target, self.functions[0]);
        let flat = self.kernel.shader.sub_group_size.is_some();
        let sizes = match flat {
            true => [
                self.w.specialized(constant_id::GROUP_ITEMS),
                self.w.int(1),
                self.w.int(1),
            ],
            false => [0, 1, 2].map(|d| self.w.specialized(constant_id::GROUP_SIZE + d)),
        };
        let reconverges = flat
            && target
                .hardware
                .sub_groups
                .is_some_and(|groups| groups.reconverge);
        let triple = self.w.vector(Type::I32, 3);
        let size = self.w.new_value(
            Op::SpecConstantComposite,
            &[triple, sizes[0], sizes[1], sizes[2]],
        );
        self.w
            .decorate(size, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
        let float_modes = self.float_modes();
        self.w.require(Capability::Shader);
        // spirv-val refuses to cast a pair of words to a pointer to a type that exists only in memory.
        for (storage, arithmetic) in [
            (Capability::StorageBuffer8BitAccess, Capability::Int8),
            (Capability::StorageBuffer16BitAccess, Capability::Int16),
        ] {
            if self.w.pairs && self.w.capabilities.contains(&storage) && needs(target, arithmetic).0
            {
                self.w.require(arithmetic);
            }
        }

        let version = target.hardware.spirv_version.min((1, 5));
        let mut words = vec![
            spirv::MAGIC_NUMBER,
            u32::from_be_bytes([0, version.0, version.1, 0]),
            0,
            self.w.id(),
            0,
        ];
        let mut extensions = std::collections::BTreeSet::new();
        for &capability in &self.w.capabilities {
            let (offered, what, extension) = needs(target, capability);
            if !offered {
                fail!(
                    Unsupported,
                    "the kernel needs {what}, which this device lacks"
                );
            }
            extensions.extend(
                extension
                    .filter(|extension| version < extension.1)
                    .map(|extension| extension.0),
            );
            write(&mut words, Op::Capability, &[&[capability as u32]]);
        }
        extensions.extend(reconverges.then_some("SPV_KHR_maximal_reconvergence"));
        extensions
            .into_iter()
            .for_each(|name| write(&mut words, Op::Extension, &[&string(name)]));
        write(
            &mut words,
            Op::ExtInstImport,
            &[&[self.glsl], &string("GLSL.std.450")],
        );
        let addressing = match self
            .w
            .capabilities
            .contains(&Capability::PhysicalStorageBufferAddresses)
        {
            true => spirv::AddressingModel::PhysicalStorageBuffer64,
            false => spirv::AddressingModel::Logical,
        };
        write(
            &mut words,
            Op::MemoryModel,
            &[&[addressing as u32, spirv::MemoryModel::GLSL450 as u32]],
        );
        let listed = self
            .w
            .variables
            .iter()
            .filter(|variable| version >= (1, 4) || variable.1 == StorageClass::Input);
        let interface: Vec<Id> = listed.map(|variable| variable.0).collect();
        let name = string(&tuff_abi::ENTRY_POINT.to_string_lossy());
        write(
            &mut words,
            Op::EntryPoint,
            &[
                &[spirv::ExecutionModel::GLCompute as u32, main],
                &name,
                &interface,
            ],
        );
        write(
            &mut words,
            Op::ExecutionMode,
            &[&[main, ExecutionMode::LocalSize as u32, 1, 1, 1]],
        );
        if reconverges {
            write(
                &mut words,
                Op::ExecutionMode,
                &[&[main, MAXIMALLY_RECONVERGES]],
            );
        }
        float_modes.into_iter().for_each(|(mode, bits)| {
            write(&mut words, Op::ExecutionMode, &[&[main, mode as u32, bits]])
        });
        Ok([&words, &self.w.annotations, &self.w.declarations, code].concat())
    }

    /// Each mode with its width. All the device's widths are named, since some tie their modes together.
    fn float_modes(&mut self) -> Vec<(ExecutionMode, u32)> {
        let target = self.setting.target;
        let mut modes = Vec::new();
        for (ty, support) in [
            (Type::F16, target.hardware.half),
            (Type::F32, Some(target.hardware.float)),
            (Type::F64, target.hardware.double),
        ] {
            let mut support = support.unwrap_or_default();
            if target.quirks.costly_float_modes {
                let has_halves =
                    self.packs_halves || self.w.capabilities.contains(&Capability::Float16);
                support.denorm_preserve_mode &= ty != Type::F16 || has_halves;
                support.round_to_even_mode &= ty != Type::F32;
            }
            for (wanted, mode, capability) in [
                (
                    support.denorm_preserve_mode,
                    ExecutionMode::DenormPreserve,
                    Capability::DenormPreserve,
                ),
                (
                    support.round_to_even_mode,
                    ExecutionMode::RoundingModeRTE,
                    Capability::RoundingModeRTE,
                ),
                (
                    support.special_values_mode,
                    ExecutionMode::SignedZeroInfNanPreserve,
                    Capability::SignedZeroInfNanPreserve,
                ),
            ] {
                if wanted {
                    self.w.require(capability);
                    modes.push((mode, ty.bits()));
                }
            }
        }
        modes
    }
}

/// An extension, and the SPIR-V version that absorbed it.
type Extension = (&'static str, (u8, u8));

/// Whether the target has a capability, what messages call it, and the extension that it comes from.
fn needs(target: &Target, capability: Capability) -> (bool, &'static str, Option<Extension>) {
    use Capability::*;
    match capability {
        Int8 => (target.hardware.int8, "8-bit integers", None),
        Int16 => (target.hardware.int16, "16-bit integers", None),
        Int64 => (target.hardware.int64, "64-bit integers", None),
        Int64Atomics => (target.hardware.atomics64, "64-bit atomics", None),
        // `GroupNonUniform` alone, which numbers the lanes, is on every Vulkan 1.1 device.
        GroupNonUniformVote
        | GroupNonUniformBallot
        | GroupNonUniformShuffle
        | GroupNonUniformArithmetic => (target.hardware.sub_groups.is_some(), "sub-groups", None),
        ShaderClockKHR
        | DotProduct
        | DotProductInput4x8BitPacked
        | AtomicFloat32AddEXT
        | AtomicFloat64AddEXT => (
            true,
            "",
            tuff_abi::il_extension(capability).map(|name| (name, (u8::MAX, 0))),
        ),
        Float16 => (target.hardware.half.is_some(), "half precision", None),
        Float64 => (
            target.supports(tuff_abi::Extension::KhrFp64),
            "double precision",
            None,
        ),
        StorageBuffer8BitAccess => (
            target.hardware.storage8,
            "8-bit storage",
            Some(("SPV_KHR_8bit_storage", (1, 5))),
        ),
        StorageBuffer16BitAccess => (target.hardware.storage16, "16-bit storage", None),
        PhysicalStorageBufferAddresses => (
            target.hardware.device_addresses,
            "buffer device addresses",
            Some(("SPV_KHR_physical_storage_buffer", (1, 5))),
        ),
        WorkgroupMemoryExplicitLayoutKHR => (
            true,
            "",
            Some(("SPV_KHR_workgroup_memory_explicit_layout", (u8::MAX, 0))),
        ),
        DenormPreserve | RoundingModeRTE | SignedZeroInfNanPreserve => {
            (true, "", Some(("SPV_KHR_float_controls", (1, 4))))
        }
        _ => (true, "", None),
    }
}
