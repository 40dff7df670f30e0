//! The sections of a SPIR-V module, with types and constants made once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Capability, Decoration, Op, StorageClass};
use std::collections::BTreeSet;
use tuff_ir::Type;

pub type Id = u32;

pub fn write(section: &mut Vec<u32>, op: Op, parts: &[&[u32]]) {
    section.push((parts.iter().map(|part| part.len() as u32).sum::<u32>() + 1) << 16 | op as u32);
    parts
        .iter()
        .for_each(|part| section.extend_from_slice(part));
}

pub fn string(text: &str) -> Vec<u32> {
    let mut words = vec![0; text.len() / 4 + 1];
    text.bytes()
        .enumerate()
        .for_each(|(index, byte)| words[index / 4] |= u32::from(byte) << (index % 4 * 8));
    words
}

#[derive(Default)]
pub struct Writer {
    last_id: Id,
    pub capabilities: BTreeSet<Capability>,
    pub annotations: Vec<u32>,
    pub declarations: Vec<u32>,
    /// Each module-scope variable.
    pub variables: Vec<(Id, StorageClass)>,
    unique: FxHashMap<(Op, SmallVec<[u32; 4]>), Id>,
    scalars: [Id; 9],
    /// An `i64` is a vector of two words.
    pub pairs: bool,
}

impl Writer {
    pub fn id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        write(
            &mut self.annotations,
            Op::Decorate,
            &[&[id, decoration as u32], operands],
        );
    }

    pub fn decorate_member(
        &mut self,
        id: Id,
        member: u32,
        decoration: Decoration,
        operands: &[u32],
    ) {
        write(
            &mut self.annotations,
            Op::MemberDecorate,
            &[&[id, member, decoration as u32], operands],
        );
    }

    /// A type that is distinct from any other, so that it can be decorated.
    pub fn new_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.id();
        write(&mut self.declarations, op, &[&[id], operands]);
        id
    }

    /// A constant or variable. `operands` begin with its type.
    pub fn new_value(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.id();
        write(
            &mut self.declarations,
            op,
            &[&[operands[0], id], &operands[1..]],
        );
        id
    }

    /// What `make` gave the first time that this key was asked for.
    pub fn once(&mut self, op: Op, key: &[u32], make: impl FnOnce(&mut Self) -> Id) -> Id {
        let key = (op, key.into());
        if let Some(&id) = self.unique.get(&key) {
            return id;
        }
        let id = make(self);
        self.unique.insert(key, id);
        id
    }

    pub fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        self.once(op, operands, |writer| writer.new_type(op, operands))
    }

    pub fn value(&mut self, op: Op, operands: &[u32]) -> Id {
        self.once(op, operands, |writer| writer.new_value(op, operands))
    }

    pub fn scalar(&mut self, ty: Type) -> Id {
        if self.scalars[ty as usize] == 0 {
            self.scalars[ty as usize] = match ty {
                Type::Void => self.new_type(Op::TypeVoid, &[]),
                Type::Bool => self.new_type(Op::TypeBool, &[]),
                Type::I64 if self.pairs => self.vector(Type::I32, 2),
                _ if ty.is_float() => self.new_type(Op::TypeFloat, &[ty.bits()]),
                _ => self.new_type(Op::TypeInt, &[ty.bits(), 0]),
            };
            self.capabilities.extend(match ty {
                // The narrow integers are only ever in memory, and each kind of that has its capability.
                Type::I64 if !self.pairs => Some(Capability::Int64),
                Type::F16 => Some(Capability::Float16),
                Type::F64 => Some(Capability::Float64),
                _ => None,
            });
        }
        self.scalars[ty as usize]
    }

    /// One lane gives the scalar type.
    pub fn vector(&mut self, ty: Type, lanes: u32) -> Id {
        let scalar = self.scalar(ty);
        if lanes == 1 {
            scalar
        } else {
            self.ty(Op::TypeVector, &[scalar, lanes])
        }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.ty(Op::TypePointer, &[class as u32, pointee])
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let id = self.scalar(ty);
        match ty.bits() {
            1 => self.value(
                if bits == 0 {
                    Op::ConstantFalse
                } else {
                    Op::ConstantTrue
                },
                &[id],
            ),
            64 if self.pairs => {
                let [low, high] = [bits, bits >> 32].map(|word| self.int(word as u32));
                self.value(Op::ConstantComposite, &[id, low, high])
            }
            64 => self.value(Op::Constant, &[id, bits as u32, (bits >> 32) as u32]),
            _ => self.value(Op::Constant, &[id, bits as u32]),
        }
    }

    pub fn int(&mut self, value: u32) -> Id {
        self.constant(Type::I32, value.into())
    }

    /// The 32-bit specialisation constant with this id.
    pub fn specialized(&mut self, spec_id: u32) -> Id {
        self.once(Op::SpecConstant, &[spec_id], |writer| {
            let ty = writer.scalar(Type::I32);
            let id = writer.new_value(Op::SpecConstant, &[ty, 1]);
            writer.decorate(id, Decoration::SpecId, &[spec_id]);
            id
        })
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let pointer = self.pointer(class, pointee);
        let id = self.new_value(Op::Variable, &[pointer, class as u32]);
        self.variables.push((id, class));
        id
    }

    pub fn descriptor(
        &mut self,
        class: StorageClass,
        binding: u32,
        ty: Id,
        decorations: &[Decoration],
    ) -> Id {
        self.once(Op::Variable, &[class as u32, binding, ty], |w| {
            let variable = w.variable(class, ty);
            w.decorate(variable, Decoration::DescriptorSet, &[0]);
            w.decorate(variable, Decoration::Binding, &[binding]);
            decorations
                .iter()
                .for_each(|&decoration| w.decorate(variable, decoration, &[]));
            variable
        })
    }

    /// A new `Block` structure, from each member's offset and type.
    pub fn block(&mut self, members: &[(u32, Id)]) -> Id {
        let id = self.new_type(
            Op::TypeStruct,
            &members.iter().map(|member| member.1).collect::<Vec<_>>(),
        );
        self.decorate(id, Decoration::Block, &[]);
        (0..).zip(members).for_each(|(index, member)| {
            self.decorate_member(id, index, Decoration::Offset, &[member.0])
        });
        id
    }
}
