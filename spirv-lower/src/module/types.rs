//! Types and their layout. A value of any type is a flat list of scalars, its *parts*.

use super::{Id, Instruction, Module};
use crate::error::{Error, Result, fail};
use spirv::{Decoration, Op, StorageClass};
use tuff_abi::{Access, ImageShape};
use tuff_ir::{Space, Type};

/// The most scalars that one value may have. Memory of any size can still be copied.
const MAX_PARTS: u64 = 1 << 16;

#[derive(Clone, Debug)]
pub enum Kind {
    Void,
    Scalar(Type),
    /// A vector or array: the element's type and the count.
    Sequence(Id, u64),
    /// Each member's type and offset.
    Struct(Vec<(Id, u64)>),
    Pointer(Space, Id),
    /// Its value is the bits that `read::images` defines, as is a sampler's.
    Image(ImageShape, Access),
    Sampler,
    /// An image of this type, then a sampler.
    SampledImage(Id),
    /// Its value is the address of its buffer.
    Pipe(Access),
    Queue,
    /// An event of either kind, or a reservation: 64 bits.
    Handle,
    /// Has no values.
    Opaque,
}

#[derive(Clone, Debug)]
pub struct TypeInfo {
    pub kind: Kind,
    pub size: u64,
    pub align: u32,
    pub parts: u64,
}

impl Module {
    pub(super) fn index_type(&mut self, words: &[u32], inst: Instruction) -> Result<()> {
        let single = |kind: Kind, size: u32| TypeInfo {
            kind,
            size: size.into(),
            align: size,
            parts: 1,
        };
        let empty = |kind: Kind| TypeInfo {
            kind,
            size: 0,
            align: 1,
            parts: 0,
        };
        let info = match inst.op {
            Op::TypeVoid => empty(Kind::Void),
            Op::TypeBool => single(Kind::Scalar(Type::Bool), 1),
            Op::TypeInt | Op::TypeFloat => {
                let ty = match (inst.op, inst.word(1)?) {
                    (Op::TypeInt, bits @ (8 | 16 | 32 | 64)) => Type::int(bits / 8),
                    (Op::TypeFloat, 16) => Type::F16,
                    (Op::TypeFloat, 32) => Type::F32,
                    (Op::TypeFloat, 64) => Type::F64,
                    (_, bits) => fail!(Unsupported, "numbers of {bits} bits"),
                };
                single(Kind::Scalar(ty), ty.bytes())
            }
            Op::TypeVector => {
                let (element, lanes) = (inst.word(1)?, inst.word(2)?);
                let Kind::Scalar(ty) = self.ty(element)?.kind else {
                    fail!(Unsupported, "vectors of pointers")
                };
                if !(2..=16).contains(&lanes) {
                    fail!(Invalid, "a vector has {lanes} components");
                }
                let size = ty.bytes() * lanes.next_power_of_two();
                TypeInfo {
                    parts: lanes.into(),
                    ..single(Kind::Sequence(element, lanes.into()), size)
                }
            }
            Op::TypeArray => {
                let Some(count) = self.scalar_in(words, inst.word(2)?) else {
                    fail!(Unsupported, "an array whose length is a computed constant");
                };
                let TypeInfo {
                    size, align, parts, ..
                } = *self.ty(inst.word(1)?)?;
                let (size, parts) = (size.saturating_mul(count), parts.saturating_mul(count));
                TypeInfo {
                    kind: Kind::Sequence(inst.word(1)?, count),
                    size,
                    align,
                    parts,
                }
            }
            Op::TypeStruct => {
                let packed = self
                    .decorations_in(words, inst.word(0)?, Decoration::CPacked)
                    .next()
                    .is_some();
                self.structure(inst.from(1), packed)?
            }
            Op::TypePointer => single(Kind::Pointer(space(inst.word(1)?)?, inst.word(2)?), 8),
            Op::TypeForwardPointer => single(Kind::Pointer(space(inst.word(1)?)?, 0), 8),
            Op::TypeImage => single(image(inst)?, 8),
            Op::TypeSampler => single(Kind::Sampler, 8),
            Op::TypeSampledImage => TypeInfo {
                parts: 2,
                ..single(Kind::SampledImage(inst.word(1)?), 8)
            },
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId => single(Kind::Handle, 8),
            Op::TypeQueue => single(Kind::Queue, 8),
            Op::TypePipe => single(
                Kind::Pipe(if inst.word(1)? == 1 {
                    Access::Write
                } else {
                    Access::Read
                }),
                8,
            ),
            Op::TypeOpaque | Op::TypeFunction => empty(Kind::Opaque),
            Op::TypePipeStorage => fail!(Unsupported, "program-scope pipes"),
            _ => return Ok(()),
        };
        // A type may refer only to earlier ones, so redefining one is the only way to make a cycle.
        match self.types.insert(inst.word(0)?, info).map(|old| old.kind) {
            Some(Kind::Pointer(..))
                if matches!(inst.op, Op::TypePointer | Op::TypeForwardPointer) =>
            {
                Ok(())
            }
            Some(_) => Err(inst.malformed("defines a type again")),
            None => Ok(()),
        }
    }

    fn structure(&self, members: &[Id], packed: bool) -> Result<TypeInfo> {
        let round_up = |size: u64, align: u32| {
            size.checked_next_multiple_of(align.into())
                .unwrap_or(u64::MAX)
        };
        let (mut fields, mut size, mut align, mut parts) = (Vec::new(), 0, 1, 0u64);
        for &member in members {
            let info = self.ty(member)?;
            let own_align = if packed { 1 } else { info.align };
            let offset = round_up(size, own_align);
            fields.push((member, offset));
            (size, align, parts) = (
                offset.saturating_add(info.size),
                align.max(own_align),
                parts.saturating_add(info.parts),
            );
        }
        Ok(TypeInfo {
            kind: Kind::Struct(fields),
            size: round_up(size, align),
            align,
            parts,
        })
    }

    pub(crate) fn ty(&self, id: Id) -> Result<&TypeInfo> {
        self.types
            .get(&id)
            .ok_or_else(|| Error::Invalid(format!("%{id} is not a type")))
    }

    /// The size and alignment of the variable `id`, which holds a `pointee`.
    pub(crate) fn extent(&self, id: Id, pointee: Id) -> Result<tuff_ir::Extent> {
        let info = self.ty(pointee)?;
        if info.size > crate::limits::VARIABLE_BYTES {
            fail!(
                Limit,
                "the variable {} has {} bytes",
                self.describe(id),
                info.size
            );
        }
        let declared = self
            .decoration(id, Decoration::Alignment)
            .and_then(|words| words.first().copied());
        let align = declared
            .filter(|align| align.is_power_of_two())
            .unwrap_or(1)
            .max(info.align);
        Ok(tuff_ir::Extent {
            size: info.size as u32,
            align: align.min(1 << 16),
        })
    }

    /// The same outside a function, where more alignment than was asked for lets neighbouring accesses join.
    pub(crate) fn lasting_extent(&self, id: Id, pointee: Id) -> Result<tuff_ir::Extent> {
        let tuff_ir::Extent { size, align } = self.extent(id, pointee)?;
        Ok(tuff_ir::Extent {
            size,
            align: align.max(size.next_power_of_two().min(16)),
        })
    }

    /// A pointer type's space and pointee.
    pub(crate) fn pointer(&self, id: Id) -> Result<(Space, Id)> {
        match self.ty(id)?.kind {
            Kind::Pointer(space, pointee) => Ok((space, pointee)),
            _ => fail!(Invalid, "%{id} is not a pointer type"),
        }
    }

    /// The offset and type of each part of a value.
    pub(crate) fn parts(&self, id: Id) -> Result<Parts> {
        let mut parts = Parts::new();
        if self.ty(id)?.parts > MAX_PARTS {
            fail!(Limit, "a value has more than {MAX_PARTS} scalars");
        }
        self.push_parts(id, 0, &mut parts)?;
        Ok(parts)
    }

    fn push_parts(&self, id: Id, offset: u64, parts: &mut Parts) -> Result<()> {
        let info = self.ty(id)?;
        match info.kind {
            _ if info.parts == 0 => {}
            Kind::Scalar(ty) => parts.push((offset, ty)),
            Kind::Sequence(element, count) => {
                let stride = self.ty(element)?.size;
                (0..count).try_for_each(|index| {
                    self.push_parts(element, offset + index * stride, parts)
                })?;
            }
            Kind::Struct(ref fields) => fields
                .iter()
                .try_for_each(|&(id, at)| self.push_parts(id, offset + at, parts))?,
            Kind::Image(..) | Kind::Sampler => parts.push((offset, Type::I32)),
            Kind::SampledImage(_) => parts.extend([(offset, Type::I32), (offset + 4, Type::I32)]),
            _ => parts.push((offset, Type::I64)),
        }
        Ok(())
    }

    /// The type of a scalar, or of a vector's lanes.
    pub(crate) fn element(&self, id: Id) -> Result<Type> {
        self.parts(id)?
            .first()
            .map(|part| part.1)
            .ok_or_else(|| Error::Invalid(format!("type %{id} has no values")))
    }
}

pub type Parts = smallvec::SmallVec<[(u64, Type); 4]>;

fn space(class: u32) -> Result<Space> {
    Ok(match StorageClass::from_u32(class) {
        // The reader copies built-in variables to private ones.
        Some(StorageClass::Function | StorageClass::Private | StorageClass::Input) => {
            Space::Private
        }
        Some(StorageClass::Workgroup) => Space::Local,
        Some(StorageClass::CrossWorkgroup) => Space::Global,
        Some(StorageClass::UniformConstant) => Space::Constant,
        Some(StorageClass::Generic) => Space::Generic,
        _ => fail!(Unsupported, "storage class {class}"),
    })
}

fn image(inst: Instruction) -> Result<Kind> {
    let shape = match (inst.word(2)?, inst.word(4)?, inst.word(5)?) {
        (0, 0, 0) => ImageShape::D1,
        (0, 1, 0) => ImageShape::D1Array,
        (1, 0, 0) => ImageShape::D2,
        (1, 1, 0) => ImageShape::D2Array,
        (2, 0, 0) => ImageShape::D3,
        (5, 0, 0) => ImageShape::D1Buffer,
        _ => fail!(Unsupported, "multisampled, cube and rectangle images"),
    };
    let access = match inst.from(8) {
        [1] => Access::Write,
        [2] => Access::ReadWrite,
        _ => Access::Read,
    };
    Ok(Kind::Image(shape, access))
}
