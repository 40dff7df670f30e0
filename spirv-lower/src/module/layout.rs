//! How variables and values lie in memory.

use super::index::Module;
use super::instruction::{Id, Instruction};
use super::types::{Kind, Part, Parts};
use crate::error::{Result, fail};
use crate::limits::VARIABLE_BYTES;
use spirv::Decoration;
use tuff_ir::{Extent, Space, Type};

/// The most scalars that one value may have. Memory of any size can still be copied.
const MAX_PARTS: u64 = 1 << 16;
const MAX_ALIGNMENT: u32 = 1 << 16;
/// The widest access that the vectoriser makes.
const WIDEST_ACCESS: u32 = 16;

impl Module {
    /// A pointer type's space and pointee.
    pub(crate) fn pointer(&self, ty: Id) -> Result<(Space, Id)> {
        match self.ty(ty)?.kind {
            Kind::Pointer { space, pointee } => Ok((space, pointee)),
            _ => fail!(Invalid, "%{ty} is not a pointer type"),
        }
    }

    pub(crate) fn pointee_size(&self, pointer: Id) -> Result<u64> {
        let (_, pointee) = self.pointer(pointer)?;
        Ok(self.ty(pointee)?.size)
    }

    /// 0 for one that is malformed, which is refused when it is read.
    pub(super) fn variable_bytes(&self, variable: Instruction) -> u64 {
        let pointer = variable.result_type();
        pointer
            .and_then(|pointer| self.pointee_size(pointer))
            .unwrap_or(0)
    }

    /// The variables outside functions, each with its size.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (Instruction<'_>, u64)> {
        self.instructions(&self.variables)
            .map(|variable| (variable, self.variable_bytes(variable)))
    }

    /// The size and alignment of the variable `id`, which holds a `pointee`.
    pub(crate) fn extent(&self, id: Id, pointee: Id) -> Result<Extent> {
        let info = self.ty(pointee)?;
        if info.size > VARIABLE_BYTES {
            let name = self.describe(id);
            fail!(Limit, "the variable {name} has {} bytes", info.size);
        }
        let declared = self.decoration_word(id, Decoration::Alignment);
        let declared = declared.filter(|align| align.is_power_of_two());
        Ok(Extent {
            size: info.size as u32,
            align: info.align.max(declared.unwrap_or(1)).min(MAX_ALIGNMENT),
        })
    }

    /// The same outside a function, where more alignment than was asked for lets neighbouring accesses join.
    pub(crate) fn lasting_extent(&self, id: Id, pointee: Id) -> Result<Extent> {
        let Extent { size, align } = self.extent(id, pointee)?;
        let useful = size.next_power_of_two().min(WIDEST_ACCESS);
        Ok(Extent {
            size,
            align: align.max(useful),
        })
    }

    pub(crate) fn parts(&self, ty: Id) -> Result<Parts> {
        if self.ty(ty)?.part_count > MAX_PARTS {
            fail!(Limit, "a value has more than {MAX_PARTS} scalars");
        }
        let mut parts = Parts::new();
        self.push_parts(ty, 0, &mut parts)?;
        Ok(parts)
    }

    pub(crate) fn part_types(&self, ty: Id) -> Result<Vec<Type>> {
        Ok(self.parts(ty)?.iter().map(|part| part.ty).collect())
    }

    /// The types of the parts of a function's result.
    pub(crate) fn results(&self, function: Id) -> Result<Vec<Type>> {
        let head = self.instruction(self.functions[&function].words.start)?;
        self.part_types(head.result_type()?)
    }

    fn push_parts(&self, ty: Id, offset: u64, parts: &mut Parts) -> Result<()> {
        let info = self.ty(ty)?;
        let word = |offset: u64| Part {
            offset,
            ty: Type::I32,
        };
        match info.kind {
            // This keeps a huge array of nothing from being walked.
            _ if info.part_count == 0 => {}
            Kind::Scalar(ty) => parts.push(Part { offset, ty }),
            Kind::Sequence { element, count } => {
                let stride = self.ty(element)?.size;
                for index in 0..count {
                    self.push_parts(element, offset + index * stride, parts)?;
                }
            }
            Kind::Struct(ref members) => {
                for member in members {
                    self.push_parts(member.ty, offset + member.offset, parts)?;
                }
            }
            Kind::Image(..) | Kind::Sampler | Kind::Matrix(_) => parts.push(word(offset)),
            Kind::SampledImage(_) => parts.extend([word(offset), word(offset + 4)]),
            _ => parts.push(Part {
                offset,
                ty: Type::I64,
            }),
        }
        Ok(())
    }

    /// The type of a scalar, or of a vector's lanes.
    pub(crate) fn element(&self, ty: Id) -> Result<Type> {
        match self.parts(ty)?.first() {
            Some(part) => Ok(part.ty),
            None => fail!(Invalid, "type %{ty} has no values"),
        }
    }
}
