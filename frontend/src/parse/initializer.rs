//! Initialisers, flattened to values at byte offsets.

use super::Parser;
use crate::check::Purpose;
use crate::diagnostics::Result;
use crate::lexer::Kind as TokenKind;
use crate::source::Loc;
use crate::symbol::sym;
use crate::tree::{ExprId, Initializer};
use crate::types::{Kind, Scalar, Type};
use crate::warning::Warning;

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
    /// Stores of the values that a range repeats, which are evaluated once, before all the others.
    shared: Vec<ExprId>,
}

/// GNU's `[first ... last]`. The path points at `last`, and the value is copied to the elements before it.
#[derive(Clone, Copy)]
struct Range {
    count: u64,
    stride: u64,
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
        let loc = self.loc();
        let mut values = Values::default();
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
        if let Some((_, first)) = values.list.first_mut() {
            for &store in values.shared.iter().rev() {
                *first = self.check.comma(store, *first, loc)?;
            }
        }
        match self.check.tree.types.element(ty) {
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
            .tree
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
            self.check.tree.types.element(ty),
            self.check.string_bytes(value),
        ) else {
            values.push(
                offset,
                self.check
                    .assignment_conversion(value, ty, Purpose::Initializing)?,
            );
            return Ok(1);
        };
        let bytes = bytes.to_vec();
        let length = bytes.len() as u64;
        if room.is_some_and(|room| room < length) {
            self.check.cx.warning(
                Warning::ExcessInitializers,
                loc,
                "the string is too long for the array",
            );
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
            values.clear(offset, this.check.tree.types.size(ty).unwrap_or(0));
            let is_string = this.peek().kind == TokenKind::String && this.holds_characters(ty) && {
                let after = this.input.tokens[this.input.at..]
                    .iter()
                    .find(|token| token.kind != TokenKind::String);
                after.is_some_and(|token| token.sym != sym::LBRACKET)
            };
            let length = if ty.is_aggregate() && !is_string {
                this.parts(
                    Cursor {
                        ty,
                        offset,
                        index: 0,
                    },
                    values,
                )?
            } else {
                this.simple(ty, offset, values, loc)?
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
                self.check.cx.warning(
                    Warning::ExcessInitializers,
                    self.check.loc(excess),
                    "excess elements in initializer",
                );
                first
            }
        };
        self.whole(ty, offset, value, values)
    }

    /// What is between the braces of an array or record, where inner braces may be left out.
    fn parts(&mut self, root: Cursor, values: &mut Values) -> Result<u64> {
        // The aggregates that hold the next part, outermost first. Only the first has braces of its own.
        let mut path = vec![root];
        let mut length = 0;
        let mut warned = false;
        while !self.is(sym::RBRACE) {
            let mut ranges = Vec::new();
            if matches!(self.peek().sym, sym::DOT | sym::LBRACKET) || self.at_old_designator() {
                path.truncate(1);
                ranges = self.designation(&mut path)?;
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
                (Some(part), _) if ranges.is_empty() => self.fill(part, value, values)?,
                (Some(part), _) => {
                    let mut last = Values::default();
                    self.fill(part, value, &mut last)?;
                    self.repeat(last, part, &ranges, values, loc)?;
                }
                (None, _) => {
                    if !std::mem::replace(&mut warned, true) {
                        self.check.cx.warning(
                            Warning::ExcessInitializers,
                            loc,
                            "excess elements in initializer",
                        );
                    }
                    if self
                        .skip_to(self.input.at, &[sym::COMMA, sym::RBRACE])
                        .is_err()
                    {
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

    /// Initialises `part` from `value`, or with none from the braces that come next.
    fn fill(&mut self, part: Cursor, value: Option<ExprId>, values: &mut Values) -> Result<()> {
        match value {
            Some(value) => self.whole(part.ty, part.offset, value, values)?,
            None => self.braced(part.ty, part.offset, values)?,
        };
        Ok(())
    }

    /// Adds `last`, the values of `part`, to `values` once for each element that `ranges` name.
    fn repeat(
        &mut self,
        mut last: Values,
        part: Cursor,
        ranges: &[Range],
        values: &mut Values,
        loc: Loc,
    ) -> Result<()> {
        let copies = ranges
            .iter()
            .fold(last.list.len().max(1) as u64, |total, range| {
                total.saturating_mul(range.count)
            });
        if copies.saturating_add(values.list.len() as u64) > crate::limits::TOKENS as u64 {
            return self.check.fail(loc, "the range has too many elements");
        }
        let mut starts = vec![part.offset];
        for &Range { count, stride } in ranges {
            starts = starts
                .iter()
                .flat_map(|start| (0..count).map(move |back| start - back * stride))
                .collect();
        }
        starts.sort_unstable();

        let size = self.check.tree.types.size(part.ty).unwrap_or(0);
        if starts[0] < values.end {
            values.list.retain(|&(at, _)| {
                let before = &starts[..starts.partition_point(|&start| start <= at)];
                before.last().is_none_or(|start| at >= start + size)
            });
        }
        values.shared.append(&mut last.shared);
        let is_static = self.check.function.is_none() || self.check.in_static_initializer;
        for (_, value) in &mut last.list {
            if !is_static && self.check.bits(*value).is_none() {
                let (store, read) = self.check.temporary(*value);
                values.shared.push(store);
                *value = read;
            }
        }
        for start in starts {
            for &(offset, value) in &last.list {
                values.push(offset - part.offset + start, value);
            }
        }
        Ok(())
    }

    /// The part that a cursor is at. Absent past the end, and at a flexible array member.
    fn part(&self, cursor: Cursor) -> Option<Cursor> {
        let types = &self.check.tree.types;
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
                .tree
                .types
                .as_record(cursor.ty)
                .filter(|record| record.is_union);
            cursor.index = union.map_or(cursor.index + 1, |union| union.fields.len() as u64);
        }
    }

    /// Whether GNU's `member: value` comes next.
    fn at_old_designator(&self) -> bool {
        Self::is_name(self.peek()) && self.ahead(1).sym == sym::COLON
    }

    /// Reads `.member[index] =`, and points `path` at what it names.
    fn designation(&mut self, path: &mut Vec<Cursor>) -> Result<Vec<Range>> {
        let mut ranges = Vec::new();
        if self.at_old_designator() {
            self.member_designator(path)?;
            return self.expect(sym::COLON).map(|()| ranges);
        }
        loop {
            let token = self.next();
            let last = path.len() - 1;
            if token.sym == sym::DOT {
                self.member_designator(path)?;
            } else {
                ranges.extend(self.array_designator(&mut path[last], token.loc)?);
            }
            if !matches!(self.peek().sym, sym::DOT | sym::LBRACKET) {
                // GNU C lets a single index go without the `=`.
                let may_omit = token.sym == sym::LBRACKET && last == 0;
                if !may_omit || self.is(sym::ASSIGN) {
                    self.expect(sym::ASSIGN)?;
                }
                return Ok(ranges);
            }
            let Some(part) = self.part(path[path.len() - 1]) else {
                return self
                    .check
                    .fail(token.loc, "a flexible array member cannot be initialized");
            };
            path.push(part);
        }
    }

    fn member_designator(&mut self, path: &mut Vec<Cursor>) -> Result<()> {
        let name = self.name()?;
        self.check
            .find_member(path[path.len() - 1].ty, name.sym, name.loc)?;
        // The member may lie inside anonymous ones.
        while let Some(cursor) = path.last_mut()
            && let Some(record) = self.check.tree.types.as_record(cursor.ty)
        {
            let index = record.index[&name.sym];
            cursor.index = index as u64;
            match self.part(*cursor) {
                Some(anonymous) if record.fields[index].name != name.sym => path.push(anonymous),
                _ => break,
            }
        }
        Ok(())
    }

    /// Reads from after the `[` to past the `]`.
    fn array_designator(&mut self, array: &mut Cursor, loc: Loc) -> Result<Option<Range>> {
        let Some((element, length)) = self.check.tree.types.element(array.ty) else {
            return Err(self.check.type_error(
                loc,
                "an array designator cannot initialize type",
                array.ty,
            ));
        };
        let stride = self.check.size_of(element, loc)?;
        let length = length.unwrap_or(crate::limits::TYPE_BYTES / stride.max(1));
        let first = self.constant_expression()?;
        let last = if self.eat(sym::ELLIPSIS) {
            self.constant_expression()?
        } else {
            first
        };
        if first < 0 || last >= length.into() {
            return self
                .check
                .fail(loc, "the array designator is outside the array");
        } else if first > last {
            return self
                .check
                .fail(loc, "the array designator's range is empty");
        }
        self.expect(sym::RBRACKET)?;
        array.index = last as u64;
        let count = (last - first + 1) as u64;
        Ok((count > 1).then_some(Range { count, stride }))
    }
}
