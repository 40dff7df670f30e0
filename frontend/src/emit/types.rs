//! The SPIR-V type of each C type.
//!
//! A structure or union is an array of integers with its size, and members are reached by their byte
//! offsets. A `bool` is a byte in memory.

use super::Emitter;
use super::builder::Id;
use crate::types::{Handle, Image, Kind, Scalar, Type};
use spirv::{Capability, Dim, Op};
use tuff_abi::{Access, ImageShape};

impl Emitter<'_> {
    pub(super) fn value_type(&mut self, ty: Type) -> Id {
        match ty.kind {
            Kind::Void => self.module.intern(Op::TypeVoid, None, &[]),
            Kind::Number(scalar, lanes) => {
                if scalar == Scalar::Half {
                    self.module.require(Capability::Float16);
                }
                self.module.number(scalar, lanes)
            }
            _ => self.memory_type(ty),
        }
    }

    pub(super) fn memory_type(&mut self, ty: Type) -> Id {
        let types = &self.tree.types;
        match ty.kind {
            Kind::Void | Kind::Closure(_) | Kind::SomeMatrix | Kind::Number(Scalar::Bool, _) => {
                self.module.number(Scalar::UChar, 1)
            }
            Kind::Number(scalar, lanes) => self.module.number(scalar, lanes),
            Kind::Atomic(scalar) => self.module.number(scalar, 1),
            Kind::Pointer(_) => self
                .pointer_types
                .get(&ty.kind)
                .copied()
                .unwrap_or_else(|| {
                    let id = self.pointer_to(types.pointee(ty).unwrap_or(Type::VOID));
                    self.pointer_types.insert(ty.kind, id);
                    id
                }),
            Kind::Array(_) => {
                let (element, length) = types.element(ty).unwrap_or((Type::VOID, None));
                let element = self.memory_type(element);
                self.module.array(element, length.unwrap_or(0))
            }
            Kind::Record(_) => {
                let unit = self.unit(ty);
                let element = self.module.number(unit, 1);
                let units = self
                    .module
                    .array(element, self.size(ty) / u64::from(unit.bytes()));
                self.module.intern(Op::TypeStruct, None, &[units])
            }
            Kind::Image(image) => self.image_type(image),
            Kind::Matrix(matrix) => {
                self.module.require(Capability::CooperativeMatrixKHR);
                let element = self.value_type(matrix.element.into());
                let numbers = [
                    spirv::Scope::Subgroup as u32,
                    matrix.rows.into(),
                    matrix.columns.into(),
                    matrix.role as u32,
                ];
                let numbers = numbers.map(|number| self.module.word(number));
                self.module.intern(
                    Op::TypeCooperativeMatrixKHR,
                    None,
                    &[&[element], &numbers[..]].concat(),
                )
            }
            Kind::Sampler => {
                self.module.require(Capability::ImageBasic);
                self.module.intern(Op::TypeSampler, None, &[])
            }
            Kind::Handle(handle) => {
                let (op, capability) = match handle {
                    Handle::Event => (Op::TypeEvent, Capability::Kernel),
                    Handle::Reservation => (Op::TypeReserveId, Capability::Pipes),
                    Handle::Queue => (Op::TypeQueue, Capability::DeviceEnqueue),
                    Handle::DeviceEvent => (Op::TypeDeviceEvent, Capability::DeviceEnqueue),
                };
                self.module.require(capability);
                self.module.intern(op, None, &[])
            }
            Kind::Pipe(_, access) => {
                self.module.require(Capability::Pipes);
                self.module.intern(Op::TypePipe, None, &[access as u32])
            }
        }
    }

    /// A pointer to an object of this type, in the type's address space.
    pub(super) fn pointer_to(&mut self, pointee: Type) -> Id {
        let stored = self.memory_type(pointee);
        self.module.pointer(pointee.space(), stored)
    }

    /// The widest integer, up to a word, that tiles an object of this type.
    pub(super) fn unit(&self, ty: Type) -> Scalar {
        let natural = self.tree.types.alignment(ty.unqualified());
        Scalar::integer(
            1 << (u64::from(natural) | self.size(ty) | 4).trailing_zeros(),
            false,
        )
    }

    /// 0 for an incomplete type.
    pub(super) fn size(&self, ty: Type) -> u64 {
        self.tree.types.size(ty).unwrap_or(0)
    }

    fn image_type(&mut self, image: Image) -> Id {
        let (dimension, capability) = match image.shape {
            ImageShape::D1 | ImageShape::D1Array => (Dim::Dim1D, Capability::Sampled1D),
            ImageShape::D1Buffer => (Dim::DimBuffer, Capability::SampledBuffer),
            ImageShape::D2 | ImageShape::D2Array => (Dim::Dim2D, Capability::ImageBasic),
            ImageShape::D3 => (Dim::Dim3D, Capability::ImageBasic),
        };
        self.module.require(capability);
        self.module.require(Capability::ImageBasic);
        if image.access == Access::ReadWrite {
            self.module.require(Capability::ImageReadWrite);
        }
        let void = self.value_type(Type::VOID);
        let operands = [
            void,
            dimension as u32,
            image.depth.into(),
            image.is_array().into(),
            0,
            0,
            0,
            image.access as u32,
        ];
        self.module.intern(Op::TypeImage, None, &operands)
    }
}
