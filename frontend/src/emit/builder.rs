//! The sections of a SPIR-V module, with its types and constants made once each.

use crate::types::{Scalar, Space};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Capability, Decoration, LinkageType, Op, StorageClass};
use std::collections::BTreeSet;

pub type Id = u32;

/// Stands for the result of a `void` expression, or of one that has failed. No instruction has this id.
pub const NO_VALUE: Id = 0;

/// 1.4 is the first with unroll counts, pointer comparisons, and signed and unsigned texels.
const VERSION: u32 = 0x0001_0400;

/// The import of OpenCL.std.
pub const STD: Id = 1;

pub fn push(words: &mut Vec<u32>, op: Op, parts: &[&[u32]]) {
    let length = 1 + parts.iter().map(|part| part.len()).sum::<usize>();
    assert!(length <= 0xFFFF, "{op:?} has too many operands for SPIR-V");
    words.push((length as u32) << 16 | op as u32);
    for part in parts {
        words.extend_from_slice(part);
    }
}

pub fn string(text: &str) -> Vec<u32> {
    let mut words = vec![0; text.len() / 4 + 1];
    for (at, byte) in text.bytes().enumerate() {
        words[at / 4] |= u32::from(byte) << (8 * (at % 4));
    }
    words
}

pub fn storage_class(space: Space) -> u32 {
    (match space {
        Space::Private => StorageClass::Function,
        Space::Global => StorageClass::CrossWorkgroup,
        Space::Local => StorageClass::Workgroup,
        Space::Constant => StorageClass::UniformConstant,
        Space::Generic => StorageClass::Generic,
    }) as u32
}

#[derive(Default)]
pub struct Builder {
    ids: u32,
    capabilities: BTreeSet<u32>,
    pub entry_points: Vec<u32>,
    pub execution_modes: Vec<u32>,
    pub strings: Vec<u32>,
    pub names: Vec<u32>,
    pub decorations: Vec<u32>,
    /// Types, constants and variables.
    pub globals: Vec<u32>,
    pub declarations: Vec<u32>,
    pub definitions: Vec<u32>,
    made: FxHashMap<SmallVec<[u32; 4]>, Id>,
    /// By scalar and lane count; 0 until made.
    numbers: [[Id; 17]; 12],
}

impl Builder {
    pub fn id(&mut self) -> Id {
        self.ids += 1;
        STD + self.ids
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability as u32);
    }

    /// A type, or with `ty` a constant. Equal operands give the same id.
    pub fn intern(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let key: SmallVec<[u32; 4]> = [op as u32]
            .into_iter()
            .chain(ty)
            .chain(operands.iter().copied())
            .collect();
        if let Some(&id) = self.made.get(&key) {
            return id;
        }
        let id = self.global(op, ty, operands);
        self.made.insert(key, id);
        id
    }

    pub fn global(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let id = self.id();
        push(&mut self.globals, op, &[ty.as_slice(), &[id], operands]);
        id
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        push(
            &mut self.decorations,
            Op::Decorate,
            &[&[id, decoration as u32], operands],
        );
    }

    pub fn name(&mut self, id: Id, name: &str) {
        if !name.is_empty() && name.len() <= crate::limits::NAME_BYTES {
            push(&mut self.names, Op::Name, &[&[id], &string(name)]);
        }
    }

    pub fn link(&mut self, id: Id, name: &str, linkage: LinkageType) {
        self.require(Capability::Linkage);
        self.decorate(
            id,
            Decoration::LinkageAttributes,
            &[&string(name)[..], &[linkage as u32]].concat(),
        );
    }

    pub fn number(&mut self, scalar: Scalar, lanes: u8) -> Id {
        let known = self.numbers[scalar as usize][usize::from(lanes)];
        if known != 0 {
            return known;
        }
        let capability = match scalar {
            _ if lanes > 4 => Capability::Vector16,
            Scalar::Char | Scalar::UChar => Capability::Int8,
            Scalar::Short | Scalar::UShort => Capability::Int16,
            Scalar::Half => Capability::Float16Buffer,
            Scalar::Double => Capability::Float64,
            _ => Capability::Int64,
        };
        self.require(capability);
        let id = match scalar {
            _ if lanes > 1 => {
                let element = self.number(scalar, 1);
                self.intern(Op::TypeVector, None, &[element, lanes.into()])
            }
            Scalar::Bool => self.intern(Op::TypeBool, None, &[]),
            _ if scalar.is_float() => self.intern(Op::TypeFloat, None, &[scalar.bits()]),
            _ => self.intern(Op::TypeInt, None, &[scalar.bits(), 0]),
        };
        self.numbers[scalar as usize][usize::from(lanes)] = id;
        id
    }

    pub fn pointer(&mut self, space: Space, pointee: Id) -> Id {
        if space == Space::Generic {
            self.require(Capability::GenericPointer);
        }
        self.intern(Op::TypePointer, None, &[storage_class(space), pointee])
    }

    /// SPIR-V has no empty array; an empty structure stands for one.
    pub fn array(&mut self, element: Id, length: u64) -> Id {
        if length == 0 {
            return self.intern(Op::TypeStruct, None, &[]);
        }
        let length = self.size(length);
        self.intern(Op::TypeArray, None, &[element, length])
    }

    /// The same bits in every lane.
    pub fn constant(&mut self, scalar: Scalar, lanes: u8, bits: u64) -> Id {
        let ty = Some(self.number(scalar, lanes));
        match scalar.bytes() {
            _ if lanes > 1 => {
                let lane = self.constant(scalar, 1, bits);
                self.intern(Op::ConstantComposite, ty, &[lane; 16][..lanes.into()])
            }
            _ if scalar == Scalar::Bool => self.intern(
                if bits != 0 {
                    Op::ConstantTrue
                } else {
                    Op::ConstantFalse
                },
                ty,
                &[],
            ),
            8 => self.intern(Op::Constant, ty, &[bits as u32, (bits >> 32) as u32]),
            _ => self.intern(
                Op::Constant,
                ty,
                &[bits as u32 & u32::MAX >> (32 - scalar.bits())],
            ),
        }
    }

    pub fn word(&mut self, value: u32) -> Id {
        self.constant(Scalar::UInt, 1, value.into())
    }

    pub fn size(&mut self, value: u64) -> Id {
        self.constant(Scalar::ULong, 1, value)
    }

    pub fn null(&mut self, ty: Id) -> Id {
        self.intern(Op::ConstantNull, Some(ty), &[])
    }

    pub fn finish(mut self) -> Vec<u32> {
        let generator = 0;
        let bound = self.id();
        let schema = 0;
        let mut words = vec![spirv::MAGIC_NUMBER, VERSION, generator, bound, schema];
        self.capabilities.extend(
            [Capability::Addresses, Capability::Kernel, Capability::Int64].map(|c| c as u32),
        );
        if self.entry_points.is_empty() {
            self.require(Capability::Linkage);
        }
        for &capability in &self.capabilities {
            push(&mut words, Op::Capability, &[&[capability]]);
        }
        let extensions: BTreeSet<_> = self
            .capabilities
            .iter()
            .filter_map(|&number| tuff_abi::il_extension(Capability::from_u32(number)?))
            .collect();
        for name in extensions {
            push(&mut words, Op::Extension, &[&string(name)]);
        }
        push(
            &mut words,
            Op::ExtInstImport,
            &[&[STD], &string("OpenCL.std")],
        );
        let model = [
            spirv::AddressingModel::Physical64 as u32,
            spirv::MemoryModel::OpenCL as u32,
        ];
        push(&mut words, Op::MemoryModel, &[&model]);
        let preamble = [
            words,
            self.entry_points,
            self.execution_modes,
            self.strings,
            self.names,
            self.decorations,
        ];
        [
            preamble.concat(),
            self.globals,
            self.declarations,
            self.definitions,
        ]
        .concat()
    }
}
