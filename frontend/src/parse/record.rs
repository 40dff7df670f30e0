//! Structure, union and enumeration specifiers.

use super::Parser;
use super::attribute::Attributes;
use super::declarator::Naming;
use crate::check::{Binding, Member, Storage, Tag};
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::tree::Spelling;
use crate::types::{Kind, Scalar, Type};
use crate::warning::Warning;

impl Parser<'_> {
    /// The attributes and the tag after `struct`, `union` or `enum`.
    fn tag(&mut self, attributes: &mut Attributes) -> Result<(Symbol, Loc)> {
        self.attributes(attributes)?;
        if self.is(sym::LBRACE) || self.is(sym::COLON) {
            Ok((sym::EMPTY, self.loc()))
        } else {
            self.name().map(|name| (name.sym, name.loc))
        }
    }

    fn wrong_tag<T>(&mut self, name: Symbol, loc: Loc) -> Result<T> {
        self.check.fail(
            loc,
            format!(
                "{} was declared as another kind of tag",
                self.check.quote(name)
            ),
        )
    }

    pub(super) fn record_specifier(&mut self, is_union: bool) -> Result<Type> {
        let mut attributes = Attributes::default();
        let (name, loc) = self.tag(&mut attributes)?;
        let declares = self.is(sym::LBRACE) || self.is(sym::SEMICOLON);
        let id = match if declares {
            self.check.tags.get_here(name)
        } else {
            self.check.tags.get(name)
        } {
            Some(Tag::Record(id)) if self.check.tree.types.record(id).is_union == is_union => id,
            Some(_) => return self.wrong_tag(name, loc),
            None => self.check.new_record(is_union, name),
        };
        if name != sym::EMPTY && (declares || self.check.tags.get(name).is_none()) {
            self.check.tags.set(name, Tag::Record(id));
        }
        self.obey_pragmas();
        let pack = self.pack;
        if self.eat(sym::LBRACE) {
            let mut members = Vec::new();
            while !self.is(sym::RBRACE) && !self.at_end() {
                self.recovering(&[sym::SEMICOLON, sym::RBRACE], |this| {
                    this.member_declaration(&mut members)
                })?;
                self.eat(sym::SEMICOLON);
            }
            self.expect(sym::RBRACE)?;
            self.attributes(&mut attributes)?;
            if self.check.tree.types.record(id).layout.is_some() {
                return self
                    .check
                    .fail(loc, format!("redefinition of {}", self.check.quote(name)));
            }
            self.check
                .complete_record(id, &members, attributes.packing, pack);
        }
        Ok(Kind::Record(id).into())
    }

    /// Stops before the semicolon.
    fn member_declaration(&mut self, members: &mut Vec<Member>) -> Result<()> {
        while self.eat(sym::EXTENSION) {}
        let loc = self.loc();
        if self.is(sym::SEMICOLON) {
            return Ok(());
        }
        if self.is(sym::STATIC_ASSERT) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if specifiers.storage != Storage::None {
            return self.check.fail(loc, "a member cannot have a storage class");
        }
        if self.is(sym::SEMICOLON) {
            let ty = specifiers.ty;
            let packing = specifiers.attributes.packing;
            if specifiers.has_tag
                && self
                    .check
                    .tree
                    .types
                    .as_record(ty)
                    .is_some_and(|record| !record.tagged)
            {
                members.push(Member {
                    name: sym::EMPTY,
                    loc,
                    ty,
                    packing,
                });
            } else {
                self.check.cx.warning(
                    Warning::MissingDeclaration,
                    loc,
                    "declaration does not declare anything",
                );
            }
            return Ok(());
        }
        loop {
            let declarator = self.declarator(&specifiers, Naming::Optional)?;
            if self.is(sym::COLON) {
                return self
                    .check
                    .fail(self.loc(), "OpenCL C does not have bit-fields");
            } else if declarator.name == sym::EMPTY {
                return Err(self.expected("a member's name"));
            }
            let ty = self.object_type(&declarator)?;
            members.push(Member {
                name: declarator.name,
                loc: declarator.loc,
                ty,
                packing: declarator.attributes.packing,
            });
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        match self.peek().sym {
            sym::SEMICOLON => {}
            sym::RBRACE => self.check.cx.warning(
                Warning::MissingSemicolon,
                self.loc(),
                "expected ';' after the last member",
            ),
            _ => return Err(self.expected("';'")),
        }
        Ok(())
    }

    pub(super) fn enum_specifier(&mut self, spelling: &mut Spelling) -> Result<Type> {
        let mut attributes = Attributes::default();
        let (name, loc) = self.tag(&mut attributes)?;
        if name != sym::EMPTY {
            *spelling = Spelling::Enum(name);
        }
        let fixed = self.underlying_type()?;
        if !self.eat(sym::LBRACE) {
            return match self.check.tags.get(name) {
                Some(Tag::Enum(scalar)) => Ok(scalar.into()),
                Some(_) => self.wrong_tag(name, loc),
                None => Ok(fixed.unwrap_or(Scalar::UInt).into()),
            };
        }
        if self.check.tags.get_here(name).is_some() {
            return self
                .check
                .fail(loc, format!("redefinition of {}", self.check.quote(name)));
        }
        let values = self.enumerators(fixed)?;
        self.attributes(&mut attributes)?;
        let signed = values.iter().any(|&(_, value)| value < 0);
        let sizes: &[u32] = if attributes.packing.packed {
            &[1, 2, 4, 8]
        } else {
            &[4, 8]
        };
        let mut scalars = sizes
            .iter()
            .map(|&bytes| fixed.unwrap_or(Scalar::integer(bytes, signed)));
        let Some(scalar) =
            scalars.find(|&scalar| values.iter().all(|&(_, value)| holds(scalar, value)))
        else {
            return self.check.fail(
                loc,
                "no integer type holds all the values of this enumeration",
            );
        };
        for (enumerator, value) in values
            .into_iter()
            .filter(|&(_, value)| !holds(Scalar::Int, value))
        {
            self.check
                .names
                .set(enumerator, Binding::Enumerator(value as u64, scalar));
        }
        if name != sym::EMPTY {
            self.check.tags.set(name, Tag::Enum(scalar));
        }
        Ok(scalar.into())
    }

    /// The `: uchar` of `enum E : uchar`.
    fn underlying_type(&mut self) -> Result<Option<Scalar>> {
        if !self.is(sym::COLON) || !self.begins_type(self.ahead(1)) {
            return Ok(None);
        }
        let loc = self.next().loc;
        let ty = self.specifiers()?.ty;
        if !ty.is_integer() {
            return Err(self.check.type_error(
                loc,
                "an enumeration's type must be an integer, not",
                ty,
            ));
        }
        Ok(ty.scalar())
    }

    /// Declares each name as it is read, up to and past the closing brace.
    fn enumerators(&mut self, fixed: Option<Scalar>) -> Result<Vec<(Symbol, i128)>> {
        let mut values: Vec<(Symbol, i128)> = Vec::new();
        while values.is_empty() || (self.eat(sym::COMMA) && !self.is(sym::RBRACE)) {
            let name = self.name()?;
            self.attributes(&mut Attributes::default())?;
            let next = values.last().map_or(0, |&(_, value)| value + 1);
            let value = if self.eat(sym::ASSIGN) {
                self.constant_expression()?
            } else {
                next
            };
            let scalar = [Scalar::Int, Scalar::UInt, Scalar::Long]
                .into_iter()
                .find(|&scalar| holds(scalar, value));
            self.check.bind(
                name.sym,
                Binding::Enumerator(value as u64, fixed.or(scalar).unwrap_or(Scalar::ULong)),
                name.loc,
            )?;
            values.push((name.sym, value));
        }
        self.expect(sym::RBRACE).map(|()| values)
    }
}

fn holds(scalar: Scalar, value: i128) -> bool {
    let least = if scalar.is_signed() {
        -(1i128 << (scalar.bits() - 1))
    } else {
        0
    };
    (least..least + (1i128 << scalar.bits())).contains(&value)
}
