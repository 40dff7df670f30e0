//! Declaration specifiers and type qualifiers.

use super::Parser;
use super::attribute::Attributes;
use crate::check::{Binding, Storage};
use crate::diagnostics::Result;
use crate::language::OPENCL_C_2_0;
use crate::lexer::Token;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::tree::Spelling;
use crate::types::{Image, Kind, Scalar, Space, Type};
use crate::warning::Warning;
use smallvec::SmallVec;
use tuff_abi::Access;
use tuff_abi::Extension;

pub struct Specifiers {
    pub ty: Type,
    pub spelling: Spelling,
    pub storage: Storage,
    pub is_inline: bool,
    pub is_kernel: bool,
    /// A structure, union or enumeration is named or defined here.
    pub has_tag: bool,
    /// `__auto_type`: the initialiser gives the type, and `ty` only its qualifiers.
    pub infers: bool,
    pub attributes: Attributes,
}

impl Parser<'_> {
    pub(super) fn begins_type(&self, token: Token) -> bool {
        token.sym.begins_declaration() || self.check.is_typedef(token.sym)
    }

    /// Whether a name that means nothing stands where only a type could.
    pub(super) fn at_unknown_type(&self) -> bool {
        let name = self.peek();
        let next = self.ahead(1);
        Self::is_name(name)
            && matches!(self.check.names.get(name.sym), None | Some(Binding::Broken))
            && (Self::is_name(next)
                || (next.sym.begins_declaration() && next.sym != sym::ATTRIBUTE))
    }

    /// Adds the next token to `ty`'s qualifiers, if it is one.
    pub(super) fn qualifier(&mut self, ty: &mut Type) -> Result<bool> {
        let mut space = ty.space;
        match self.peek().sym {
            sym::CONST => ty.qualifiers |= Type::CONST,
            sym::VOLATILE => ty.qualifiers |= Type::VOLATILE,
            sym::RESTRICT => ty.qualifiers |= Type::RESTRICT,
            sym::IGNORED_QUALIFIER => {}
            sym::GLOBAL => space = Some(Space::Global),
            sym::LOCAL => space = Some(Space::Local),
            sym::CONSTANT => space = Some(Space::Constant),
            sym::PRIVATE => space = Some(Space::Private),
            sym::GENERIC if self.check.language.generic_space => space = Some(Space::Generic),
            sym::GENERIC => {
                return self
                    .check
                    .fail(self.loc(), "the generic address space is not available");
            }
            _ => return Ok(false),
        }
        let loc = self.next().loc;
        self.set_space(ty, space, loc).map(|()| true)
    }

    pub(super) fn set_space(
        &mut self,
        ty: &mut Type,
        space: Option<Space>,
        loc: Loc,
    ) -> Result<()> {
        if ty.space.is_some() && space.is_some() && ty.space != space {
            return self
                .check
                .fail(loc, "a type cannot have more than one address space");
        }
        ty.space = ty.space.or(space);
        Ok(())
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let start = self.input.at;
        let loc = self.loc();
        let mut specifiers = Specifiers {
            ty: Type::VOID,
            spelling: Spelling::Plain,
            storage: Storage::None,
            is_inline: false,
            is_kernel: false,
            has_tag: false,
            infers: false,
            attributes: Attributes::default(),
        };
        // These may come in any order, so the type is put together at the end: from its qualifiers, and either
        // keywords such as `unsigned long` or a name that gives it whole.
        let mut qualified = Type::VOID;
        let mut words = SmallVec::<[Symbol; 4]>::new();
        let mut named = None;
        let mut access = None;
        let mut is_pipe = false;
        loop {
            let token = self.peek();
            let untyped = named.is_none() && words.is_empty();
            match token.sym {
                _ if self.qualifier(&mut qualified)? => continue,
                sym::ATTRIBUTE => {
                    self.attributes(&mut specifiers.attributes)?;
                    continue;
                }
                sym::STRUCT | sym::UNION | sym::ENUM | sym::TYPEOF if untyped => {
                    named = Some(self.nested(|this| this.compound_specifier(&mut specifiers))?);
                    continue;
                }
                sym::ALIGNAS => {
                    let packing = &mut specifiers.attributes.packing;
                    packing.aligned = packing.aligned.max(Some(self.nested(Self::alignas)?));
                    continue;
                }
                sym::TYPEDEF | sym::EXTERN | sym::STATIC if specifiers.storage != Storage::None => {
                    return self
                        .check
                        .fail(token.loc, "a declaration can have only one storage class");
                }
                sym::TYPEDEF => specifiers.storage = Storage::Typedef,
                sym::EXTERN => specifiers.storage = Storage::Extern,
                sym::STATIC => specifiers.storage = Storage::Static,
                sym::AUTO | sym::REGISTER => {
                    let message = format!(
                        "OpenCL C does not have the storage class {}",
                        self.check.quote(token.sym)
                    );
                    self.check.cx.error(token.loc, message);
                }
                sym::PIPE_TYPE => is_pipe = true,
                sym::AUTO_TYPE if untyped => {
                    specifiers.infers = true;
                    named = Some(Type::VOID);
                }
                sym::INLINE => specifiers.is_inline = true,
                sym::KERNEL => specifiers.is_kernel = true,
                sym::NORETURN | sym::EXTENSION => {}
                sym::READ_ONLY | sym::WRITE_ONLY | sym::READ_WRITE
                    if access.is_some_and(|old| old != token.sym) =>
                {
                    return self
                        .check
                        .fail(token.loc, "a type can have only one access qualifier");
                }
                sym::READ_ONLY | sym::WRITE_ONLY | sym::READ_WRITE => access = Some(token.sym),
                word if word.begins_declaration() && named.is_none() => words.push(word),
                word if word.begins_declaration() => {
                    return self.check.fail(
                        token.loc,
                        format!("{} follows a whole type", self.check.quote(word)),
                    );
                }
                _ if !untyped => break,
                name => match self.check.names.get(name) {
                    Some(Binding::Typedef { ty, pointer_sized }) => {
                        named = Some(ty);
                        specifiers.spelling = if pointer_sized {
                            Spelling::PointerSized(name)
                        } else {
                            Spelling::Typedef(name)
                        };
                    }
                    _ if self.at_unknown_type()
                        || (Self::is_name(token) && self.ahead(1).sym == sym::STAR) =>
                    {
                        self.check.cx.error(
                            token.loc,
                            format!("unknown type name {}", self.check.quote(name)),
                        );
                        self.check.names.set(
                            name,
                            Binding::Typedef {
                                ty: Type::INT,
                                pointer_sized: false,
                            },
                        );
                        named = Some(Type::INT);
                    }
                    _ => break,
                },
            }
            self.next();
        }
        let mut ty = match named {
            Some(ty) => ty,
            None if self.input.at == start => return Err(self.expected("a type")),
            None => self.basic_type(&mut words, loc)?,
        };
        self.set_space(&mut ty, qualified.space, loc)?;
        ty = self.attributed_type(ty, &mut specifiers.attributes, loc)?;
        if is_pipe {
            ty = self.pipe_of(ty, access.take(), loc)?;
        }
        specifiers.ty = self.check_specified(ty.with(qualified.qualifiers), access, loc)?;
        Ok(specifiers)
    }

    fn pipe_of(&mut self, packet: Type, access: Option<Symbol>, loc: Loc) -> Result<Type> {
        if access == Some(sym::READ_WRITE)
            || packet.is_unstorable()
            || !self.check.language.has(Extension::Pipes)
        {
            let rule = "a pipe is 'read_only' or 'write_only', holds plain data, and needs -cl-std=CL2.0 or later";
            return self.check.fail(loc, rule);
        }
        let end = if access == Some(sym::WRITE_ONLY) {
            Access::Write
        } else {
            Access::Read
        };
        Ok(self.check.tree.types.pipe(packet, end))
    }

    fn compound_specifier(&mut self, specifiers: &mut Specifiers) -> Result<Type> {
        let keyword = self.next().sym;
        specifiers.has_tag = keyword != sym::TYPEOF;
        match keyword {
            sym::ENUM => self.enum_specifier(&mut specifiers.spelling),
            sym::TYPEOF => {
                self.expect(sym::LPAREN)?;
                let ty = if self.begins_type(self.peek()) {
                    self.type_name()?
                } else {
                    let operand = self.expression()?;
                    self.check.ty(operand)
                };
                self.expect(sym::RPAREN)?;
                Ok(Type {
                    space: ty.space.filter(|&space| space != Space::Private),
                    ..ty
                })
            }
            _ => self.record_specifier(keyword == sym::UNION),
        }
    }

    fn alignas(&mut self) -> Result<u32> {
        self.next();
        self.expect(sym::LPAREN)?;
        let bytes = if self.begins_type(self.peek()) {
            let ty = self.type_name()?;
            self.check.tree.types.alignment(ty)
        } else {
            self.alignment()?
        };
        self.expect(sym::RPAREN).map(|()| bytes)
    }

    /// The type that keywords such as `unsigned long` name. `long long` is `long`, and `long double` is `double`.
    fn basic_type(&mut self, words: &mut [Symbol], loc: Loc) -> Result<Type> {
        words.sort_unstable();
        let (rest, sign) = match &*words {
            [rest @ .., sign @ (sym::SIGNED | sym::UNSIGNED)] => (rest, Some(*sign == sym::SIGNED)),
            all => (all, None),
        };
        let integer = |bytes| Ok(Scalar::integer(bytes, sign.unwrap_or(true)).into());
        match (rest, sign) {
            ([], None) => {
                self.check.cx.warning(
                    Warning::ImplicitInt,
                    loc,
                    "type specifier missing, defaults to 'int'",
                );
                Ok(Type::INT)
            }
            ([sym::CHAR], _) => integer(1),
            ([sym::SHORT] | [sym::SHORT, sym::INT], _) => integer(2),
            ([] | [sym::INT], _) => integer(4),
            (
                [sym::LONG] | [sym::INT | sym::LONG, sym::LONG] | [sym::INT, sym::LONG, sym::LONG],
                _,
            ) => integer(8),
            ([sym::VOID], None) => Ok(Type::VOID),
            ([sym::BOOL], None) => Ok(Type::BOOL),
            ([sym::HALF], None) => Ok(Scalar::Half.into()),
            ([sym::FLOAT], None) => Ok(Scalar::Float.into()),
            ([sym::DOUBLE] | [sym::LONG, sym::DOUBLE], None) if self.check.language.double => {
                Ok(Scalar::Double.into())
            }
            ([sym::DOUBLE], None) => self.check.fail(
                loc,
                "type 'double' needs cl_khr_fp64, which this device lacks; TUFF_FP64=1 offers doubles in software",
            ),
            _ => self
                .check
                .fail(loc, "these type specifiers cannot be combined"),
        }
    }

    /// Applies an access qualifier, and checks that the device has the type.
    fn check_specified(&mut self, ty: Type, access: Option<Symbol>, loc: Loc) -> Result<Type> {
        if ty.has(Type::RESTRICT) && !self.check.tree.types.base(ty).is_pointer() {
            return self.check.fail(loc, "only a pointer can be 'restrict'");
        }
        let Kind::Image(image) = ty.kind else {
            return if access.is_some() {
                self.check
                    .fail(loc, "only an image or pipe can have an access qualifier")
            } else {
                Ok(ty)
            };
        };
        let access = match access {
            Some(sym::READ_ONLY) => Access::Read,
            Some(sym::WRITE_ONLY) => Access::Write,
            Some(_) => Access::ReadWrite,
            None => image.access,
        };
        let ty = Type {
            kind: Kind::Image(Image { access, ..image }),
            ..ty
        };
        if access == Access::ReadWrite && self.check.language.version < OPENCL_C_2_0 {
            return self.check.fail(
                loc,
                format!("type {} needs -cl-std=CL2.0 or later", self.check.show(ty)),
            );
        }
        Ok(ty)
    }
}
