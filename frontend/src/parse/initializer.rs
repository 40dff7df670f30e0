//! Initialisers, flattened to values at byte offsets.

use super::Parser;
use crate::check::Purpose;
use crate::diagnostics::Result;
use crate::lexer::Kind as TokenKind;
use crate::source::Loc;
use crate::symbol::sym;
use crate::tree::{ExprId, Initializer};
use crate::types::{Kind, Scalar, Type};

/// An array or record that is being filled, and the part of it that comes next.
#[derive(Clone, Copy)]
struct Cursor {
    ty: Type,
    offset: u64,
    index: u64,
}

#[derive(Default)]
struct Values {
    list: Initializer,
    /// No value so far lies at or past this offset.
    end: u64,
}

impl Values {
    fn push(&mut self, offset: u64, value: ExprId) {
        self.list.push((offset, value));
        self.end = self.end.max(offset + 1);
    }

    /// Forgets the values in a part that a designator initialises afresh.
    fn clear(&mut self, offset: u64, size: u64) {
        if offset < self.end {
            self.list
                .retain(|(at, _)| !(offset..offset + size).contains(at));
        }
    }
}

impl Parser<'_> {
    /// Also gives the type, with the length of an array that had none.
    pub(super) fn initializer(&mut self, ty: Type) -> Result<(Type, Initializer)> {
        let (loc, mut values) = (self.loc(), Values::default());
        let length = if self.is(sym::LBRACE) {
            self.braced(ty, 0, &mut values)?
        } else {
            let value = self.assignment_expression()?;
            if matches!(ty.kind, Kind::Array(_)) && !self.takes_whole(ty, value) {
                return self.check.fail(
                    loc,
                    "an array's initializer must be a list in braces or a string literal",
                );
            }
            self.whole(ty, 0, value, &mut values)?
        };
        match self.check.program.types.element(ty) {
            Some((element, None)) => Ok((
                self.check.array_of(element, Some(length), loc)?,
                values.list,
            )),
            _ => Ok((ty, values.list)),
        }
    }

    fn holds_characters(&self, ty: Type) -> bool {
        let element = self
            .check
            .program
            .types
            .element(ty)
            .and_then(|(element, _)| element.scalar());
        matches!(element, Some(Scalar::Char | Scalar::UChar))
    }

    /// Whether `value` initialises all of an object of this type, rather than its first part.
    fn takes_whole(&self, ty: Type, value: ExprId) -> bool {
        match ty.kind {
            Kind::Array(_) => self.holds_characters(ty) && self.check.string_bytes(value).is_some(),
            Kind::Record(_) => self.check.ty(value).kind == ty.kind,
            _ => true,
        }
    }

    /// Initialises an object from one expression. Gives a string's length.
    fn whole(&mut self, ty: Type, offset: u64, value: ExprId, values: &mut Values) -> Result<u64> {
        let loc = self.check.loc(value);
        let (Some((element, room)), Some(bytes)) = (
            self.check.program.types.element(ty),
            self.check.string_bytes(value),
        ) else {
            values.push(
                offset,
                self.check
                    .assignment_conversion(value, ty, Purpose::Initializing)?,
            );
            return Ok(1);
        };
        let (bytes, length) = (bytes.to_vec(), bytes.len() as u64);
        if room.is_some_and(|room| room < length) {
            self.check
                .cx
                .warning(loc, "the string is too long for the array");
        }
        values.clear(offset, room.unwrap_or(0));
        for (at, byte) in (0..room.unwrap_or(length)).zip(bytes) {
            values.push(
                offset + at,
                self.check.constant(byte.into(), element.unqualified(), loc),
            );
        }
        Ok(length + 1)
    }

    /// Reads `{ ... }` for one object. Gives the number of elements that an array is given.
    fn braced(&mut self, ty: Type, offset: u64, values: &mut Values) -> Result<u64> {
        self.nested(|this| {
            let loc = this.next().loc;
            values.clear(offset, this.check.program.types.size(ty).unwrap_or(0));
            let is_string = this.peek().kind == TokenKind::String && this.holds_characters(ty) && {
                let after = this.tokens[this.at..]
                    .iter()
                    .find(|token| token.kind != TokenKind::String);
                after.is_some_and(|token| token.sym != sym::LBRACKET)
            };
            let length = match ty.is_aggregate() && !is_string {
                true => this.parts(
                    Cursor {
                        ty,
                        offset,
                        index: 0,
                    },
                    values,
                )?,
                false => this.simple(ty, offset, values, loc)?,
            };
            this.expect(sym::RBRACE).map(|()| length)
        })
    }

    /// What is between the braces of a scalar, a vector or a string.
    fn simple(&mut self, ty: Type, offset: u64, values: &mut Values, loc: Loc) -> Result<u64> {
        let mut items = Vec::new();
        while !self.is(sym::RBRACE) {
            if self.is(sym::LBRACE) && !ty.is_vector() && items.is_empty() {
                let length = self.braced(ty, offset, values)?;
                self.eat(sym::COMMA);
                return Ok(length);
            }
            items.push(self.assignment_expression()?);
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        let value = match items[..] {
            [] => self.check.constant(0, Type::INT, loc),
            _ if ty.is_vector() => self.check.vector_literal(&items, ty, true, loc)?,
            [only] => only,
            [first, excess, ..] => {
                self.check
                    .cx
                    .warning(self.check.loc(excess), "excess elements in initializer");
                first
            }
        };
        self.whole(ty, offset, value, values)
    }

    /// What is between the braces of an array or record, where inner braces may be left out.
    fn parts(&mut self, root: Cursor, values: &mut Values) -> Result<u64> {
        let mut path = vec![root];
        let (mut length, mut warned) = (0, false);
        while !self.is(sym::RBRACE) {
            if matches!(self.peek().sym, sym::DOT | sym::LBRACKET) {
                path.truncate(1);
                self.designation(&mut path)?;
            }
            let loc = self.loc();
            let value = if self.is(sym::LBRACE) {
                None
            } else {
                Some(self.assignment_expression()?)
            };
            let part = loop {
                match self.next_part(&mut path) {
                    Some(part) if value.is_some_and(|value| !self.takes_whole(part.ty, value)) => {
                        if self.part(part).is_none() {
                            return self
                                .check
                                .fail(loc, "the initializer of an empty aggregate needs braces");
                        }
                        path.push(part);
                    }
                    part => break part,
                }
            };
            match (part, value) {
                (Some(part), Some(value)) => {
                    drop(self.whole(part.ty, part.offset, value, values)?)
                }
                (Some(part), None) => drop(self.braced(part.ty, part.offset, values)?),
                (None, _) => {
                    if !std::mem::replace(&mut warned, true) {
                        self.check.cx.warning(loc, "excess elements in initializer");
                    }
                    if self.skip_to(self.at, &[sym::COMMA, sym::RBRACE]).is_err() {
                        return Err(self.expected("'}'"));
                    }
                }
            }
            length = length.max(path[0].index.saturating_add(1));
            self.advance(&mut path);
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        Ok(length)
    }

    /// The part that a cursor is at. Absent past the end, and at a flexible array member.
    fn part(&self, cursor: Cursor) -> Option<Cursor> {
        let types = &self.check.program.types;
        let (ty, offset) = match types.element(cursor.ty) {
            Some((_, Some(length))) if cursor.index >= length => return None,
            Some((element, _)) => (element, cursor.index * types.size(element)?),
            None => types
                .as_record(cursor.ty)?
                .fields
                .get(cursor.index as usize)
                .map(|field| (field.ty, field.offset))?,
        };
        types.size(ty).map(|_| Cursor {
            ty,
            offset: cursor.offset + offset,
            index: 0,
        })
    }

    /// Leaves the aggregates that are full.
    fn next_part(&self, path: &mut Vec<Cursor>) -> Option<Cursor> {
        loop {
            match self.part(*path.last()?) {
                None if path.len() > 1 => path.pop(),
                part => return part,
            };
            self.advance(path);
        }
    }

    fn advance(&self, path: &mut [Cursor]) {
        if let Some(cursor) = path.last_mut() {
            let union = self
                .check
                .program
                .types
                .as_record(cursor.ty)
                .filter(|record| record.is_union);
            cursor.index = union.map_or(cursor.index + 1, |union| union.fields.len() as u64);
        }
    }

    /// Reads `.member[index] =`, and points `path` at what it names.
    fn designation(&mut self, path: &mut Vec<Cursor>) -> Result<()> {
        loop {
            let (token, last) = (self.next(), path.len() - 1);
            let ty = path[last].ty;
            if token.sym == sym::DOT {
                let name = self.name()?;
                self.check.find_member(ty, name.sym, name.loc)?;
                // The member may lie inside anonymous ones.
                while let Some(cursor) = path.last_mut()
                    && let Some(record) = self.check.program.types.as_record(cursor.ty)
                {
                    cursor.index = record.index[&name.sym] as u64;
                    match self
                        .part(*cursor)
                        .filter(|_| record.fields[cursor.index as usize].name != name.sym)
                    {
                        Some(anonymous) => path.push(anonymous),
                        None => break,
                    }
                }
            } else {
                let Some((element, length)) = self.check.program.types.element(ty) else {
                    return Err(self.check.type_error(
                        token.loc,
                        "an array designator cannot initialize type",
                        ty,
                    ));
                };
                let most =
                    crate::limits::TYPE_BYTES / self.check.size_of(element, token.loc)?.max(1);
                match u64::try_from(self.constant_expression()?) {
                    Ok(index) if index < length.unwrap_or(most) => path[last].index = index,
                    _ => {
                        return self
                            .check
                            .fail(token.loc, "the array designator is outside the array");
                    }
                }
                self.expect(sym::RBRACKET)?;
            }
            if !matches!(self.peek().sym, sym::DOT | sym::LBRACKET) {
                return self.expect(sym::ASSIGN);
            }
            match self.part(path[path.len() - 1]) {
                Some(part) => path.push(part),
                None => {
                    return self
                        .check
                        .fail(token.loc, "a flexible array member cannot be initialized");
                }
            }
        }
    }
}
