//! The module's variables, and the constants that initialise them.

use super::Emitter;
use super::builder::{Id, storage_class};
use super::place::Memory;
use crate::tree::{Data, GlobalId, Linkage};
use crate::types::{POINTER_BYTES, Scalar, Space, Type};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, LinkageType, Op, StorageClass};

/// Elements in one array constant, and members in one structure: both well within SPIR-V's limits.
const RUN: u64 = 16_000;

#[derive(Default)]
pub struct Variables {
    declared: FxHashMap<GlobalId, Variable>,
    inputs: FxHashMap<BuiltIn, Id>,
    /// The variables whose addresses each initialiser holds.
    pub pointees: FxHashMap<Id, Vec<Id>>,
}

#[derive(Clone, Copy)]
pub struct Variable {
    id: Id,
    /// The type that it was given, which follows its initialiser.
    stored: Id,
}

impl Emitter<'_> {
    pub(super) fn variable(&mut self, id: GlobalId) -> Variable {
        let global = &self.tree[id];
        if let Some(&variable) = self.variables.declared.get(&id) {
            return variable;
        }
        // An initialiser that leads back to its own variable names it ahead of its declaration. SPIR-V has no
        // way to say that; Tuff's reader takes it.
        let own = self.module.id();
        self.variables
            .declared
            .insert(id, Variable { id: own, stored: 0 });
        if !self.descend(global.loc) {
            return self.variables.declared[&id];
        }
        let zeros = Data::default();
        let data = global
            .data
            .as_ref()
            .or((global.defined && global.ty.space() != Space::Local).then_some(&zeros));
        let variable = self.declare(own, global.ty, global.alignment, data);
        let name = self.cx.name(global.name);
        self.module.name(variable.id, &name);
        if !global.defined && !self.linkable {
            self.cx.error(
                global.loc,
                format!("variable '{name}' is used but never defined"),
            );
        } else if global.linkage == Linkage::External && self.linkable {
            self.module.link(
                variable.id,
                &name,
                if global.defined {
                    LinkageType::Export
                } else {
                    LinkageType::Import
                },
            );
        }
        self.variables.declared.insert(id, variable);
        self.depth -= 1;
        variable
    }

    pub(super) fn declare(
        &mut self,
        id: Id,
        ty: Type,
        alignment: u32,
        data: Option<&Data>,
    ) -> Variable {
        let (stored, initializer) = match data {
            Some(data)
                if !data.addresses.is_empty() || data.bytes.iter().any(|&byte| byte != 0) =>
            {
                let (stored, value) = self.data(data, self.size(ty), self.unit(ty));
                (stored, Some(value))
            }
            _ => {
                let stored = self.memory_type(ty);
                (stored, data.map(|_| self.module.null(stored)))
            }
        };
        let pointer = self.module.pointer(ty.space(), stored);
        super::builder::push(
            &mut self.module.globals,
            Op::Variable,
            &[
                &[pointer, id, storage_class(ty.space())],
                initializer.as_slice(),
            ],
        );
        self.module
            .decorate(id, Decoration::Alignment, &[alignment]);
        if ty.space() == Space::Constant {
            self.module.decorate(id, Decoration::Constant, &[]);
        }
        for (_, base) in data.iter().flat_map(|data| &data.addresses) {
            let pointee = self.variables.declared.get(base).copied();
            self.variables
                .pointees
                .entry(id)
                .or_default()
                .extend(pointee.map(|pointee| pointee.id));
        }
        Variable { id, stored }
    }

    /// A variable as an object of its C type.
    pub(super) fn variable_memory(
        &mut self,
        variable: Variable,
        ty: Type,
        alignment: u32,
    ) -> Memory {
        self.body.variables.push(variable.id);
        let pointer = if variable.stored == self.memory_type(ty) {
            variable.id
        } else {
            self.recast(variable.id, ty)
        };
        Memory::new(pointer, ty, alignment)
    }

    /// The type and the constant for `size` bytes: arrays of `unit`, with addresses between them.
    fn data(&mut self, data: &Data, size: u64, unit: Scalar) -> (Id, Id) {
        let aligned = data
            .addresses
            .iter()
            .all(|(at, _)| at.is_multiple_of(unit.bytes().into()));
        let unit = if aligned { unit } else { Scalar::UChar };
        let mut pieces = Vec::new();
        let mut at = 0;
        for &(offset, base) in &data.addresses {
            self.runs(data, at..offset, unit, &mut pieces);
            pieces.push(self.address_constant(base, data.number(offset, POINTER_BYTES)));
            at = offset + POINTER_BYTES;
        }
        self.runs(data, at..size, unit, &mut pieces);
        while pieces.len() > 1 {
            pieces = pieces
                .chunks(RUN as usize)
                .map(|members| self.packed(members))
                .collect();
        }
        pieces[0]
    }

    fn packed(&mut self, members: &[(Id, Id)]) -> (Id, Id) {
        let (types, values): (Vec<Id>, Vec<Id>) = members.iter().copied().unzip();
        let ty = self.module.global(Op::TypeStruct, None, &types);
        self.module.decorate(ty, Decoration::CPacked, &[]);
        (
            ty,
            self.module.global(Op::ConstantComposite, Some(ty), &values),
        )
    }

    fn runs(
        &mut self,
        data: &Data,
        range: std::ops::Range<u64>,
        unit: Scalar,
        pieces: &mut Vec<(Id, Id)>,
    ) {
        let element = self.module.number(unit, 1);
        let bytes = u64::from(unit.bytes());
        for start in range.clone().step_by((RUN * bytes) as usize) {
            let count = RUN.min((range.end - start) / bytes);
            let ty = self.module.array(element, count);
            if start >= data.bytes.len() as u64 {
                pieces.push((ty, self.module.null(ty)));
                continue;
            }
            let values = (0..count).map(|index| {
                self.module
                    .constant(unit, 1, data.number(start + index * bytes, bytes))
            });
            let values: Vec<Id> = values.collect();
            pieces.push((
                ty,
                self.module.global(Op::ConstantComposite, Some(ty), &values),
            ));
        }
    }

    fn address_constant(&mut self, base: GlobalId, displacement: u64) -> (Id, Id) {
        let variable = self.variable(base);
        let ty = self.pointer_to(Type::VOID.within(self.tree[base].ty.space()));
        let start = self.module.intern(
            Op::SpecConstantOp,
            Some(ty),
            &[Op::Bitcast as u32, variable.id],
        );
        if displacement == 0 {
            return (ty, start);
        }
        let operands = [
            Op::PtrAccessChain as u32,
            start,
            self.module.size(displacement),
        ];
        (
            ty,
            self.module.intern(Op::SpecConstantOp, Some(ty), &operands),
        )
    }

    /// The value of a built-in variable.
    pub(super) fn input(&mut self, builtin: BuiltIn, ty: Id) -> Id {
        let module = &mut self.module;
        let variable = *self.variables.inputs.entry(builtin).or_insert_with(|| {
            let pointer = module.intern(Op::TypePointer, None, &[StorageClass::Input as u32, ty]);
            let variable =
                module.global(Op::Variable, Some(pointer), &[StorageClass::Input as u32]);
            module.decorate(variable, Decoration::BuiltIn, &[builtin as u32]);
            module.decorate(variable, Decoration::Constant, &[]);
            variable
        });
        self.body.variables.push(variable);
        self.op(Op::Load, ty, &[variable])
    }
}
