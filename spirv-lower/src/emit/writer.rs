//! The sections of a SPIR-V module, with types and constants made once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Capability, Decoration, Op, StorageClass};
use std::collections::BTreeSet;
use tuff_ir::{MatrixType, Opaque, Type};

pub type Id = u32;

/// Appends an instruction whose operands are `parts`, joined.
pub fn write(section: &mut Vec<u32>, op: Op, parts: &[&[u32]]) {
    let words = 1 + parts.iter().map(|part| part.len() as u32).sum::<u32>();
    section.push(words << 16 | op as u32);
    for part in parts {
        section.extend_from_slice(part);
    }
}

/// A literal string, which ends with a zero byte.
pub fn string(text: &str) -> Vec<u32> {
    let mut words = vec![0; text.len() / 4 + 1];
    for (index, byte) in text.bytes().enumerate() {
        words[index / 4] |= u32::from(byte) << (index % 4 * 8);
    }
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
    types: FxHashMap<Type, Id>,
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

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub fn has_type(&self, ty: Type) -> bool {
        self.types.contains_key(&ty)
    }

    /// Appends to `code` an instruction with a new result.
    pub fn step(&mut self, code: &mut Vec<u32>, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        write(code, op, &[&[ty, id], operands]);
        id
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

    /// SPIR-V's form of any type but an image or sampler. `images.rs` makes those, from what is bound.
    pub fn of(&mut self, ty: Type) -> Id {
        if let Some(&id) = self.types.get(&ty) {
            return id;
        }
        let id = match ty {
            Type::Void => self.new_type(Op::TypeVoid, &[]),
            Type::Bool => self.new_type(Op::TypeBool, &[]),
            Type::I64 if self.pairs => self.vector(Type::I32, 2),
            Type::Vector(..) => self.vector(ty.lane(), ty.lanes()),
            Type::Opaque(Opaque::Matrix(matrix)) => self.matrix(matrix),
            _ if ty.is_float() => self.new_type(Op::TypeFloat, &[ty.bits()]),
            _ => self.new_type(Op::TypeInt, &[ty.bits(), 0]),
        };
        // The narrow integers are only ever in memory, and each kind of that has its own capability.
        match ty {
            Type::I64 if !self.pairs => self.require(Capability::Int64),
            Type::F16 => self.require(Capability::Float16),
            Type::F64 => self.require(Capability::Float64),
            _ => {}
        }
        self.types.insert(ty, id);
        id
    }

    fn matrix(&mut self, matrix: MatrixType) -> Id {
        self.require(Capability::CooperativeMatrixKHR);
        match matrix.component() {
            Type::I8 => self.require(Capability::Int8),
            Type::I16 => self.require(Capability::Int16),
            _ => {}
        }
        let component = self.of(matrix.component());
        let numbers = [
            spirv::Scope::Subgroup as u8,
            matrix.rows,
            matrix.columns,
            matrix.role,
        ];
        let numbers = numbers.map(|number| self.int(number.into()));
        self.new_type(
            Op::TypeCooperativeMatrixKHR,
            &[&[component], &numbers[..]].concat(),
        )
    }

    pub fn vector(&mut self, lane: Type, lanes: u32) -> Id {
        let lane = self.of(lane);
        self.ty(Op::TypeVector, &[lane, lanes])
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.ty(Op::TypePointer, &[class as u32, pointee])
    }

    /// The only constant vector or matrix is that of zeros.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let id = self.of(ty);
        let [low, high] = [bits as u32, (bits >> 32) as u32];
        match ty {
            Type::Vector(..) => self.value(Op::ConstantNull, &[id]),
            Type::Opaque(Opaque::Matrix(matrix)) => {
                let zero = self.constant(matrix.component(), 0);
                self.value(Op::ConstantComposite, &[id, zero])
            }
            Type::Bool if bits == 0 => self.value(Op::ConstantFalse, &[id]),
            Type::Bool => self.value(Op::ConstantTrue, &[id]),
            Type::I64 if self.pairs => {
                let words = [id, self.int(low), self.int(high)];
                self.value(Op::ConstantComposite, &words)
            }
            Type::I64 | Type::F64 => self.value(Op::Constant, &[id, low, high]),
            _ => self.value(Op::Constant, &[id, low]),
        }
    }

    pub fn int(&mut self, value: u32) -> Id {
        self.constant(Type::I32, value.into())
    }

    /// The 32-bit specialisation constant with this id.
    pub fn specialized(&mut self, spec_id: u32) -> Id {
        self.once(Op::SpecConstant, &[spec_id], |writer| {
            let ty = writer.of(Type::I32);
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
            for &decoration in decorations {
                w.decorate(variable, decoration, &[]);
            }
            variable
        })
    }

    /// A new `Block` structure, from each member's offset and type.
    pub fn block(&mut self, members: &[(u32, Id)]) -> Id {
        let types: Vec<Id> = members.iter().map(|&(_, ty)| ty).collect();
        let id = self.new_type(Op::TypeStruct, &types);
        self.decorate(id, Decoration::Block, &[]);
        for (index, &(offset, _)) in (0..).zip(members) {
            self.decorate_member(id, index, Decoration::Offset, &[offset]);
        }
        id
    }
}
