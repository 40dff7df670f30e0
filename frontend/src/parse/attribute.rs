//! `__attribute__((...))`.

use super::Parser;
use crate::check::Packing;
use crate::diagnostics::Result;
use crate::lexer::Kind;
use crate::limits;
use crate::source::Loc;
use crate::symbol::sym;
use crate::tree::{Hints, Unroll};
use crate::types::{Matrix, Scalar, Space, Type, VECTOR_WIDTHS};
use crate::warning::Warning;
use tuff_abi::Extension;

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub packing: Packing,
    pub hints: Hints,
    pub unroll: Option<Unroll>,
    changes: TypeChanges,
}

/// The attributes that make another type of the one that the specifiers name.
#[derive(Clone, Copy, Default)]
struct TypeChanges {
    /// `mode`: a scalar whose size the type takes.
    mode: Option<Scalar>,
    vector: Option<VectorLength>,
    space: Option<Space>,
    /// `coop_mat`. Its element is not known yet.
    matrix: Option<Matrix>,
}

#[derive(Clone, Copy)]
enum VectorLength {
    /// `ext_vector_type`.
    Lanes(u32),
    /// `vector_size`.
    Bytes(u32),
}

const OBEYED: &str = "aligned packed overloadable always_inline noinline reqd_work_group_size \
    work_group_size_hint vec_type_hint opencl_unroll_hint ext_vector_type intel_reqd_sub_group_size \
    vector_size coop_mat mode address_space opencl_global opencl_local opencl_constant opencl_private opencl_generic";

/// Those that change no result, and so are passed over without a warning.
const HARMLESS: &str = "unused used maybe_unused const pure nothrow noreturn convergent noduplicate deprecated \
    warn_unused_result visibility flatten hot cold optnone nonnull fallthrough may_alias endian nosvm \
    gnu_inline artificial nodebug format malloc leaf annotate noescape align_value internal_linkage \
    alloc_align alloc_size assume assume_aligned availability cdecl common disable_tail_calls enum_extensibility error \
    flag_enum format_arg loader_uninitialized minsize no_builtin no_instrument_function no_sanitize \
    no_sanitize_address no_stack_protector nocommon nodiscard nomerge not_tail_called retain \
    returns_nonnull section selectany sentinel target unavailable uninitialized warning weak";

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
            // A pragma in a macro may silence the warning about an unknown attribute.
            self.obey_pragmas();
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
        let language = self.check.language;
        let hints = &mut attributes.hints;
        let changes = &mut attributes.changes;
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
                let size = self.positive()?;
                let groups = self.check.language.sub_groups.iter();
                let offered: Vec<u32> = groups.flat_map(|groups| groups.offered_sizes()).collect();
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
            "qcom_reqd_sub_group_size" if language.has(Extension::QcomReqdSubGroupSize) => {
                hints.sub_group_size = Some(self.wave_size()?);
            }
            "coop_mat" => changes.matrix = Some(self.matrix_shape()?),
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
                changes.vector = Some(VectorLength::Lanes(self.positive()?))
            }
            "vector_size" if has_operand => {
                changes.vector = Some(VectorLength::Bytes(self.positive()?))
            }
            "mode" if has_operand => changes.mode = Some(self.machine_mode()?),
            "address_space" if has_operand => changes.space = Some(self.numbered_space()?),
            "opencl_global" => changes.space = Some(Space::Global),
            "opencl_local" => changes.space = Some(Space::Local),
            "opencl_constant" => changes.space = Some(Space::Constant),
            "opencl_private" => changes.space = Some(Space::Private),
            "opencl_generic" => changes.space = Some(Space::Generic),
            // Passing over these would change what the program means.
            "cleanup" | "alias" => {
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
                    self.check.cx.warning(
                        Warning::UnknownAttribute,
                        token.loc,
                        format!("unknown attribute '{name}' ignored"),
                    );
                }
                if parenthesized && self.skip_to(self.input.at, &[sym::RPAREN]).is_err() {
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

    /// Adreno's waves are `"half"` or `"full"`. A driver that offers one size has half waves.
    fn wave_size(&mut self) -> Result<u32> {
        let loc = self.loc();
        let name = self.string_literal()?;
        let groups = self.check.language.sub_groups.iter();
        let waves: Vec<u32> = groups.flat_map(|groups| groups.sizes()).collect();
        match (&name[..], &waves[..]) {
            (b"half", &[.., size, _] | &[size]) | (b"full", &[.., _, size]) => Ok(size),
            (b"full", _) => self
                .check
                .fail(loc, "the device's Vulkan driver offers no full waves"),
            _ => self
                .check
                .fail(loc, "a sub-group's size is \"half\" or \"full\""),
        }
    }

    /// The operands of `coop_mat`: scope, rows, columns and use.
    fn matrix_shape(&mut self) -> Result<Matrix> {
        // SPIR-V's number for the scope, and `memory_scope_sub_group`.
        const SUB_GROUP: [u8; 2] = [3, 4];
        let loc = self.loc();
        if !self.check.language.has(Extension::KhrCooperativeMatrix) {
            return self.check.fail(
                loc,
                "'coop_mat' needs cl_khr_cooperative_matrix, which this device lacks",
            );
        }
        let mut numbers = [0; 4];
        for (index, number) in numbers.iter_mut().enumerate() {
            if index != 0 {
                self.expect(sym::COMMA)?;
            }
            let Ok(small) = u8::try_from(self.constant_expression()?) else {
                return self
                    .check
                    .fail(loc, "an operand of 'coop_mat' is out of range");
            };
            *number = small;
        }
        let [scope, rows, columns, role] = numbers;
        match spirv::CooperativeMatrixUse::from_u32(role.into()) {
            _ if !SUB_GROUP.contains(&scope) => self
                .check
                .fail(loc, "a cooperative matrix's scope must be the sub-group"),
            Some(role) => Ok(Matrix {
                element: Scalar::Bool,
                rows,
                columns,
                role,
            }),
            None => self.check.fail(
                loc,
                "a cooperative matrix's use must be A, B or the accumulator",
            ),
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

    fn machine_mode(&mut self) -> Result<Scalar> {
        let token = self.name()?;
        Ok(match bare(&self.check.cx.name(token.sym)) {
            "QI" | "byte" => Scalar::Char,
            "HI" => Scalar::Short,
            "SI" => Scalar::Int,
            "DI" | "word" | "pointer" => Scalar::Long,
            "SF" => Scalar::Float,
            "DF" if self.check.language.double => Scalar::Double,
            other => {
                return self.check.fail(
                    token.loc,
                    format!("machine mode '{other}' is not supported"),
                );
            }
        })
    }

    /// In SPIR's numbering.
    fn numbered_space(&mut self) -> Result<Space> {
        let loc = self.loc();
        Ok(match self.constant_expression()? {
            0 => Space::Private,
            1 => Space::Global,
            2 => Space::Constant,
            3 => Space::Local,
            4 => Space::Generic,
            other => {
                return self
                    .check
                    .fail(loc, format!("there is no address space {other}"));
            }
        })
    }

    /// Applies the attributes that change a type, and removes them so that none applies twice.
    pub(super) fn attributed_type(
        &mut self,
        mut ty: Type,
        attributes: &mut Attributes,
        loc: Loc,
    ) -> Result<Type> {
        let TypeChanges {
            mode,
            vector,
            space,
            matrix,
        } = std::mem::take(&mut attributes.changes);
        if space == Some(Space::Generic) && !self.check.language.generic_space {
            return self
                .check
                .fail(loc, "the generic address space is not available");
        }
        self.set_space(&mut ty, space, loc)?;
        if mode.is_none() && vector.is_none() && matrix.is_none() {
            return Ok(ty);
        }
        let Some(mut element) = ty.scalar().filter(|&element| element != Scalar::Bool) else {
            return Err(self.check.type_error(
                loc,
                "this attribute needs an integer or floating-point type, not",
                ty,
            ));
        };
        match mode {
            Some(mode) if mode.is_float() != element.is_float() => {
                return Err(self
                    .check
                    .type_error(loc, "the machine mode does not suit type", ty));
            }
            Some(mode) if mode.is_float() => element = mode,
            Some(mode) => element = Scalar::integer(mode.bytes(), element.is_signed()),
            None => {}
        }
        if let Some(matrix) = matrix {
            return Ok(
                Type::from(crate::types::Kind::Matrix(Matrix { element, ..matrix })).inside(ty),
            );
        }
        let has_length = |&lanes: &u8| match vector {
            Some(VectorLength::Lanes(wanted)) => wanted == u32::from(lanes),
            Some(VectorLength::Bytes(wanted)) => wanted == u32::from(lanes) * element.bytes(),
            None => false,
        };
        let lanes = match (vector, VECTOR_WIDTHS.into_iter().find(has_length)) {
            (None, _) => 1,
            (Some(_), Some(lanes)) => lanes,
            (Some(_), None) => {
                return self
                    .check
                    .fail(loc, "a vector has 2, 3, 4, 8 or 16 elements");
            }
        };
        Ok(Type {
            gnu_vector: matches!(vector, Some(VectorLength::Bytes(_))),
            ..Type::number(element, lanes).inside(ty)
        })
    }
}
