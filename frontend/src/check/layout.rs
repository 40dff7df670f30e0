//! Derived types: pointers, arrays, and the layout of structures and unions.

use super::Checker;
use crate::diagnostics::Result;
use crate::limits;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::types::{Field, Layout, Record, RecordId, Scalar, Type};

/// What attributes say about a record's or a member's place.
#[derive(Clone, Copy, Default)]
pub struct Packing {
    pub packed: bool,
    /// The least alignment.
    pub aligned: Option<u32>,
}

pub struct Member {
    pub name: Symbol,
    pub loc: Loc,
    pub ty: Type,
    pub packing: Packing,
}

impl Checker<'_> {
    pub fn pointer_to(&mut self, pointee: Type, loc: Loc) -> Result<Type> {
        if pointee.is_unstorable() {
            return Err(self.type_error(loc, "cannot make a pointer to type", pointee));
        }
        self.check_depth(self.tree.types.depth(pointee), loc)?;
        let default = self.language.default_space();
        Ok(self
            .tree
            .types
            .pointer(pointee.within(pointee.space.unwrap_or(default))))
    }

    pub fn array_of(&mut self, element: Type, length: Option<u64>, loc: Loc) -> Result<Type> {
        if element.is_unstorable() {
            return Err(self.type_error(loc, "cannot make an array of type", element));
        }
        self.check_depth(self.tree.types.depth(element), loc)?;
        if self
            .size_of(element, loc)?
            .max(1)
            .saturating_mul(length.unwrap_or(0))
            > limits::TYPE_BYTES
        {
            return self.fail(loc, "array is too large");
        }
        Ok(self.tree.types.array(element, length))
    }

    fn check_depth(&mut self, inner: u16, loc: Loc) -> Result<()> {
        if inner >= limits::TYPE_DEPTH {
            return self.fail(
                loc,
                format!("types are nested more than {} deep", limits::TYPE_DEPTH),
            );
        }
        Ok(())
    }

    pub fn new_record(&mut self, is_union: bool, name: Symbol) -> RecordId {
        self.tree.types.records.push(Record {
            is_union,
            name,
            tagged: name != sym::EMPTY,
            fields: Vec::new(),
            layout: None,
            index: Default::default(),
            has_const: false,
            has_pointer: false,
            has_bool: false,
        });
        RecordId(self.tree.types.records.len() as u32 - 1)
    }

    /// `pack` is the greatest alignment that `#pragma pack` allows a member.
    pub fn complete_record(
        &mut self,
        id: RecordId,
        members: &[Member],
        packing: Packing,
        pack: Option<u32>,
    ) {
        let is_union = self.tree.types.record(id).is_union;
        let mut layout = Layout {
            size: 0,
            alignment: packing.aligned.unwrap_or(1),
            depth: 1,
        };
        for (index, member) in members.iter().enumerate() {
            let Ok(size) = self.member_size(member, index + 1 == members.len()) else {
                continue;
            };
            let types = &self.tree.types;
            let natural = if packing.packed || member.packing.packed {
                1
            } else {
                types.alignment(member.ty)
            };
            let alignment = natural
                .max(member.packing.aligned.unwrap_or(1))
                .min(pack.unwrap_or(u32::MAX));
            let offset = if is_union {
                0
            } else {
                layout.size.next_multiple_of(alignment.into())
            };
            if offset + size > limits::TYPE_BYTES {
                self.cx.error(member.loc, "structure is too large");
                break;
            }
            layout = Layout {
                size: layout.size.max(offset + size),
                alignment: layout.alignment.max(alignment),
                depth: layout.depth.max(types.depth(member.ty) + 1),
            };
            self.add_field(
                id,
                Field {
                    name: member.name,
                    ty: member.ty,
                    offset,
                },
                member.loc,
            );
        }
        layout.size = layout.size.next_multiple_of(layout.alignment.into());
        self.tree.types.records[id.0 as usize].layout = Some(layout);
    }

    fn member_size(&mut self, member: &Member, is_last: bool) -> Result<u64> {
        let ty = member.ty;
        let loc = member.loc;
        if ty.space.is_some() {
            return self.fail(loc, "a member cannot have an address space");
        }
        let base = self.tree.types.base(ty);
        if ty.is_unstorable() || base.kind == Type::EVENT.kind || base.matrix().is_some() {
            return Err(self.type_error(
                loc,
                "a structure or union cannot have a member of type",
                ty,
            ));
        }
        self.check_depth(self.tree.types.depth(ty), loc)?;
        self.require_half(ty, loc)?;
        match self.tree.types.element(ty) {
            Some((_, None)) if is_last => Ok(0),
            _ => self.size_of(ty, loc),
        }
    }

    fn add_field(&mut self, id: RecordId, field: Field, loc: Loc) {
        let types = &self.tree.types;
        let base = types.base(field.ty);
        let inner = types.as_record(base);
        let has_const = base.has(Type::CONST) || inner.is_some_and(|inner| inner.has_const);
        let has_pointer = base.is_pointer() || inner.is_some_and(|inner| inner.has_pointer);
        let has_bool =
            base.scalar() == Some(Scalar::Bool) || inner.is_some_and(|inner| inner.has_bool);
        let mut names: Vec<Symbol> = match inner {
            Some(inner) if field.name == sym::EMPTY => inner.index.keys().copied().collect(),
            _ => vec![field.name],
        };
        names.sort_unstable();
        let record = &mut self.tree.types.records[id.0 as usize];
        record.has_const |= has_const;
        record.has_pointer |= has_pointer;
        record.has_bool |= has_bool;
        record.fields.push(field);
        for name in names {
            if record.index.insert(name, record.fields.len() - 1).is_some() {
                self.cx
                    .error(loc, format!("duplicate member '{}'", self.cx.name(name)));
            }
        }
    }
}
