//! `__attribute__((...))`.

use super::Parser;
use crate::check::Packing;
use crate::diagnostics::Result;
use crate::lexer::Kind;
use crate::limits;
use crate::source::Loc;
use crate::symbol::sym;
use crate::tree::{Hints, Unroll};
use crate::types::{Scalar, Type, VECTOR_WIDTHS};

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub packing: Packing,
    pub hints: Hints,
    pub unroll: Option<Unroll>,
    /// `ext_vector_type`.
    pub lanes: Option<u8>,
}

const OBEYED: &str = "aligned packed overloadable always_inline noinline reqd_work_group_size \
    work_group_size_hint vec_type_hint opencl_unroll_hint ext_vector_type intel_reqd_sub_group_size";

/// Those that change no result, and so are passed over without a warning.
const HARMLESS: &str = "unused used maybe_unused const pure nothrow noreturn convergent noduplicate deprecated \
    warn_unused_result visibility flatten hot cold optnone nonnull fallthrough may_alias endian nosvm \
    gnu_inline artificial nodebug format malloc leaf annotate noescape align_value internal_linkage";

/// What plain `aligned` asks for, as in clang.
const DEFAULT_ALIGNMENT: u32 = 16;

fn bare(name: &str) -> &str {
    name.strip_prefix("__")
        .and_then(|name| name.strip_suffix("__"))
        .unwrap_or(name)
}

pub fn is_attribute(name: &str) -> bool {
    OBEYED
        .split(' ')
        .chain(HARMLESS.split(' '))
        .any(|known| known == bare(name))
}

impl Parser<'_> {
    /// Adds any attributes that come next.
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        while self.eat(sym::ATTRIBUTE) {
            self.expect(sym::LPAREN)?;
            self.expect(sym::LPAREN)?;
            loop {
                if self.peek().kind == Kind::Identifier {
                    self.nested(|this| this.attribute(attributes))?;
                }
                if !self.eat(sym::COMMA) {
                    break;
                }
            }
            self.expect(sym::RPAREN)?;
            self.expect(sym::RPAREN)?;
        }
        Ok(())
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let token = self.next();
        let name = self.check.cx.name(token.sym);
        let parenthesized = self.eat(sym::LPAREN);
        let has_operand = parenthesized && !self.is(sym::RPAREN);
        let hints = &mut attributes.hints;
        match bare(&name) {
            "packed" => attributes.packing.packed = true,
            "overloadable" => hints.overloadable = true,
            "always_inline" => hints.always_inline = true,
            "noinline" => hints.noinline = true,
            "aligned" => {
                let bytes = if has_operand {
                    self.alignment()?
                } else {
                    DEFAULT_ALIGNMENT
                };
                attributes.packing.aligned = attributes.packing.aligned.max(Some(bytes));
            }
            "opencl_unroll_hint" => {
                attributes.unroll = Some(if has_operand {
                    Unroll::By(self.positive()?)
                } else {
                    Unroll::Fully
                });
            }
            "reqd_work_group_size" if has_operand => {
                hints.required_group_size = Some(self.group_size()?)
            }
            "work_group_size_hint" if has_operand => {
                hints.group_size_hint = Some(self.group_size()?)
            }
            "intel_reqd_sub_group_size" if has_operand => {
                let (size, offered) = (self.positive()?, &self.check.language.sub_group_sizes);
                if !offered.contains(&size) {
                    return self.check.fail(
                        token.loc,
                        format!(
                            "the device's sub-groups can have the sizes {offered:?}, not {size}"
                        ),
                    );
                }
                hints.sub_group_size = Some(size);
            }
            "vec_type_hint" if has_operand => {
                let ty = self.type_name()?;
                hints.vector_hint = ty.numeric().filter(|&(element, _)| element != Scalar::Bool);
                if hints.vector_hint.is_none() {
                    return Err(self.check.type_error(
                        token.loc,
                        "vec_type_hint cannot take type",
                        ty,
                    ));
                }
            }
            "ext_vector_type" if has_operand => {
                let lanes = self.positive()?;
                attributes.lanes = VECTOR_WIDTHS
                    .into_iter()
                    .find(|&width| u32::from(width) == lanes);
                if attributes.lanes.is_none() {
                    return self
                        .check
                        .fail(token.loc, "a vector has 2, 3, 4, 8 or 16 elements");
                }
            }
            // Passing over these would change what the program means.
            "vector_size" | "mode" | "address_space" | "cleanup" | "alias" => {
                return self
                    .check
                    .fail(token.loc, format!("attribute '{name}' is not supported"));
            }
            other => {
                if OBEYED.split(' ').any(|known| known == other) {
                    return self
                        .check
                        .fail(token.loc, format!("attribute '{name}' needs arguments"));
                } else if !is_attribute(other) {
                    self.check
                        .cx
                        .warning(token.loc, format!("unknown attribute '{name}' ignored"));
                }
                if parenthesized && self.skip_to(self.at, &[sym::RPAREN]).is_err() {
                    return Err(self.expected("')'"));
                }
            }
        }
        if parenthesized {
            self.expect(sym::RPAREN)
        } else {
            Ok(())
        }
    }

    fn positive(&mut self) -> Result<u32> {
        let loc = self.loc();
        match u32::try_from(self.constant_expression()?) {
            Ok(value @ 1..) => Ok(value),
            _ => self
                .check
                .fail(loc, "this attribute needs a positive 32-bit integer"),
        }
    }

    fn group_size(&mut self) -> Result<[u32; 3]> {
        let x = self.positive()?;
        self.expect(sym::COMMA)?;
        let y = self.positive()?;
        self.expect(sym::COMMA)?;
        Ok([x, y, self.positive()?])
    }

    pub(super) fn alignment(&mut self) -> Result<u32> {
        let loc = self.loc();
        match self.positive()? {
            bytes if !bytes.is_power_of_two() => self
                .check
                .fail(loc, "requested alignment is not a power of 2"),
            bytes if u64::from(bytes) > limits::ALIGNMENT => {
                self.check.fail(loc, "requested alignment is too large")
            }
            bytes => Ok(bytes),
        }
    }

    /// Applies the attributes that make a typedef's type differ from the one that it names.
    pub(super) fn typedef_type(
        &mut self,
        mut ty: Type,
        attributes: &Attributes,
        loc: Loc,
    ) -> Result<Type> {
        if let Some(lanes) = attributes.lanes {
            match ty.scalar().filter(|&element| element != Scalar::Bool) {
                Some(element) => ty = Type::number(element, lanes).inside(ty),
                None => {
                    return Err(self.check.type_error(
                        loc,
                        "a vector cannot have elements of type",
                        ty,
                    ));
                }
            }
        }
        Ok(Type {
            alignment: attributes
                .packing
                .aligned
                .map(|bytes| bytes.ilog2() as u8)
                .or(ty.alignment),
            ..ty
        })
    }
}
