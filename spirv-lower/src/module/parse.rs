//! The one pass over a module's words that fills its index.

use super::index::{EnqueuedBlock, EntryPoint, Export, FunctionInfo, Module, Position};
use super::instruction::{Id, Instruction, split_first_word};
use super::types::{Kind, Member, TypeInfo};
use crate::error::{Result, fail};
use spirv::{
    AccessQualifier, AddressingModel, Decoration, Dim, LinkageType, MemoryModel, Op, Scope,
    StorageClass,
};
use std::sync::Arc;
use tuff_abi::{Access, ImageShape};
use tuff_ir::{MatrixType, Space, Type};

const HEADER_WORDS: usize = 5;
/// The versions that are read, as the header's second word has them.
const VERSIONS: std::ops::RangeInclusive<u32> = 0x1_0000..=0x1_0600;
/// The size of a pointer, and of each type whose size OpenCL leaves open.
const POINTER_BYTES: u32 = 8;

impl Module {
    /// `specialization` gives values to specialisation constants, by `SpecId`.
    pub fn parse(mut words: Vec<u32>, specialization: &[(u32, u64)]) -> Result<Self> {
        if words.first() == Some(&spirv::MAGIC_NUMBER.swap_bytes()) {
            for word in &mut words {
                *word = word.swap_bytes();
            }
        }
        if words.len() <= HEADER_WORDS || words[0] != spirv::MAGIC_NUMBER {
            fail!(Invalid, "the header is missing");
        }
        let version = words[1];
        if !VERSIONS.contains(&version) {
            let [_, major, minor, _] = version.to_be_bytes();
            fail!(Unsupported, "SPIR-V {major}.{minor}; 1.0 to 1.6 are");
        }
        let words = Arc::new(words);
        let mut module = Self {
            words: words.clone(),
            specialization: specialization.iter().copied().collect(),
            ..Self::default()
        };
        let mut has_memory_model = false;
        let mut at = HEADER_WORDS;
        while at < words.len() {
            let inst = Instruction::at(&words, at)?;
            has_memory_model |= inst.op == Op::MemoryModel;
            if inst.op == Op::Function {
                at = module.index_function(&words, at)?;
            } else {
                module.index(&words, inst, at)?;
                at += inst.word_count();
            }
        }
        if !has_memory_model {
            fail!(Invalid, "there is no OpMemoryModel");
        }
        Ok(module)
    }

    fn index(&mut self, words: &[u32], inst: Instruction, at: Position) -> Result<()> {
        match inst.op {
            Op::MemoryModel => check_memory_model(inst)?,
            Op::ExtInstImport => {
                let id = inst.word(0)?;
                self.definitions.insert(id, at);
                if inst.string(1)? == "OpenCL.std" {
                    self.opencl_std.push(id);
                }
            }
            Op::Capability => self.capabilities.push(inst.word(0)?),
            Op::EntryPoint => self.entry_points.push(EntryPoint {
                function: inst.word(1)?,
                name: inst.string(2)?,
            }),
            Op::ExecutionMode | Op::ExecutionModeId => self.execution_modes.push(at),
            Op::String => self.strings.push(at),
            Op::Name => {
                self.names.insert(inst.word(0)?, at);
            }
            Op::Decorate | Op::DecorateId => self.decorate(inst.word(0)?, inst, at)?,
            Op::GroupDecorate => {
                let of_group = self.decorations.get(&inst.word(0)?).cloned();
                for at in of_group.unwrap_or_default() {
                    for &id in inst.from(1) {
                        self.decorate(id, Instruction::at(words, at)?, at)?;
                    }
                }
            }
            Op::Variable => {
                self.variables.push(at);
                self.definitions.insert(inst.result_id()?, at);
            }
            Op::ConstantFunctionPointerINTEL => {
                self.pointed_to.push(inst.word(2)?);
                self.definitions.insert(inst.result_id()?, at);
            }
            Op::Undef
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::Constant
            | Op::ConstantComposite
            | Op::ConstantSampler
            | Op::ConstantNull
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstant
            | Op::SpecConstantComposite
            | Op::SpecConstantOp => {
                self.definitions.insert(inst.result_id()?, at);
            }
            _ => {
                if let Some(info) = self.read_type(inst)? {
                    self.has_matrices |= matches!(info.kind, Kind::Matrix(_));
                    self.define_type(inst, info)?;
                }
            }
        }
        Ok(())
    }

    fn decorate(&mut self, id: Id, decoration: Instruction, at: Position) -> Result<()> {
        let kind = decoration.word(1)?;
        self.decorations.entry(id).or_default().push(at);
        if kind != Decoration::LinkageAttributes as u32 {
            return Ok(());
        }
        let (name, next) = decoration.string_and_end(2)?;
        let linkage = LinkageType::from_u32(decoration.word(next)?);
        if linkage == Some(LinkageType::Import) {
            self.imports.insert(id, name);
        } else {
            let repeatable = linkage != Some(LinkageType::Export);
            self.exports.insert(name, Export { id, repeatable });
        }
        Ok(())
    }

    /// Gives the position after the function.
    fn index_function(&mut self, words: &[u32], start: Position) -> Result<Position> {
        // Most of a module is here, so only these opcodes are decoded.
        const END: u32 = Op::FunctionEnd as u32;
        const LABEL: u32 = Op::Label as u32;
        const CALL: u32 = Op::FunctionCall as u32;
        const INDIRECT_CALL: u32 = Op::FunctionPointerCallINTEL as u32;
        const ENQUEUE: u32 = Op::EnqueueKernel as u32;
        const VARIABLE: u32 = Op::Variable as u32;

        let mut info = FunctionInfo::default();
        let mut at = start;
        loop {
            let (opcode, word_count) = split_first_word(words.get(at).copied().unwrap_or(0));
            match opcode {
                _ if word_count == 0 => fail!(Invalid, "the function at word {start} has no end"),
                END => break,
                LABEL => info.has_body = true,
                CALL => info.callees.push(Instruction::at(words, at)?.word(2)?),
                INDIRECT_CALL => info.indirect_calls += 1,
                ENQUEUE => {
                    let inst = Instruction::at(words, at)?;
                    self.blocks.push(EnqueuedBlock {
                        function: inst.word(8)?,
                        size: inst.word(10)?,
                    });
                }
                VARIABLE => {
                    let bytes = self.variable_bytes(Instruction::at(words, at)?);
                    info.private_bytes = info.private_bytes.saturating_add(bytes);
                }
                _ => {}
            }
            info.instructions += 1;
            at += word_count;
        }
        info.words = start..at;
        let id = Instruction::at(words, start)?.result_id()?;
        self.functions.insert(id, info);
        Ok(at + 1)
    }

    /// A type may refer only to earlier ones, so redefining one is the only way to make a cycle. That
    /// is allowed of pointers alone, whose size does not depend on their pointee.
    fn define_type(&mut self, inst: Instruction, info: TypeInfo) -> Result<()> {
        let is_pointer = |info: &TypeInfo| matches!(info.kind, Kind::Pointer { .. });
        let may_redefine = is_pointer(&info);
        match self.types.insert(inst.word(0)?, info) {
            Some(old) if !(may_redefine && is_pointer(&old)) => {
                Err(inst.malformed("defines a type again"))
            }
            _ => Ok(()),
        }
    }

    /// `None` if the instruction declares no type.
    fn read_type(&self, inst: Instruction) -> Result<Option<TypeInfo>> {
        let pointer_sized = |kind: Kind| single(kind, POINTER_BYTES);
        let scalar = |ty: Type| single(Kind::Scalar(ty), ty.bytes());
        Ok(Some(match inst.op {
            Op::TypeVoid => empty(Kind::Void),
            Op::TypeOpaque | Op::TypeFunction => empty(Kind::Opaque),
            Op::TypeBool => single(Kind::Scalar(Type::Bool), 1),
            Op::TypeInt | Op::TypeFloat => match (inst.op, inst.word(1)?) {
                (Op::TypeInt, bits @ (8 | 16 | 32 | 64)) => scalar(Type::int(bits / 8)),
                (Op::TypeFloat, 16) => scalar(Type::F16),
                (Op::TypeFloat, 32) => scalar(Type::F32),
                (Op::TypeFloat, 64) => scalar(Type::F64),
                (_, bits) => fail!(Unsupported, "numbers of {bits} bits"),
            },
            Op::TypeVector => self.vector(inst.word(1)?, inst.word(2)?)?,
            Op::TypeArray => self.array(inst.word(1)?, inst.word(2)?)?,
            Op::TypeStruct => {
                let packed = self.is_decorated(inst.word(0)?, Decoration::CPacked);
                self.structure(inst.from(1), packed)?
            }
            Op::TypePointer => pointer_sized(Kind::Pointer {
                space: space(inst.word(1)?)?,
                pointee: inst.word(2)?,
            }),
            // No type has the id 0.
            Op::TypeForwardPointer => pointer_sized(Kind::Pointer {
                space: space(inst.word(1)?)?,
                pointee: 0,
            }),
            Op::TypeImage => pointer_sized(image(inst)?),
            Op::TypeSampler => pointer_sized(Kind::Sampler),
            Op::TypeSampledImage => TypeInfo {
                part_count: 2,
                ..pointer_sized(Kind::SampledImage(inst.word(1)?))
            },
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId => pointer_sized(Kind::Handle),
            Op::TypeQueue => pointer_sized(Kind::Queue),
            Op::TypePipe => match access(inst.word(1)?) {
                Access::Write => pointer_sized(Kind::Pipe(Access::Write)),
                _ => pointer_sized(Kind::Pipe(Access::Read)),
            },
            Op::TypeCooperativeMatrixKHR => single(self.matrix(inst)?, Type::I32.bytes()),
            Op::TypePipeStorage => fail!(Unsupported, "program-scope pipes"),
            _ => return Ok(None),
        }))
    }

    fn matrix(&self, inst: Instruction) -> Result<Kind> {
        let small = |index: usize| {
            let number = self.scalar(inst.word(index)?);
            match number.and_then(|number| u8::try_from(number).ok()) {
                Some(number) => Ok(number),
                None => fail!(
                    Unsupported,
                    "a cooperative matrix whose sizes are not small constants"
                ),
            }
        };
        let component = match self.ty(inst.word(1)?)?.kind {
            Kind::Scalar(ty) if ty != Type::Bool => ty,
            _ => return Err(inst.malformed("has components that are not numbers")),
        };
        if small(2)? != Scope::Subgroup as u8 {
            fail!(
                Unsupported,
                "a cooperative matrix whose scope is not the sub-group"
            );
        }
        Ok(Kind::Matrix(MatrixType {
            is_float: component.is_float(),
            bytes: component.bytes() as u8,
            rows: small(3)?,
            columns: small(4)?,
            role: small(5)?,
        }))
    }

    fn vector(&self, element: Id, lanes: u32) -> Result<TypeInfo> {
        let Kind::Scalar(ty) = self.ty(element)?.kind else {
            fail!(Unsupported, "vectors of pointers")
        };
        if !(2..=16).contains(&lanes) {
            fail!(Invalid, "a vector has {lanes} components");
        }
        let count = lanes.into();
        let size = ty.bytes() * lanes.next_power_of_two();
        Ok(TypeInfo {
            part_count: count,
            ..single(Kind::Sequence { element, count }, size)
        })
    }

    fn array(&self, element: Id, length: Id) -> Result<TypeInfo> {
        let Some(count) = self.scalar(length) else {
            fail!(Unsupported, "an array whose length is a computed constant");
        };
        let each = self.ty(element)?;
        Ok(TypeInfo {
            kind: Kind::Sequence { element, count },
            size: each.size.saturating_mul(count),
            align: each.align,
            part_count: each.part_count.saturating_mul(count),
        })
    }

    fn structure(&self, types: &[Id], packed: bool) -> Result<TypeInfo> {
        let round_up = |size: u64, align: u32| {
            size.checked_next_multiple_of(align.into())
                .unwrap_or(u64::MAX)
        };
        let mut members = Vec::new();
        let mut end = 0;
        let mut align = 1;
        let mut part_count = 0u64;
        for &ty in types {
            let info = self.ty(ty)?;
            let own_align = if packed { 1 } else { info.align };
            let offset = round_up(end, own_align);
            members.push(Member { ty, offset });
            end = offset.saturating_add(info.size);
            align = align.max(own_align);
            part_count = part_count.saturating_add(info.part_count);
        }
        Ok(TypeInfo {
            kind: Kind::Struct(members),
            size: round_up(end, align),
            align,
            part_count,
        })
    }
}

fn check_memory_model(inst: Instruction) -> Result<()> {
    let addressing = AddressingModel::from_u32(inst.word(0)?);
    let is_opencl = inst.word(1)? == MemoryModel::OpenCL as u32;
    match addressing {
        Some(AddressingModel::Physical64) if is_opencl => Ok(()),
        Some(AddressingModel::Physical32) if is_opencl => {
            fail!(
                Unsupported,
                "32-bit addressing; devices have 64-bit addresses"
            )
        }
        _ => fail!(
            Invalid,
            "not an OpenCL module: it lacks the Physical64 OpenCL memory model"
        ),
    }
}

/// A type of one part, aligned to its size.
fn single(kind: Kind, size: u32) -> TypeInfo {
    TypeInfo {
        kind,
        size: size.into(),
        align: size,
        part_count: 1,
    }
}

fn empty(kind: Kind) -> TypeInfo {
    TypeInfo {
        kind,
        size: 0,
        align: 1,
        part_count: 0,
    }
}

fn space(class: u32) -> Result<Space> {
    Ok(match StorageClass::from_u32(class) {
        // The reader copies built-in variables to private ones.
        Some(StorageClass::Function | StorageClass::Private | StorageClass::Input) => {
            Space::Private
        }
        Some(StorageClass::Workgroup) => Space::Local,
        Some(
            StorageClass::CrossWorkgroup
            | StorageClass::DeviceOnlyALTERA
            | StorageClass::HostOnlyALTERA
            | StorageClass::CodeSectionINTEL,
        ) => Space::Global,
        Some(StorageClass::UniformConstant) => Space::Constant,
        Some(StorageClass::Generic) => Space::Generic,
        _ => fail!(Unsupported, "storage class {class}"),
    })
}

fn access(qualifier: u32) -> Access {
    match AccessQualifier::from_u32(qualifier) {
        Some(AccessQualifier::WriteOnly) => Access::Write,
        Some(AccessQualifier::ReadWrite) => Access::ReadWrite,
        _ => Access::Read,
    }
}

fn image(inst: Instruction) -> Result<Kind> {
    let dimensions = Dim::from_u32(inst.word(2)?);
    let arrayed = inst.word(4)? != 0;
    let multisampled = inst.word(5)? != 0;
    let shape = match (dimensions, arrayed, multisampled) {
        (Some(Dim::Dim1D), false, false) => ImageShape::D1,
        (Some(Dim::Dim1D), true, false) => ImageShape::D1Array,
        (Some(Dim::Dim2D), false, false) => ImageShape::D2,
        (Some(Dim::Dim2D), true, false) => ImageShape::D2Array,
        (Some(Dim::Dim3D), false, false) => ImageShape::D3,
        (Some(Dim::DimBuffer), false, false) => ImageShape::D1Buffer,
        _ => fail!(Unsupported, "multisampled, cube and rectangle images"),
    };
    let qualifier = inst.optional(8);
    Ok(Kind::Image(shape, qualifier.map_or(Access::Read, access)))
}
