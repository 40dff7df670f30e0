//! Declarators, parameter lists and type names.

use super::Parser;
use super::attribute::Attributes;
use super::specifier::Specifiers;
use crate::check::{Binding, Storage};
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::tree::{Parameter, Spelling};
use crate::types::Type;
use smallvec::SmallVec;

pub struct Declarator {
    /// Empty if there is none.
    pub name: Symbol,
    pub loc: Loc,
    /// For a function, its result.
    pub ty: Type,
    /// Present for a function.
    pub parameters: Option<Parameters>,
    /// With those of the specifiers.
    pub attributes: Attributes,
    /// The qualifiers in a parameter's outermost brackets.
    bracketed: u8,
}

#[derive(Default)]
pub struct Parameters {
    pub list: Vec<Parameter>,
    pub variadic: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Required,
    Optional,
    Abstract,
}

enum Derivation {
    /// With the pointer's own qualifiers.
    Pointer(Type),
    /// `^`.
    Closure,
    Array(Option<u64>, u8),
    Function(Parameters),
}

/// In the order in which they apply to the specifiers' type.
type Derivations = SmallVec<[Derivation; 2]>;

impl Parser<'_> {
    pub(super) fn declarator(
        &mut self,
        specifiers: &Specifiers,
        naming: Naming,
    ) -> Result<Declarator> {
        let loc = self.loc();
        let ty = specifiers.ty;
        let attributes = specifiers.attributes;
        let mut declarator = Declarator {
            name: sym::EMPTY,
            loc,
            ty,
            parameters: None,
            attributes,
            bracketed: 0,
        };
        let derivations = self.derivations(&mut declarator, naming)?;
        self.attributes(&mut declarator.attributes)?;
        if naming == Naming::Required {
            self.assembly_label()?;
            self.attributes(&mut declarator.attributes)?;
        }
        // Wherever they stand, attributes such as `vector_size` change the innermost type.
        declarator.ty = self.attributed_type(ty, &mut declarator.attributes, declarator.loc)?;
        for derivation in derivations {
            let ty = declarator.ty;
            let loc = declarator.loc;
            declarator.bracketed = 0;
            match derivation {
                Derivation::Closure => {
                    let Some(Parameters {
                        list,
                        variadic: false,
                    }) = declarator.parameters.take()
                    else {
                        return self.check.fail(
                            loc,
                            "'^' needs a function type with a fixed number of parameters",
                        );
                    };
                    declarator.ty = self
                        .check
                        .tree
                        .types
                        .closure(ty, list.iter().map(|parameter| parameter.ty).collect());
                }
                _ if declarator.parameters.is_some() => {
                    return self
                        .check
                        .fail(loc, "pointers to functions are not allowed");
                }
                Derivation::Pointer(qualified) => {
                    declarator.ty = self.check.pointer_to(ty, loc)?.inside(qualified)
                }
                Derivation::Array(length, qualifiers) => {
                    declarator.ty = self.check.array_of(ty, length, loc)?;
                    declarator.bracketed = qualifiers;
                }
                Derivation::Function(parameters) => declarator.parameters = Some(parameters),
            }
        }
        Ok(declarator)
    }

    fn derivations(&mut self, declarator: &mut Declarator, naming: Naming) -> Result<Derivations> {
        let mut derivations = Derivations::new();
        self.attributes(&mut declarator.attributes)?;
        while self.is(sym::STAR) || self.is(sym::CARET) {
            let is_pointer = self.eat(sym::STAR);
            if !is_pointer {
                self.expect_caret()?;
            }
            let mut qualified = Type::VOID;
            while self.qualifier(&mut qualified)? || self.is(sym::ATTRIBUTE) {
                self.attributes(&mut declarator.attributes)?;
            }
            derivations.push(if is_pointer {
                Derivation::Pointer(qualified)
            } else {
                Derivation::Closure
            });
        }
        let mut inner = Derivations::new();
        let after = self.ahead(1);
        let parameters_follow =
            after.sym == sym::RPAREN || (after.sym != sym::ATTRIBUTE && self.begins_type(after));
        if self.is(sym::LPAREN) && (naming == Naming::Required || !parameters_follow) {
            self.next();
            inner = self.nested(|this| this.derivations(declarator, naming))?;
            self.expect(sym::RPAREN)?;
        } else if naming == Naming::Required
            || (naming == Naming::Optional && Self::is_name(self.peek()))
        {
            let name = self.name()?;
            declarator.name = name.sym;
            declarator.loc = name.loc;
        }
        let first_suffix = derivations.len();
        loop {
            derivations.push(match self.peek().sym {
                sym::LBRACKET => self.nested(Self::array_suffix)?,
                sym::LPAREN => {
                    Derivation::Function(self.nested(|this| this.scoped(Self::parameters))?)
                }
                _ => break,
            });
        }
        derivations[first_suffix..].reverse();
        derivations.extend(inner);
        Ok(derivations)
    }

    fn array_suffix(&mut self) -> Result<Derivation> {
        self.next();
        let mut qualified = Type::VOID;
        while self.qualifier(&mut qualified)? || self.eat(sym::STATIC) || self.is(sym::ATTRIBUTE) {
            self.attributes(&mut Attributes::default())?;
        }
        if self.eat(sym::RBRACKET) {
            return Ok(Derivation::Array(None, qualified.qualifiers));
        }
        let loc = self.loc();
        let size = self.assignment_expression()?;
        let size = self.check.value(size)?;
        if self.check.ty(size).is_integer() && !self.check.is_constant(size) {
            return self
                .check
                .fail(loc, "OpenCL C does not have variable length arrays");
        }
        let Ok(length) = u64::try_from(self.check.integer_constant(size)?) else {
            return self.check.fail(loc, "an array cannot have a negative size");
        };
        self.expect(sym::RBRACKET)?;
        Ok(Derivation::Array(Some(length), qualified.qualifiers))
    }

    pub(super) fn parameters(&mut self) -> Result<Parameters> {
        self.next();
        let mut parameters = Parameters {
            list: Vec::new(),
            variadic: false,
        };
        if self.past_attributes(|this| this.is(sym::VOID) && this.ahead(1).sym == sym::RPAREN) {
            self.attributes(&mut Attributes::default())?;
            self.expect(sym::VOID)?;
        }
        let mut more = !self.is(sym::RPAREN);
        while more {
            parameters.variadic = self.eat(sym::ELLIPSIS);
            if parameters.variadic {
                break;
            }
            parameters.list.push(self.parameter()?);
            more = self.eat(sym::COMMA);
        }
        self.expect(sym::RPAREN).map(|()| parameters)
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers, Naming::Optional)?;
        let Declarator { name, loc, .. } = declarator;
        if specifiers.storage != Storage::None {
            return self
                .check
                .fail(loc, "a parameter cannot have a storage class");
        }
        let ty = self.object_type(&declarator)?;
        // A faulty parameter keeps its written type, so that the function is still checked.
        let ty = self
            .check
            .parameter_type(ty, loc)
            .map_or(ty.unqualified(), |ty| ty.with(declarator.bracketed));
        if name != sym::EMPTY {
            // Later parameters may name this one in `sizeof` or `__typeof__`.
            let variable = self.check.parameter_variable(name, ty, loc);
            self.check.names.set(name, Binding::Local(variable));
        }
        let named = self.check.tree.types.pointee(ty).unwrap_or(ty);
        let spelling = if named.kind == specifiers.ty.kind {
            specifiers.spelling
        } else {
            Spelling::Plain
        };
        Ok(Parameter {
            name,
            loc,
            ty,
            spelling,
        })
    }

    /// The type of a declarator that must not be a function's.
    pub(super) fn object_type(&mut self, declarator: &Declarator) -> Result<Type> {
        match declarator.parameters {
            Some(_) => self
                .check
                .fail(declarator.loc, "a function type is not allowed here"),
            None => Ok(declarator.ty),
        }
    }

    pub(super) fn type_name(&mut self) -> Result<Type> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers, Naming::Abstract)?;
        if specifiers.storage != Storage::None {
            return self
                .check
                .fail(declarator.loc, "a type name cannot have a storage class");
        }
        self.object_type(&declarator)
    }
}
